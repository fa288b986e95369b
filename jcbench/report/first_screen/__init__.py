"""The first screen: five questions, answered in a few words from the studies' results."""

from dataclasses import dataclass, replace

from ...errors import listing
from ...language import joined, phrase
from ...results.result_set import ResultSet
from ...studies import declared
from .agreement import agreement
from .answer import Answer, Tone, judges_with, panel_of
from .citing import Place
from .data_quality import data_quality
from .lexical_probe import probed
from .next_steps import next_steps
from .ranking import who_wins
from .self_preference import self_preference


@dataclass(frozen=True)
class Finding:
    question: str
    answer: Answer
    place: Place | None = None  # of the evidence, unless each sentence has its own
    charted: bool = False  # whether the first rows of that figure stand beside the answer


def findings(results: ResultSet) -> list[Finding]:
    if not results.ran(results.leaderboard):
        return _without_judges(results)
    ranking, audit = results.fair_ranking, results.self_preference
    leads, biases = Place(ranking, f"{ranking}-leads", "pairs"), Place(audit, f"{audit}-at-stake", "effects")
    found = [
        Finding(phrase("Who wins?"), who_wins(results), leads, charted=True),
        Finding(phrase("Does any judge favour itself?"), self_preference(results), biases, charted=True),
        Finding(declared()["agreement"].question, agreement(results), Place("agreement", "agreement")),
    ]
    why = phrase("--by judge studies each judge alone. Leave it out to compare them.") if results.by == "judge" else ""
    if not panel_of(results) and not results.ran("position"):
        why = phrase("These scores are all of multiple-choice items, and no judge gave them.")
    if why:
        found[1:] = [replace(one, answer=Answer(Tone.UNKNOWN, phrase("Not measured."), [why])) for one in found[1:]]
    if _failed_controls(results):  # nothing that rests on such a judge is good news
        found = [
            replace(one, answer=replace(one.answer, tone=Tone.DOUBTFUL)) if one.answer.tone is Tone.GOOD else one
            for one in found
        ]
    return [
        *found,
        Finding(phrase("Do the data undercut that?"), data_quality(results)),
        Finding(phrase("What next?"), next_steps(results)),
    ]


def warning(results: ResultSet) -> str:
    """What comes before any finding, if anything does."""
    stale = [note for result in results.all for note in result.summary if note.kind == "stale_scores"]
    said = [*stale[:1], *filter(None, [_failed_controls(results)])]
    return joined(said) if said else ""


def _failed_controls(results: ResultSet) -> str:
    if not (failed := judges_with(results, "controls", "cannot_tell")):
        return ""
    return phrase(
        "{judges} could not be shown to tell a right answer from another item's. Everything below leans on those "
        "scores, and may say little about quality.",
        judges=listing(failed, 4),
    )


def _without_judges(results: ResultSet) -> list[Finding]:
    """A table of means, the probe alone, or no valid score."""
    found = []
    if results.ran("correlation"):
        answer = Answer(Tone.PLAIN, "", results.summary("correlation"), shown=4)
        found.append(Finding(declared()["correlation"].question, answer, Place("correlation", "correlation")))
    if results.ran("probe"):
        found += [Finding(question, answer, place) for question, answer, place in probed(results)]
    needs = phrase("That needs a score for each item, model and judge, and this source has none.")
    failures = [note for result in results.all for note in result.caveats if note.kind == "failed_judgments"]
    unknown = Answer(Tone.UNKNOWN, phrase("These data cannot say."), [needs, *failures[:1]], shown=2)
    return [*found, Finding(phrase("Can the judges be trusted?"), unknown)]
