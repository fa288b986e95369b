"""A trial's measures against plain versions, and its decision against known truth."""

from dataclasses import replace

import krippendorff
import numpy as np
import pytest
from scipy import stats

from jcbench.stats.estimate import Estimate
from jcbench.stats.ratings import AnswerTable
from jcbench.stats.resampling import Bootstrap
from jcbench.stats.rubric_change import Change, Paired, changes, decide, mean_change

ITEMS, MODELS, JUDGES = 60, 4, 3
ITEM, MODEL = np.divmod(np.arange(ITEMS * MODELS), MODELS)
OWN = MODEL[:, None] == np.arange(JUDGES)


def drawn(seed):
    rng = np.random.default_rng(seed)
    quality = 2.4 + 0.4 * MODEL + rng.normal(0, 0.7, len(ITEM))
    noise = rng.normal(size=(2, len(ITEM), JUDGES))
    current, candidate = np.clip(np.rint(quality[:, None] + noise * [[[0.9]], [[0.3]]]), 1, 5)
    kin = np.eye(JUDGES, MODELS, dtype=bool), ~np.eye(JUDGES, dtype=bool)
    chars = np.exp(rng.normal(5, 0.5, len(ITEM)))
    return Paired(AnswerTable(current, ITEM, MODEL, ITEM), candidate, np.rint(quality), chars, *kin)


def measured(paired):
    return changes(paired, Bootstrap(ITEMS, 400))


def decision(paired):
    return decide({"x": {("overall", name): one for name, one in measured(paired).items()}}, 4)["x"]


@pytest.mark.parametrize("seed", range(3))
def test_the_measures_match_plain_versions(seed):
    paired = drawn(seed)
    found, scores = measured(paired), paired.answers.scores
    panel = scores.mean(axis=1)
    within = (grid := panel.reshape(ITEMS, MODELS)) - grid.mean(axis=1, keepdims=True)
    design = np.column_stack([np.log2(paired.chars), np.eye(ITEMS)[ITEM], np.eye(MODELS)[MODEL]])
    anchors = np.where(OWN, np.nan, scores - scores.mean(axis=0))
    gaps = [scores[:, at] - np.nanmean(np.delete(anchors, at, axis=1), axis=1) for at in range(JUDGES)]
    plain = {
        "alpha_ordinal": krippendorff.alpha(scores.T, level_of_measurement="ordinal"),
        "with_people": stats.spearmanr(panel, paired.people)[0],
        "separation": within.mean(axis=0).var() / within.var(),
        "told_apart": (scores[:, None] != scores).mean(),
        "self_preference": np.mean([gap[own].mean() - gap[~own].mean() for gap, own in zip(gaps, OWN.T, strict=True)]),
        "length_effect": np.linalg.lstsq(design, panel)[0][0],
        "mean": scores.mean(),
    }
    assert {name: one.current for name, one in found.items()} == pytest.approx(plain)
    new, now = (one.reshape(ITEMS, -1).mean(axis=1) for one in (paired.candidate, scores))
    low, high = stats.ttest_rel(new, now).confidence_interval()
    exact, resampled = mean_change(now, new, np.arange(ITEMS)).difference, found["mean"].difference
    assert (exact.low, exact.high) == pytest.approx((low, high))
    assert resampled.high - resampled.low == pytest.approx(high - low, rel=0.1)


def test_stretching_the_scores_changes_nothing_but_the_mean():
    paired = drawn(0)
    found = measured(replace(paired, candidate=2 * paired.answers.scores))
    assert [name for name, one in found.items() if abs(one.difference.value) > 1e-9] == ["mean"]


def test_agreement_that_is_bought_with_a_fault_is_no_gain():
    paired = replace(drawn(1), people=np.full(len(ITEM), np.nan))
    assert decision(paired).conclusion == "better"
    faults = {
        "told_apart": np.where(ITEM + MODEL < 4, 1.0, 5.0)[:, None].repeat(JUDGES, axis=1),
        "length_effect": paired.candidate + np.log2(paired.chars)[:, None],
        "self_preference": paired.candidate + 0.6 * OWN,
    }
    for measure, candidate in faults.items():
        found = decision(replace(paired, candidate=candidate))
        assert found.conclusion == "mixed" and ("overall", measure) in found.losses


def test_a_gain_that_would_pass_alone_is_luck_among_five():
    def rise(p):
        return {("overall", "alpha_ordinal"): Change(0.5, 0.6, Estimate(0.1, 0.01, 0.19, p), 100)}

    assert decide({"x": rise(0.03)}, 4)["x"].conclusion == "better"
    assert decide({"x": rise(0.03)} | dict.fromkeys("abcd", rise(0.5)), 4)["x"].conclusion == "not_shown"
