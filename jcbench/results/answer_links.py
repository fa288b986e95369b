"""Links to the report's explorer of answers."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

from ..language import phrase

VERDICTS = phrase("pairwise verdicts")  # in place of a scale


def answers_link(**filters: Sequence[str]) -> str:
    return f"#answers?{urlencode(filters, doseq=True)}"


def filters_of(row: Mapping[str, Any], by: str | None) -> dict[str, str]:
    """Those that pick the group and scale of a study's row."""
    columns = {"scale": "scale"} | ({filter_of(by): by} if by else {})
    return {name: row[column] for name, column in columns.items() if isinstance(row.get(column), str)}


def filter_of(by: str) -> str:
    """The filter that picks one of the groups of --by."""
    return by if by in ("item", "model", "judge", "axis") else "group"
