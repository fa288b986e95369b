"""A run sees a renamed model under the name that its study file has, and stores it under the one that it came with.

So neither the old name nor the new costs a call, and undoing the rename takes the run's rows along.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from ..errors import InputError
from ..spec.experiments import ORDERS
from ..spec.study import Study
from .changes import Effective, load_changes
from .journal import Row
from .records import Selection
from .schema import Connection

ANSWERER_COLUMNS = ("model", "model_first", "model_second", "winner", "base")
JUDGE_COLUMNS = ("judge", "rewriter", "rater")


@dataclass(frozen=True)
class StudyNames:
    renamed: dict[str, str] = field(default_factory=dict)  # a former name, and the one shown for it
    removed: set[tuple[str, str]] = field(default_factory=set)  # under the names shown
    # By the name shown. One model may have a name as an answerer and another as a judge.
    answerers: dict[str, str] = field(default_factory=dict)
    judges: dict[str, str] = field(default_factory=dict)
    shown: dict[str, str] = field(default_factory=dict)  # by a name that the run uses
    stored: dict[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls, connection: Connection, study: Study | None) -> "StudyNames":
        effective = Effective.of(load_changes(connection))
        if not effective.renamed or study is None:
            return cls(effective.renamed, effective.removed)
        for listed in (study.answerers or [], study.judges):
            first: dict[str, str] = {}
            for name in listed:
                if (other := first.setdefault(effective.shown(name), name)) != name:
                    raise InputError(
                        f"{study.path}: '{other}' and '{name}' are one model in the database, since a rename. "
                        "Keep one of them, or undo the rename."
                    )
        query = "SELECT name FROM stored_models GROUP BY name ORDER BY min(seq) DESC"
        written = [name for (name,) in connection.execute(query).fetchall()]
        earliest = {effective.shown(name): name for name in written}
        # Where two names were swapped, the one shown is a former name of the other model.
        unlisted = [name for shown, name in earliest.items() if shown in effective.renamed]
        pointed_at = [*(model.base for model in study.models.values()), study.pairwise and study.pairwise.baseline]
        others = [*unlisted, *study.models]
        answerers, judges = (
            {effective.shown(name): name for name in names if name}
            for names in ([*others, *pointed_at, *(study.answerers or [])], [*others, *study.judges])
        )
        used = {*earliest, *others, *answerers.values()}
        shown = {name: effective.shown(name) for name in used}
        stored = {name: earliest.get(shown[name], name) for name in used if name not in written}
        return cls(effective.renamed, effective.removed, answerers, judges, shown, stored)

    def in_study(self, column: str, shown: str) -> str:
        """`column` is one that holds names, or a role."""
        return (self.answerers if column in (*ANSWERER_COLUMNS, "answerer") else self.judges).get(shown, shown)

    def every_name(self, shown: str) -> list[str]:
        """All that a run may call it."""
        return [name for name, its in self.shown.items() if its == shown] or [shown]

    def is_removed(self, kind: str, name: str | None) -> bool:
        return (kind, name if kind == "item" else self.renamed.get(str(name), name)) in self.removed

    def as_stored(self, row: Row) -> Row:
        columns = (*ANSWERER_COLUMNS, *JUDGE_COLUMNS, "name") if self.stored else ()
        return row | {column: self.stored[row[column]] for column in columns if row.get(column) in self.stored}

    def selection_in_study(self, selection: Selection) -> Selection:
        return _with_names(selection, lambda role, name: self.in_study(role, self.renamed.get(name, name)))

    def selection_as_stored(self, selection: Selection) -> Selection:
        return _with_names(selection, lambda _, name: self.stored.get(name, name))


def _with_names(selection: Selection, named: Callable[[str, str], str]) -> Selection:
    experiments, variants = dict(selection.experiments), dict(selection.variants)
    if ORDERS in experiments:
        groups = map(json.loads, experiments[ORDERS])
        experiments[ORDERS] = [json.dumps([[named("judge", one) for one in order], items]) for order, items in groups]
    if variants.get("baseline"):
        variants["baseline"] = named("answerer", variants["baseline"])
    judged = [named("answerer", name) for name in selection.judged]
    return selection._replace(judged=judged, experiments=experiments, variants=variants)
