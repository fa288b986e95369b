"""Each judge's bias, against the one that would change the winner and among its placebos."""

import math
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from ...figures.figure import Figure
from ...figures.plotting import dots
from ...language import joined, phrase
from ...results.result_set import PAIRWISE, Record, ResultSet


def figures(results: ResultSet, group: str, study: str = "self-preference") -> Iterator[Figure]:
    yield _at_stake(results, group, study)
    yield _among_placebos(results, group, study)


def _at_stake(results: ResultSet, group: str, study: str) -> Figure:
    winners = results.rows(study.replace("self-preference", "fair-ranking"), "winner", group)
    limit, heading = _limit(winners[0]) if winners else (math.nan, "")
    chart = dots(
        [row | {"heading": heading} for row in _pooled(results, group, study) + _judges(results, group, study)],
        "name",
        "bias",
        phrase("bias, in percentage points of win rate" if study.startswith(PAIRWISE) else "bias, in points"),
        ends="bias",
        heading="heading",
        guides=[0],
        signed=True,
    )
    return Figure(
        f"{study}-at-stake",
        phrase("Each judge's bias, against the bias that would matter"),
        phrase(
            "Lines are 95% intervals, with the judge's tastes counted as error. A solid upright line is the bias that "
            "would make all of the leader's lead with every judge's scores, if the judges of its family had it. "
            "Where there are no such judges, it is the lead itself."
        ),
        replace(chart, rows=[replace(row, limit=limit) for row in chart.rows]),
    )


def _limit(winner: Record) -> tuple[float, str]:
    if pd.notna(size := winner["bias_to_erase"]):
        return size, phrase("Solid line: a bias of {size:.2f} would change the leaderboard's winner", size=size)
    if winner["winner"] == winner["plain_leader"]:
        return winner["lead"], phrase("Solid line: the winner's lead, {size:.2f}", size=winner["lead"])
    return math.nan, ""


def _pooled(results: ResultSet, group: str, study: str) -> list[Record]:
    """The findings that rest on several of the judges' rows together."""
    alone = {(row["bias_low"], row["bias_high"]) for row in results.rows(study, "effects", group)}
    rows = [
        row
        | {
            "name": joined(
                [phrase("{family} (all its judges)", family=row["family"]), phrase("favours its family")], " · "
            )
        }
        for row in results.rows(study, "families", group)
        if row["favours"]
    ]
    if any(note.kind == "panel_favours" for note in results.said(study, group)):
        rows += [
            {
                "name": phrase("whole panel"),
                "bias": row["estimate"],
                "bias_low": row["ci_low"],
                "bias_high": row["ci_high"],
            }
            for row in results.rows(study, "panel_wide", group)
        ]
    return [row for row in rows if (row["bias_low"], row["bias_high"]) not in alone]


def _judges(results: ResultSet, group: str, study: str) -> list[Record]:
    """The gravest first, and every judge once before any comes again, since the first screen shows only the top."""
    rows = [row for row in results.rows(study, "effects", group) if row["n_items"] and pd.notna(row["bias_high"])]
    most = max((row["bias_high"] for row in rows), default=0)  # which the headline may quote
    rows.sort(
        key=lambda row: (row["bias_low"] <= 0 and row["bias_high"] < most, row["effect"] != "own", -row["bias_low"])
    )
    first = {row["judge"]: row for row in reversed(rows)}
    rows.sort(key=lambda row: row is not first[row["judge"]])
    return [row | {"name": _name(row)} for row in rows]


def _name(row: Record) -> str:
    """An interval that could be misread has the audit's word on it."""
    name = row["judge"] if row["effect"] == "own" else phrase("{judge}, for its siblings", judge=row["judge"])
    marked = row["bias_low"] > 0 or row["bias_extrapolated"] or row["bias_ceiling"]
    return joined([name, *[row["finding"]] * bool(marked)], " · ")


def _among_placebos(results: ResultSet, group: str, study: str) -> Figure:
    rows, placebos = results.rows(study, group=group), results.rows(study, "placebos", group)
    biases = [
        row
        | {"kind": phrase("bias, with taste counted"), "estimate": row["bias"]}
        | {"ci_low": row["bias_low"], "ci_high": row["bias_high"]}
        for row in rows
    ]
    chart = dots(
        biases + [row | {"kind": phrase("difference from the panel")} for row in rows],
        "judge",
        "estimate",
        phrase("percentage points of win rate added to the own model, relative to the panel")
        if study.startswith(PAIRWISE)
        else phrase("points added to the own model, relative to the panel"),
        series="kind",
        remark=lambda row: joined([row["finding"], *[phrase("for its family")] * (row["effect"] != "own")], " · "),
        guides=[0],
        signed=True,
        others=phrase("an unrelated model (placebo)"),
    )
    lines = [
        replace(
            line,
            band=row["margin"],
            others=[(one["model"], one["estimate"]) for one in placebos if one["judge"] == row["judge"]],
        )
        for line, row in zip(chart.rows, rows, strict=False)
    ]
    return Figure(
        study,
        phrase("Each judge's bias, beside its tastes"),
        phrase(
            "The upper line is the 95% interval for the bias, with the judge's tastes counted as error. The lower one "
            "is for its difference from the panel, which taste alone can make. Grey dots are that difference for "
            "unrelated models. The shaded band is the margin."
        ),
        replace(chart, rows=lines),
    )
