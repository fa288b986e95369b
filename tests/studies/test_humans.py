import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

import jcbench
from jcbench.language import in_language
from jcbench.stats.annotators import annotator_test, likeness
from jcbench.stats.corrected import corrected_means
from jcbench.stats.resampling import Bootstrap

QUICK = {"resamples": 20, "scale": (1, 5)}


def ratings(seed, answers, noises):
    rng = np.random.default_rng(seed)
    return np.clip((rng.normal(3, 0.9, (answers, 1)) + rng.normal(0, noises, (answers, len(noises)))).round(), 1, 5)


def panel(items=40, people=3, rated=20, criteria=("x",)):
    """The judges add a point to model a, which people find no better than b."""
    rng, rows = np.random.default_rng(0), []
    for model in "ab":
        for item, quality in enumerate(rng.normal(2.7, 0.7, items)):
            raters = {"j": model == "a", "k": model == "a"} | {f"human:{n}": 0 for n in range(people) if item < rated}
            rows += [
                (item, model, judge, criterion, np.clip(round(quality + bias + rng.normal(0, 0.3)), 1, 5))
                for judge, bias in raters.items()
                for criterion in criteria
            ]
    return pd.DataFrame(rows, columns=["item", "model", "judge", "criterion", "score"])


def test_the_published_correlations_with_a_person_are_reproduced(shared):
    folder = shared / "data/ja-rp-bench"
    scores = pd.read_csv(folder / "scores.csv")
    rated = scores.merge(scores.loc[scores["judge"] == "human:1", ["item", "model"]].drop_duplicates())
    table = jcbench.humans(rated, **QUICK).table
    published = pd.read_csv(folder / "published_spearman.csv", index_col=0)
    published = published.rename(index={"average_score": "overall"}, columns={"mean_of_4_judges": "panel"})
    published.loc[["creativity", "overall"], "claude-3-5-sonnet-20240620"] = [0.408, 0.432]  # see its SOURCE.md
    found = table.pivot(index="criterion", columns="judge", values="spearman").reindex_like(published)
    np.testing.assert_allclose(found, published, atol=0.00051)
    assert set(table["n_units"]) == {50}


@pytest.mark.full
def test_where_people_rated_everything_the_corrected_means_are_theirs(shared):
    scores = pd.read_csv(shared / "data/hanna/scores.csv")
    result = jcbench.humans(scores, off_scale="missing", **QUICK)
    theirs = scores[scores["judge"].str.startswith("human:")].groupby("model")["score"].mean()
    means = result.details["corrected_means"].set_index("model")
    np.testing.assert_allclose(means["mean"], theirs[means.index], atol=0.02)
    assert "too much for a pass to mean much" in " ".join(result.summary)


def test_the_annotator_test_is_the_papers():
    scores = ratings(1, 60, [0.7, 0.3, 0.6, 0.9, 1.2])
    scores[:9, 2] = np.nan
    judge, people, p_values, shares = scores[:, 0], scores[:, 1:], [], []
    for person in range(4):
        both = []
        for ours, row in zip(judge, people, strict=True):
            others = np.delete(row, person)
            if not np.isnan(row[person]):
                mine, theirs = (-np.sqrt(np.nanmean((one - others) ** 2)).round(9) for one in (ours, row[person]))
                both.append((mine >= theirs, theirs >= mine))
        ahead, behind = np.array(both, dtype=float).T
        p_values.append(stats.ttest_1samp(behind - ahead, 0.1, alternative="less").pvalue)
        shares.append(ahead.mean())
    test = annotator_test(judge, people, np.arange(60), Bootstrap(60, 200), 0.1)
    np.testing.assert_allclose(test.p_values, p_values)
    assert list(test.wins) == list(multipletests(p_values, method="fdr_by")[0])
    assert 0 < test.wins.sum() < 4
    assert test.advantage.value == pytest.approx(np.mean(shares))


def test_copies_of_an_item_make_the_annotator_test_no_surer():
    scores, cluster = ratings(2, 40, [0.5] * 4), np.arange(40)
    once, thrice = (
        annotator_test(scores[rows, 0], scores[rows, 1:], cluster[rows], Bootstrap(40, 20), 0.1)
        for rows in (cluster, np.tile(cluster, 3))
    )
    np.testing.assert_allclose(thrice.p_values, once.p_values)


def test_a_judge_and_a_person_are_held_against_the_same_others():
    scores = ratings(3, 30, [0.4, 0.5, 0.7, 0.9])
    people, found = scores[:, 1:], likeness(scores[:, 0], scores[:, 1:], np.arange(30), Bootstrap(30, 50))
    rests = [np.delete(people, person, axis=1).mean(axis=1) for person in range(3)]
    assert found.person.value == pytest.approx(np.mean([stats.spearmanr(people[:, n], rests[n])[0] for n in range(3)]))
    assert found.judge.value == pytest.approx(np.mean([stats.spearmanr(scores[:, 0], rest)[0] for rest in rests]))


def test_a_corrected_mean_is_the_regression_estimator_with_its_textbook_error():
    judge, person = ratings(4, 4000, [0.5, 0.5]).T
    person[400:] = np.nan
    [mean] = corrected_means(judge, person, np.zeros(4000, int), np.arange(4000), 1, (1, 5)).means
    line, spread = stats.linregress(judge[:400], person[:400]), person[:400].var(ddof=1)
    error = np.sqrt(spread * (1 - line.rvalue**2) * (1 / 400 - 1 / 4000) + spread / 4000)
    assert mean.value == pytest.approx(line.intercept + line.slope * judge.mean())
    assert mean.high - mean.low == pytest.approx(2 * 1.96 * error, rel=0.04)


