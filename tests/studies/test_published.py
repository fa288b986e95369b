"""Published figures: textbooks' worked examples, and the public data sets."""

import pandas as pd
import pytest

import jcbench


@pytest.fixture(scope="module")
def role_play(shared, tmp_path_factory):
    db = tmp_path_factory.mktemp("rp") / "rp.duckdb"
    jcbench.import_scores(shared / "data/ja-rp-bench/scores.csv", db)
    return db


def agreement_of(units):
    """`units` holds each unit's ratings, in the raters' order; a dash is a missing one."""
    rows = [
        (item, "m", f"rater{rater}", float(score))
        for item, ratings in enumerate(units)
        for rater, score in enumerate(ratings)
        if score != "-"
    ]
    scores = pd.DataFrame(rows, columns=["item", "model", "judge", "score"])
    return jcbench.agreement(scores, resamples=50).table.set_index("statistic")["estimate"]


# The worked examples' usual figures have two or three decimals. The further ones are those of krippendorff 0.9.0,
# pingouin 0.7.0 and statsmodels 0.15.0.
def test_the_four_alphas_of_krippendorffs_worked_example():
    """Krippendorff (2011), "Computing Krippendorff's Alpha-Reliability": four observers of twelve units."""
    found = agreement_of(zip("123321412---", "1233224125--", "-33323422513", "12332441251-", strict=True))
    expected = {"nominal": 0.743421, "ordinal": 0.815388, "interval": 0.849107, "ratio": 0.797403}
    assert {level: found[f"alpha_{level}"] for level in expected} == pytest.approx(expected, abs=1e-6)


def test_the_six_iccs_of_shrout_and_fleiss():
    """Shrout and Fleiss (1979), Psychological Bulletin 86, 420-428: four judges of six targets."""
    judges = [9, 6, 8, 7, 10, 6], [2, 1, 4, 1, 5, 2], [5, 3, 6, 2, 6, 4], [8, 2, 8, 6, 9, 7]
    found = agreement_of(zip(*judges, strict=True))
    assert list(found[["icc1_1", "icc2_1", "icc3_1"]]) == pytest.approx([0.165742, 0.289764, 0.714841], abs=1e-6)
    assert list(found[["icc1_k", "icc2_k", "icc3_k"]]) == pytest.approx([0.442797, 0.620051, 0.909316], abs=1e-6)


def test_the_kappa_of_fleisss_diagnoses():
    """Fleiss (1971), Psychological Bulletin 76, 378-382: six diagnoses, in five categories, of thirty patients."""
    patients = """
        444444 222555 233335 555555 222444 113333 333355 113334 114444 555555
        144444 124444 222333 144444 224445 333335 111455 111112 224444 133555
        555555 244444 224555 114444 144445 222224 111155 224444 133333 555555
    """
    assert agreement_of(patients.split())["fleiss_kappa"] == pytest.approx(0.430245, abs=1e-6)


def test_the_posters_six_correlations_with_exact_p_values_beside_them(cli, shared):
    table = cli("study", "correlation", shared / "data/poster/scores.csv", "--format", "json").json["table"]
    assert {
        (row["axis_a"][-1], row["axis_b"][-1]): (round(row["rho"], 3), round(row["p_value_t"], 3)) for row in table
    } == {
        ("a", "b"): (0.762, 0.028),
        ("a", "c"): (0.214, 0.610),
        ("a", "t"): (0.548, 0.160),
        ("b", "c"): (0.333, 0.420),
        ("b", "t"): (0.857, 0.007),
        ("c", "t"): (0.690, 0.058),
    }
    assert all(row["p_value"] > row["p_value_t"] and row["ci_low"] < row["rho"] < row["ci_high"] for row in table)


@pytest.mark.full
def test_the_role_play_leaderboard_gives_all_its_published_means(shared, role_play):
    published = pd.read_csv(shared / "data/ja-rp-bench/published_means.csv", index_col="model")
    result = jcbench.leaderboard(role_play)
    found = result.details["by_criterion"].pivot(index="model", columns="criterion", values="mean")
    found["overall"] = result.table.set_index("model")["mean"]
    assert found.shape == (32, 9)
    assert (found - published).abs().to_numpy().max() <= 0.001


@pytest.mark.full
def test_claudes_raw_advantage_on_role_play_is_mostly_quality_and_the_rest_could_be_taste(role_play):
    result = jcbench.self_preference(role_play, judge="claude-3-5-sonnet-20240620")
    assert result.details["simpler_measures"]["estimate"][0] > 0.6
    assert result.table["ci_low"][0] < 0.16 < result.table["ci_high"][0]
    assert result.table["verdict"][0] == "inflated"


@pytest.mark.full
def test_human_stories_passed_off_as_chatgpts_own_are_not_called_self_preference(cli, shared):
    arguments = "study", "self-preference", shared / "data/hanna/scores.csv", "--own", "ChatGPT=Human"
    result = cli(*arguments, "--format", "json").json
    [row] = result["table"]
    assert row["extrapolated"]
    assert row["ci_low"] > 0.5
    assert row["verdict"] in ("inflated", "inconclusive")
    assert result["details"]["against_people"][0]["estimate"] is not None


@pytest.mark.full
def test_every_study_and_the_report_work_on_role_play(cli, role_play):
    for name, rows in {
        "leaderboard": 32,
        "agreement": 9 * 11,
        "correlation": 28,
        "self-preference": 4,
    }.items():
        result = cli("study", name, role_play, "--format", "json", "--resamples", 200).json
        assert list(result) == ["study", "table", "details", "notes", "note_kinds"]
        assert (result["study"], len(result["table"])) == (name, rows)
    assert cli("report", role_play, "-o", "rp.html", "--resamples", 200).code == 0
