"""What the first screen says, given results whose meaning is known."""

import html
import re

import chromium
import pandas as pd
import pytest

import jcbench
from jcbench.figures.drawing import NARROW
from jcbench.figures.svg import svg
from jcbench.language import Note, catalogue
from jcbench.report.contents import figures_of
from jcbench.report.first_screen import findings, warning
from jcbench.report.first_screen.answer import Tone
from jcbench.report.first_screen.citing import Place
from jcbench.results.result import Result
from jcbench.results.result_set import ResultSet
from jcbench.studies.self_preference.figures import figures as audit_figures

RANKING, FAVOUR, AGREE, DOUBTS, NEXT = range(5)


def ends(value, half, name="estimate"):
    return {name: value, "ci_low": value - half, "ci_high": value + half}


def board(share=1.0, **more):
    ranks = [(1, 1), (2, 2)] if share > 0.975 else [(1, 2), (1, 2)]
    return pd.DataFrame(
        {"model": model, **ends(4 - at, 0.1, "mean"), "rank": at + 1, "rank_low": low, "rank_high": high}
        | {"p_best": [share, 1 - share][at], "n_items": 50, **more}
        for at, (model, (low, high)) in enumerate(zip("xy", ranks, strict=True))
    )


def study(name, *rows, **details):
    return Result(name, pd.DataFrame(rows), details)


def agreement(alpha, half=0.03, icc=None, **more):
    values = {"alpha_ordinal": alpha, "icc3_1": icc or alpha}
    return study("agreement", *({"statistic": name, **ends(value, half), **more} for name, value in values.items()))


def audit(*verdicts, **details):
    """Only a negligible verdict has a bound inside the margin."""
    rows = [
        {"judge": judge, "model": judge, "effect": "own", "verdict": verdict, "n_items": 50, "margin": 0.1}
        | {"bias_extrapolated": False}
        | {"bias_high": {"negligible": 0.05, "not_identifiable": None}.get(verdict, 0.4)}
        for judge, verdict in zip("xy", verdicts, strict=False)
    ]
    return study("self-preference", *rows, **{"effects": pd.DataFrame(rows)} | details)


def leaderboard(table=None, judges="xy", **details):
    statuses = pd.DataFrame({"role": "judge", "name": list(judges), "status": "ok", "count": 100})
    return Result("leaderboard", board() if table is None else table, {"statuses": statuses} | details)


def fair(*kinds, judges="y, z"):
    summary = [Note(kind, "{model} it is.", model="xy"[at > 0]) for at, kind in enumerate(kinds or ["winner"])]
    return Result("fair-ranking", board(), {"pairs": pd.DataFrame({"judges": [judges]})}, summary=summary)


def studied(*results, by=None):
    usual = [fair(), agreement(0.9), audit("negligible"), leaderboard()]
    return ResultSet(list({result.study: result for result in [*usual, *results]}.values()), by)


def said(question, *results, by=None):
    answer = findings(studied(*results, by=by))[question].answer
    return answer.tone, " ".join([answer.headline, *answer.sentences])


@pytest.mark.parametrize(
    ("result", "tone", "words"),
    [
        (agreement(0.9), Tone.GOOD, "Yes. Alpha is 0.90 (95% interval 0.87 to 0.93)"),
        (agreement(0.82, 0.2), Tone.DOUBTFUL, "perhaps not enough"),
        (agreement(0.4), Tone.DOUBTFUL, "Not enough"),
        (agreement(0.02), Tone.BAD, "No."),
        (agreement(0.4, 0.5), Tone.UNKNOWN, "Too few data"),
        (agreement(-0.2, icc=0.9), Tone.DOUBTFUL, "Only once their differences in leniency"),
        (leaderboard(judges="x"), Tone.UNKNOWN, "needs two judges"),
    ],
)
def test_agreement_goes_by_the_interval(result, tone, words):
    found, text = said(AGREE, result)
    assert found is tone and words in text


@pytest.mark.parametrize(
    ("verdicts", "kinds", "tone", "words"),
    [
        (["negligible", "favours_self"], ["favours_family"], Tone.BAD, "Yes."),
        (["inflated"], ["panel_favours"], Tone.DOUBTFUL, "Taken together"),
        (["favours_self"], ["bias_unconfirmed"], Tone.UNKNOWN, "None is shown to: at most 0.40 points"),
        (["negligible", "not_identifiable"], [], Tone.UNKNOWN, "at most 0.05 points, where it can be measured"),
        (["not_identifiable"], [], Tone.UNKNOWN, "cannot say"),
        (["negligible"], ["not_identifiable"], Tone.UNKNOWN, "at most 0.05 points"),
        (["negligible"], ["people_contradict"], Tone.DOUBTFUL, "people's ratings differ"),
        (["negligible", "negligible"], [], Tone.GOOD, "At most 0.05 points against the panel"),
    ],
)
def test_self_preference_goes_by_the_bounds_and_not_by_the_verdicts(verdicts, kinds, tone, words):
    result = audit(*verdicts)
    result.summary = [Note(kind, "In any words.", judge="x") for kind in kinds]
    found, text = said(FAVOUR, result)
    assert found is tone and words in text


