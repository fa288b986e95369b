"""The first screen: five questions, answered in a few words from the studies' results."""

from dataclasses import dataclass, replace

from ...errors import listing
from ...language import phrase
from ...results.result_set import Studied
from ..cues import Cue
from ..titles import STUDIES
from .agreement import agreement
from .answer import Answer, Tone, judges_with, panel_of
from .data_quality import doubts
from .lexical_probe import probed
from .next_steps import steps
from .ranking import ranking
from .self_preference import favour


@dataclass(frozen=True)
class Finding:
    question: str
    answer: Answer
    link: str = ""  # the section that has more


def findings(studied: Studied) -> list[Finding]:
    if not studied.ran(studied.board):
        return _without_judges(studied)
    found = [
        Finding(STUDIES["agreement"][0], agreement(studied), "agreement"),
        Finding(phrase("Does any favour itself?"), favour(studied), studied.audit),
        Finding(phrase("Does the ranking hold?"), ranking(studied), studied.board),
    ]
    why = phrase("--by judge studies each judge alone. Leave it out to compare them.") if studied.by == "judge" else ""
    if not panel_of(studied) and not studied.ran("position"):
        why = phrase("These scores are all of multiple-choice items, and no judge gave them.")
    if why:
        found[:2] = [replace(one, answer=Answer(Tone.UNKNOWN, phrase("Not measured."), [why])) for one in found[:2]]
    if warning(studied):  # nothing that rests on such a judge is good news
        found = [
            replace(one, answer=replace(one.answer, tone=Tone.DOUBTFUL)) if one.answer.tone is Tone.GOOD else one
            for one in found
        ]
    return [
        *found,
        Finding(phrase("Do the data undercut that?"), doubts(studied), "data"),
        Finding(phrase("What next?"), steps(studied), "power"),
    ]


def warning(studied: Studied) -> str:
    """What comes before any finding, if anything does."""
    if not (failed := judges_with(studied, "controls", "cannot_tell")):
        return ""
    return phrase(
        "{judges} could not be shown to tell a right answer from another item's. Everything below leans on those "
        "scores, and may say little about quality.",
        judges=listing(failed, 4),
    )


def _without_judges(studied: Studied) -> list[Finding]:
    """A table of means, the probe alone, or no valid score."""
    found = []
    if studied.ran("correlation"):
        answer = Answer(Tone.PLAIN, "", studied.summary("correlation"))
        found.append(Finding(STUDIES["correlation"][0], answer, "correlation"))
    if studied.ran("probe"):
        found += [Finding(question, answer, "probe") for question, answer in probed(studied)]
    needs = phrase("That needs a score for each item, model and judge, and this source has none.")
    failures = [note for result in studied.results for note in result.caveats if Cue.FAILED in note]
    unknown = Answer(Tone.UNKNOWN, phrase("These data cannot say."), [needs, *failures[:1]])
    return [*found, Finding(phrase("Can the judges be trusted?"), unknown)]
