"""The poster's tables laid out for reading. The CSV files keep every column and digit."""

from collections.abc import Callable

import pandas as pd

from .labels import CRITERIA, CULTURES, HEADINGS, THEMES, bilingual
from .source import JAMC, OVERALL


def laid_out(name: str, table: pd.DataFrame) -> list[pd.DataFrame]:
    """What a page shows of the table of that name: nothing, if it is too long to read."""
    return _LAYOUTS[name](table) if name in _LAYOUTS else []


def _with_interval(table: pd.DataFrame, column: str, sign: str = "", digits: int = 2) -> pd.Series:
    def text(row: pd.Series) -> str:
        form = f"{sign}.{1 if row.get('axis') == JAMC and column in ('mean', 'difference') else digits}f"
        value, low, high = (f"{row[name]:{form}}" for name in (column, "ci_low", "ci_high"))
        ends = "no interval" if pd.isna(row["ci_low"]) else f"{low} to {high}"
        return "–" if pd.isna(row[column]) else f"{value} ({ends})"

    return pd.Series([text(row) for _, row in table.iterrows()], table.index, "str")


def _wide(table: pd.DataFrame, down: str, across: pd.Series, cells: pd.Series) -> pd.DataFrame:
    long = pd.DataFrame({"down": table[down].to_numpy(), "across": across.to_numpy(), "cell": cells.to_numpy()})
    wide = long.pivot(index="down", columns="across", values="cell").loc[long["down"].unique(), long["across"].unique()]
    return wide.rename_axis(index=down + " " * (down in wide), columns=None).reset_index()


def _criteria(table: pd.DataFrame) -> list[pd.DataFrame]:
    table = table.assign(heading=table["axis"] + ": " + table["criterion"].apply(bilingual, known=CRITERIA))
    return [_wide(rows, "model", rows["heading"], _with_interval(rows, "mean")) for _, rows in table.groupby("axis")]


def _correlations(table: pd.DataFrame) -> list[pd.DataFrame]:
    shown = table.assign(rho=_with_interval(table, "rho", digits=3))
    return [shown[["axis_a", "axis_b", "rho", "ci_models_low", "ci_models_high", "p_value", "p_value_t", "n_models"]]]


def _reliability(table: pd.DataFrame) -> list[pd.DataFrame]:
    shown = table.assign(reliability=_with_interval(table, "reliability"))
    return [_without_idle_reason(shown.drop(columns=["ci_low", "ci_high"]))]


def _tuning(table: pd.DataFrame) -> list[pd.DataFrame]:
    shown = table.assign(
        difference=_with_interval(table, "difference", "+"),
        criterion=table["criterion"].apply(bilingual, known=CRITERIA),
    )[["base", "tuned", "axis", "criterion", "difference", "p_value", "p_holm", "effect_r", "n_items"]]
    totals = table["criterion"] == OVERALL
    return [rows for rows in (shown[totals].drop(columns="criterion"), shown[~totals]) if len(rows)]


def _themes(table: pd.DataFrame) -> list[pd.DataFrame]:
    named = table.assign(theme=_with_size(table, "theme", THEMES))
    return [_wide(named, "theme", table["model"], _with_interval(table, "mean", digits=1))]


def _cultures(table: pd.DataFrame) -> list[pd.DataFrame]:
    cells = _with_interval(table, "mean") + table["small_sample"].map({True: " small sample", False: ""})
    return [_wide(table, "model", _with_size(table, "foreign_culture", CULTURES), cells)]


def _with_size(table: pd.DataFrame, column: str, known: dict[str, str]) -> pd.Series:
    items = table.groupby(column)["n_items"].transform("max").astype(str)
    return table[column].apply(bilingual, known=known) + ", n = " + items


def _without_idle_reason(table: pd.DataFrame) -> pd.DataFrame:
    return table if table["reason"].notna().any() else table.drop(columns="reason")


_LAYOUTS: dict[str, Callable[[pd.DataFrame], list[pd.DataFrame]]] = {
    "axes": lambda table: [_wide(table, "model", table["axis"].map(HEADINGS), _with_interval(table, "mean"))],
    "criteria": _criteria,
    "correlations": _correlations,
    "reliability": _reliability,
    "tuning": _tuning,
    "themes": _themes,
    "cultures": _cultures,
    "model_tests": lambda table: [_without_idle_reason(table)],
    "discrimination": lambda table: [table],
}
