"""The files' histories as one. An undo, a rename or a removal in one file holds for the rows of all."""

from pathlib import Path

import duckdb

from ...errors import InputError
from ..changes import Change, Effective, load_changes
from ..contradictions import Contradiction, move_on
from ..schema import Connection


def adopt_joint_history(connection: Connection, target: Path, copies: dict[Path, Path]) -> Effective:
    """Puts it in force in each copy, so that the files are compared under the names that the merge will show."""
    histories = {target: load_changes(connection)}
    for path, copy in copies.items():
        with duckdb.connect(copy, read_only=True) as own:
            histories[path] = load_changes(own)
    known: dict[str, Change] = {}
    for changes in histories.values():
        known = {change.key: change for change in changes} | known
    joint = Effective.of(sorted(known.values(), key=lambda change: (change.seq, change.key)))
    for path, changes in histories.items():
        for change in (change for change in changes if change.renames and change.key not in joint.withdrawn_by):
            _check_rename(path, change, joint, Effective.of(changes))
        if path != target and _differ(Effective.of(changes), joint):
            with duckdb.connect(copies[path]) as own:
                adopt(own, path, joint)
    return joint


def adopt(connection: Connection, path: Path, joint: Effective) -> None:
    if _differ(own := Effective.of(load_changes(connection)), joint):
        try:
            move_on(connection, own, joint)
        except Contradiction as error:
            raise InputError(
                f"{path}: with the renames and undos of the other files, {error} Undo that change there. "
                "Nothing was merged."
            ) from None


def _differ(a: Effective, b: Effective) -> bool:
    return (a.withdrawn_by.keys(), a.renamed, a.removed) != (b.withdrawn_by.keys(), b.renamed, b.removed)


def _check_rename(path: Path, change: Change, joint: Effective, own: Effective) -> None:
    assert change.renames is not None
    old, new = change.renames
    if own.shown(old) == own.shown(new) and joint.shown(old) != joint.shown(new):
        raise InputError(
            f"{path}: it renamed '{old}' to '{new}', but by another file's renames those are '{joint.shown(old)}' "
            f"and '{joint.shown(new)}'. Undo one of the renames. Nothing was merged."
        )
