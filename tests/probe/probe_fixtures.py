"""A tiny masked model with random weights, and a tiny WordNet in Princeton's format."""

import pytest

WORDS = (
    "a an is of kind the to and not that who or it refers opposite someone something animal dog cat fox wolf hound "
    'bird tree plant hot cold warm thing Tree . " ##s ##fish ##g star 犬 猫 狐 狼 獣 男 女 人 と は で ##は 。 「 」'
)
VOCABULARY = {token: at for at, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS.split()])}


def save_model(folder, kind="Bert", seed=0, head="ForMaskedLM", **settings):
    torch = pytest.importorskip("torch", reason="needs the 'probe' extra")
    transformers = pytest.importorskip("transformers")
    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    config = getattr(transformers, f"{kind}Config")(
        vocab_size=len(VOCABULARY), max_position_embeddings=40, initializer_range=0.5, **sizes, **settings
    )
    getattr(transformers, kind + head)(config).save_pretrained(folder)
    transformers.BertTokenizer(vocab=VOCABULARY, do_lower_case=False).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("tiny"))


# name: (part of speech, words, hypernym, antonym, Japanese words)
SYNSETS = {
    "thing": ("n", ["thing"], None, None, []),
    "animal": ("n", ["animal", "living_being"], "thing", None, ["獣", "動物"]),
    "dog": ("n", ["dog", "hound"], "animal", None, ["犬", "飼い犬"]),
    "fox": ("n", ["Fox"], "animal", None, ["狐"]),
    "aardvark": ("n", ["aardvark"], "animal", None, ["ﾂﾁﾌﾞﾀ"]),
    "man": ("n", ["man"], None, "woman", ["男"]),
    "woman": ("n", ["woman"], None, "man", ["女", "女性"]),
    "hot": ("a", ["hot", "warm"], None, "cold", ["熱+い"]),
    "cold": ("a", ["cold"], None, "hot", []),
}
_WIDTH = 200  # of every line, so that a synset's offset is known before it is written


def write_wordnet(folder):
    folder.mkdir(parents=True)
    offsets, table = {}, ["# Japanese Wordnet\tjpn"]
    for pos in "na":
        offsets |= {name: _WIDTH * at for at, name in enumerate([n for n in SYNSETS if SYNSETS[n][0] == pos], 1)}
    for part, pos in (("noun", "n"), ("adj", "a"), ("verb", "v"), ("adv", "r")):
        data, index = ["  1 WordNet 3.0 Copyright"], []
        for name, (own, words, hypernym, antonym, japanese) in SYNSETS.items():
            if own != pos:
                continue
            pointers = [f"~ {offsets[other]:08d} n 0000" for other in SYNSETS if SYNSETS[other][2] == name]
            pointers += [f"@ {offsets[hypernym]:08d} n 0000"] if hypernym else []
            pointers += [f"! {offsets[antonym]:08d} {pos} 0101"] if antonym else []
            lemmas = " ".join(f"{word} 0" for word in words)
            data.append(f"{offsets[name]:08d} 00 {pos} {len(words):02x} {lemmas} {len(pointers):03d} ")
            data[-1] += " ".join(pointers) + " | a gloss"
            index += [f"{word.lower()} {pos} 1 0 1 0 {offsets[name]:08d}\n" for word in words]
            table += [f"{offsets[name]:08d}-{pos}\tjpn:lemma\t{word}" for word in japanese]
        (folder / f"data.{part}").write_bytes("".join(line.ljust(_WIDTH - 1) + "\n" for line in data).encode())
        (folder / f"index.{part}").write_text("".join(sorted(index)))
        (folder / f"{part}.exc").touch()
    (folder / "lexnames").write_text("00\tall\t1\n")
    (folder.parent / "wn-data-jpn.tab").write_text("\n".join(table), encoding="utf-8")
    return folder
