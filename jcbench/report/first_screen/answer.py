"""A short answer to one of the first screen's questions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from ...language import phrase, placed
from ...results.result_set import Record, ResultSet, estimate_in
from ...results.wording import spoken
from ...studies.experiment.pairing import PANEL
from .citing import Cited, Place, cited

_MOST_GROUPS = 2


class Tone(IntEnum):
    """Gravest first."""

    BAD = 0
    DOUBTFUL = 1
    UNKNOWN = 2
    GOOD = 3
    PLAIN = 4  # neither good nor bad


@dataclass(frozen=True)
class Answer:
    tone: Tone
    headline: str
    sentences: Sequence[str] = ()  # the reason for the headline comes first
    shown: int = 1  # the page folds the sentences after these


def across_groups(results: ResultSet, study: str, answer: Callable[[str], Answer]) -> Answer:
    """One answer from those of a study's groups, gravest first."""
    found = sorted(((group, answer(group)) for group in results.groups(study)), key=lambda pair: pair[1].tone)
    if not found:
        why = [note for note in results.summary(study) if note.kind != "pools"]
        return Answer(Tone.UNKNOWN, phrase("These data cannot say."), why[:1])
    if len(found) == 1 and not found[0][0]:
        return found[0][1]
    alike = len({one.headline for _, one in found}) == 1
    said = [[_in(group, text) for text in [*[one.headline] * (not alike), *one.sentences]] for group, one in found]
    firsts = [line for lines in said for line in lines[:1]]
    gravest = found[0][1]
    return Answer(
        gravest.tone,
        gravest.headline if alike else phrase("It differs between groups."),
        firsts + [line for lines in said for line in lines[1:]],
        1 if alike else min(len(firsts), _MOST_GROUPS),
    )


def _in(group: str, sentence: str) -> str:
    line = placed(group, sentence)
    return cited(line, replace(sentence.place, group=group)) if isinstance(sentence, Cited) else line


def points(row: Record, unit: str = " points") -> str:
    return spoken(estimate_in(row), "+", unit)


def shown_by_experiment(results: ResultSet, name: str, template: str) -> list[str]:
    """A sentence on the judge whose scores an experiment clearly raises most, or else on the panel, or none."""
    rows = [row for row in results.placed_rows("experiment") if row["experiment"] == name]
    if not (clear := [row for row in rows if row["p_holm"] < 0.05 and row["estimate"] > 0]):
        return []
    row = min(clear, key=lambda row: (row["judge"] == PANEL, -row["estimate"]))
    judge = phrase("the panel") if row["judge"] == PANEL else row["judge"]
    said = placed(row["where"], phrase(template, judge=judge, size=points(row)))
    return [cited(said, Place("experiment", "experiments", group=row["where"]))]


def judges_with(results: ResultSet, study: str, *conclusions: str) -> list[str]:
    return list(dict.fromkeys(row["judge"] for row in results.rows(study) if row["verdict"] in conclusions))


def panel_of(results: ResultSet) -> list[str]:
    rows = results.rows(results.leaderboard, "statuses")
    return sorted({row["name"] for row in rows if row["role"] == "judge" and row["status"] == "ok"})
