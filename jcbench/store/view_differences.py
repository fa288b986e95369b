"""What a change does to the views, row by row."""

from collections.abc import Sequence
from typing import NamedTuple

from ..errors import counted, listing
from .schema import Connection

_VIEWS = ("items", "models", "answers", "judgments", "scores", "comparisons", "experiment_scores")
_ROWS = " UNION ALL ".join(f"SELECT '{view}' AS name, hash(whole) AS row FROM {view} whole" for view in _VIEWS)


class Difference(NamedTuple):
    """A row that changes is one gone and one new."""

    view: str
    before: int
    after: int
    gone: int
    new: int


def remember_views(connection: Connection) -> None:
    connection.execute(f"CREATE OR REPLACE TEMP TABLE remembered AS {_ROWS}")


def differences(connection: Connection) -> list[Difference]:
    """Of the views that have changed since they were remembered."""
    query = f"""SELECT name, count(a.row), count(b.row), count(*) - count(b.row) AS gone, count(*) - count(a.row) AS new
                FROM remembered a FULL JOIN ({_ROWS}) b USING (name, row) GROUP BY name HAVING gone + new > 0"""
    found = map(Difference._make, connection.execute(query).fetchall())
    return sorted(found, key=lambda one: _VIEWS.index(one.view))


def in_words(found: Sequence[Difference], would: bool = False) -> str:
    def rows(counts: list[tuple[str, int]]) -> str:
        return listing(counted(count, view.removesuffix("s").replace("_", " ")) for view, count in counts if count)

    parts = {
        "lose": [(one.view, max(one.gone - one.new, 0)) for one in found],
        "gain": [(one.view, max(one.new - one.gone, 0)) for one in found],
        "change in": [(one.view, min(one.gone, one.new)) for one in found],
    }
    said = [f"{verb} {rows(counts)}" for verb, counts in parts.items() if any(count for _, count in counts)]
    return f"The views {'would ' * would}{'; '.join(said) or 'stay as they are'}."
