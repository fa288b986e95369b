import shutil

import pytest
from probe_fixtures import tiny, write_wordnet  # noqa: F401

import jcbench
from jcbench.lexical_probe.entry_files import read_entries

nltk = pytest.importorskip("nltk", reason="needs the 'probe' extra")
pytestmark = pytest.mark.xdist_group("probe")


@pytest.fixture
def wordnet(tmp_path):
    return write_wordnet(tmp_path / "data" / "wordnet")


@pytest.fixture
def build(tmp_path, tiny):  # noqa: F811
    def built(**options):
        jcbench.build_probe(tmp_path / "entries.tsv", **{"model": tiny, "recipe": "direct"} | options)
        entries = read_entries(tmp_path / "entries.tsv").entries
        return {(entry.relation, entry.keyword): (" ".join(entry.targets), entry.band) for entry in entries}

    return built


def test_english_targets_are_single_tokens_by_frequency_and_never_synonyms(build, wordnet, tmp_path):
    (tmp_path / "counts.txt").write_text("hound 120\ndog 10\naardvark 9\n")
    assert build(wordnet=wordnet, counts=tmp_path / "counts.txt") == {
        ("hypernym", "animal"): ("thing", "unknown"),
        ("hypernym", "dog"): ("animal", "mid"),
        ("hypernym", "hound"): ("animal", "high"),
        ("hypernym", "fox"): ("animal", "unknown"),
        ("hypernym", "aardvark"): ("animal", "low"),
        ("antonym", "hot"): ("cold", "unknown"),
        ("antonym", "cold"): ("hot", "unknown"),
        ("cohyponym", "dog"): ("fox", "mid"),
        ("cohyponym", "hound"): ("fox", "high"),
        ("cohyponym", "fox"): ("hound dog", "unknown"),
        ("cohyponym", "aardvark"): ("hound dog fox", "low"),
    }


def test_japanese_antonyms_come_by_way_of_english(build, wordnet):
    found = build(wordnet=wordnet.parent, language="ja")
    assert {word: targets for (relation, word), (targets, _) in found.items() if relation == "antonym"} == {
        "男": "女",
        "女": "男",
        "女性": "男",
    }
    assert (found["hypernym", "ツチブタ"][0], found["cohyponym", "飼い犬"][0]) == ("獣", "狐")


def test_wordnet_is_downloaded_once_and_a_corpus_gives_the_bands(build, wordnet, tmp_path, monkeypatch):
    asked, home = [], tmp_path / "nltk_data"

    def download(package, **_):
        asked.append(package)
        shutil.make_archive(home / "corpora" / package, "zip", wordnet.parent, "wordnet")

    monkeypatch.setattr(nltk, "download", download)
    monkeypatch.setattr(nltk.data, "path", [str(home)])
    (tmp_path / "text.txt").write_text("Hot! " * 10)
    for _ in range(2):
        found = build(relation="antonym", corpus=tmp_path / "text.txt")
        assert found == {("antonym", "hot"): ("cold", "mid"), ("antonym", "cold"): ("hot", "unknown")}
    assert asked == ["wordnet"]


def test_a_wordnet_that_is_not_there_or_does_not_fit_is_explained(build, wordnet, monkeypatch):
    monkeypatch.setattr(nltk, "download", lambda *_, print_error_to, **__: print_error_to.write("no route"))
    monkeypatch.setattr(nltk.data, "path", [])
    with pytest.raises(jcbench.InputError, match=r"cannot be downloaded \(no route\).*`wordnet`"):
        build()
    with pytest.raises(jcbench.InputError, match=r"no wn-data-jpn\.tab there"):
        build(wordnet=wordnet, language="ja")
    (wordnet.parent / "wn-data-jpn.tab").write_text("00000207-n\tjpn:lemma\t犬\n", encoding="utf-8")
    with pytest.raises(jcbench.InputError, match="no synset 00000207-n"):
        build(wordnet=wordnet.parent, language="ja")


@pytest.mark.full
def test_the_english_recipe_finds_wnlampros_hypernyms(build, shared):
    published = shared / "data/wnlampro/hypernym-test.tsv.gz"
    found = build(model=None, recipe=None, relation="hypernym", wordnet=shared / "data/wordnet-en", counts=published)
    built = {keyword: set(targets.split()) for (_, keyword), (targets, _) in found.items()}
    both = [entry for entry in read_entries(published).entries if entry.keyword in built]
    assert len(both) > 6500  # the others are mostly plurals, which are no words of WordNet
    assert sum(built[entry.keyword] >= set(entry.targets) for entry in both) > 0.99 * len(both)
