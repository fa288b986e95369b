"""The ranking by judges related to neither model, against plain arithmetic and known truth."""

from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import jcbench

QUALITY = {"claude": 3.6, "gpt-4o": 3.3, "qwen": 3.0, "llama": 2.5}
JUDGES = ["claude", "gpt-4o", "gemini"]


def panel(judges=JUDGES, quality=QUALITY, items=30, seed=0, **bias):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(product(range(items), quality, judges), columns=["item", "model", "judge"])
    score = rows["model"].map(quality) + rng.normal(0, 0.2, items)[rows["item"]] + rng.normal(0, 0.2, len(rows))
    score += rows["judge"].map({"claude": bias.get("claude", 0), "gpt-4o": bias.get("gpt", 0)}).fillna(0) * (
        rows["model"] == rows["judge"]
    )
    return rows.assign(score=score + 0.3 * (rows["judge"] == "gemini"), scale_low=0, scale_high=10)


def ranked(rows, **options):
    return jcbench.fair_ranking(rows, resamples=200, **options)


def verdicts(seed=0, bias=0.0, items=40):
    rng = np.random.default_rng(seed)
    shown = [(item, judge, *pair) for item in range(items) for judge in JUDGES for pair in permutations(QUALITY, 2)]
    rows = pd.DataFrame(shown, columns=["item", "judge", "model_first", "model_second"])
    first, second = (rows[side].map(QUALITY) + bias * (rows[side] == rows["judge"]) for side in rows.columns[2:])
    won = first - second + 0.2 + rng.normal(0, 0.4, len(rows)) > 0
    return rows.assign(winner=rows["model_first"].where(won, rows["model_second"]))


def test_a_pairs_difference_is_the_plain_mean_of_the_judges_related_to_neither():
    rows = panel(claude=1)
    means = rows.pivot_table("score", "model", "judge")
    pairs = ranked(rows).details["pairs"]
    assert len(pairs) == 6
    for a, b, judges, difference in pairs[["model_a", "model_b", "judges", "difference"]].to_numpy():
        assert judges.split(", ") == sorted(set(JUDGES) - {a, b})
        assert difference == pytest.approx((means.loc[a] - means.loc[b])[judges.split(", ")].mean())


def test_with_gaps_and_length_it_is_least_squares_on_those_judges():
    rows = panel().sample(frac=0.7, random_state=1)
    rows["answer_chars"] = 100 + (rows["item"] * 37 + rows["model"].str.len() * rows["item"] * 11) % 300
    result = ranked(rows)
    used = rows[(rows["judge"] != "claude") & (rows["judge"] != rows["model"])]
    for detail, more in (("pairs", ""), ("pairs_with_length", " + np.log1p(answer_chars)")):
        fit = smf.ols("score ~ C(model) + C(judge) + C(item)" + more, used).fit()
        found = result.details[detail].set_index(["model_a", "model_b"])["difference"]
        assert found["claude", "qwen"] == pytest.approx(-fit.params["C(model)[T.qwen]"])


@pytest.mark.parametrize("seed", range(4))
def test_no_change_to_a_judges_scores_for_its_family_moves_it(seed):
    rng, rows = np.random.default_rng(seed), panel(seed=seed, quality=QUALITY | {"claude-haiku": 3.55}, items=8)
    own = rows["model"].str[:3] == rows["judge"].str[:3]
    changed = rows.assign(score=rows["score"].mask(own, rng.uniform(0, 10, len(rows))))
    before, after = (
        ranked(rows),
        ranked(changed[~own | (rng.random(len(rows)) < 0.8)].sample(frac=1, random_state=seed)),
    )
    pd.testing.assert_frame_equal(before.table, after.table, check_exact=True)
    pd.testing.assert_frame_equal(before.details["pairs"], after.details["pairs"], check_exact=True)


