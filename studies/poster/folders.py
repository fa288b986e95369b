"""A folder of CSV files and figures, with the page that shows them."""

import hashlib
import re
from collections import Counter
from pathlib import Path
from urllib.parse import quote

import pandas as pd

import jcbench

from .figures import draw
from .layout import laid_out
from .parts import Part
from .source import View

PANEL = "panel"
PAGE = "README.md"
SIMULATED = "These scores are simulated."
_FILES = ["axes", "criteria", "correlations", "reliability", "tuning", "themes", "cultures"]
_FILES += ["model_tests", "discrimination", "discrimination_by_item"]
_PRINTED = ("axes", "correlations", "tuning", "cultures", "model_tests")


def folder_names(judges: list[str]) -> dict[str, str]:
    """Names that any file system takes, and that stay apart where it ignores case."""
    plain = {judge: "judge-" + re.sub(r"[^\w.-]+", "-", judge)[:60].strip(".-") for judge in judges}
    uses = Counter(name.casefold() for name in plain.values())
    return {
        judge: name if uses[name.casefold()] == 1 else f"{name}-{hashlib.sha256(judge.encode()).hexdigest()[:8]}"
        for judge, name in plain.items()
    }


def write_folder(folder: Path, view: View, parts: list[Part], others: dict[str, str], figures: bool) -> list[str]:
    """`others` are the folders to link to, by title. Returns what a user should know about the figures."""
    folder.mkdir(parents=True, exist_ok=True)
    # A part that is skipped now must not leave an earlier run's numbers behind.
    for name in _FILES:
        for suffix in (".csv", ".png", ".svg"):
            (folder / f"{name}{suffix}").unlink(missing_ok=True)
    tables = {name: table for part in parts for name, table in part.tables.items()}
    for name, table in tables.items():
        marked = table.assign(simulated=True) if view.simulated else table
        marked.to_csv(folder / f"{name}.csv", index=False, encoding="utf-8-sig")  # Excel needs the mark for Japanese
    notes = draw(tables, folder, view) if figures else []
    (folder / PAGE).write_text(_page(folder, view, parts, others, notes), encoding="utf-8")
    return notes


def as_result(*sentences: str, table: pd.DataFrame | None = None) -> jcbench.Result:
    """A Result's writers round the numbers, and keep names from acting as markup or driving a terminal."""
    summary = [jcbench.Note("text", sentence) for sentence in sentences if sentence]
    return jcbench.Result("", pd.DataFrame() if table is None else table, summary=summary)


def printed(view: View, parts: list[Part]) -> str:
    blocks = [repr(as_result(_heading(view), SIMULATED * view.simulated))]
    for part in parts:
        shown = [as_result(table=laid_out(name, table)[0]) for name, table in part.tables.items() if name in _PRINTED]
        if shown or not part.tables:
            blocks.append("\n".join([part.title, *map(repr, [*shown, *map(as_result, part.warnings)])]))
    return "\n\n".join(blocks)


def _heading(view: View) -> str:
    if len(view.judges) == 1:
        return f"{view.name}, judged by {view.judges[0]}"
    return f"{view.name}, judged by the panel of {', '.join(view.judges)}" if view.judges else view.name


def _page(folder: Path, view: View, parts: list[Part], others: dict[str, str], notes: list[str]) -> str:
    links = ", ".join(f"[{_escaped(title)}](../{quote(name)}/{PAGE})" for title, name in others.items())
    blocks = [
        f"# {_escaped(_heading(view))}",
        f"**{SIMULATED}**" * view.simulated,
        "Parentheses hold 95% intervals, and a dash marks what the data cannot give."
        + f" See also: {links}." * bool(links),
        _bullets([*view.notes, *notes]),
    ]
    for part in parts:
        blocks.append(f"## {part.title}")
        for name, table in part.tables.items():
            blocks += [as_result(table=shown).to_markdown() for shown in laid_out(name, table)]
            pictures = [file for file in (f"{name}.png", f"{name}.svg") if (folder / file).exists()]
            blocks += [f"![{name}]({file})" for file in pictures[:1]]
        blocks.append(_bullets([*part.warnings, *part.notes]))
        files = ", ".join(f"[{name}.csv]({name}.csv)" for name in part.tables)
        blocks.append(f"In full: {files}." * bool(files) + " From the study:" * bool(part.command))
        blocks.append(f"```sh\n{part.command}\n```" * bool(part.command))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _bullets(notes: list[str]) -> str:
    return "\n".join(f"- {_escaped(note)}" for note in notes if note != SIMULATED)


def _escaped(text: str) -> str:
    return as_result(text).to_markdown()
