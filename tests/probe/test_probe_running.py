import json
import re
from pathlib import Path

import duckdb
import pytest
from probe_fixtures import VOCABULARY, save_model, tiny  # noqa: F401

import jcbench
from jcbench.store.probing import count_probed

torch = pytest.importorskip("torch", reason="needs the 'probe' extra")
transformers = pytest.importorskip("transformers")
MaskedModel = pytest.importorskip("jcbench.lexical_probe.masked_model").MaskedModel
pytestmark = pytest.mark.xdist_group("probe")

HEADER = "relation,keyword,targets,count\n"
ROWS = [
    "hypernym,dog,animal|thing,500\n",
    "hypernym,starfishs,animal|star,50\n",
    "hypernym,oak,tree,5\n",
    "hypernym,cat,feline,5\n",
    "antonym,hot,cold,\n",
]


@pytest.fixture
def run(tiny, tmp_path, db):  # noqa: F811
    def ran(rows=ROWS, file="entries.csv", into=db, **options):
        (tmp_path / file).write_text(HEADER + "".join(rows))
        return jcbench.run_probe(tmp_path / file, into, **{"model": tiny, "name": "tiny"} | options)

    return ran


def rows_of(db, query):
    with duckdb.connect(db, read_only=True) as connection:
        return connection.execute(query).fetchall()


def assert_as_the_pipeline(db, model):
    stored = rows_of(
        db,
        "SELECT sentence, predictions, probabilities, rank, targets "
        "FROM probe_predictions JOIN probe_entries USING (model, relation, keyword)",
    )
    pipeline = transformers.pipeline("fill-mask", model=str(model), top_k=50)
    assert stored
    for sentence, predictions, probabilities, rank, targets in stored:
        expected = pipeline(sentence.replace("[MASK]", pipeline.tokenizer.mask_token))
        words = [one["token_str"].strip() for one in expected]
        assert json.loads(predictions) == words[:10]
        assert json.loads(probabilities) == pytest.approx([one["score"] for one in expected[:10]], rel=2e-3)
        right = [at for at, word in enumerate(words, 1) if word.lower() in json.loads(targets)]
        assert (rank == right[0]) if right else (rank > 50)


def test_predictions_and_ranks_are_the_pipelines_and_every_command_reads_them(run, db, tiny, cli):  # noqa: F811
    run()
    assert_as_the_pipeline(db, tiny)
    columns = "keyword, band, n_subwords, unknown_tokens, contains_target, status"
    assert rows_of(db, f"SELECT {columns} FROM probe_entries ORDER BY keyword") == [
        ("cat", "low", 1, 0, False, "unanswerable"),
        ("dog", "high", 1, 0, False, "ok"),
        ("hot", "unknown", 1, 0, False, "ok"),
        ("oak", "low", 1, 1, False, "ok"),
        ("starfishs", "mid", 3, 0, True, "ok"),
    ]
    assert count_probed(db)
    assert cli("status", db).code == 0
    assert cli("sql", db, "SELECT count(*) AS n FROM probe_predictions", "--format", "json").json == [{"n": 13}]
    for view, suffix, count in (("predictions", "xlsx", 13), ("entries", "csv", 5), ("runs", "jsonl", 2)):
        assert f"Wrote {count} rows" in cli("export", db, f"probe_{view}", "-o", f"out.{suffix}").out
    manual = (Path(__file__).parents[2] / "docs/probe.md").read_text(encoding="utf-8")
    queries = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    assert queries and all(rows_of(db, query) for query in queries)


def test_japanese_berts_tokenizer_gets_the_japanese_templates(run, db, tmp_path):
    pytest.importorskip("fugashi", reason="needs the 'probe' extra")
    folder = save_model(tmp_path / "japanese")
    (folder / "tokenizer.json").unlink()
    (folder / "vocab.txt").write_text("\n".join(VOCABULARY), encoding="utf-8")
    mecab = {"word_tokenizer_type": "mecab", "mecab_kwargs": {"mecab_dic": "unidic_lite"}}
    transformers.BertJapaneseTokenizer(str(folder / "vocab.txt"), **mecab).save_pretrained(folder)
    run(["上位語,犬,獣|動物,500\n", "対義語,男,女,5\n"], model=folder)
    assert_as_the_pipeline(db, folder)
    assert ("「犬」とは[MASK]の一種である。",) in rows_of(db, "SELECT sentence FROM probe_predictions")


def test_the_command_runs_and_prints_the_study(cli, tiny):  # noqa: F811
    Path("e.tsv").write_text("0\ttest\tdog (n,5.1,100)\thypernym\tanimal (n,4.9,3000)\n")
    ran = cli("probe", "run", "--entries", "e.tsv", "--model", tiny, "--db", "p.duckdb")
    assert ran.code == 0 and "Filled 8 sentences" in ran.out and "MRR at 5" in ran.out


