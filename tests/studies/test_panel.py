"""The panel study, and the other studies on a rotated panel."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

import jcbench
from jcbench.analysis.rotated_design import rotation_size
from jcbench.language import in_language
from jcbench.stats.balanced_orders import balanced_orders
from jcbench.stats.icc import intraclass, rotated_intraclass
from jcbench.stats.means import model_means
from jcbench.stats.resampling import Bootstrap
from jcbench.stats.smaller_panels import Levels
from jcbench.studies.inputs import Inputs

QUICK = {"resamples": 100}


def scores(items=24, models=6, judges=4, shared=0.0, gap=0.15, seed=0, more=0.0):
    """Errors have a variance of 1, of which all judges share `shared`. Judge n adds n."""
    rng = np.random.default_rng(seed)
    error = rng.normal(size=(items, models, 1)) * shared**0.5
    error = error + rng.normal(size=(items, models, judges)) * (1 - shared) ** 0.5
    cube = 50 + rng.normal(size=(items, 1, 1)) + gap * np.arange(models)[:, None] + np.arange(judges) + error + more
    names = [[f"{letter}{n:03}" for n in range(size)] for letter, size in zip("qmj", cube.shape, strict=True)]
    rows = pd.DataFrame({"score": cube.ravel()}, pd.MultiIndex.from_product(names, names=["item", "model", "judge"]))
    return rows.reset_index().assign(scale_low=0, scale_high=100)


def rotated(rows, size):
    item, judge = (rows[name].str[1:].astype(int).to_numpy() for name in ("item", "judge"))
    return rows[balanced_orders(judge.max() + 1, item.max() + 1).argsort(axis=1)[item, judge] < size]


def means(rows):
    return rows.groupby("model")["score"].mean()


def test_a_subsets_taus_are_scipys():
    rows = scores()
    rows["score"] = rows["score"].round()
    table = jcbench.panel(rows, **QUICK).table
    assert len(table) == 14 + 3 + 1 and table["cost_share"].tolist() == (table["judges_per_answer"] / 4).tolist()
    for row in table[~table["rotated"]][:-1].itertuples():
        own = rows["judge"].isin(row.judges.split(", "))
        assert row.tau == pytest.approx(kendalltau(means(rows[own]), means(rows))[0])
        assert row.tau_rest == pytest.approx(kendalltau(means(rows[own]), means(rows[~own]))[0])
        assert row.ci_low <= row.tau <= row.ci_high


@pytest.mark.full
def test_a_rotations_tau_is_the_mean_over_plain_assignments():
    cube, rng = (rows := scores())["score"].to_numpy().reshape(24, 6, 4), np.random.default_rng(1)
    pairs = np.array(list(combinations(range(4), 2)) * 4)
    drawn = [np.take_along_axis(cube, rng.permutation(pairs)[:, None], 2).mean(axis=(0, 2)) for _ in range(300)]
    found = jcbench.panel(rows, **QUICK).table.query("rotated and judges_per_answer == 2")["tau"].item()
    assert found == pytest.approx(np.mean([kendalltau(one, means(rows))[0] for one in drawn]), abs=0.04)


def test_with_gaps_the_levels_are_the_leaderboards():
    ratings = Inputs.read(scores().sample(frac=0.6, random_state=0), {}).scores.sample.ratings
    ours, theirs = Levels.of(ratings), model_means(ratings)
    assert np.diff(ours.value) == pytest.approx(np.diff(theirs.value))
    assert np.diff(ours.influence()) == pytest.approx(np.diff(theirs.influence))


@pytest.mark.parametrize(("shared", "size"), [(0, 4), (0.5, 4), (0.5, 2), (1, 4)])
def test_the_effective_number_finds_a_planted_correlation(shared, size):
    result = jcbench.panel(rotated(scores(items=120, shared=shared), size), **QUICK)
    found = result.details["effective_judges"].iloc[0]
    assert found["estimate"] == pytest.approx(4 / (1 + 3 * shared), rel=0.07)
    assert result.summary[0].kind == "effective_judges" and len(result.summary) == 2


def test_the_error_correlation_is_the_mean_of_pearsons():
    cube = (rows := scores(shared=0.3))["score"].to_numpy().reshape(24, 6, 4)
    errors = (cube - cube.mean(0) - cube.mean(1, keepdims=True)).reshape(-1, 4)
    found = jcbench.panel(rows, **QUICK).details["effective_judges"]["error_correlation"].item()
    assert found == pytest.approx(np.corrcoef(errors.T)[np.triu_indices(4, 1)].mean())


@pytest.mark.full
def test_prices_choose_the_cheapest_and_calls_count_where_one_is_unknown():
    rows = scores(gap=3)
    priced = jcbench.panel(rows, price={"j*": 3, "j002": 1}, **QUICK)
    assert priced.table.loc[0, ["judges", "cost_share"]].tolist() == ["j002", pytest.approx(0.1)]
    assert "j002: 10% of the cost" in priced.summary[1] and priced.says("cost_by_price")
    assert jcbench.panel(rows, price={"j002": 1}, **QUICK).says("cost_by_calls")
    assert not [note for note in priced.notes if in_language(note, "ja").isascii()]


def test_no_way_keeps_a_ranking_that_is_noise():
    assert jcbench.panel(scores(models=10, gap=0), **QUICK).says("no_cheaper_way")


def test_names_and_the_order_of_rows_change_nothing():
    rows = scores(items=10)
    renamed = rows[::-1].assign(judge=rows["judge"].str.replace("j000", "z"), item=rows["item"].str[::-1])
    first, second = (jcbench.panel(one, **QUICK).table[["tau", "ci_low", "ci_high"]] for one in (rows, renamed))
    assert np.sort(first, axis=0) == pytest.approx(np.sort(second, axis=0))


def test_a_large_panel_tries_some_subsets_and_pools_are_not_compared():
    rows = scores(items=10, judges=8, gap=3)
    result = jcbench.panel(rows[(rows["item"] < "q005") == (rows["model"] < "m003")], **QUICK)
    assert result.says("some_subsets") and result.says("several_pools") and (result.table["tau"] == 1).all()


def test_it_says_what_it_needs():
    verdicts = pd.DataFrame({"item": ["1", "2"], "judge": "j", "model_first": "a", "model_second": "b", "winner": "a"})
    for source in (scores(judges=1), scores(models=1), verdicts):
        result = jcbench.panel(source)
        assert result.table.empty and result.summary[0].kind == "needs_data"


def test_a_rotation_is_told_from_other_gaps():
    rows = scores()
    pilot = pd.concat([rotated(rows, 2), rows[rows["item"] < "q004"]]).drop_duplicates()
    late_judge = rows[(rows["judge"] != "j000") | (rows["item"] < "q004")]
    sources = [rotated(rows, 1), pilot, rows, late_judge, rows.sample(frac=0.5, random_state=0)]
    assert [rotation_size(Inputs.read(one, {}).scores) for one in sources] == [1, 2, None, None, None]


def test_rotated_iccs_are_shrout_and_fleisss_on_complete_scores():
    given = scores()["score"].to_numpy().reshape(-1, 4), np.arange(24).repeat(6), Bootstrap(24, 50)
    for ours, theirs in zip(rotated_intraclass(*given).values(), intraclass(*given).values(), strict=True):
        assert [ours.value, ours.low, ours.high] == pytest.approx([theirs.value, theirs.low, theirs.high])


def test_rotated_iccs_find_the_full_panels():
    rows = scores(items=300, shared=0.5)
    full, part = (jcbench.agreement(one, resamples=20).table.set_index("statistic") for one in (rows, rotated(rows, 2)))
    single = part.loc[["icc2_1", "icc3_1"], "estimate"].to_numpy()
    assert single == pytest.approx(full.loc[["icc2_1", "icc3_1"], "estimate"].to_numpy(), abs=0.02)
    assert part.loc[["icc2_k", "icc3_k"], "estimate"].to_numpy() == pytest.approx(2 * single / (1 + single))


def test_a_noisy_judge_does_not_make_its_items_disputed():
    noise = np.random.default_rng(1).normal(size=(120, 20, 4)) * [3, 0, 0, 0]
    table = jcbench.items(rotated(scores(items=120, models=20, more=noise), 2), **QUICK).table
    assert (table["p_value"] < 0.05).mean() < 0.1


@pytest.mark.full
def test_one_judge_an_item_leaves_comparisons_whole_and_says_what_it_cannot_give():
    rows = rotated(scores(items=50), 1)
    rows = rows.assign(answer_chars=np.random.default_rng(0).integers(50, 500, len(rows)))
    compared = jcbench.compare(rows, pairs=[("m001", "m000")], **QUICK)
    assert compared.table["difference"].item() == pytest.approx(means(rows).diff().iloc[1])
    assert compared.says("same_judges") and not compared.says("disconnected_judges")
    assert not jcbench.correlation(rows.assign(axis=rows["item"] < "q025"), **QUICK).says("disconnected")
    assert "judges_per_answer" in jcbench.agreement(rows, **QUICK).summary[0]
    assert jcbench.length(rows, **QUICK).table["estimate"].isna().all()
    assert jcbench.items(rows, **QUICK).says("one_judge_an_item")
