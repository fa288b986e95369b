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
    winner = next(iter(results.rows(study.replace("self-preference", "fair-ranking"), "winner", group)), {})
    effects = [
        row | {"for_leader": bool(winner) and f", {winner['plain_leader']}, " in f", {row['model']}, "}
        for row in results.rows(study, "effects", group)
        if row["n_items"]
    ]
    rows = _pooled(results, group, study) + _judges(effects)
    chart = dots(
        rows,
        "name",
        "bias",
        phrase("bias, in percentage points of win rate" if study.startswith(PAIRWISE) else "bias, in points"),
        ends="bias",
        guides=[0],
        signed=True,
    )
    lines, marked = chart.rows, {row["name"] for row in rows if row.get("for_leader")}
    if marked and pd.notna(size := winner["bias_to_erase"]):
        template = "Solid line: a bias of {size:.2f} for {leader} would make all of its lead"
        heading = phrase(template, size=size, leader=winner["plain_leader"])
        lines = [replace(line, heading=heading, limit=size if line.label in marked else math.nan) for line in lines]
    elif winner and effects and not any(row["for_leader"] for row in effects):
        template = "None of these biases is for the leader, {leader}. Shaded: too small to matter"
        heading, margin = phrase(template, leader=winner["plain_leader"]), min(row["margin"] for row in effects)
        lines = [replace(line, heading=heading, band=margin) for line in lines]
    return Figure(
        f"{study}-at-stake",
        phrase("Each judge's bias, against the bias that would matter"),
        phrase(
            "Lines are 95% intervals, with the judge's tastes counted as error. A solid upright line marks the rows "
            "that bear on the leader: it is the bias that would make all of its lead with every judge's scores, if "
            "all of them had it. Where no judge is related to the leader, the margin is shaded."
        ),
        replace(chart, rows=lines),
    )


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


def _judges(effects: list[Record]) -> list[Record]:
    """The gravest first, then the leader's, and every judge once before any comes again: the first screen cuts them."""
    rows = [row for row in effects if pd.notna(row["bias_high"])]
    most = max((row["bias_high"] for row in rows), default=0)  # which the headline may quote
    rows.sort(key=lambda row: (not row["for_leader"], row["effect"] != "own", -row["bias_low"]))
    rows.sort(key=lambda row: row["bias_low"] <= 0 and row["bias_high"] < most)
    first = {row["judge"]: row for row in reversed(rows)}
    rows.sort(key=lambda row: row is not first[row["judge"]] and not row["for_leader"])
    return [row | {"name": _name(row)} for row in rows]


def _name(row: Record) -> str:
    """An interval that could be misread has the audit's word on it."""
    name = row["judge"] if row["effect"] == "own" else phrase("{judge}, for its siblings", judge=row["judge"])
    marked = row["bias_low"] > 0 or row["bias_extrapolated"] or row["bias_ceiling"]
    return joined([name, *[row["finding"]] * bool(marked)], " · ")


def _among_placebos(results: ResultSet, group: str, study: str) -> Figure:
    rows = results.rows(study, group=group)
    placebos = [row for row in results.rows(study, "placebos", group) if pd.notna(row["estimate"])]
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
