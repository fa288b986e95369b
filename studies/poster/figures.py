"""The poster's figures, drawn from its tables. Nothing is told by colour alone."""

import textwrap
from collections.abc import Callable, Sequence
from itertools import cycle
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from jcbench.errors import counted
from jcbench.figures.palette import COLOURS, MARKERS
from jcbench.spec.dataset import OVERALL

from .fonts import Lettering
from .labels import CRITERIA, CULTURES, HEADINGS, THEMES, english
from .parts import FEW_ITEMS, POOLED
from .source import JAMC, JUDGED

_KNOWN = {"criterion": CRITERIA, "theme": THEMES, "foreign_culture": CULTURES}
_NAMED = ("model", "base", "tuned", *_KNOWN)
_INTERVALS = "Lines are 95% intervals from resampling items."
_DPI = 150


def draw(tables: dict[str, pd.DataFrame], folder: Path, judges: Sequence[str], simulated: bool) -> list[str]:
    """Writes NAME.png for each of the tables that has a figure. Returns notes for the page."""
    drawn = {name: table for name, table in tables.items() if name in _FIGURES}
    names = [
        english(name, _KNOWN.get(column, {}))
        for table in drawn.values()
        for column in table.columns.intersection(_NAMED)
        for name in table[column].unique()
    ]
    write = Lettering([*names, *(judges if len(judges) == 1 else [])])
    who = f"judge: {write(judges[0])}" if len(judges) == 1 else f"panel of {len(judges)} judges" if judges else ""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update({"font.family": write.families, "font.size": 9, "text.parse_math": False})
        for name, table in drawn.items():
            title, make = _FIGURES[name]
            figure, caption = make(table, write)
            title = "SIMULATED DATA. " * simulated + title + f" ({who})" * bool(who)
            caption += " Names shown as # and a number are explained in README.md." * bool(write.notes)
            width = figure.get_figwidth()
            figure.suptitle(textwrap.fill(title, int(width * 10)), fontsize=11)
            figure.supxlabel(textwrap.fill(caption, int(width * 15)), fontsize=8, color="0.3")
            # Left to itself, savefig would draw everything twice.
            ConstrainedLayoutEngine(w_pad=0.07, h_pad=0.06).execute(figure)
            figure.savefig(folder / f"{name}.png", pil_kwargs={"compress_level": 3})
    return write.notes


def _axes(table: pd.DataFrame, write: Lettering) -> tuple[Figure, str]:
    models = [write(model) for model in table["model"].unique()]
    shown = [(axis, rows) for axis, rows in table.groupby("axis", sort=False) if rows["mean"].notna().any()]
    figure, panels = _panels(1, len(shown), models, 2.0)
    for panel, (axis, rows) in zip(panels[0], shown, strict=True):
        if axis in JUDGED and panel is not panels[0][0]:
            panel.sharex(panels[0][0])
        _dots(panel, rows, "mean", np.arange(len(rows)))
        _mark_missing(panel, rows)
        panel.set_title(HEADINGS[axis])
    return figure, _INTERVALS


def _criteria(table: pd.DataFrame, write: Lettering) -> tuple[Figure, str]:
    models, by_axis = [write(model) for model in table["model"].unique()], table.groupby("axis")
    figure, panels = _panels(len(by_axis), by_axis["criterion"].nunique().max(), models, 2.2)
    for row, (axis, of_axis) in zip(panels, by_axis, strict=True):
        by_criterion = of_axis.groupby("criterion", sort=False)
        for panel, (criterion, rows) in zip(row, by_criterion, strict=False):
            _dots(panel, rows, "mean", np.arange(len(rows)))
            _mark_missing(panel, rows)
            panel.set(title=f"{axis}: {write(english(criterion, CRITERIA))}", xlim=(0.85, 5.15), xticks=range(1, 6))
        for panel in row[len(by_criterion) :]:
            panel.set_axis_off()
    return figure, _INTERVALS