def test_a_runner_up_that_favours_itself_leads_the_plain_mean_and_not_this():
    result = ranked(rows := panel(gpt=1.5))
    assert jcbench.leaderboard(rows, resamples=20).table["model"][0] == "gpt-4o"
    assert list(result.table["model"]) == list(QUALITY) and list(result.table["rank_high"]) == [1, 2, 3, 4]
    assert result.summary[0].startswith("claude is first when no judge scores its own family: ahead of gpt-4o by 0.")
    assert result.summary[0].endswith("With every judge's scores, gpt-4o is.")
    stake, means = result.details["winner"].iloc[0], rows.groupby("model")["score"].mean()
    assert stake["bias_to_erase"] == pytest.approx(3 * (means["gpt-4o"] - means["claude"]))  # one judge of three
    assert stake["bias_high"] > 1.5


def test_a_pair_without_a_judge_is_open_and_a_judge_is_named_for_it():
    result = ranked(panel(JUDGES[:2]))
    top = result.table.head(2)
    assert list(top["rank"]) == [1, 1] and list(top["rank_high"]) == [2, 2] and top["p_best"].isna().all()
    assert result.note_kinds[:2] == ["no_winner", "pairs_without_judge"]
    assert "claude and gpt-4o" in result.summary[1] and "such as Gemini" in result.summary[1]


def test_a_third_model_between_two_settles_their_open_pair():
    result = ranked(panel(JUDGES[:2], QUALITY | {"gpt-4o": 2.0}))
    assert list(result.table["model"]) == ["claude", "qwen", "llama", "gpt-4o"]
    assert result.table["p_best"][0] == 1 and result.note_kinds[0] == "winner"


def test_a_lone_judges_own_model_has_no_rank_but_the_bias_that_would_make_its_lead():
    result = ranked(rows := panel(["claude"]))
    own, means = result.table.set_index("model").loc["claude"], rows.groupby("model")["score"].mean()
    assert np.isnan(own["rank"]) and (own["rank_low"], own["rank_high"]) == (1, 4)
    assert f"a bias of {means['claude'] - means['gpt-4o']:.2f} points" in result.summary[2]
    assert "no bound" in result.summary[2] and "that have a rank, gpt-4o is first" in result.summary[0]


def test_a_cycle_has_no_winner():
    names = ["claude", "gpt-4o", "gemini"]
    rows = panel(quality=dict.fromkeys(names, 3))
    liked = rows["judge"].map(dict(zip(names, np.roll(names, 1), strict=True)))
    result = ranked(rows.assign(score=rows["score"] + (rows["model"] == liked)))
    assert list(result.table["rank"]) == [1, 1, 1] and result.table["p_best"].sum() == pytest.approx(1)
    assert result.says("no_winner") and result.says("cycle")


def test_without_relatives_it_is_the_leaderboard():
    rows = panel(["j", "k"], {"a": 3.05, "b": 3.0, "c": 2.95}).sample(frac=0.9, random_state=0)
    columns = ["model", "rank", "rank_low", "rank_high", "p_best", "n_items"]
    expected = jcbench.leaderboard(rows, resamples=200).table[columns]
    pd.testing.assert_frame_equal(ranked(rows).table[columns], expected, check_dtype=False, atol=0.02)


def test_it_says_when_length_or_people_would_pick_another_model():
    rows = panel(quality=QUALITY | {"claude": 3.0})
    doublings = (rows["item"] * rows["model"].str.len() % 5) / 2 + 2 * (rows["model"] == "claude")
    rows = rows.assign(answer_chars=(100 * 2**doublings).round(), score=rows["score"] + 0.5 * doublings)
    people = panel(["human:ann"], QUALITY | {"qwen": 4.5})
    result = ranked(pd.concat([rows, people]))
    said = {note.kind: note.values["model"] for note in result.summary if "model" in note.values}
    assert said == {"winner": "claude", "length_changes_winner": "gpt-4o", "people_disagree": "qwen"}
    [row], means = result.details["by_people"].to_dict("records"), people.groupby("model")["score"].mean()
    assert (row["model_a"], row["model_b"]) == ("qwen", "claude")
    assert row["difference"] == pytest.approx(means["qwen"] - means["claude"])