@pytest.mark.parametrize(
    ("kind", "settings", "shortcut"),
    [
        ("Bert", {}, "_from_last_attention"),
        ("DistilBert", {"hidden_dim": 32}, "_from_head"),
        pytest.param("Roberta", {"pad_token_id": 0}, "_from_last_attention", marks=pytest.mark.full),
        pytest.param("Albert", {}, "_from_head", marks=pytest.mark.full),
    ],
)
def test_each_architecture_takes_a_shortcut_that_changes_nothing(tmp_path, kind, settings, shortcut):
    model = MaskedModel(str(save_model(tmp_path, kind, **settings)))
    filler = model.filler("cpu")
    assert filler.shortcut.__name__ == shortcut
    rows = model.encode(["[MASK] is a dog", "a cat is [MASK]", "a [MASK]"])
    found = {at: filled for batch in filler.fill(rows, [[7]] * 3, 5) for at, filled in batch.items()}
    plain = transformers.AutoModelForMaskedLM.from_pretrained(tmp_path)
    for at, row in enumerate(rows):
        order = plain(torch.tensor([row])).logits[0, row.index(VOCABULARY["[MASK]"])].argsort(descending=True).tolist()
        assert (found[at].tokens, found[at].rank) == (order[:5], order.index(7) + 1)


def test_ties_count_against_the_answer_and_a_full_device_gets_smaller_batches(tiny):  # noqa: F811
    model = MaskedModel(str(tiny))
    filler = model.filler("cpu")

    def flat(rows):
        if len(rows) > 2:
            raise torch.OutOfMemoryError
        return torch.zeros(len(rows), 30)

    filler._logits = flat
    batches = list(filler.fill(model.encode(["a [MASK]"] * 5), [[7, 8]] * 5, 5))
    assert [[filled.rank for filled in batch.values()] for batch in batches] == [[29, 29], [29, 29], [29]]


def test_a_stopped_run_goes_on_where_it_was(run, db):
    def stop(_label, ended, _total):
        if ended:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(progress=stop)
    [(kept,)] = rows_of(db, "SELECT count(*) FROM stored_probe_predictions")
    assert 0 < kept < 13
    assert rows_of(db, "SELECT DISTINCT best_rank FROM probe_entries WHERE status = 'missing'") == [(None,)]
    assert run().table[["predicted", "reused"]].to_numpy().tolist() == [[13 - kept, kept]]
    assert run().table["predicted"].item() == 0
    counts = [
        rows_of(db, f"SELECT count(*) FROM stored_probe_{name}")[0][0] for name in ("runs", "entries", "predictions")
    ]
    assert counts == [2, 5, 13]


def test_the_views_follow_the_latest_templates_entries_and_weights(run, db, tmp_path):
    shown = "SELECT keyword, count(*) FROM probe_predictions GROUP BY ALL ORDER BY ALL"
    run(ROWS[:2])
    (tmp_path / "own.txt").write_text("a <W> is a [MASK]\n")
    changed = run(ROWS[:1], templates=tmp_path / "own.txt")
    assert changed.table["predicted"].item() == 0
    assert "other templates" in changed.caveats[0] and "1 keyword" in changed.caveats[1]
    assert rows_of(db, shown) == [("dog", 1)]
    other = run(ROWS[2:3], file="more.csv", model=save_model(tmp_path / "other", seed=1))
    assert "other weights" in other.caveats[0]
    assert rows_of(db, shown) == [("oak", 3)]
    assert run(ROWS[:2]).table["predicted"].item() == 0
    assert rows_of(db, shown) == [("dog", 3), ("starfishs", 3)]


@pytest.mark.full
def test_a_merge_joins_overlapping_runs_without_doubling(run, db, tmp_path):
    parts = [tmp_path / "a.duckdb", tmp_path / "b.duckdb"]
    run(ROWS[:3], into=parts[0])
    run(ROWS[1:], into=parts[1])
    assert "predictions" in jcbench.merge(parts, db).summary[0]
    assert "Probe entries: 4 done, 0 missing, none failed." in jcbench.status(db).summary
    stored = rows_of(db, "SELECT count(*) FROM stored_probe_predictions")
    jcbench.merge(parts, db)
    assert rows_of(db, "SELECT count(*) FROM stored_probe_predictions") == stored
    for view, count in (("probe_predictions", 13), ("probe_entries", 5)):
        query = f"SELECT keyword, {'template, rank' if count == 13 else 'best_rank'} FROM {view}"
        assert len(rows_of(db, query)) == count
        assert set(rows_of(db, query)) == {row for part in parts for row in rows_of(part, query)}
    assert run().table["predicted"].item() == 0


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (ROWS, {"relation": "antonyms"}, "Did you mean 'antonym'"),
        (ROWS, {"templates": "slide"}, "neither a file nor a set"),
        (ROWS, {"device": "abacus"}, "no 'abacus' here"),
        (["meronym,dog,cat,\n"], {}, "no templates for meronym in en"),
        (ROWS[3:4], {}, "no target is one token"),
        (["antonym,[MASK],cat,\n"], {}, "mask token once"),
        ([f"antonym,{'a ' * 40},cat,\n"], {}, "the model reads 40"),
    ],
)
def test_bad_input_is_explained_and_stores_nothing(run, db, rows, options, message):
    with pytest.raises(jcbench.InputError, match=message):
        run(rows, **options)
    assert not db.exists() or rows_of(db, "FROM stored_probe_runs") == []


def test_a_model_without_its_output_layer_is_refused(run, tmp_path):
    with pytest.raises(jcbench.InputError, match="predictions would be random"):
        run(model=save_model(tmp_path / "bare", head="Model"))


@pytest.mark.full
@pytest.mark.local
@pytest.mark.parametrize("model", ["google-bert/bert-base-uncased", "FacebookAI/roberta-base"])
def test_real_models_predict_as_the_pipeline_does(run, db, model):
    run(model=model)
    assert_as_the_pipeline(db, model)
