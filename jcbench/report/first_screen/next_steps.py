"""What should be done next?"""

from collections.abc import Iterator

from ...errors import counted, listing
from ...language import joined, phrase, placed
from ...results.result_set import Record, ResultSet
from ...spec.dataset import HUMAN
from ...studies.power.designs import judges_of
from ...studies.power.sample_size import DEFAULT_TARGET
from .answer import Answer, Tone, judges_with, panel_of
from .citing import Cited, Place, cited
from .data_quality import failed
from .ranking import flaw_in
from .self_preference import self_preference

_MOST_STEPS = 3


def next_steps(results: ResultSet) -> Answer:
    """Repairs come first, then what the conclusions call for, then checks that have not been made."""
    found = [*_repairs(results), *_for_conclusions(results), *_checks(results)][:_MOST_STEPS]
    found = found or [phrase("Report the intervals with the means, and name the panel that they hold for.")]
    return Answer(Tone.PLAIN, "", found)


def _repairs(results: ResultSet) -> Iterator[str]:
    if unfit := judges_with(results, "controls", "cannot_tell"):
        yield phrase(
            "Judge again with stronger judges before drawing any conclusion."
            if set(panel_of(results)) <= set(unfit)
            else "Leave {judges} out of the panel (--judges), and write this report again.",
            judges=listing(unfit, 3),
        )
    elif results.says("pools") and not results.ran(results.fair_ranking):
        yield phrase("To rank the models, have the same judges score them on the same items.")
    elif results.says("few_items"):
        yield placed(results.group_of("few_items"), phrase("Add items: with fewer than 20, little can be concluded."))
    elif any(
        flaw_in(results, name) for name, ranked in results.groups(results.leaderboard).items() if len(ranked.table) > 1
    ):
        yield phrase("Before using the ranking, have judges who agree score every model on the same items.")
    for note in results.summary("position"):
        if note.kind == "below_a_coin" and not note.group:
            step = phrase(
                "Before relying on {judges}, read some verdicts beside people's.", judges=note.values["judges"]
            )
            yield cited(step, Place("position", "position-accuracy"))
    if errors := sum(bad for bad, _ in failed(results, "error").values()):
        yield phrase("Send the failed calls again ({count:,}): jcbench run repeats only those.", count=errors)
    if len(panel_of(results)) == 1:
        yield phrase("Have two more judges, of other families, score the same answers.")
    elif results.says("pairs_without_judge"):
        yield phrase("Add a judge of another family, so that every pair of models has one that is related to neither.")
    if results.says("prompt_unchecked") or (
        results.says("prompts_differ") and not results.ran(results.self_preference)
    ):
        yield phrase("Have every judge score under the same prompt.")


def _for_conclusions(results: ResultSet) -> Iterator[str]:
    notes, bias = results.summary(results.self_preference), self_preference(results)
    kinds, ranks = {note.kind for note in notes}, Place(results.fair_ranking, results.fair_ranking)
    for note in results.summary(results.fair_ranking):
        if note.kind == "people_disagree":
            step = phrase("Report people's ranking beside the judges', since it puts {model} first.", **note.values)
            yield cited(placed(note.group, step), Place(results.fair_ranking, table="by_people", group=note.group))
    if biased := [note.values["judge"] for note in notes if note.kind == "favours_family"]:
        names = listing(dict.fromkeys(biased), 3)
        yield cited(phrase("Publish the fair ranking, which {judges} cannot move for its family.", judges=names), ranks)
    elif "panel_favours" in kinds:
        yield cited(phrase("Publish the fair ranking, which no judge can move for its family."), ranks)
    elif kinds & {"not_identifiable", "no_bound"}:
        if len(panel_of(results)) > 1 and results.by != "judge":
            yield phrase("To measure self-preference, add unrelated models and capable judges of other families.")
    elif kinds & {"bias_at_most", "bias_unconfirmed"} and bias.tone is not Tone.GOOD:
        yield _larger(results, "bias") or phrase(
            "To narrow the bound on self-preference, add models of more families."
            if _experiment_ran(results, "wording")
            else "To narrow the bound on self-preference, add models of more families or run the wording experiment."
        )
    close = {note.group for note in results.summary(results.fair_ranking) if note.kind == "close_winner"}
    if any(not flaw_in(results, group) for group in close):
        undecided, larger = phrase("Report first place as undecided."), _larger(results, "gap")
        yield cited(joined([undecided, larger]), larger.place) if isinstance(larger, Cited) else undecided


