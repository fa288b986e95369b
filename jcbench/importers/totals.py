"""Totals and means among the scores, which would count as one more item, model, judge or criterion."""

import numpy as np
import pandas as pd

from ..errors import listing
from ..language import Note
from ..readers.cells import Table, header_key
from ..spec.dataset import group_codes
from .tidy_columns import refuse_rows

TOTALS = (
    *("total", "totals", "grand_total", "sum", "mean", "average", "avg"),
    *("合計", "平均", "総計", "合計点", "平均点", "平均値", "総得点", "総点"),
)
_ROLES = ("item", "model", "judge", "criterion")
_ROUNDED = 0.501  # of the last decimal
_EVIDENCE = 8  # scores, where their digits and sizes alone say nothing


def without_totals(table: Table, rows: pd.DataFrame, chosen: bool) -> tuple[pd.DataFrame, list[Note]]:
    """Leaves out each name whose scores are the sum or the mean of the rest. One only called 'Average' is refused.

    Judges and criteria that the user has `chosen` as columns stay.
    """
    found = []
    coded = pd.DataFrame({role: pd.factorize(rows[role])[0] for role in (*_ROLES, "repeat")}, rows.index)
    scored = rows["score"].notna()
    for role in _ROLES[:2] if chosen else _ROLES:
        names = _totals(coded[scored], rows["score"][scored].to_numpy(), role)
        if (total := coded[role].isin(names) & rows[role].notna()).any():
            found += list(rows[role][total].unique())
            rows, coded, scored = rows[~total], coded[~total], scored[~total]
    for role in _ROLES:
        _refuse_by_name(table, rows[scored], role)
    template = "Left out, as the sum or the mean of the other scores: {names}."
    return rows, [Note("totals_by_value", template, names=listing(found))] if found else []


def _totals(coded: pd.DataFrame, score: np.ndarray, role: str) -> pd.Index:
    """Made-up scores are often each other's means, so a total must also stand out by its size or its decimals."""
    name = coded[role].to_numpy()
    if len(score) < 3 or name.min() == name.max():
        return pd.Index([])
    group = group_codes(coded, *(other for other in coded.columns if other != role))
    rest, others = np.bincount(group, score)[group] - score, np.bincount(group)[group] - 1
    with np.errstate(all="ignore"):
        # Beside a row of means, the total is part of the rest.
        from_sum = np.fmin(abs(score - rest), abs(score - rest / (1 + 1 / (others - 1))) - 0.05 * (others > 0))
        from_mean = np.fmin(*(abs(score - rest / count) for count in (others, 2 * (others - 1))))
    could_be = np.fmin(from_sum, from_mean) <= _ROUNDED / 10
    if np.isin(name, name[~could_be]).all():  # the usual case
        return pd.Index([])
    decimals = sum(~np.isclose(score, score.round(digits), 0, 1e-9) for digits in range(4))
    by_name = pd.DataFrame({"decimals": decimals, "high": score, "low": score, "size": others > 1, "others": others})
    each = by_name.groupby(name).agg({"decimals": "max", "high": "max", "low": "min", "size": "sum", "others": "max"})
    slack = np.where(each["decimals"] > 0, _ROUNDED * 10.0 ** -each["decimals"], 1e-9)[
        np.searchsorted(each.index, name)
    ]
    fits = pd.DataFrame({"sum": from_sum <= slack, "mean": from_mean <= slack}).groupby(name).all()
    summed, averaged = fits["sum"] & (each["size"] > 0), fits["mean"] & (each["size"] > 0)
    summed &= (each["high"] > max(5, each["high"][~summed].max())) & (
        (each["low"] < each["high"]) | (each["others"] > 3)
    )
    finer = each["decimals"] > each["decimals"][~averaged].max()
    averaged &= (finer & (each["size"] > 1)) | (
        (each["decimals"] > 1) & (each["size"] >= _EVIDENCE) & (averaged.sum() == 1)
    )
    return each.index[summed | (averaged & (role != "criterion"))]  # an overall score may well be the criteria's mean


def _refuse_by_name(table: Table, rows: pd.DataFrame, role: str) -> None:
    names = pd.Series(rows[role].dropna().unique(), dtype="str")
    words = names[~names.str.contains(r"\d")]
    totals = words[words.map(header_key).isin(TOTALS)]
    # Among items that are words, 'mean' may be one of them, unless it comes last.
    if role == "item" and len(totals) < len(words):
        totals = totals[totals == names.iloc[-1]]
    if 0 < len(totals) < len(names):
        cause = f"this looks like a row of totals. Delete it, or if it is not, rename the {role}."
        refuse_rows(table, rows, rows[role].isin(totals), lambda _: cause)
