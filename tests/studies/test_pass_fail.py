"""Pass/fail judges against people, and the budget for more ratings."""

import base64
import json
import re
import shlex
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback import Say, number
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa

import jcbench
from jcbench.language import in_language
from jcbench.stats.confusion import CELLS, confusion
from jcbench.stats.corrected import corrected_means
from jcbench.stats.ratings_needed import for_first_place, for_precision, half_widths
from jcbench.stats.resampling import Bootstrap

MANUAL = (Path(__file__).parents[2] / "docs/humans.md").read_text(encoding="utf-8").partition("## Pass or fail")[2]


def errors_of(counts, copies=1):
    judge, people = (np.tile(np.repeat(side, counts), copies) for side in ([1.0, 1, 0, 0], [1.0, 0, 1, 0]))
    return confusion(judge, people, np.tile(np.arange(sum(counts)), copies), Bootstrap(sum(counts), 500))


def long(**raters):
    """Each rater's scores are items x the models a and b; p and q are people."""
    rows = [
        (f"q{item}", "ab"[model], f"human:{name}" if name in "pq" else name, score)
        for name, scores in raters.items()
        for (item, model), score in np.ndenumerate(np.array(scores, dtype=float))
    ]
    return pd.DataFrame(rows, columns=["item", "model", "judge", "score"]).dropna()


def test_the_measures_are_those_of_other_libraries():
    found, kappa = errors_of([60, 12, 8, 20]), cohens_kappa([[60, 12], [8, 20]])
    for ours, hits, size in ((found.sensitivity, 60, 68), (found.specificity, 20, 32)):
        exact = stats.binomtest(hits, size).proportion_ci()
        assert (ours.value, ours.low, ours.high) == pytest.approx((hits / size, *exact))
    assert found.kappa.value == pytest.approx(kappa.kappa)
    assert (found.kappa.low, found.kappa.high) == pytest.approx((kappa.kappa_low, kappa.kappa_upp), abs=0.03)


@given(st.lists(st.integers(0, 9), min_size=2, max_size=2), st.integers(2, 30), st.integers(2, 30))
def test_no_measure_claims_certainty_and_copies_of_an_item_add_none(wrong, passes, fails):
    once, thrice = (errors_of([passes, *wrong, fails], copies) for copies in (1, 3))
    for one, other in ((once.sensitivity, thrice.sensitivity), (once.specificity, thrice.specificity)):
        assert 0 <= other.low <= one.low + 1e-9 < one.value <= one.high <= other.high + 1e-9
    if not any(wrong):
        assert once.kappa.low < once.kappa.value == 1


def test_a_judge_that_made_no_error_on_the_sample_may_still_make_some():
    judge = (np.arange(100_000) % 2).astype(float)
    people = np.where(np.arange(len(judge)) < 100, judge, np.nan)
    [rate] = corrected_means(judge, people, np.zeros(len(judge), int), np.arange(len(judge)), 1, (0, 1), True).means
    assert rate.high - rate.value == pytest.approx(3 / 100, abs=0.005)  # the rule of three


def test_a_lead_that_a_soft_judge_made_up_is_corrected_away():
    rng = np.random.default_rng(0)
    person = rng.random((600, 2)) < [0.5, 0.7]
    judge = person | (rng.random(person.shape) < [0.7, 0.05])
    result = jcbench.humans(long(j=judge, p=person[:200]), resamples=50)
    rates = result.details["pass_rates"]
    assert list(rates["model"]) == ["a", "b"] and list(rates["raw"]) == pytest.approx(judge.mean(axis=0))
    assert all(rates["ci_low"] < [0.5, 0.7]) and all(rates["ci_high"] > [0.5, 0.7]) and rates["ci_high"][0] < 0.65
    false_passes = (judge & ~person)[:200].sum()
    assert list(result.details["confusion"]["false_passes"]) == [false_passes] * 2
    assert list(result.details["disagreements"]["difference"]) == [1] * false_passes
    assert [note.kind for note in result.summary] == [
        "confusion",
        "pass_rate",
        "pass_rate_moved",
        "first_place_settled",
    ]
    assert not [text for text in result.notes if in_language(text, "ja").isascii()]


@pytest.mark.full
def test_a_pass_mark_gives_what_passes_and_fails_would():
    judge, person = np.random.default_rng(1).integers(1, 6, (2, 30, 2))
    plain = jcbench.humans(long(j=judge >= 4, p=person[:15] >= 4), resamples=20)
    graded = long(j=judge, p=person[:15]).assign(scale_low=1, scale_high=5)
    mixed = pd.concat([graded[graded["judge"] == "j"], long(p=person[:15] >= 4).assign(scale_low=0, scale_high=1)])
    for scores in (graded, mixed):
        marked = jcbench.humans(scores, pass_at=4, resamples=20)
        pd.testing.assert_frame_equal(marked.details["pass_rates"], plain.details["pass_rates"])
        pd.testing.assert_frame_equal(marked.details["confusion"][CELLS], plain.details["confusion"][CELLS])
        assert len(marked.details["disagreements"]) == len(plain.details["disagreements"])
    unmarked = jcbench.humans(mixed, resamples=20)
    assert unmarked.says("needs_pass_mark") and "confusion" not in unmarked.details
    for options, named in (({"pass_at": 1}, "pass_at"), ({"precision": 0}, "precision")):
        with pytest.raises(jcbench.InputError, match=f"`{named}`"):
            jcbench.humans(graded, resamples=20, **options)