def test_an_experiment_outweighs_a_negligible_bias():
    shown = {"experiment": "wording", "judge": "x", **ends(0.4, 0.1)}
    assert said(FAVOUR, study("experiment", shown | {"p_holm": 0.01}))[0] is Tone.DOUBTFUL
    assert said(FAVOUR, study("experiment", shown | {"p_holm": 0.2}))[0] is Tone.GOOD


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (fair("close_winner"), "too close to call"),
        (fair(judges="y"), "by one judge's account"),
        (fair("winner", "people_disagree"), "x with the judges, but y with people"),
        (fair("winner", "length_changes_winner"), "x, but not at equal length"),
        (leaderboard(failures_at_floor=board(0.3)), "only 30% with failed answers at the lowest score"),
        (leaderboard(by_judge=board(judge="y").assign(model=["y", "x"])), "clearly not first for y"),
        (study("pairwise-leaderboard", *board(0.7).to_dict("records")), "only 70% head to head"),
    ],
)
def test_the_leader_holds_only_if_it_survives_every_check(result, words):
    assert said(RANKING)[0] is Tone.GOOD
    tone, text = said(RANKING, result)
    assert tone is Tone.DOUBTFUL and words in text


def test_a_leader_that_only_it_has_judged_is_given_the_bias_that_would_erase_its_lead():
    scores = jcbench.simulate(items=20, models=2, judges=1, criteria=1, lead=2)
    tone, text = said(RANKING, jcbench.fair_ranking(scores, resamples=20))
    lead = -scores.groupby("model")["score"].mean().diff().iloc[1]
    assert tone is Tone.UNKNOWN and "Add a judge" in text and f"a bias of {lead:.2f} points" in text


def test_three_items_with_the_same_gap_do_not_settle_first_place():
    rows = [(item, model, judge, score) for item in "123" for judge in "ab" for model, score in (("x", 4), ("y", 3))]
    result = jcbench.fair_ranking(pd.DataFrame(rows, columns=["item", "model", "judge", "score"]), scale=(1, 5))
    assert result.table["p_best"][0] == 1
    tone, text = said(RANKING, result)
    assert tone is Tone.DOUBTFUL and "could be chance" in text


def test_identical_judges_are_no_good_news():
    assert (
        said(AGREE, Result("items", pd.DataFrame(), notes=[Note("identical_judges", "In any words.")]))[0]
        is Tone.DOUBTFUL
    )


def test_a_number_from_one_group_names_it_and_the_panels_effect_counts():
    shown = {"experiment": "wording", "judge": "panel", "axis": "B", **ends(0.4, 0.1), "p_holm": 0.01}
    tone, text = said(FAVOUR, study("experiment", shown), by="axis")
    assert tone is Tone.DOUBTFUL and text.startswith("Possibly. [axis B] For its own model's wording, the panel adds")


def test_answers_are_counted_once_however_many_scales_there_are():
    broken = pd.DataFrame(
        {"scale": ["1 to 5", "1 to 10"], "model": "x", "answers": 6, "empty": 1, "leaked_thinking": 0}
    )
    assert "1 of 6 answers" in said(DOUBTS, audit("negligible", broken_answers=broken))[1]


def test_the_controls_count_as_checked_only_if_every_judge_took_them():
    x, y = ({"judge": judge, "verdict": "passes"} for judge in "xy")
    assert "the controls" in said(DOUBTS, study("controls", x, y | {"verdict": "not_tested"}))[1]
    assert "the controls" not in said(DOUBTS, study("controls", x, y))[1]


def test_a_judge_that_fails_the_controls_undercuts_everything():
    passed, failed = ({"judge": "y", "verdict": verdict} for verdict in ("passes", "cannot_tell"))
    assert warning(studied(study("controls", passed))) == ""
    results = studied(study("controls", failed))
    assert warning(results).startswith("y could not be shown")
    assert [finding.answer.tone for finding in findings(results)[:4]] == [Tone.DOUBTFUL] * 3 + [Tone.BAD]
    assert findings(results)[NEXT].answer.sentences[0].startswith("Leave y out")


