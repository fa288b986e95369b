"""Tables as text for people to read."""

import re
from collections.abc import Iterable
from numbers import Integral, Real

import pandas as pd

UNDEFINED = "–"
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_P_VALUES = ("p_value", "p_value_t", "p_holm", "p_adjusted", "p_separation", "p_specific", "p_trend")
_RANKS = ("rank", "rank_low", "rank_high", "rank_of_leader")


def plain(text: object) -> str:
    """Text that a model or a user wrote, without the characters that would drive a terminal."""
    return _CONTROL.sub("\ufffd", str(text).replace("\r\n", "\n"))


def cell(value: object, column: str = "") -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return UNDEFINED
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, Integral) or not isinstance(value, Real):
        return plain(value)
    number = float(value)
    if column in _P_VALUES and number < 0.001:
        return "<0.001"
    if column in _RANKS:
        return f"{number:.0f}"
    return f"{round(number, 4):.4f}" if column == "cost_usd" else f"{round(number, 3) + 0.0:.3f}"


def is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def texts(table: pd.DataFrame, rounded: bool = True) -> list[list[str]]:
    """Row by row. A user's own query is not rounded, since its numbers may be of any size."""

    def shown(value: object, column: str) -> str:
        return f"{value:.10g}" if not rounded and isinstance(value, float) and value == value else cell(value, column)

    return [
        [shown(value, str(column)) for column, value in zip(table, row, strict=True)]
        for row in table.astype(object).to_numpy()
    ]


def compact(table: pd.DataFrame, omitted: Iterable[str] = ()) -> pd.DataFrame:
    """Without the `omitted` columns, and those that say nothing."""
    optional = ("reason", "judge", "cost_usd", "unpriced_calls")
    idle = [name for name in optional if name in table and not any(table[name].dropna())]
    if "pool" in table and table["pool"].nunique() < 2:
        idle.append("pool")
    if "effect" in table and (table["effect"] == "own").all():
        idle.append("effect")
    return table.drop(columns=[*omitted, *idle], errors="ignore")
