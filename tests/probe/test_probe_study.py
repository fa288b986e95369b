import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import jcbench
from jcbench.analysis.options import Options
from jcbench.language import in_language
from jcbench.stats.retrieval import reciprocal_ranks, unit_means
from jcbench.store.probing import count_probed
from jcbench.store.writer import writing
from jcbench.studies.probe.accuracy import probe_of

pytestmark = pytest.mark.xdist_group("probe study")
TEMPLATES = ["<W> is [MASK].", "<W> or [MASK]."]


def planted(size=120, seed=0):
    """Ranks that get worse as a keyword gets rarer."""
    rng = np.random.default_rng(seed)
    count = rng.choice([3, 9, 20, 70, 100, 900, np.nan], size)
    chance = np.where(count >= 100, 0.5, 0.08)
    return pd.DataFrame(
        {
            "keyword": [f"w{at}" for at in range(size)],
            "count": count,
            "band": np.select([count >= 100, count >= 10, count >= 0], ["high", "mid", "low"], "unknown"),
            "pieces": rng.integers(1, 9, size),
            "inside": rng.random(size) < 0.3,
            "unknown": rng.random(size) < 0.1,
            "first": rng.geometric(chance),
            "second": rng.geometric(chance),
        }
    )


def store(path, entries, model="m", extra=()):
    run = {"model": model, "identity": model, "language": "en", "relation": "hypernym"}
    rows = [("stored_probe_runs", run | {"templates": TEMPLATES})]
    for one in entries.to_dict("records"):
        entry = run | {"keyword": one["keyword"], "pos": "n", "entry": one["keyword"], "targets": ["x"], "source": "a"}
        entry |= {"count": None if np.isnan(one["count"]) else int(one["count"]), "band": one["band"]}
        entry |= {"subwords": ["w"] * one["pieces"], "unknown_tokens": int(one["unknown"])}
        entry |= {"contains_target": one["inside"], "answerable": True}
        rows.append(("stored_probe_entries", entry))
        for template, rank in zip(TEMPLATES, (one["first"], one["second"]), strict=True):
            made = {"identity": model, "entry": one["keyword"], "template": template, "rank": rank, "answer": "x"}
            rows.append(("stored_probe_predictions", made | {"sentence": template, "predictions": ["y"]}))
    rows += [("stored_probe_entries", entry | change) for change in extra]
    with writing(path) as writer:
        writer.add(rows)
    return path


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    extra = [{"keyword": "late", "entry": "late"}, {"keyword": "long", "entry": "long", "answerable": False}]
    return store(tmp_path_factory.mktemp("probe") / "probe.duckdb", planted(), extra=extra)


@pytest.fixture(scope="module")
def result(probed):
    return jcbench.probe(probed)


def with_scores(entries, k=5):
    best = entries[["first", "second"]].min(axis=1)
    return entries.assign(best=best, score=[1 / rank if rank <= k else 0 for rank in best])


def test_mrr_is_the_plain_mean_under_the_best_template_with_scipys_interval(result):
    entries = with_scores(planted())
    assert list(result.table["band"]) == ["high", "mid", "low", "unknown"]
    for row in result.table.itertuples():
        scores = entries.loc[entries["band"] == row.band, "score"]
        expected = stats.bootstrap([scores], np.mean, method="percentile", rng=0).confidence_interval
        assert (row.mrr, row.n_entries) == (pytest.approx(scores.mean()), len(scores))
        assert (row.ci_low, row.ci_high) == pytest.approx(expected, abs=0.035)
    singles = result.details["templates"].query("band == 'all'")["mrr"]
    assert list(singles) == pytest.approx([(1 / entries[t] * (entries[t] <= 5)).mean() for t in ("first", "second")])


def test_the_trend_is_spearmans_rho_over_the_known_counts(result):
    known = with_scores(planted()).dropna()
    [trend] = result.details["trend"].to_dict("records")
    assert trend["rho"] == pytest.approx(stats.spearmanr(known["count"], known["score"]).statistic)
    assert trend["n_entries"] == len(known) and 0 < trend["ci_low"] < trend["rho"] < trend["ci_high"]
    assert "better on more frequent" in result.summary[0]


