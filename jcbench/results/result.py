"""What every study returns."""

import datetime
import decimal
import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..errors import listing
from ..language import Phrase, joined, phrase
from ..stats.estimate import Estimate

_NUMBERS = {"estimate", "mean", "difference", "rho", "lead", "margin", "share_beyond", "reliability"}


@dataclass
class Result:
    """`summary` holds the findings in plain sentences. They are also the first of the `notes`."""

    study: str
    table: pd.DataFrame
    details: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)

    # By format. They belong to `report`, which stands above the studies, so `api` hands them down.
    writers: ClassVar[dict[str, Callable[["Result"], str]]] = {}

    def __post_init__(self) -> None:
        self.notes = list(dict.fromkeys([*self.summary, *self.notes]))

    @property
    def caveats(self) -> list[str]:
        return [note for note in self.notes if note not in self.summary]

    def to_json(self) -> str:
        details = {name: records(table) for name, table in self.details.items()}
        whole = {"study": self.study, "table": records(self.table), "details": details, "notes": self.notes}
        return json.dumps(whole, ensure_ascii=False, indent=2, allow_nan=False)

    def to_markdown(self) -> str:
        """The findings, the table and the notes, as `--format markdown` prints them."""
        return self.writers["markdown"](self)

    def to_latex(self) -> str:
        """The table, under the notes as comments, as `--format latex` prints them."""
        return self.writers["latex"](self)

    def _repr_html_(self) -> str | None:
        return self.writers["html"](self) if "html" in self.writers else None

    def __repr__(self) -> str:
        if "text" in self.writers:
            return self.writers["text"](self)
        return "\n".join([*self.summary, self.table.to_string(index=False), *self.caveats])


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as objects that JSON can hold, with None for whatever is undefined."""
    return [
        dict(zip(map(str, table.columns), map(_plain, row), strict=True)) for row in table.astype(object).to_numpy()
    ]


def _plain(value: object) -> object:
    if value is np.ma.masked:
        return None
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(inner) for inner in value]
    if value is None or pd.isna(value):
        return None
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float | decimal.Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return value if isinstance(value, str | int) else str(value)


def frame(rows: Iterable[Mapping[str, object]], columns: Sequence[str] | None = None) -> pd.DataFrame:
    """A table whose numeric columns stay numeric even when nothing in them is defined."""
    table = pd.DataFrame(list(rows), columns=columns)
    numeric = [name for name in table if name in _NUMBERS or name.startswith(("p_", "ci_"))]
    return table.astype(dict.fromkeys(numeric, float))


def stacked(tables: Mapping[str, pd.DataFrame], column: str) -> pd.DataFrame:
    """The tables one below the other, each with its name in a new first column."""
    return pd.concat(tables, names=[column]).reset_index(column).reset_index(drop=True)


def cells(estimate: Estimate, name: str = "estimate") -> dict[str, float | None]:
    return {name: estimate.value, "ci_low": estimate.low, "ci_high": estimate.high}


def spoken(estimate: Estimate, sign: str = "", unit: str = "") -> Phrase:
    """'+0.16 points (95% interval +0.04 to +0.28)'."""
    if estimate.value is None:
        return phrase("undefined")
    if estimate.low is None or estimate.high is None:
        return phrase("{value}{unit} (no interval)", value=f"{estimate.value:{sign}.2f}", unit=phrase(unit))
    # An end that rounds to zero would hide which side of it the interval lies on.
    digits = 3 if 0 < min(abs(estimate.low), abs(estimate.high)) < 0.005 else 2
    value, low, high = (f"{number:{sign}.{digits}f}" for number in (estimate.value, estimate.low, estimate.high))
    return phrase("{value}{unit} (95% interval {low} to {high})", value=value, unit=phrase(unit), low=low, high=high)


def percent(estimate: Estimate, digits: int = 1) -> Phrase:
    """'62.5% (95% interval 55.0% to 69.4%)'."""
    if estimate.value is None:
        return spoken(estimate)
    value = f"{estimate.value:.{digits}%}"
    if estimate.low is None or estimate.high is None:
        return phrase("{value}{unit} (no interval)", value=value, unit="")
    low, high = f"{estimate.low:.{digits}%}", f"{estimate.high:.{digits}%}"
    return phrase("{value}{unit} (95% interval {low} to {high})", value=value, unit="", low=low, high=high)


def chance(share: float) -> str:
    """A share of resamples, which never amounts to certainty."""
    return phrase("over 99%") if share > 0.99 else phrase("under 1%") if share < 0.01 else f"{share:.0%}"


def either(effects: Iterable[str]) -> Phrase:
    """'judge or item'."""
    return joined(map(phrase, effects), " or ")


def reasons(estimates: Iterable[tuple[str, Estimate]]) -> list[str]:
    """A sentence for each reason why some of the labelled estimates, or their intervals, are undefined."""
    labels: dict[tuple[bool, str], list[str]] = {}
    for label, estimate in estimates:
        if estimate.reason:
            labels.setdefault((estimate.value is None, estimate.reason), []).append(label)
    return [
        phrase(
            "Undefined for {names}: {reason}." if undefined else "No interval for {names}: {reason}.",
            names=listing(dict.fromkeys(names), 12),
            reason=reason,
        )
        for (undefined, reason), names in labels.items()
    ]
