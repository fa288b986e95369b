"""The quick forms of some steps, against plain ones."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import jcbench
from jcbench.stats.icc import rotated_intraclass
from jcbench.stats.item_quality import _pearson_tail
from jcbench.stats.latent.fitting import fit
from jcbench.stats.latent.layout import Layout, Shift
from jcbench.stats.latent.likelihood import Likelihood
from jcbench.stats.ratings import AnswerTable, distinct
from jcbench.stats.resampling import Bootstrap, percentiles, rank_range


@pytest.mark.parametrize("span", [3, 1000, 2**40])
def test_distinct_rows_are_numpys(span):
    rows = np.random.default_rng(0).integers(-span, span, (40, 3))[np.arange(100) % 37]
    _, first, number = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    assert [found.tolist() for found in distinct(*rows.T)] == [first.tolist(), number.tolist()]


def test_ranks_percentiles_and_tails_are_scipys():
    values = np.random.default_rng(0).integers(0, 5, (9, 30)) / 3
    np.testing.assert_array_equal(rank_range(values), [stats.rankdata(values, tie, axis=0) for tie in ("min", "max")])
    z = np.random.default_rng(0).normal(0, 2, 50)
    assert percentiles(z) == pytest.approx(np.quantile(z, [0.025, 0.5, 0.975]))
    for skew in (0, 1e-3, 0.5, 4):
        assert _pearson_tail(z, np.full(50, skew)) == pytest.approx(stats.pearson3.sf(z, skew))


@pytest.mark.parametrize("clusters", [30, 3000])
def test_resamples_are_the_same_kept_or_drawn_in_any_blocks(clusters):
    draws = np.random.default_rng(3).integers(clusters, size=(400, clusters), dtype=np.int32)
    expected = np.transpose([np.bincount(row, minlength=clusters) for row in draws])
    for width in (0, 9000):
        np.testing.assert_array_equal(Bootstrap(clusters, 400, 3).replicates(lambda counts: counts, width), expected)


def test_answers_with_the_same_scores_count_as_often_as_they_occur():
    rng, (item, model) = np.random.default_rng(0), np.divmod(np.arange(180), 3)
    answers = AnswerTable((rng.normal(size=(180, 1)) + rng.normal(size=(180, 3)) > 0) * 1.0, item, model, item)
    fitted = fit(Layout(answers, 3, [Shift(0, (0,))], [0]))
    apart = Layout(answers, 3, [Shift(0, (0,))], [0], np.arange(180.0)[:, None])  # with no weight on the covariate
    once = Likelihood(fitted.layout)(fitted.parameters, fitted.grid, True)
    each, size = Likelihood(apart)(fitted.parameters, fitted.grid, True), fitted.layout.size
    assert once.log_likelihood == pytest.approx(each.log_likelihood)
    np.testing.assert_allclose(once.scores, each.scores[:, :size], atol=1e-9)
    np.testing.assert_allclose(once.information, each.information[:size, :size], atol=1e-9)


def crowd(raters, items, per_item):
    rng = np.random.default_rng(0)
    dealt = rng.permuted(np.tile(np.arange(raters), (items, 1)), axis=1)[:, :per_item]
    item, model, seat = np.indices((items, 2, per_item)).reshape(3, -1)
    score = rng.normal(size=(items, 2))[item, model] + rng.normal(size=raters)[dealt[item, seat]]
    return 2 * item + model, dealt[item, seat], score + rng.normal(size=len(item))


@pytest.mark.parametrize("items", [12, 60])  # with 12, the raters fall into groups that nothing links
def test_a_crowds_consistency_is_that_of_fitting_constants(items):
    unit, rater, score = crowd(30, items, 2)
    units, raters = np.eye(2 * items)[unit], np.eye(30)[rater]

    def left(design):
        residual = score - design @ np.linalg.lstsq(design, score)[0]
        return residual @ residual, len(score) - np.linalg.matrix_rank(design)

    (both, both_df), (alone, alone_df) = left(np.hstack([units, raters])), left(raters)
    error = both / both_df
    between = (alone - both - (alone_df - both_df) * error) / alone_df
    table = np.full((2 * items, 30), np.nan)
    table[unit, rater] = score
    found = rotated_intraclass(table, np.arange(2 * items) // 2, Bootstrap(items, 20))
    assert found["icc3_1"].value == pytest.approx(between / (between + error))


def test_agreement_of_300_raters_finds_the_planted_third():
    unit, rater, score = crowd(300, 40, 300)
    rows = pd.DataFrame({"item": unit // 2, "model": unit % 2, "judge": rater, "score": score.round()})
    table = jcbench.agreement(rows, scale=(-20, 20), resamples=100).table.set_index("statistic")
    assert table.loc["alpha_interval", "ci_low"] < 1 / 3 < table.loc["alpha_interval", "ci_high"]
