"""What the commands print."""

import json
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TextIO

import pandas as pd
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TaskID, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bars
from rich.text import Text
from typer import Exit

from ..pipeline.sending import Progress
from ..report.export import csv_text
from ..results import markup, terminal
from ..results.brief import brief
from ..results.cell_text import plain
from ..results.result import Result, records
from .flags import Format


def _width(stream: TextIO) -> int | None:
    return shutil.get_terminal_size().columns if stream.isatty() else None


def say(text: str, indent: str = "") -> None:
    print(terminal.paragraph(text, _width(sys.stdout), indent))


def note(text: str, bullet: str = "", wrap: bool = True) -> None:
    sys.stdout.flush()
    print(terminal.paragraph(text, _width(sys.stderr) if wrap else None, bullet), file=sys.stderr)


def _print_data(text: str, end: str = "\n") -> None:
    """Exact in a pipe or a file. A terminal would obey the control characters."""
    print(plain(text) if sys.stdout.isatty() else text, end=end)


def print_table(table: pd.DataFrame, form: Format) -> None:
    if form is Format.json:
        _print_data(json.dumps(records(table), ensure_ascii=False, indent=2))
    elif form is Format.csv:
        _print_data(csv_text(table, "\n"), end="")
    elif form is Format.table:
        print(terminal.table_text(table, rounded=False, width=_width(sys.stdout)))
    else:
        print((markup.markdown_table if form is Format.markdown else markup.latex_table)(table, rounded=False))


def print_result(result: Result, form: Format, details: bool = False) -> None:
    """Notes go to stderr unless the format has a place for them."""
    if form is Format.table:
        print(result.to_text(_width(sys.stdout), details))
        if result.caveats:
            note("")
    elif form is Format.csv:
        print_table(result.table, form)
    elif form is Format.json:
        _print_data(result.to_json())
    else:
        print(result.to_markdown() if form is Format.markdown else result.to_latex())
    for text in {Format.table: result.caveats, Format.csv: result.notes}.get(form, []):
        note(markup.one_line(text), "- ")


def print_brief(result: Result, minor: Collection[str], top: int | None = None, by: str | None = None) -> None:
    short, rest = brief(result, minor, top, by)
    print_result(short, Format.table)
    if rest:
        note("\n" * (not short.caveats) + rest, wrap=False)


@contextmanager
def working(label: str) -> Iterator[None]:
    """A spinner, on a terminal."""
    with Console(stderr=True).status(Text(plain(label))):
        yield


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Bars on a terminal; in a log, a line at every quarter."""
    console, tasks, quarters = Console(stderr=True), dict[str, TaskID](), dict[str, int]()

    def logged(label: str, ended: int, total: int) -> None:
        if (quarter := 4 * ended // max(total, 1)) > quarters.get(label, -1):
            quarters[label] = quarter
            note(f"{label}: {ended:,}/{total:,}")

    def drawn(label: str, ended: int, total: int) -> None:
        if label not in tasks:
            tasks[label] = bars.add_task(plain(label), total=total)
        bars.update(tasks[label], completed=ended, total=total)

    if not console.is_terminal:
        yield logged
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Bars(*columns, TimeRemainingColumn(elapsed_when_finished=True), console=console) as bars:
        yield drawn


@contextmanager
def resumable(noun: str) -> Iterator[None]:
    """For work that keeps each `noun` as it comes, and so loses nothing by being stopped."""
    try:
        yield
    except KeyboardInterrupt:
        note(f"Stopped by Ctrl-C. Every {noun} so far is kept; run the same command to go on.")
        raise Exit(130) from None
    except OSError as error:
        note(f"Stopped: {error}. Every {noun} so far is kept; mend that and run the same command to go on.")
        raise Exit(1) from None