def _tuning(table: pd.DataFrame, write: Lettering) -> tuple[Figure, str]:
    """A column per axis: the total above, its criteria below."""
    table = table[table["axis"] != POOLED]
    pairs = list(table[["base", "tuned"]].drop_duplicates().itertuples(index=False, name=None))
    axes = [axis for axis in HEADINGS if (table["axis"] == axis).any()]
    labels = [f"{write(base)} → {write(tuned)}" for base, tuned in pairs]
    styles = list(zip(pairs, cycle(COLOURS), cycle(MARKERS), strict=False))
    step = max(0.4, 0.16 * len(pairs))
    size = (max(7.0, 3.0 * len(axes), 1 + 0.09 * max(map(len, labels))), 2.4 + 5.2 * step + 0.2 * len(pairs))
    figure = Figure(figsize=size, dpi=_DPI)
    grid = figure.add_gridspec(3, len(axes), height_ratios=[0.2 * len(pairs), 1.2 * step, 4 * step])
    key = figure.add_subplot(grid[0, :])
    handles = [Line2D([], [], color=colour, marker=marker) for _, colour, marker in styles]
    key.legend(handles, labels, loc="center", frameon=False, borderpad=0, borderaxespad=0)
    key.set_axis_off()
    for level, of_level in enumerate((table[table["criterion"] == OVERALL], table[table["criterion"] != OVERALL]), 1):
        first = None
        for column, axis in enumerate(axes):
            rows = of_level[of_level["axis"] == axis]
            if rows.empty:
                continue
            panel = figure.add_subplot(grid[level, column], sharex=None if axis == JAMC else first)
            first = first or panel
            criteria = list(rows["criterion"].unique())
            for at, ((base, tuned), colour, marker) in enumerate(styles):
                own = rows[(rows["base"] == base) & (rows["tuned"] == tuned)]
                y = own["criterion"].map(criteria.index).to_numpy(float) + 0.75 * ((at + 0.5) / len(pairs) - 0.5)
                _dots(panel, own, "difference", y, ~(own["p_holm"] < 0.05), colour, marker)
            total = "correct" if axis == JAMC else "total"
            _rows(panel, [total if name == OVERALL else write(english(name, CRITERIA)) for name in criteria])
            panel.axvline(0, color="0.3", linewidth=0.8, zorder=1)
            unit = "percentage points" if axis == JAMC else "points of 20"
            panel.set_title(f"{axis} ({unit})" if level == 1 else f"{axis} by criterion (points of 1-5)", fontsize=10)
    lone = " A mark without a line rests on one item." * bool(table["ci_low"].isna().any())
    return figure, f"Filled marks have p below 0.05 after Holm's correction; hollow ones do not. {_INTERVALS}{lone}"


def _themes(table: pd.DataFrame, write: Lettering) -> tuple[Figure, str]:
    models, by_theme = [write(model) for model in table["model"].unique()], table.groupby("theme", sort=False)
    labels = [f"{write(english(theme, THEMES))} ({counted(rows['n_items'].max(), 'item')})" for theme, rows in by_theme]
    size = (max(6.5, 1.4 + _inches(labels) + 0.85 * len(models)), 1.4 + 0.6 * _inches(models) + 0.42 * len(labels))
    figure = Figure(figsize=size, dpi=_DPI)
    panel = figure.add_subplot()
    means = table["mean"].to_numpy(float).reshape(len(labels), len(models))
    image = panel.imshow(means, cmap="cividis", aspect="auto")
    figure.colorbar(image, use_gridspec=False, label="total (of 20)", fraction=0.04, pad=0.02)
    middle = np.mean(image.get_clim())
    for (y, x), row in zip(np.ndindex(means.shape), table.itertuples(), strict=True):
        known = np.isfinite(row.mean)
        colour = "white" if row.mean < middle else "black"
        interval = f"{row.ci_low:.1f}–{row.ci_high:.1f}" if np.isfinite(row.ci_low) else "no interval"
        for shift, text, points in ((-0.15, f"{row.mean:.1f}", 9), (0.25, interval, 7)) if known else [(0, "none", 7)]:
            panel.text(x, y + shift, text, color=colour, size=points, ha="center", va="center", in_layout=False)
    panel.set_xticks(range(len(models)), models, rotation=30, ha="right", rotation_mode="anchor")
    panel.set_yticks(range(len(labels)), labels)
    return figure, "Under each mean is its 95% interval from resampling items."