def test_what_was_not_checked_is_not_called_sound():
    tone, text = said(DOUBTS)
    assert tone is Tone.UNKNOWN and "Not checked: broken answers, overlap with references" in text


def test_a_panel_that_does_not_follow_people_is_a_doubt():
    assert "with people's" in said(DOUBTS, study("humans", {"judge": "panel", **ends(0.1, 0.2, "spearman")}))[1]
    assert "with people's" not in said(DOUBTS, study("humans", {"judge": "panel", **ends(0.6, 0.2, "spearman")}))[1]


def test_more_items_are_advised_only_if_the_plan_has_more_than_there_are():
    design = {"goal": "gap", "size": 0.2, "items_low": 30, "items_high": 300, "judges": 2, "repeats": 3}
    design |= {"panel_size": 2, "added_families": 0, "power": 0.8, "power_limit_low": 1.0}
    close = fair("close_winner")
    text = said(NEXT, close, study("power", design | {"items": 240}))[1]
    assert "about 240 items (95% interval 30 to 300) and 2 judges with 3 repeats" in text
    assert "Detecting" not in said(NEXT, close, study("power", design | {"items": 40}))[1]


def test_groups_that_differ_are_told_apart_gravest_first():
    table = pd.concat([agreement(0.9, axis="A").table, agreement(0.01, axis="B").table])
    tone, text = said(AGREE, Result("agreement", table), by="axis")
    assert tone is Tone.BAD and text.startswith("It differs between groups. [axis B] No. [axis A] Yes.")


def test_a_study_that_could_not_run_gives_its_own_reason_and_not_the_pools():
    notes = [Note("pools", "Two pools."), Note("no_relatives", "No relatives.")]
    assert said(FAVOUR, Result("self-preference", pd.DataFrame(), summary=notes))[1].endswith("say. No relatives.")


def test_the_probe_alone_gets_its_own_answers_and_figures():
    run = {"model": "bert", "language": "ja", "relation": "antonym", "band": "low", "k": 5}
    cells = [run | {"answer": "inside", "place": "1", "subwords": "2", "share": 0.5, "accuracy": 0.25}]
    details = {"overall": [run | ends(0.3, 0.1, "mrr")], "trend": [run | ends(0.2, 0.1, "rho")]}
    details |= dict.fromkeys(["answer_ranks", "subword_accuracy", "subword_counts"], cells)
    probe = ResultSet(
        [study("probe", *details["overall"], **{key: pd.DataFrame(rows) for key, rows in details.items()})]
    )
    level, trend, judges = (finding.answer for finding in findings(probe))
    assert level.sentences == ["[Japanese · antonym] 0.30 (95% interval 0.20 to 0.40)"]
    assert trend.headline.startswith("A trend shows in 1 of 1") and judges.tone is Tone.UNKNOWN
    drawn = [svg(figure.drawn(NARROW, "ja", False), "") for figure in figures_of("probe", probe)[""]]
    assert len(drawn) == 5 and all("日本語 · 対義語" in picture for picture in drawn)


def small(**settings):
    return jcbench.simulate(**{"items": 6, "models": 3, "judges": 2, "criteria": 1} | settings)


def two_scales():
    scores = small()
    wider = scores["item"] > "sim-3"
    return scores.assign(scale_high=5 + 5 * wider, axis=(scores["item"] > "sim-2").map({True: "A", False: "B"}))


def multiple_choice():
    scores = small(judges=1)
    return scores.assign(judge="exact_match", score=(scores["score"] > 3) * 1, scale_low=0, scale_high=1)


def verdicts():
    rows = [(item, judge, *pair, "x") for item in "1234" for judge in "xz" for pair in ("xy", "yx")]
    return pd.DataFrame(rows, columns=["item", "judge", "model_first", "model_second", "winner"])