def _larger(results: ResultSet, goal: str) -> str:
    """The cheapest design that keeps the panel, if it has more than these data; of groups, the hardest."""
    designs: list[Record] = []
    for group in results.groups("power"):
        # Judges on different scales divide the leaderboard, and not the power study.
        had = max(
            row["n_items"]
            for row in results.rows(results.leaderboard, group=group) or results.rows(results.leaderboard)
        )
        planned = [row for row in results.rows("power", group=group) if row["goal"] == goal]
        # The very cheapest may have a single judge, whom nothing could then check.
        whole = [row for row in planned if row["panel_size"] >= len(panel_of(results)) and row["judges"] > 1]
        for first in (whole or planned)[:1]:
            alike = [row for row in planned if (row["judges"], row["repeats"]) == (first["judges"], first["repeats"])]
            if all(row["items"] > had or row["added_families"] or row["power"] < DEFAULT_TARGET for row in alike):
                designs.append(first | {"where": group})
    if not designs:
        return ""
    row = max(designs, key=lambda row: (row["power"] < DEFAULT_TARGET, row["added_families"], row["items"]))
    if row["power"] < DEFAULT_TARGET:
        limit = phrase(
            "Do not count on more items to find a bias of {size:g} points: endless items would give {limit:.0%} power.",
            size=row["size"],
            limit=row["power_limit"],
        )
        return cited(placed(row["where"], limit), Place("power", "power-limit", group=row["where"]))
    design = phrase(
        "about {items} (95% interval from {low:,.0f}, with no upper limit)"
        if (row["power_limit_low"] or 1) < DEFAULT_TARGET
        else "about {items} (95% interval {low:,.0f} to {high:,.0f})",
        items=counted(int(row["items"]), "item"),
        low=row["items_low"],
        high=row["items_high"],
    )
    if row["added_families"]:
        design = phrase("{design} and answerers of new families ({count})", design=design, count=row["added_families"])
    elif panel_of(results):
        design = phrase("{design} and {judges}", design=design, judges=judges_of(row))
    advice = phrase(
        "Detecting a bias of {size:g} points with 80% power takes {design}; a smaller one takes more."
        if goal == "bias"
        else "Detecting a gap of {size:g} points with 80% power takes {design}; a smaller one takes more.",
        size=row["size"],
        design=design,
    )
    return cited(placed(row["where"], advice), Place("power", "power" if goal == "gap" else "", group=row["where"]))


def _checks(results: ResultSet) -> Iterator[str]:
    if all(name.startswith(HUMAN) for name in panel_of(results)):
        return
    if not results.ran("leaderboard"):
        if not all(row["n_pairs"] for row in results.rows("position")):
            yield phrase("Have every pair judged in both orders.")
        return  # the other checks are of scores
    if results.says("references_by_relative") and not _experiment_ran(results, "reference"):
        yield phrase("Run the reference experiment, to see the ranking without the references.")
    if any(row["suspect_reference"] for row in results.rows("items")):
        yield cited(phrase("Read the references that the items study flags."), Place("items"))
    if not results.ran("controls"):
        yield phrase("Run the controls, to see that each judge can tell a right answer from a wrong one.")
    if not results.ran("humans"):
        yield phrase("Have people rate a sample (jcbench sheets): no panel can see a taste that all its judges share.")


def _experiment_ran(results: ResultSet, name: str) -> bool:
    return any(row["experiment"] == name for row in results.rows("experiment"))