def _cultures(table: pd.DataFrame, write: Lettering) -> tuple[Figure, str]:
    models = [write(model) for model in table["model"].unique()]
    by_culture = table.groupby("foreign_culture", sort=False)
    figure, panels = _panels(1, len(by_culture), models, 2.6, same_range=True)
    for panel, (culture, rows) in zip(panels[0], by_culture, strict=True):
        _dots(panel, rows, "mean", np.arange(len(rows)), rows["small_sample"])
        _mark_missing(panel, rows)
        items = rows["n_items"].max()
        title = f"{write(english(culture, CULTURES))} ({counted(items, 'item')})"
        if rows["small_sample"].any():
            panel.set_facecolor("#FDF3E1")
            title += "\nSMALL SAMPLE" if items < FEW_ITEMS else "\nSMALL SAMPLE where hollow"
        panel.set(title=title, xlabel="total (of 20)")
    warning = f" Hollow marks rest on under {FEW_ITEMS} items: do not rank by them."
    return figure, _INTERVALS + warning * bool(table["small_sample"].any())


def _panels(
    rows: int, columns: int, labels: list[str], width: float, same_range: bool = False
) -> tuple[Figure, list[list[Axes]]]:
    """Panels with a line for each label, named at the left."""
    size = (max(6.5, 0.3 + _inches(labels) + width * columns), 1.1 + rows * (0.7 + 0.24 * len(labels)))
    figure = Figure(figsize=size, dpi=_DPI)
    panels = figure.subplots(rows, columns, sharex=same_range, squeeze=False)
    for (_, column), panel in np.ndenumerate(panels):
        _rows(panel, labels, named=column == 0)
    return figure, panels.tolist()


def _rows(panel: Axes, labels: list[str], named: bool = True) -> None:
    panel.set_yticks(range(len(labels)) if named else [], labels if named else [])
    panel.set_ylim(len(labels) - 0.5, -0.5)
    for stripe in range(1, len(labels), 2):
        panel.axhspan(stripe - 0.5, stripe + 0.5, color="black", alpha=0.04, linewidth=0)
    panel.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    panel.grid(axis="x", color="0.88", linewidth=0.6)
    panel.tick_params(axis="y", length=0)
    panel.margins(x=0.08)
    panel.spines[["top", "right", "left"]].set_visible(False)


def _dots(
    panel: Axes,
    rows: pd.DataFrame,
    column: str,
    y: np.typing.ArrayLike,
    hollow: pd.Series | None = None,
    colour: str = COLOURS[0],
    marker: str = MARKERS[0],
) -> None:
    x, y = rows[column].to_numpy(float), np.asarray(y)
    panel.hlines(y, rows["ci_low"], rows["ci_high"], color=colour, linewidth=1.4)
    empty = np.zeros(len(rows), bool) if hollow is None else hollow.to_numpy(bool)
    for kept, face in ((~empty, colour), (empty, "white")):
        panel.plot(x[kept], y[kept], marker, color=colour, markerfacecolor=face, markersize=4.5)


def _mark_missing(panel: Axes, rows: pd.DataFrame) -> None:
    for y, row in enumerate(rows.itertuples()):
        if np.isnan(row.ci_low):
            text, shift = ("missing", 0) if np.isnan(row.mean) else ("no interval", 0.33)
            place = panel.get_yaxis_transform()
            panel.text(0.5, y + shift, text, transform=place, ha="center", va="center", size=7, color="0.35")


def _inches(labels: list[str]) -> float:
    """Room for the longest label; a Japanese character is twice as wide as a letter."""
    return 0.075 * max(sum(1 + (ord(char) >= 0x2E80) for char in label) for label in labels)


_FIGURES: dict[str, tuple[str, Callable[[pd.DataFrame, Lettering], tuple[Figure, str]]]] = {
    "axes": ("The four axes", _axes),
    "criteria": ("Criterion means, 1 to 5", _criteria),
    "tuning": ("Tuned less base", _tuning),
    "themes": ("Themes", _themes),
    "cultures": ("Type C by culture", _cultures),
}