@given(st.integers(0, 10**6), st.integers(0, 24), st.sampled_from([0, 3]))
def test_corrected_means_stay_on_the_scale_and_never_claim_certainty(seed, rated, ceiling):
    judge, person = np.minimum(ratings(seed, 24, [0.5, 0.5]).T + ceiling, 5)
    person[max(rated, 1) :] = np.nan
    model = np.arange(24) % 2
    for code, mean in enumerate(corrected_means(judge, person, model, np.arange(24) // 2, 2, (1, 5)).means):
        if np.isfinite(person[model == code]).sum() < 2:
            assert mean.low is None and mean.reason
        else:
            assert 1 <= mean.low <= mean.value <= mean.high <= 5 and mean.high - mean.low > 0.1


def test_people_take_away_a_lead_that_every_judge_made_up():
    scores = panel()
    result = jcbench.humans(scores, **QUICK)
    [lead] = result.details["corrected_leads"].itertuples()
    assert lead.ci_low < 0 < lead.ci_high < 0.7 < lead.panel_difference
    assert list(result.table) == ["judge", "criterion", "spearman", "ci_low", "ci_high", "n_units"]
    assert not result.details["annotator_test"]["passes"].any()
    assert all(in_language(text, "ja").endswith("。") for text in result.summary)


@pytest.mark.full
def test_names_and_row_order_change_nothing():
    scores = panel()
    renamed = scores.sample(frac=1, random_state=0).assign(item=lambda rows: 99 - rows["item"])
    one, other = (jcbench.humans(rows, **QUICK) for rows in (scores, renamed))
    gaps = [result.details.pop("disagreements")["difference"] for result in (one, other)]  # which names its items
    assert sorted(gaps[0]) == sorted(gaps[1])
    for ours, theirs in zip([one.table, *one.details.values()], [other.table, *other.details.values()], strict=True):
        pd.testing.assert_frame_equal(ours, theirs)


@pytest.mark.full
def test_the_overall_score_is_of_the_criteria_that_both_sides_scored_in_full():
    scores = panel(items=8, people=1, criteria="xyz")
    theirs = scores["judge"] == "human:0"
    scores = scores[~(theirs & ((scores["criterion"] == "z") | ((scores["criterion"] == "y") & (scores["item"] == 0))))]
    result = jcbench.humans(scores, total=True, **QUICK)
    whole = scores[(scores["criterion"] != "z") & (scores["item"] > 0)]
    sums = whole.pivot_table("score", ["item", "model"], "judge", "sum")
    rows = result.table[result.table["judge"] == "j"].set_index("criterion")
    assert dict(rows["n_units"]) == {"overall": 14, "x": 16, "y": 14}
    assert rows.loc["overall", "spearman"] == pytest.approx(stats.spearmanr(sums["j"], sums["human:0"])[0])
    assert result.details["leniency"]["difference"][1] == pytest.approx((sums["j"] - sums["human:0"]).mean())
    assert "cannot run: it needs two people" in " ".join(result.summary)


@pytest.mark.full
def test_people_on_another_scale_are_correlated_but_never_subtracted():
    scores = panel().assign(scale_low=1, scale_high=5)
    scores.loc[scores["judge"].str.startswith("human:"), ["score", "scale_low", "scale_high"]] *= 20
    result = jcbench.humans(scores, resamples=20)
    assert result.details["corrected_means"]["mean"].between(45, 65).all()
    assert result.details["leniency"].empty
    assert "different scales" in result.details["annotator_test"]["reason"][0]


@pytest.mark.full
def test_a_sample_picked_by_the_panels_scores_is_called_out():
    scores = panel(people=1, rated=40)
    judged = scores[scores["judge"] == "j"].nsmallest(25, "score")[["item", "model"]]
    picked = pd.concat([scores[scores["judge"] == "j"], scores[scores["judge"] == "human:0"].merge(judged)])
    assert "do not look like a random sample" in " ".join(jcbench.humans(picked, **QUICK).summary)


@pytest.mark.full
def test_too_little_data_is_answered_in_words():
    assert "jcbench sheets" in jcbench.humans(panel(items=2, people=0), **QUICK).summary[0]
    result = jcbench.humans(panel(items=1).assign(score=3), **QUICK)
    assert result.table["spearman"].isna().all() and "needs three answers" in " ".join(result.notes)
    with pytest.raises(jcbench.InputError, match="`epsilon`"):
        jcbench.humans(panel(items=1), epsilon=15)


@pytest.mark.full
def test_raters_who_divided_the_models_among_them_are_warned_of():
    rows = [(f"q{n}", model, "j", 1 + n % 5) for n in range(12) for model in "ab"]
    scores = pd.DataFrame(rows, columns=["item", "model", "judge", "score"])

    def notes(by):
        people = scores.assign(judge=np.where(by, "human:u", "human:v"))
        return " ".join(jcbench.humans(pd.concat([scores, people]), scale=(1, 5), resamples=100).notes)

    by_model, by_item = notes(scores["model"] == "a"), notes(scores["item"] < "q4")
    assert "Different people rated different models" in by_model
    assert "Different people" not in by_item and "Name them in --judges" not in by_item
