"""Undoing, renaming and removing. Each adds one change to the history, and touches no stored row."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from ..errors import InputError, option, suggestion
from ..spec.dataset import EXACT_MATCH, TIE
from .changes import Change, Effective, add_change, load_changes
from .contradictions import Contradiction, move_on
from .reader import reading, snapshot
from .schema import Connection, last_seq
from .view_differences import Difference, differences, remember_views
from .writer import changing

_UNDONE_OTHERWISE = {
    "run": "Run the earlier study file again, which costs nothing, or remove its models.",
    "merge": "Undo the imports that it brought, or remove their models.",
}


@dataclass(frozen=True)
class Amended:
    id: int
    change: Change
    differences: list[Difference]


def read_changes(path: Path) -> list[Change]:
    with reading(path) as connection:
        return load_changes(connection)


def undo_change(path: Path, number: int, dry_run: bool) -> Amended:
    def undoing(connection: Connection, changes: list[Change], seq: int) -> Change:
        if number not in range(1, len(changes) + 1):
            raise InputError(f"{path}: there is no change {number!r}; its history has {len(changes):,}.")
        target = changes[int(number) - 1]
        if target.command not in ("import", "rename", "remove", "undo"):
            case = f"{path}: change {number} is a {target.command}, which cannot be undone."
            raise InputError(f"{case} {_UNDONE_OTHERWISE.get(target.command, '')}".strip())
        if later := withdrawer(target, Effective.of(changes)):
            later_id = changes.index(later) + 1
            raise InputError(
                f"{path}: change {later_id} has withdrawn change {number} already. To bring it back, undo {later_id}."
            )
        verb, _, rest = target.summary.partition(": ") if target.command == "undo" else ("", "", target.summary)
        summary = f"{'Redid' if verb == 'Undid' else 'Undid'}: {rest}"
        return Change.new(seq, "undo", summary, withdraws=[target.key])

    return _amend(path, undoing, "Undo the change that this contradicts first.", dry_run)


def withdrawer(change: Change, effective: Effective) -> Change | None:
    """What undid a change, or replaced the last of its files."""
    found = [effective.withdrawn_by.get(key) for key in [file.origin for file in change.files] or [change.key]]
    return found[-1] if all(found) else None


def rename_model(path: Path, old: str, new: str, dry_run: bool) -> Amended:
    def renaming(connection: Connection, changes: list[Change], seq: int) -> Change:
        effective, names = Effective.of(changes), _names(connection, "SELECT name FROM models")
        _check_known(path, "model or judge", old, names - {EXACT_MATCH}, effective)
        if new in (old, "", TIE, EXACT_MATCH) or new != new.strip() or not new.isprintable():
            raise InputError(f"{path}: {new!r} cannot be the new name of '{old}'. Choose another.")
        if any(kind != "item" and name == new for kind, name in effective.removed):
            raise InputError(
                f"{path}: '{new}' was removed, and '{old}' would go with it. Undo that, or choose another."
            )
        summary = f"Joined '{old}' with '{new}'." if new in names else f"Renamed '{old}' to '{new}'."
        return Change.new(seq, "rename", summary, renames=(old, new))

    return _amend(path, renaming, "Keep both names, or remove one.", dry_run)


def remove_named(path: Path, kind: str, name: str, dry_run: bool) -> Amended:
    def removing(connection: Connection, changes: list[Change], seq: int) -> Change:
        query = "SELECT kind, name FROM current_roles UNION ALL SELECT 'item', item FROM items"
        known = connection.execute(query).fetchall()
        effective, kinds = Effective.of(changes), {one for one, its in known if its == name}
        if kinds and kind not in kinds and (kind, name) not in effective.removed:
            raise InputError(f"{path}: there is no {kind} '{name}'. Did you mean {option(min(kinds), name)}?")
        _check_known(path, kind, name, {its for one, its in known if one == kind}, effective)
        return Change.new(seq, "remove", f"Removed the {kind} '{name}'.", removes=(kind, name))

    return _amend(path, removing, "", dry_run)


def _names(connection: Connection, query: str) -> set[str]:
    return {name for (name,) in connection.execute(query).fetchall()}


def _check_known(path: Path, what: str, name: str, known: set[str], effective: Effective) -> None:
    if name in known:
        return
    if any(kind in what and its == name for kind, its in effective.removed):
        raise InputError(f"{path}: the {what} '{name}' has been removed. The history has the change to undo.")
    renamed = what != "item" and name in effective.renamed
    hint = f"It is now '{effective.shown(name)}'." if renamed else suggestion(name, known)
    raise InputError(f"{path}: there is no {what} '{name}'. {hint}")


def _amend(path: Path, make: Callable[[Connection, list[Change], int], Change], way_out: str, dry_run: bool) -> Amended:
    with _opened(path, dry_run) as (connection, seq):
        changes = load_changes(connection)
        change = make(connection, changes, seq)
        remember_views(connection)
        try:
            move_on(connection, Effective.of(changes), Effective.of([*changes, change]))
        except Contradiction as error:
            raise InputError(f"{path}: {error} {way_out} Nothing was changed.") from None
        add_change(connection, change)
        return Amended(len(changes) + 1, change, differences(connection))


@contextmanager
def _opened(path: Path, dry_run: bool) -> Iterator[tuple[Connection, int]]:
    """With the `seq` of the change. A dry run works on a copy."""
    if dry_run:
        with snapshot(path) as copy, duckdb.connect(copy) as connection:
            yield connection, last_seq(connection) + 1
    else:
        with changing(path, create=False) as (connection, writer):
            yield connection, writer.reserve()
