"""The poster's figures, drawn from its tables. Nothing is told by colour alone."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from jcbench.figures import Figure, MissingFont, dot_chart, save

from .labels import CRITERIA, CULTURES, HEADINGS, THEMES, english
from .parts import FEW_ITEMS, POOLED
from .source import JAMC, JUDGED, OVERALL, View

_LINES = "Lines are 95% intervals from resampling items. A mark without one rests on one item; no mark means no scores."


def draw(tables: dict[str, pd.DataFrame], folder: Path, view: View) -> list[str]:
    """Writes NAME.png and NAME.svg for each of the tables that has a figure. Returns notes for the page."""
    judges = view.judges
    who = f" (judge: {judges[0]})" if len(judges) == 1 else f" (panel of {len(judges)} judges)" * bool(judges)
    with warnings.catch_warnings(record=True, action="always", category=MissingFont) as caught:
        save(_figures(tables, who), folder, formats=["png"], simulated=view.simulated)
    return [str(warning.message) for warning in caught]


def _figures(tables: dict[str, pd.DataFrame], who: str) -> Iterator[Figure]:
    table = tables["axes"].groupby("axis").filter(lambda rows: rows["mean"].notna().any())
    table = table.assign(panel=table["axis"].map(HEADINGS), scale=table["axis"].replace(list(JUDGED), "judged"))
    chart = dot_chart(table, "model", "mean", "mean", panel="panel", scale="scale")
    yield Figure("axes", f"The four axes{who}", _LINES, chart)
    if "criteria" in tables:
        table = tables["criteria"].assign(panel=_criteria)
        chart = dot_chart(table, "model", "mean", "mean (1 to 5)", panel="panel", include=[1, 5])
        yield Figure("criteria", f"Criterion means{who}", _LINES, chart)
    if "tuning" in tables:
        caption = f"Filled marks have p below 0.05 after Holm's correction; hollow ones do not. {_LINES}"
        table, unit = _changes(tables["tuning"]), "difference; a criterion's is in points of 1 to 5"
        chart = dot_chart(table, "pair", "difference", unit, panel="panel", scale="unit", hollow="unproved", guides=[0])
        yield Figure("tuning", f"Tuned less base{who}", caption, chart)
    for name, title, column, known in (
        ("themes", "Themes", "theme", THEMES),
        ("cultures", "Type C by culture", "foreign_culture", CULTURES),
    ):
        if name in tables:
            table = tables[name]
            few = table.get("small_sample", pd.Series(False, table.index)).groupby(table[column]).transform("any")
            sizes = ", n = " + table.groupby(column)["n_items"].transform("max").astype(str)
            panel = table[column].apply(english, known=known) + sizes.mask(few, sizes + " (small sample)")
            table = table.assign(panel=panel)
            chart = dot_chart(table, "model", "mean", "total (of 20)", panel="panel", hollow="small_sample")
            warning = f" Hollow marks rest on under {FEW_ITEMS} items: do not rank by them." * bool(few.any())
            yield Figure(name, title + who, _LINES + warning, chart)


def _criteria(table: pd.DataFrame) -> pd.Series:
    return table["axis"] + ": " + table["criterion"].apply(english, known=CRITERIA)


def _changes(table: pd.DataFrame) -> pd.DataFrame:
    """A panel for each axis's total, and then one for each of its criteria."""
    table = table[table["axis"] != POOLED].sort_values("criterion", key=lambda name: name != OVERALL, kind="stable")
    total = table["criterion"] == OVERALL
    unit = table["axis"].eq(JAMC).map({True: " (percentage points)", False: " (points of 20)"}).where(total, "")
    panel, pair = _criteria(table).mask(total, table["axis"] + unit), table["base"] + " → " + table["tuned"]
    return table.assign(panel=panel, unit=unit, pair=pair, unproved=~(table["p_holm"] < 0.05))
