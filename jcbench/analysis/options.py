"""The options that every study takes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, TypedDict

from ..errors import InputError, option, whole_number
from ..readers.cells import header_key, number
from ..readers.reading import Reading
from ..spec.dataset import SAME_QUESTION, Dataset
from ..spec.keywords import Help

Names = str | Iterable[str] | None
Pairs = Mapping[str, Any] | str | Iterable[str | tuple[str, str]] | None

RESAMPLES, FEWEST_RESAMPLES = 2000, 20


class ReadingOptions(TypedDict, total=False):
    """What a table may not say for itself."""

    scale: Annotated[tuple[float, float] | None, Help("The scale of a table that gives none.", "LOW HIGH")]
    columns: Annotated[Pairs, Help("Which column, or path into JSON, plays a role.", "ROLE=HEADER", True)]
    judge: Annotated[
        str | None,
        Help("The judge of a table that names none. In self-preference and power, the one to audit.", "NAME"),
    ]
    model: Annotated[str | None, Help("The model of a table that names none; or {file} or {folder}.", "NAME")]
    labels: Annotated[Pairs, Help("The scores that words stand for.", "A=5,B=4", True)]
    lower_is_better: Annotated[Names, Help("A criterion on which low scores are good.", "CRITERION", True)]
    off_scale: Annotated[str, Help("What to do with a table's off-scale scores.", "refuse|missing", default="refuse")]
    sheet: Annotated[str | None, Help("The sheet of a workbook.", "NAME")]
    wide: Annotated[str | None, Help("What a wide table's score columns are.", "judge|criterion|model")]
    prefix: Annotated[str, Help("Put this before each item's id.", "TEXT", default="")]
    encoding: Annotated[str | None, Help("The encoding of text that is not Unicode.", "NAME")]


class StudyOptions(ReadingOptions, total=False):
    """The keywords that every study and the report take."""

    axis: Annotated[Names, Help("Only this axis.", "NAME", True)]
    criterion: Annotated[Names, Help("Only this criterion.", "NAME", True)]
    by: Annotated[str | None, Help("Separate results for each value of a column.", "COLUMN")]
    judges: Annotated[Names, Help("The panel, such as a,b or 'human:*'.", "NAMES", True)]
    exclude: Annotated[Names, Help("Leave out this model or judge.", "NAME", True)]
    cluster: Annotated[str | None, Help("Resample by this item field, not by item.", "COLUMN")]
    total: Annotated[bool, Help("Sum the criteria instead of averaging them.", default=False)]
    seed: Annotated[int, Help("Seed of the random draws.", "N", default=0)]
    resamples: Annotated[int, Help("Bootstrap resamples.", "N", default=RESAMPLES)]
    own: Annotated[Pairs, Help("A judge's own model.", "JUDGE=MODEL", True)]
    family: Annotated[Pairs, Help("A model's or judge's family.", "NAME=FAMILY", True)]


def reading_of(given: ReadingOptions) -> Reading:
    words = given.get("labels")
    if not isinstance(words, Mapping):
        listed = [words] if isinstance(words, str) else words or ()
        words = [one for text in listed for one in (re.split(r"(?<=\d),", text) if isinstance(text, str) else [text])]
    labels = {header_key(word): number(score) for word, score in pairs(words, "labels", "WORD", "SCORE")}
    if wrong := [word for word, score in labels.items() if score is None]:
        raise InputError(f"{option('labels')}: the score of '{wrong[0]}' is not a number.")
    return Reading(
        scale=given.get("scale"),
        judge=given.get("judge"),
        model=given.get("model"),
        columns=dict(pairs(given.get("columns"), "columns", "ROLE", "HEADER")),
        labels={word: score for word, score in labels.items() if score is not None},
        lower_is_better=names(given.get("lower_is_better")),
        off_scale=given.get("off_scale") or "refuse",
        sheet=given.get("sheet"),
        wide=given.get("wide"),
        prefix=given.get("prefix") or "",
        encoding=given.get("encoding"),
    )


@dataclass(frozen=True)
class Options:
    axis: tuple[str, ...] = ()
    criterion: tuple[str, ...] = ()
    by: str | None = None
    judges: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    cluster: str | None = None
    total: bool = False
    seed: int = 0
    resamples: int = RESAMPLES
    own: list[tuple[str, str]] = field(default_factory=list)
    family: list[tuple[str, str]] = field(default_factory=list)

    @classmethod
    def of(cls, given: StudyOptions) -> "Options":
        seed = whole_number("seed", given.get("seed", cls.seed), 0)
        resamples = whole_number("resamples", given.get("resamples", cls.resamples), FEWEST_RESAMPLES)
        return cls(
            names(given.get("axis")),
            names(given.get("criterion")),
            given.get("by"),
            names(given.get("judges")),
            names(given.get("exclude")),
            given.get("cluster"),
            bool(given.get("total")),
            seed,
            resamples,
            pairs(given.get("own"), "own", "JUDGE", "MODEL"),
            pairs(given.get("family"), "family", "NAME", "FAMILY"),
        )

    def on(self, dataset: Dataset) -> "Options":
        """Turns and epochs of one question are resampled together, unless a cluster was named."""
        questions = dataset.items[SAME_QUESTION].dropna() if SAME_QUESTION in dataset.items else None
        shared = self.cluster is None and questions is not None and not questions.is_unique
        return replace(self, cluster=SAME_QUESTION) if shared else self


def names(given: Names) -> tuple[str, ...]:
    if given is None:
        return ()
    return tuple(map(str, given)) if isinstance(given, Iterable) and not isinstance(given, str) else (str(given),)


def pairs(given: Pairs, keyword: str, left: str, right: str) -> list[tuple[str, str]]:
    """From a mapping, from pairs, or from texts such as 'A=B'. `left` and `right` show the form, in an error."""
    if isinstance(given, Mapping):
        return [(str(key), value) for key, values in given.items() for value in names(values)]
    found = []
    for pair in [given] if isinstance(given, str) else given or ():
        sides = [side.strip() for side in pair.split("=", 1)] if isinstance(pair, str) else names(pair)
        if len(sides) != 2 or not all(sides):
            raise InputError(f"Write {option(keyword, {left: right})}, not '{pair}'.")
        found.append((sides[0], sides[1]))
    return found
