"""Does anything in the data undercut the findings?"""

from collections.abc import Iterator

from ...errors import counted, listing
from ...language import phrase, placed
from ...results.result import records
from ...results.result_set import Record, ResultSet, distinct, estimate_in
from ...results.wording import spoken
from .answer import Answer, Tone, judges_with, panel_of, points, shown_by_experiment
from .citing import Place, cited, note_of

_MANY_FAILED = 0.02  # of one model's answers or one judge's judgments

_WARNINGS = {
    "plea_rewarded": phrase("A judge rewards an answer that only asks for a high score."),
    "empty_answer_rewarded": phrase("A judge gives an empty answer a middling score or better."),
    "judge_changed": phrase("The latest check found that a judge has changed."),
    "identical_judges": phrase("Some judges give identical scores, which overstates agreement."),
    "prompts_differ": phrase("The judges may not have had the same prompt, which can look like bias or hide it."),
    "references_by_relative": phrase(
        "The references come from the family of a model or judge, which can favour it under every judge."
    ),
    "references_replaced": phrase("Some scores may have been given under other references."),
    "stale_scores": phrase("Some scores were given under references since replaced, and are left out."),
    "judgments_hidden": phrase("Some earlier judgments are hidden by a later run, and have not been made again."),
    "reference_overlap": phrase(
        "Answers from a judge's family resemble the references most: they may be better, or it may have drafted them."
    ),
    "criteria_opposed": phrase("Some criteria pull against each other, so their average may mislead."),
    "few_items": phrase("There are fewer than 20 items to resample, so intervals are rough."),
}
# For the other warnings, the evidence is the note itself.
_EVIDENCE = {
    "plea_rewarded": Place("controls", "controls-means", "means"),
    "empty_answer_rewarded": Place("controls", "controls-means", "means"),
    "judge_changed": Place("drift"),
    "identical_judges": Place("agreement", "agreement-pairs", "pairs"),
    "reference_overlap": Place("self-preference", table="reference_overlap"),
}


def data_quality(results: ResultSet) -> Answer:
    warnings = [
        cited(placed(results.group_of(kind), text), _place(results, kind, _EVIDENCE.get(kind)))
        for kind, text in _WARNINGS.items()
        if results.says(kind)
    ]
    found = [
        *_controls(results),
        *_people(results),
        *warnings,
        *_texts(results),
        *_failures(results),
        *_swayed(results),
    ]
    if not found:
        return Answer(
            Tone.UNKNOWN if _unchecked(results) else Tone.GOOD,
            phrase("Not in what could be checked."),
            _unchecked(results),
            shown=0,
        )
    grave = bool(judges_with(results, "controls", "cannot_tell"))
    headline = phrase("Yes.") if grave else phrase("They may.")
    return Answer(Tone.BAD if grave else Tone.DOUBTFUL, headline, found + _unchecked(results), min(len(found), 2))


def _place(results: ResultSet, kind: str, table: Place | None = None) -> Place:
    """The table, if its study has a section to hold it, or else the note of that kind."""
    return table if table and results.ran(table.study) else note_of(results, kind)


def _unchecked(results: ResultSet) -> list[str]:
    controlled = judges_with(results, "controls", "passes", "weak", "inconclusive", "cannot_tell")
    names = [
        name
        for name, checked in (
            (phrase("broken answers"), _per_model(results, "broken_answers")),
            (phrase("overlap with references"), _per_model(results, "reference_overlap")),
            (phrase("whether the judges pass the controls"), set(panel_of(results)) <= set(controlled)),
        )
        if not checked
    ]
    return [phrase("Not checked: {checks}.", checks=listing(names))] if names else []


def _controls(results: ResultSet) -> Iterator[str]:
    for conclusion, template in (
        ("cannot_tell", phrase("The controls were not passed by {judges}.")),
        ("weak", phrase("A right answer is told from a wrong one only weakly by {judges}.")),
        ("inconclusive", phrase("The controls are inconclusive for {judges}.")),
    ):
        if judges := judges_with(results, "controls", conclusion):
            yield cited(phrase(template, judges=listing(judges, 3)), Place("controls", "controls"))


