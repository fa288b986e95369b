import numpy as np
import pytest
import scipy

from jcbench.stats.rejudging import NOISE, Rejudged, compare_with_stored, default_size


def sample(seed=0, size=200, noise=0.4):
    rng = np.random.default_rng(seed)
    return *(rng.normal(3, 1, size) + rng.normal(0, noise, (3, size))), rng.integers(3, size=size)


def changed(*arrays):
    return {name for name, one in compare_with_stored(Rejudged(*arrays), 1).items() if one.verdict == "changed"}


def test_the_measures_match_plain_versions_and_scipy():
    s, f, others, model = sample()
    found = compare_with_stored(Rejudged(s, f, others, model), 3)
    level, lead = found["level"], found["lead"]
    assert (level.ci_low, level.ci_high) == pytest.approx(tuple(scipy.stats.ttest_rel(f, s).confidence_interval()))
    flips = scipy.stats.permutation_test([f - s], np.mean, permutation_type="samples", random_state=0)
    assert level.p_value == pytest.approx(flips.pvalue, abs=0.03)
    assert (found["spread"].stored, found["spread"].fresh) == pytest.approx((s.std(), f.std()))
    assert found["order"].fresh == pytest.approx(np.polyfit(others, f, 1)[0] * others.std())
    assert lead.fresh == pytest.approx(f[model == lead.model].mean() - f[model != lead.model].mean())
    s[:5], f[3:15] = np.nan, np.nan
    failures = compare_with_stored(Rejudged(s, f, others, model), 3)["failures"]
    assert (failures.difference, failures.p_value) == pytest.approx((7 / 200, scipy.stats.binomtest(10, 13).pvalue))


def test_each_kind_of_change_is_named():
    s, f, others, model = sample()
    assert changed(s, f, others, model) == set()
    assert changed(s, f + 0.3, others, model) == {"level"}
    assert "spread" in changed(s, (f + 3) / 2, others, model)
    assert changed(s, f[::-1], others, model) == {"order"}
    assert changed(s, 6 - f, others * np.nan, model * 0) == {"order"}
    assert changed(s, f + 0.5 * (model - 1), others, model) == {"lead"}
    assert changed(s, s + 0.1, others, model) == set()


def test_a_lone_judge_whose_scores_are_unrelated_to_the_stored_ones_does_not_pass():
    s = np.random.default_rng(0).integers(1, 6, 200).astype(float)
    assert (
        compare_with_stored(Rejudged(s, s[::-1], s * np.nan, np.zeros(200, int)), 1)["order"].verdict == "inconclusive"
    )


def test_the_default_size_has_the_power_that_it_was_derived_for():
    drawn = [sample(seed, default_size(1), NOISE) for seed in range(300)]
    assert 0.85 < np.mean(["level" in changed(s, f + 0.3, *rest) for s, f, *rest in drawn]) < 0.96
    assert np.mean([bool(changed(*one)) for one in drawn]) <= 0.02
