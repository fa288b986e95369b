"""Totals and means among the scores, which would count as one more item, model, judge or criterion."""

import re

import numpy as np
import pandas as pd

from ..errors import listing
from ..language import Note
from ..readers.cells import Table, header_key
from ..stats.ratings import distinct, present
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
        if role == "item":
            names = names.union(_summary_rows(coded[scored], rows[scored]))
        if len(names) and (total := coded[role].isin(names) & rows[role].notna()).any():
            found += list(rows[role][total].unique())
            rows, coded, scored = rows[~total], coded[~total], scored[~total]
    rated = rows[scored]
    for role in _ROLES:
        _refuse_by_name(table, rated, role)
    template = "Left out, as a sum, mean or other summary of the other scores: {names}."
    return rows, [Note("totals_by_value", template, names=listing(found))] if found else []


def _groups(coded: pd.DataFrame, *roles: str) -> np.ndarray:
    """A number for the rows that differ only in these roles."""
    return distinct(*(column.to_numpy() for name, column in coded.items() if name not in roles))[1]


def _totals(coded: pd.DataFrame, score: np.ndarray, role: str) -> pd.Index:
    """Made-up scores are often each other's means, so a total must also stand out by its size or its decimals."""
    name = coded[role].to_numpy()
    if len(score) < 3 or name.min() == name.max():
        return pd.Index([])
    group = _groups(coded, role)
    rest, others = np.bincount(group, score)[group] - score, np.bincount(group)[group] - 1
    with np.errstate(all="ignore"):
        # Beside a row of means, the total is part of the rest.
        from_sum = np.fmin(abs(score - rest), abs(score - rest / (1 + 1 / (others - 1))) - 0.05 * (others > 0))
        from_mean = np.fmin(*(abs(score - rest / count) for count in (others, 2 * (others - 1))))
    could_be = np.fmin(from_sum, from_mean) <= _ROUNDED / 10
    if len(present(name[~could_be] + 1)) == len(present(name + 1)):  # the usual case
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


def _summary_rows(coded: pd.DataFrame, rows: pd.DataFrame) -> pd.Index:
    """Subtotals, and blocks such as mean, SD and maximum, where each would hide the others.

    They are among the few items that have a short name without a number, or decimals in several scores.
    One at least must have a value that no rating has.
    """
    item, score, firsts = coded["item"], rows["score"], ~coded["item"].duplicated()
    fine = item[score % 0.5 > 0].value_counts()
    worded = rows["item"][firsts].dropna().loc[lambda names: ~names.str.contains(r"\d")]
    most, odd = min(_EVIDENCE, firsts.sum() / 2), pd.Series(False, coded.index)
    if len(fine) <= most:
        odd |= item.isin(fine.index[fine > 1])
    if len(worded) <= most:
        odd |= item.isin(item[worded.index[worded.str.len() <= 20]])
    if not odd.any():
        return pd.Index([])
    own = pd.Series(_groups(coded, "item"), coded.index)
    section = (~odd & odd.groupby(own).shift(fill_value=False)).groupby(own).cumsum()
    of_all_models = pd.Series(_groups(coded, "item", "model"), coded.index)
    slack, found = np.where(score[odd].round(1) == score[odd], 0.0501, 0.00501), pd.Index([], int)
    for group in (own, own * len(own) + section, of_all_models):
        rest = score[~odd].groupby(group[~odd])
        known = rest.agg(["sum", "mean", "std", "var", "median", "min", "max", "count"]).assign(sd=rest.std(ddof=0))
        gaps = known.reindex(group[odd]).sub(score[odd].to_numpy(), axis=0).abs().set_axis(item[odd])
        fits = gaps.le(slack, axis=0).groupby("item").all().any(axis=1)
        found = found.union(fits.index[fits])
    return found[:0] if score[item.isin(found)].isin(score[~odd].unique()).all() else found


def _refuse_by_name(table: Table, rows: pd.DataFrame, role: str) -> None:
    names = rows[role].dropna().unique().tolist()
    words = [name for name in names if not re.search("[0-9]", name)]
    totals = [word for word in words if header_key(word) in TOTALS]
    # Among items that are words, 'mean' may be one of them, unless it comes last.
    if role == "item" and len(totals) < len(words):
        totals = [name for name in totals if name == names[-1]]
    if 0 < len(totals) < len(names):
        cause = f"this looks like a row of totals. Delete it, or if it is not, rename the {role}."
        refuse_rows(table, rows, rows[role].isin(totals), lambda _: cause)