def test_the_breakdowns_are_plain_counts(result):
    entries = with_scores(planted())
    entries["subwords"] = entries["pieces"].map(lambda size: str(size) if size < 6 else "6+")

    def column(name, keys, value):
        return result.details[name].set_index(keys)[value].to_dict()

    by_size = entries.groupby(["band", "subwords"])["best"]
    accuracy = by_size.agg(lambda best: (best <= 5).mean()).to_dict()
    assert column("subword_accuracy", ["band", "subwords"], "accuracy") == pytest.approx(accuracy)
    shares = pd.crosstab(entries["band"], entries["subwords"], normalize="index").stack().to_dict()
    assert column("subword_counts", ["band", "subwords"], "share") == pytest.approx(shares)
    assert column("unknown_tokens", "band", "n_unknown") == entries.groupby("band")["unknown"].sum().to_dict()
    places = entries["best"].map(lambda rank: str(rank) if rank <= 5 else ">5")
    sides = entries["inside"].map({True: "inside", False: "outside"})
    ranks = column("answer_ranks", ["answer", "place"], "share")
    for key, share in pd.crosstab(sides, places, normalize="index").stack().items():
        assert ranks[key] == pytest.approx(share)
    examples = result.details["examples"].merge(entries, on="keyword")
    assert len(examples) == 12 and (examples["rank"] == examples["best"]).all()
    assert (examples["sentence"] == np.where(examples["first"] <= examples["second"], *TEMPLATES)).all()


def test_what_was_left_out_is_said_in_both_languages(result):
    assert sum("Left out" in note and "1 entry" in note for note in result.notes) == 2
    japanese = [in_language(note, "ja").replace("jcbench probe run", "") for note in result.notes]
    assert [note for note in japanese if re.search("[a-z]+ [a-z]{2}", note)] == []


def test_row_order_and_other_models_change_nothing(result, db):
    store(store(db, planted()[::-1]), planted(1, seed=1), model="other")
    both = jcbench.probe(db)
    pd.testing.assert_frame_equal(both.table[both.table["model"] == "m"], result.table)
    assert both.table["ci_low"].isna().tolist() == [False] * 4 + [True]
    assert any("not scored on the same entries" in note for note in both.notes)


def test_the_options_choose_and_part_the_entries(cli, probed):
    flags = ["--k", 100, "--by", "contains_target", "--axis", "hypernym", "--resamples", 20, "--format", "json"]
    rows = cli("study", "probe", probed, *flags).json["table"]
    expected = with_scores(planted(), 100).groupby(["inside", "band"])["score"].mean().to_dict()
    assert {(row["contains_target"], row["band"]): row["mrr"] for row in rows} == pytest.approx(expected)
    for flags in (["--axis", "culture"], ["--judges", "a"], ["--k", 0], ["--by", "theme"]):
        assert cli("study", "probe", probed, *flags).code == 2
    meant_for_others = Options(axis=("culture",), by="theme", cluster="targets", resamples=20)
    table = probe_of(probed, meant_for_others).table
    assert len(table) == 4 and table["ci_low"].isna().all()  # the planted entries all have one target


def test_a_database_without_a_probe_says_what_it_needs(db):
    with writing(db):
        pass
    found = jcbench.probe(db)
    assert not count_probed(db) and found.table.empty and "jcbench probe run" in found.summary[0]


def test_the_interval_covers_the_true_mrr_where_keywords_come_twice():
    rng, truth = np.random.default_rng(0), sum(stats.geom.pmf(rank, 0.15) / rank for rank in range(1, 6))
    scores = reciprocal_ranks(rng.geometric(0.15, (60, 400)).astype(float), 5)
    found = unit_means(np.repeat(scores, 2, axis=0), np.repeat(np.arange(60), 2), resamples=1000)
    assert 0.92 <= np.mean([one.low <= truth <= one.high for one in found]) <= 0.98