def test_a_pass_needs_every_criterion_and_an_even_split_counts_half():
    facts = long(j=[[1], [1], [0]], p=[[1], [1], [0]], q=[[1], [0], [0]]).assign(criterion="facts", reply="On facts.")
    tone = long(j=[[1], [1], [1]], p=[[1], [1], [1]], q=[[1], [1], [1]]).assign(criterion="tone", reply="On facts.")
    result = jcbench.humans(pd.concat([facts, tone]), resamples=20)
    assert list(result.details["confusion"][CELLS].iloc[0]) == [1.5, 0.5, 0, 1]
    assert result.details["pass_rates"]["raw"][0] == pytest.approx(2 / 3)
    assert list(result.details["disagreements"]["item"]) == ["q1"] and result.says("even_splits")


def test_the_budget_is_the_textbooks_and_its_batch_gives_the_precision():
    rng, size = np.random.default_rng(2), 20_000
    model, item = np.arange(size) % 2, np.arange(size) // 2
    judge = rng.normal(50, 4, size) + 0.5 * (model == 0)
    person = judge + rng.normal(0, 3, size)

    def rated(counts):
        return corrected_means(judge, np.where(item < counts[model], person, np.nan), model, item, 2, (0, 100))

    pilot = rated(np.array([300, 300]))
    more = for_precision(pilot, 0.2)
    assert more + 300 == pytest.approx(9 / ((0.2 / 1.96) ** 2 - 16 / 10_000), rel=0.2)
    assert half_widths(rated(300 + more)) == pytest.approx(0.2, rel=0.1)
    assert np.isnan(for_precision(pilot, 0.05)).all() and not for_precision(pilot, 1).any()
    person[model == 0] += 0.3 - pilot.gap(0, 1).value
    more = for_first_place(rated(np.array([300, 300])), 0)
    assert more + 300 == pytest.approx(2 * 9 / ((0.3 / 2.8) ** 2 - 2 * 16 / 10_000), rel=0.2)


def good(answer):
    return number(answer) % 10 < 6


@pytest.mark.full
def test_the_manuals_commands_run_from_end_to_end(cli, study, server, tmp_path):
    def behave(seen):
        if seen.answer is None:
            return Say(f"Answer {number(seen.model, seen.text)}.")
        score = int(good(seen.answer) or number("slip", seen.answer) % 3 == 0)
        return Say(json.dumps({name: {"reason": "<b>Reads well.</b>", "score": score} for name in seen.criteria}))

    def filled(folder):
        for path in list(Path(folder).glob("*.xlsx")):
            sheet = pd.read_excel(path, engine="calamine")
            scores = dict.fromkeys(sheet.filter(like="(0-1)"), sheet["answer"].map(good).astype(int))
            sheet.assign(**scores, comment="Checked the source.").to_csv(path.with_suffix(".csv"))
            path.unlink()

    server.behave = behave
    (tmp_path / "rubric.toml").write_text(re.findall(r"(?s)```toml\n(.*?)```", MANUAL)[0])
    assert cli("run", study(count=70, rubric="rubric.toml"), "--db", "study.duckdb").code == 0
    for line in re.findall(r"(?m)^jcbench (.*)", MANUAL):
        command = shlex.split(line, comments=True)
        if command[0] == "import":
            filled(command[1])
        ran = cli(*command, *["--resamples", 20] * (command[0] in ("study", "report")))
        assert ran.code == 0, (command, ran.err)
    page = Path("report.html").read_text(encoding="utf-8")
    texts = zlib.decompress(base64.b64decode(re.search('id="answer-texts">(.*?)<', page)[1])).decode()
    assert "Korn and" in page and "corrected for the" in page
    assert all(text in texts for text in ("<b>Reads well.", "Checked the source."))

    before = jcbench.humans("study.duckdb", precision=0.125, resamples=20)
    budget, case = before.details["budget"].set_index("model"), before.details["disagreements"].iloc[0]
    assert dict(budget["n_rated"]) == {"a": 50, "b": 45}
    assert not good(case["answer"]) and case["panel_reasons"] == "j (1): <b>Reads well.</b>"
    [command] = [note.values["command"] for note in before.notes if note.kind == "batch_for_precision"]
    assert cli(*shlex.split(command.replace("DB -o next", "study.duckdb -o third"))[1:]).code == 0
    filled("third")
    jcbench.import_scores("third", "study.duckdb")
    after = jcbench.humans("study.duckdb", resamples=20).details["budget"].set_index("model")
    assert dict(after["n_rated"]) == dict(budget["n_rated"] + budget["more_for_precision"].fillna(0))
    assert after["half_width"].mean() < budget["half_width"].mean()