def full(*case):
    return pytest.param(*case, marks=pytest.mark.full)


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        (lambda: small(judges=1), {}, "Have two more judges"),
        (verdicts, {}, "Every judge puts x first"),
        (lambda: pd.DataFrame({"model": list("abcd"), "A": [1, 2, 3, 4], "B": [9, 7, 8, 6]}), {}, "source has none"),
        full(lambda: small().assign(score=9), {"off_scale": "missing"}, "36 of 36 judgments failed"),
        full(multiple_choice, {}, "no judge gave them"),
        full(two_scales, {}, "[scale 1 to 10]"),
        full(two_scales, {"by": "axis"}, "[axis A, scale 1 to 5]"),
        full(lambda: small().assign(judge=lambda rows: "human:" + rows["judge"]), {}, "agreement on single answers"),
        full(lambda: small(items=1), {}, "too close to call"),
        full(lambda: small().query("model == 'sim-model-1'"), {}, "A ranking needs two models"),
        full(lambda: small().assign(score=3), {}, "First place is open"),
        full(lambda: small().query("(model == 'sim-model-1') == (item < 'sim-4')"), {}, "[pool A]"),
        full(lambda: small(missing=0.5), {}, "Do the judges agree"),
        *(full(lambda: small(criteria=2), {"by": by}, f"[{by} ") for by in ("judge", "model", "criterion")),
        full(small, {"by": "item"}, "[item sim-1]"),
    ],
)
@pytest.mark.parametrize("lang", ["en", full("ja")])
def test_every_shape_of_data_gets_a_first_screen(tmp_path, source, options, words, lang):
    jcbench.write_report(source(), tmp_path / "report.html", lang=lang, resamples=20, **options)
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    first_screen = text.partition("<header")[2].partition("</header>")[0]
    assert words in first_screen if lang == "en" else " the " not in first_screen
    assert set(re.findall('href="#([^"]+)"', first_screen)) <= set(re.findall(' id="([^"]+)"', text))
    assert not re.search(r"\b(nan|None(?! is shown)|inf)\b", text)


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["--lang", "fr"], "one of en, ja"), (["--assets", "scores.csv"], "cannot be written")]
)
def test_a_bad_language_or_folder_is_refused_before_any_work(cli, tmp_path, arguments, cause):
    small().to_csv(tmp_path / "scores.csv", index=False)
    ran = cli("report", "scores.csv", *arguments)
    assert ran.code == 2 and cause in ran.err
    assert not (tmp_path / "report.html").exists()


def test_broken_answers_are_named_even_if_no_judge_answered(tmp_path):
    scores = jcbench.simulate(items=6, models=2, judges=2, criteria=1).drop(columns="answer_chars")
    scores = scores.assign(judge="j-" + scores["judge"], answer="An answer.")
    scores.loc[scores["item"] == scores["item"].iloc[0], "answer"] = "<think>Hmm.</think>An answer."
    results = jcbench.write_report(scores, tmp_path / "report.html", resamples=20)
    assert [result.study for result in results[:4]] == ["agreement", "self-preference", "leaderboard", "correlation"]
    assert results[1].table.empty
    assert "Empty, or with leaked thinking: 2 of 12 answers." in findings(ResultSet(results))[DOUBTS].answer.sentences


def written(tmp_path, source, **options):
    results = jcbench.write_report(source, tmp_path / "report.html", resamples=50, **options)
    page = html.unescape((tmp_path / "report.html").read_text(encoding="utf-8"))
    return ResultSet(results), page.partition("<header")[2].partition("</header>")[0], page


@pytest.mark.full
def test_the_charts_hold_the_tables_numbers_and_what_does_not_fit_is_counted(tmp_path):
    results, screen, _ = written(tmp_path, jcbench.simulate(items=20, models=9, judges=3, criteria=1, bias=1))
    [winner], [own] = results.rows("fair-ranking", "winner"), results.rows("self-preference")
    for row, names in ((winner, ["lead", "ci_low", "ci_high"]), (own, ["bias", "bias_low", "bias_high"])):
        assert "{:+.2f} [{:+.2f}, {:+.2f}]".format(*map(row.get, names)).replace("-", "−") in screen
    assert f"a bias of {winner['bias_to_erase']:.2f} for sim-model-1" in screen
    drawn = re.findall(r">(sim-model-\d)</text>", screen.partition("</svg>")[0])
    assert 2 < len(drawn) < 8 and f"More rows ({8 - len(drawn)})" in screen


@pytest.mark.parametrize(("leader", "marked"), [("x", ["x"]), ("x2", ["x, for its siblings"]), ("z", [])])
def test_the_bias_that_would_matter_is_drawn_only_where_it_favours_the_leader(leader, marked):
    alike = {"n_items": 50, "margin": 0.1, "bias_extrapolated": False, "bias_ceiling": False, "finding": ""}
    rows = [
        {"judge": judge, "model": model, "effect": effect, "bias": -0.003, "bias_low": -0.2, "bias_high": high} | alike
        for judge, model, effect, high in [("x", "x", "own", 0.2), ("x", "x1, x2", "family", 0.3), ("y", "y", "own", 1)]
    ]
    winner = pd.DataFrame([{"plain_leader": leader, "bias_to_erase": 0.7 if marked else None}])
    audited = study("self-preference", *rows, effects=pd.DataFrame(rows))
    figure = next(audit_figures(studied(audited, study("fair-ranking", {"model": leader}, winner=winner)), ""))
    lines = figure.chart.rows
    assert [line.label for line in lines if line.limit == 0.7] == marked
    assert [line.label for line in lines[:2]] == ["y", *(marked or ["x"])]  # the first screen shows only the top
    assert all((line.band == 0.1) == (not marked) for line in lines)
    assert "y −0.003 [−0.20, +1.00]" in figure.description