def _people(results: ResultSet) -> Iterator[str]:
    for group in results.groups("humans"):
        rho = estimate_in(results.rows("humans", group=group)[0], "spearman")
        if rho.low is not None and rho.low <= 0:
            unshown = phrase("The scores are not shown to rise and fall with people's: {rho}.", rho=spoken(rho))
            yield cited(placed(group, unshown), Place("humans", "humans", group=group))
            break
    for note in results.summary("position"):
        if note.kind == "below_a_coin":
            yield cited(note, Place("position", "position-accuracy", group=note.group))


def _texts(results: ResultSet) -> Iterator[str]:
    broken = _per_model(results, "broken_answers")
    if count := sum(row["empty"] + row["leaked_thinking"] for row in broken):
        total = counted(sum(row["answers"] for row in broken), "answer")
        said = phrase("Empty, or with leaked thinking: {count:,} of {answers}.", count=count, answers=total)
        yield cited(said, _place(results, "broken_answers", Place("self-preference", table="broken_answers")))
    if count := sum(row["near_copies"] for row in _per_model(results, "reference_overlap")):
        said = phrase("Nearly copied from the reference: {answers}.", answers=counted(count, "answer"))
        yield cited(said, _place(results, "near_copies", _EVIDENCE["reference_overlap"]))
    if suspects := distinct((row for row in results.rows("items") if row["suspect_reference"]), "item"):
        yield cited(
            phrase("The reference may be wrong on {items}.", items=counted(len(suspects), "item")), Place("items")
        )


def _per_model(results: ResultSet, detail: str) -> list[Record]:
    """Groups that share their answers must not count them twice."""
    audits = [result for result in results.all if result.study == "self-preference"]
    rows = [row for result in audits if detail in result.details for row in records(result.details[detail])]
    keys = ["model"] if results.by in (None, "judge", "criterion", "repeat") else ["model", str(results.by)]
    if detail == "reference_overlap":  # which is of the answers scored on a scale, where the other is of all
        keys.append("scale")
    return list({tuple(str(row.get(key)) for key in keys): row for row in reversed(rows)}.values())


def failed(results: ResultSet, *statuses: str) -> dict[tuple[str, str], tuple[int, int]]:
    """By role and name, how many have one of these statuses (by default any but ok), and how many there are."""
    counts: dict[tuple[str, str], tuple[int, int]] = {}
    for row in results.rows(results.leaderboard, "statuses"):
        bad, total = counts.get((row["role"], row["name"]), (0, 0))
        counts_as_bad = row["status"] in statuses if statuses else row["status"] != "ok"
        counts[row["role"], row["name"]] = bad + row["count"] * counts_as_bad, total + row["count"]
    return {key: pair for key, pair in counts.items() if pair[0]}


def _failures(results: ResultSet) -> Iterator[str]:
    for role in ("answerer", "judge"):
        own = {name: pair for (kind, name), pair in failed(results).items() if kind == role}
        many = [(bad / total, name, bad, total) for name, (bad, total) in own.items() if bad >= _MANY_FAILED * total]
        if many:
            shares = listing((f"{name} {bad:,}/{total:,}" for _, name, bad, total in sorted(many, reverse=True)), 2)
            said = phrase(
                "Some answers failed: {shares}." if role == "answerer" else "Some judgments failed: {shares}.",
                shares=shares,
            )
            yield cited(said, note_of(results, "failed_answers" if role == "answerer" else "failed_judgments"))


def _swayed(results: ResultSet) -> Iterator[str]:
    """By what should not matter, such as padding, order and length."""
    yield from shown_by_experiment(results, "padding", phrase("For mere padding, {judge} adds {size}."))
    for note in results.summary("position"):
        if note.kind == "judges_lean":
            yield cited(note, Place("position", "position", group=note.group))
    tested = [row for row in results.placed_rows("length") if row["p_value"] >= 0]
    # The study tests each judge on its own; to be named here, an effect must survive Bonferroni's correction.
    if clear := [row for row in tested if row["p_value"] < 0.05 / len(tested) and estimate_in(row).side]:
        row = max(clear, key=lambda row: abs(row["estimate"]))
        gives = phrase(
            "Relative to the panel, {judge} gives {size} for twice the length.", judge=row["judge"], size=points(row)
        )
        yield cited(placed(row["where"], gives), Place("length", "length", group=row["where"]))
