"""What should be done next?"""

from collections.abc import Iterator

from ...errors import counted, listing
from ...language import joined, phrase
from ...results.result_set import Record, Studied
from ...spec.dataset import HUMAN
from ..cues import Cue
from .answer import Answer, Tone, judges_with, panel_of, placed
from .data_quality import failed
from .ranking import flaw_in, is_close

_MOST_STEPS = 3


def steps(studied: Studied) -> Answer:
    """Repairs come first, then what the verdicts call for, then checks that have not been made."""
    found = [*_repairs(studied), *_for_verdicts(studied), *_checks(studied)][:_MOST_STEPS]
    found = found or [phrase("Report the intervals with the means, and name the panel that they hold for.")]
    return Answer(Tone.PLAIN, "", found, len(found) > 1)


def _repairs(studied: Studied) -> Iterator[str]:
    if unfit := judges_with(studied, "controls", "cannot_tell"):
        yield phrase(
            "Judge again with stronger judges before drawing any conclusion."
            if set(panel_of(studied)) <= set(unfit)
            else "Leave {judges} out of the panel (--judges), and write this report again.",
            judges=listing(unfit, 3),
        )
    elif studied.says(Cue.FEW_ITEMS):
        yield phrase("Add items: with fewer than 20, little can be concluded.")
    elif any(flaw_in(studied, name) for name, board in studied.groups(studied.board).items() if len(board.table) > 1):
        yield phrase("Before using the ranking, have judges who agree score every model on the same items.")
    if errors := sum(bad for bad, _ in failed(studied, "error").values()):
        yield phrase("Send the failed calls again ({count:,}): jcbench run repeats only those.", count=errors)
    if len(panel_of(studied)) == 1:
        yield phrase("Have two more judges, of other families, score the same answers.")
    if studied.says(Cue.PROMPT_UNCURED) or (studied.says(Cue.PROMPTS_DIFFER) and not studied.ran(studied.audit)):
        yield phrase("Have every judge score under the same prompt.")


def _for_verdicts(studied: Studied) -> Iterator[str]:
    study = studied.audit
    if biased := judges_with(studied, study, "favours_self", "disfavours_self"):
        yield phrase(
            "Publish the leaderboard that leaves out what {judges} gave to its own family (without_own_family).",
            judges=listing(biased, 3),
        )
    if judges_with(studied, study, "inflated", "deflated"):
        yield phrase(
            "To tell self-preference from taste, add models of more families."
            if _experiment_ran(studied, "wording")
            else "To tell self-preference from taste, add models of more families or run the wording experiment."
        )
    if judges_with(studied, study, "not_identifiable") and len(panel_of(studied)) > 1 and studied.by != "judge":
        yield phrase("To measure self-preference, add unrelated models and capable judges of other families.")
    if judges_with(studied, study, "inconclusive"):
        # The power study plans for a bias of a set size. Where these data already have that power, the audit's own
        # note says what would decide the smaller one that they leave open.
        notes = [note for result in studied.results for note in result.caveats if Cue.WOULD_DECIDE in note]
        yield from [design] if (design := _larger(studied, "bias")) else notes[:1]
    if any(is_close(studied, group) and not flaw_in(studied, group) for group in studied.groups(studied.board)):
        yield joined([phrase("Report first place as undecided."), *filter(None, [_larger(studied, "gap")])])


def _larger(studied: Studied, goal: str) -> str:
    """The cheapest design that keeps the panel, if it has more items than these data; of groups, the largest."""
    designs: list[Record] = []
    for group in studied.groups("power"):
        # Judges on different scales divide the leaderboard, and not the power study.
        had = max(row["n_items"] for row in studied.rows(studied.board, group=group) or studied.rows(studied.board))
        planned = [row for row in studied.rows("power", group=group) if row["goal"] == goal]
        # The very cheapest may have a single judge, whom nothing could then check.
        cheapest = ([row for row in planned if row["judges"] >= len(panel_of(studied))] or planned)[:1]
        designs += [row | {"where": group} for row in cheapest if row["items"] > had]
    if not designs:
        return ""
    row = max(designs, key=lambda row: row["items"])
    judges = counted(int(row["judges"]), "judge")
    if row["repeats"] > 1:
        judges = phrase("{judges} with {repeats}", judges=judges, repeats=counted(int(row["repeats"]), "repeat"))
    design = phrase(
        "about {items} (95% interval {low:,.0f} to {high:,.0f}) and {judges}"
        if panel_of(studied)
        else "about {items} (95% interval {low:,.0f} to {high:,.0f})",
        items=counted(int(row["items"]), "item"),
        low=row["items_low"],
        high=row["items_high"],
        judges=judges,
    )
    advice = phrase(
        "Detecting a bias of {size:g} points with 80% power takes {design}; a smaller one takes more."
        if goal == "bias"
        else "Detecting a gap of {size:g} points with 80% power takes {design}; a smaller one takes more.",
        size=row["size"],
        design=design,
    )
    return placed(row["where"], advice)


def _checks(studied: Studied) -> Iterator[str]:
    if all(name.startswith(HUMAN) for name in panel_of(studied)):
        return
    if not studied.ran("leaderboard"):
        if not all(row["n_pairs"] for row in studied.rows("position")):
            yield phrase("Have every pair judged in both orders.")
        return  # the other checks are of scores
    if studied.says(Cue.REFERENCES_BY_KIN) and not _experiment_ran(studied, "reference"):
        yield phrase("Run the reference experiment, to see the ranking without the references.")
    if any(row["suspect_reference"] for row in studied.rows("items")):
        yield phrase("Read the references that the items study flags.")
    if not studied.ran("controls"):
        yield phrase("Run the controls, to see that each judge can tell a right answer from a wrong one.")
    if not studied.ran("humans"):
        yield phrase("Have people rate a sample (jcbench sheets): no panel can see a taste that all its judges share.")


def _experiment_ran(studied: Studied, name: str) -> bool:
    return any(row["experiment"] == name for row in studied.rows("experiment"))