def test_the_items_that_the_next_step_asks_for_are_in_the_power_studys_findings():
    power = jcbench.power(jcbench.simulate(items=20, models=3, judges=2, criteria=1), gap=0.2)
    asked = re.search(r"about (\d+ items \(.*?\))", said(NEXT, fair("close_winner"), power)[1])[1]
    assert (
        power.table["judges"][0] == 1 and f"With 2 judges, who can check each other, it takes {asked}." in power.summary
    )


def test_each_doubt_leads_to_its_own_evidence():
    differ = Note("prompts_differ", "In any words.")
    noted = [Result(name, pd.DataFrame(), notes=[differ]) for name in ("items", "length", "stability")]
    broken = pd.DataFrame([{"model": "x", "answers": 6, "empty": 1, "leaked_thinking": 0}])
    weak = study("controls", {"judge": "x", "verdict": "weak"})
    doubts = findings(studied(weak, audit("negligible", broken_answers=broken), *noted))[DOUBTS].answer.sentences
    assert [doubt.place for doubt in doubts[:3]] == [
        Place("controls", "controls"),
        Place(anchor="note-1"),
        Place("self-preference", table="broken_answers"),
    ]


def test_a_pairwise_report_counts_the_judges_that_lean_and_names_those_that_a_coin_beats(tmp_path):
    picks = {"human:p": "xx", "sound": "xx", "contrary": "yy", "first": "xy", "second": "yx"}
    rows = [
        (item, judge, *pair, winner)
        for item in range(30)
        for judge, winners in picks.items()
        for pair, winner in zip(("xy", "yx"), winners, strict=True)
    ]
    _, screen, _ = written(tmp_path, pd.DataFrame(rows, columns=verdicts().columns))
    assert "240 pairwise verdicts" in screen and "Order sways 2 of 4 judges: first, second." in screen
    assert "A coin would match people's choice more often than contrary." in screen
    assert '<a href="#figure-position-accuracy">Do the data undercut that?' in screen


def test_no_sentence_names_a_column_by_a_code_that_the_page_does_not_show():
    words = catalogue("ja")
    for english, japanese in words.items():
        assert not re.search(r"\b(ci|ci_models|bias)_(low|high)\b", re.sub("{.*?}|^column .*", "", english)), english
        codes = set(re.findall("[a-z]+_[a-z_]+", re.sub("{.*?}", "", japanese))) - {"judges_per_answer"}  # a setting
        assert not [code for code in codes if f"column {code}" in words], japanese


@pytest.mark.full
@pytest.mark.skipif(not chromium.PROGRAM, reason="needs Chromium")
def test_the_first_screen_fits_a_laptop_and_its_links_open_their_tables(tmp_path):
    scores = jcbench.simulate(items=20, criteria=1, answering_judges=4, bias=1, length_effect=1)
    names = {column: "a-maker/" + scores[column] + "-instruct-2024" for column in ("model", "judge")}
    written(tmp_path, scores.assign(**names), lang="ja")
    with chromium.tab(tmp_path / "profile") as tab:
        tab.resize(1280)
        tab.open(tmp_path / "report.html")
        assert tab.value("document.getElementById('top').getBoundingClientRect().bottom") <= 800
        tab.value("document.querySelector('header [href=\"#table-self-preference-effects\"]').click()")
        opened = "new Promise(done => setTimeout(() => done(document.querySelector(':target').open), 100))"
        assert tab.call("Runtime.evaluate", expression=opened, awaitPromise=True)["result"]["value"]


def test_pools_of_one_model_are_named_as_the_reason_and_a_warning_names_its_pool():
    scores = jcbench.simulate(items=36, models=2, judges=2, criteria=1, answering_judges=0)
    few = scores["item"].isin(scores["item"].unique()[:11])
    apart = scores[few == (scores["model"] == "sim-model-1")]
    results = [study(apart, resamples=20) for study in (jcbench.leaderboard, jcbench.fair_ranking)]
    found = [" ".join(one.answer.sentences) for one in findings(ResultSet(results))]
    assert "2 pools" in found[RANKING] and found[NEXT].startswith("To rank the models")
    assert "[pool B] There are fewer than 20 items" in found[DOUBTS]
