"""Small inputs that are easy to get wrong, and the options that every study takes."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

import jcbench
from jcbench import InputError

STUDIES = [
    jcbench.leaderboard,
    jcbench.agreement,
    jcbench.self_preference,
    jcbench.correlation,
    jcbench.compare,
]
FIRST, SECOND = "sim-model-1", "sim-model-2"


def panel(**settings):
    scores = jcbench.simulate(**{"items": 30, "models": 5, "judges": 3, "criteria": 2} | settings)
    number = scores["item"].str[4:].astype(int)
    return scores.assign(axis=np.where(number % 2, "A", "B"), keyword=(number - 1) // 5)


def means(scores, **options):
    return jcbench.leaderboard(scores, **options).table.set_index("model")


def test_when_every_score_is_a_four_agreement_is_undefined_with_the_reason():
    result = jcbench.agreement(panel().assign(score=4))
    assert result.table["estimate"].isna().all()
    assert any("every score is the same" in note for note in result.notes)


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.parametrize(
    "case", ["score == 99", "item == 'sim-01'", "judge == model", "model == 'sim-model-1'", "constant"]
)
def test_degenerate_data_give_a_result_that_says_something(study, case):
    scores = panel().assign(score=4) if case == "constant" else panel().query(case)
    if scores.empty:
        with pytest.raises(InputError, match="no scores"):
            study(scores)
    else:
        result = study(scores, resamples=50)
        assert result.summary
        assert "nan" not in " ".join(result.notes).split()
        assert "NaN" not in result.to_json()


def test_weighted_kappa_uses_the_scales_distances():
    x, y = [1, 2, 5, 5, 1, 2, 5, 2], [2, 1, 5, 2, 1, 5, 5, 2]
    scores = pd.DataFrame({"item": [*range(8)] * 2, "model": "m", "judge": ["x"] * 8 + ["y"] * 8, "score": x + y})
    kappa = jcbench.agreement(scores).details["pairs"].set_index("statistic")["estimate"]["weighted_kappa"]
    assert kappa == pytest.approx(cohen_kappa_score(x, y, labels=[1, 2, 3, 4, 5], weights="quadratic"))
    assert kappa != pytest.approx(cohen_kappa_score(x, y, weights="quadratic"))


@pytest.mark.full
@pytest.mark.parametrize("study", STUDIES)
def test_an_absent_row_an_empty_cell_another_row_order_and_a_database_give_the_same(study, tmp_path, db):
    scores = panel()
    lost = (np.random.default_rng(0).random(len(scores)) < 0.1) | (scores["item"] == "sim-02")
    scores[~lost].to_csv(tmp_path / "absent.csv", index=False)
    scores.assign(score=scores["score"].mask(lost)).sample(frac=1, random_state=0).to_csv(
        tmp_path / "empty.csv", index=False
    )
    jcbench.import_scores(tmp_path / "empty.csv", db)
    results = {
        study(source, resamples=100).to_json() for source in (tmp_path / "absent.csv", tmp_path / "empty.csv", db)
    }
    assert len(results) == 1


@pytest.mark.full
@pytest.mark.parametrize("study", [jcbench.leaderboard, jcbench.agreement, jcbench.self_preference])
def test_names_change_nothing(study):
    scores = panel(missing=0.1)
    backwards = {
        column: scores[column].map(lambda name: name[::-1].translate(str.maketrans("12345", "54321")))
        for column in ("item", "model", "judge")
    }
    tables = [
        study(version, resamples=100).table.select_dtypes("number") for version in (scores, scores.assign(**backwards))
    ]
    pd.testing.assert_frame_equal(*tables, atol=1e-6)


def test_the_seed_moves_only_the_intervals():
    first, second = means(panel()), means(panel(), seed=1)
    assert first["mean"].equals(second["mean"])
    assert not first["ci_low"].equals(second["ci_low"])


def test_a_copied_model_has_the_same_mean_interval_and_chance():
    scores = panel()
    table = means(pd.concat([scores, scores[scores["model"] == FIRST].assign(model="copy")]))
    assert list(table.loc["copy"]) == pytest.approx(list(table.loc[FIRST]))
    assert table["p_best"].sum() == pytest.approx(1)
    assert table["rank"]["copy"] == 1


@pytest.mark.full
def test_a_model_is_not_marked_down_when_a_lenient_judge_fails_on_it():
    scores = panel(items=100, leniency=1.2, lead=0, level=2.4)
    rest = scores[~((scores["judge"] == FIRST) & (scores["model"] == SECOND) & (scores["axis"] == "A"))]
    truth = scores[scores["model"] == SECOND]["score"].mean()
    assert rest[rest["model"] == SECOND]["score"].mean() < truth - 0.1
    result = jcbench.leaderboard(rest)
    assert result.table.set_index("model")["mean"][SECOND] == pytest.approx(truth, abs=0.03)
    assert any(f"{SECOND} 50" in note and "adjusted" in note for note in result.notes)
    gaps = [jcbench.compare(version, pairs=[(SECOND, FIRST)]).table["difference"][0] for version in (scores, rest)]
    assert gaps[0] == pytest.approx(gaps[1], abs=0.04)


def test_a_model_does_not_gain_by_failing_hard_items():
    scores = panel(lead=0)
    scores["score"] = np.where(scores["axis"] == "A", 1, scores["score"])
    rest = scores[(scores["model"] != SECOND) | (scores["axis"] == "B")]
    row = means(rest).loc[SECOND]
    assert row["mean_failures_at_floor"] == pytest.approx(scores[scores["model"] == SECOND]["score"].mean())
    assert row["mean"] < rest[rest["model"] == SECOND]["score"].mean() - 0.7


def test_a_missing_hard_criterion_does_not_raise_the_overall_score():
    scores = panel(lead=0, continuous=True)
    hard = scores["criterion"] == "criterion-2"
    scores["score"] = scores["score"] / 2 + np.where(hard, 0.5, 2.5)
    rest = scores[~(hard & (scores["model"] == SECOND))]
    assert means(rest)["mean"][SECOND] == pytest.approx(means(scores)["mean"][SECOND], abs=0.08)


def test_judges_that_share_no_model_are_not_adjusted_for_in_silence():
    scores = panel()
    result = jcbench.leaderboard(scores[(scores["model"] == FIRST) == (scores["judge"] == FIRST)])
    assert result.says("pools") and result.table.set_index("model")["pool"][FIRST] == "B"


def test_one_item_gives_a_mean_and_no_interval():
    table = means(panel().query("item == 'sim-01'"))
    assert table["mean"].notna().all()
    assert table[["ci_low", "ci_high", "rank_low", "p_best"]].isna().all(axis=None)


def test_the_interval_of_a_mean_is_close_to_students():
    scores = panel()
    per_item = scores[scores["model"] == SECOND].groupby("item")["score"].mean()
    found = means(scores, resamples=20_000).loc[SECOND]
    assert (found["ci_low"], found["ci_high"]) == pytest.approx(
        stats.ttest_1samp(per_item, 0).confidence_interval(), abs=0.02
    )


@pytest.mark.full
def test_copies_of_an_item_add_no_certainty_once_clustered():
    scores = panel().assign(keyword=lambda rows: rows["item"])
    copies = pd.concat([scores.assign(item=scores["item"] + f"-{n}") for n in range(4)])
    width = [
        (table["ci_high"] - table["ci_low"]).mean()
        for table in (means(scores), means(copies, cluster="keyword"), means(copies))
    ]
    assert width[1] == pytest.approx(width[0], rel=0.05)
    assert width[2] < 0.6 * width[0]


def test_total_sums_the_criteria():
    columns = ["mean", "ci_low", "ci_high"]
    pd.testing.assert_frame_equal(means(panel(), total=True)[columns], 2 * means(panel())[columns])


def test_filters_equal_filtering_by_hand():
    scores = panel()
    found = means(scores, axis="A", criterion="criterion-1", judges="sim-judge-*", exclude=SECOND)["mean"]
    by_hand = scores.query("axis == 'A' and criterion == 'criterion-1' and judge != @FIRST and model != @SECOND")
    assert found.to_dict() == pytest.approx(by_hand.groupby("model")["score"].mean().to_dict())


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.parametrize("column", ["keyword", "criterion"])
def test_by_gives_each_group_what_it_would_get_alone(study, column):
    scores = panel().assign(keyword=lambda rows: rows["keyword"] // 3)
    table = study(scores, by=column, resamples=50).table
    value = table[column].iloc[-1]
    alone = study(scores[scores[column].astype(str) == value], resamples=50).table.select_dtypes("number")
    alone = alone.drop(columns="p_holm", errors="ignore").tail((table[column] == value).sum())
    np.testing.assert_allclose(table.loc[table[column] == value, alone.columns].to_numpy(float), alone.to_numpy(float))


@pytest.mark.parametrize("option", ["axis", "criterion", "judges", "exclude", "by", "cluster"])
def test_an_unknown_name_in_an_option_is_refused(option):
    with pytest.raises(InputError, match=f"`{option}`.*'typo'"):
        jcbench.leaderboard(panel(), **{option: "typo"})


@pytest.mark.parametrize("declared", [True, False])
def test_scales_are_never_pooled(declared):
    scores = panel()
    scores.loc[scores["judge"] == FIRST, ["score", "scale_high"]] *= 2
    table = jcbench.leaderboard(scores if declared else scores.drop(columns=["scale_low", "scale_high"])).table
    found = table[table["model"] == SECOND].set_index("scale")["mean"]
    own = scores[scores["model"] == SECOND]
    assert [found["1 to 5"], found["1 to 10"]] == pytest.approx(list(own.groupby("scale_high")["score"].mean()))


@pytest.mark.full
def test_people_and_multiple_choice_are_not_the_panel():
    scores = panel()
    once = scores.query("judge == @FIRST and criterion == 'criterion-1'")
    choice = once.assign(
        item="mc" + once["item"],
        judge="exact_match",
        axis="quiz",
        score=once["score"] > 3,
        scale_low=0,
        scale_high=1,
    )
    everything = pd.concat([scores, once.assign(judge="human:a", score=1), choice.astype({"score": float})])
    assert means(everything)["mean"].equals(means(scores)["mean"])
    assert set(means(everything, judges="human:a")["mean"]) == {1}
    assert means(everything, axis="quiz")["mean"].to_dict() == pytest.approx(
        choice.groupby("model")["score"].mean().to_dict()
    )
    assert "quiz" in set(jcbench.correlation(everything).table["axis_b"])
    assert set(jcbench.compare(everything).table["axis"]) == {"all", "A", "B", "quiz"}


def test_correlation_is_between_the_models_means_on_each_axis():
    scores = panel(models=8, span=0.3)
    by_axis = scores.pivot_table("score", "model", "axis")
    result = jcbench.correlation(scores)
    assert result.table["rho"][0] == pytest.approx(
        stats.spearmanr(by_axis["A"].round(9), by_axis["B"].round(9)).statistic
    )
    assert jcbench.correlation(by_axis).table["p_value"][0] == result.table["p_value"][0]
    assert result.details["reliability"]["reliability"].between(0.5, 1).all()


def test_compare_pairs_by_item():
    scores = panel(items=80, lead=0.6)
    per_item = scores.pivot_table("score", "item", "model")
    gaps = (per_item[FIRST] - per_item[SECOND]).round(9)
    table = jcbench.compare(scores, pairs=[(FIRST, SECOND)]).table
    assert len(table) == 3 * 3
    assert (table["difference"][0], table["p_value"][0]) == pytest.approx((gaps.mean(), stats.wilcoxon(gaps).pvalue))
    assert table["p_holm"].min() == pytest.approx(9 * table["p_value"].min())


def test_each_judges_leniency_is_its_gap_to_the_average_judge():
    scores = panel(leniency=0.6)
    found = jcbench.agreement(scores).details["judges"].query("statistic == 'leniency'").set_index("judge")["estimate"]
    assert found.to_dict() == pytest.approx(
        (scores.groupby("judge")["score"].mean() - scores["score"].mean()).to_dict()
    )


def test_an_adjusted_mean_stays_on_the_scale():
    scores = panel(judges=2, lead=2.3, leniency=1.5, level=2.5)
    result = jcbench.leaderboard(scores[scores["judge"] != scores["model"]])
    assert result.table["ci_low"][0] < result.table["mean"][0] == 5
    assert any("beyond the scale" in note for note in result.notes)


def test_the_leaderboard_warns_of_discord_only_where_there_is_some():
    scores = panel(items=60)
    sparse = scores[(scores["judge"] != FIRST) | (scores["item"] == "sim-01")]
    noise = scores.assign(score=np.random.default_rng(0).integers(1, 6, len(scores)))
    warned = [any("do not clearly agree" in text for text in jcbench.leaderboard(s).summary) for s in (sparse, noise)]
    assert warned == [False, True]


def test_a_model_with_one_item_does_not_take_the_others_ranks_away():
    scores = panel()
    table = means(pd.concat([scores, scores.tail(1).assign(model="new")]))
    assert list(table.index[table["p_best"].isna()]) == ["new"]


def test_a_clustered_comparison_tests_the_difference_that_it_reports():
    gap, group = [1] * 100 + [-1] * 30, [*np.repeat(range(5), 20), *range(5, 35)]
    scores = pd.DataFrame({"item": [*range(130)] * 2, "group": group * 2, "model": [0] * 130 + [1] * 130, "judge": "j"})
    found = jcbench.compare(scores.assign(score=[3 + g for g in gap] + [3] * 130), cluster="group", pairs=[(0, 1)])
    flips = np.random.default_rng(0).choice([-1, 1], (100_000, 35)) @ np.bincount(group, gap)
    assert found.table["effect_r"][0] > 0
    assert found.table["p_value"][0] == pytest.approx((np.abs(flips) >= 70).mean(), abs=0.005)


def test_a_criterion_lost_on_one_item_does_not_make_a_scale_of_its_own():
    rest = panel().query("not (item == 'sim-01' and judge == @FIRST and criterion == 'criterion-1')")
    assert means(rest, total=True)["mean"].to_dict() == pytest.approx(
        means(panel(), total=True)["mean"].to_dict(), abs=0.05
    )


def test_noisy_axes_that_truly_agree_have_one_in_their_interval():
    row = jcbench.correlation(panel(items=60, models=30, judges=1, lead=0.5, panel_noise=0.8)).table.iloc[0]
    assert row["rho"] < 0.85
    assert row["ci_high"] == 1