def test_verdicts_are_ranked_by_unrelated_judges_and_free_of_position():
    before, after = ranked(verdicts()), ranked(verdicts(bias=2))
    assert list(before.table["model"]) == list(QUALITY)
    pd.testing.assert_frame_equal(before.details["pairs"], after.details["pairs"], check_exact=True)
    duel = verdicts().query("judge == 'gemini' and model_first in @JUDGES and model_second in @JUDGES")
    wins = (duel["winner"] == "claude").mean()
    assert ranked(duel).details["pairs"]["difference"].item() == pytest.approx(100 * (wins - (1 - wins)))


@pytest.mark.full
def test_pairs_intervals_cover_the_truth():
    covered = []
    for seed in range(40):
        pairs = ranked(panel(seed=seed, items=15, claude=1)).details["pairs"]
        truth = pairs["model_a"].map(QUALITY) - pairs["model_b"].map(QUALITY)
        covered += list(truth.between(pairs["ci_low"], pairs["ci_high"]))
    assert np.mean(covered) > 0.91


@pytest.mark.parametrize("study", [jcbench.leaderboard, jcbench.fair_ranking])
@pytest.mark.parametrize("apart", ["item", "judge"])
def test_models_with_no_item_or_no_judge_in_common_are_ranked_in_named_pools(study, apart):
    one, other = panel(["j", "k"], {"a": 3, "b": 2, "c": 1}), panel(["j", "k"], {"d": 5, "e": 6})
    other[apart] = "other-" + other[apart].astype(str)
    result = study(pd.concat([one, other]), resamples=50)
    assert result.table[["pool", "model", "rank"]].to_numpy().tolist() == [
        *(["A", model, rank] for rank, model in enumerate("abc", 1)),
        *(["B", model, rank] for rank, model in enumerate("ed", 1)),
    ]
    assert result.note_kinds[0] == "pools" and "mean_failures_at_floor" not in result.table


@pytest.mark.parametrize("study", [jcbench.leaderboard, jcbench.fair_ranking])
def test_ten_easy_items_win_nothing_and_the_rest_are_no_failures(study):
    rows = panel(["j", "k"], items=100)
    rows["score"] += 3 * (rows["item"] < 10)
    result = study(rows[(rows["model"] != "qwen") | (rows["item"] < 10)], resamples=50)
    assert list(result.table["model"]) == list(QUALITY)
    assert not result.says("failures_at_floor") and not result.says("gaps")


@pytest.mark.parametrize("study", [jcbench.leaderboard, jcbench.fair_ranking])
def test_a_model_with_few_items_is_first_only_by_beating_the_leader_on_them(study):
    rows = panel(["j", "k"], {"few": 4.5} | QUALITY, items=60)
    rows = rows[(rows["model"] != "few") | (rows["item"] < 10)]
    assert study(rows, resamples=50).table["model"][0] == "few"
    result = study(rows[(rows["model"] != "claude") | (rows["item"] >= 10)], resamples=50)
    assert result.table[["model", "rank"]].head(3).to_numpy().tolist() == [["claude", 1], ["few", 2], ["gpt-4o", 3]]
    assert result.table["rank_low"][1] == 1 and np.isnan(result.table["p_best"][1])
    assert result.says("too_few_to_lead") and "gpt-4o" in result.summary[0]


@pytest.mark.parametrize("each", [1, 2])
def test_judges_in_rotation_leave_one_pool_and_no_gaps(each):
    rows, turns = panel(items=31), list(combinations(JUDGES, each))
    rows = rows[[judge in turns[item % 3] for item, judge in rows[["item", "judge"]].to_numpy()]]
    result, plain = jcbench.leaderboard(rows, resamples=50), rows.groupby("model")["score"].mean()
    assert result.says("rotation") and not result.says("pools")
    assert np.diff(result.table["mean"]) == pytest.approx(np.diff(plain[list(QUALITY)]))
    assert list(ranked(rows).table["model"]) == list(QUALITY)


@pytest.mark.full
def test_multivac_has_two_pools_and_no_leader_with_ten_items(shared):
    result = jcbench.leaderboard(shared / "data/multivac/weighted.csv", cluster="question", resamples=200)
    # As its author's Bradley-Terry analysis has it.
    assert result.table.groupby("pool").size().to_dict() == {"A": 30, "B": 18}
    assert result.table["model"][0] == "GPT-5.4" and "mean_failures_at_floor" not in result.table
