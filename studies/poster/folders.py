"""A folder of CSV files and figures, with the page that shows them."""

import hashlib
import re
from collections import Counter
from pathlib import Path
from urllib.parse import quote

from jcbench.errors import listing
from jcbench.results.markup import escaped, markdown_table

from .layout import laid_out
from .parts import Part
from .source import View

PANEL = "panel"
PAGE = "README.md"
SIMULATED = "These scores are simulated."
_FILES = ["axes", "criteria", "correlations", "reliability", "tuning", "themes", "cultures"]
_FILES += ["model_tests", "discrimination", "discrimination_by_item"]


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
        for suffix in (".csv", ".png"):
            (folder / f"{name}{suffix}").unlink(missing_ok=True)
    tables = {name: table for part in parts for name, table in part.tables.items()}
    simulated, notes = view.dataset.simulated, []
    for name, table in tables.items():
        marked = table.assign(simulated=True) if simulated else table
        marked.to_csv(folder / f"{name}.csv", index=False, encoding="utf-8-sig")  # Excel needs the mark for Japanese
    if figures:
        from .figures import draw

        notes = draw(tables, folder, view.judges, simulated)
    (folder / PAGE).write_text(_page(folder, view, parts, others, notes), encoding="utf-8")
    return notes


def heading(view: View) -> str:
    if len(view.judges) == 1:
        return f"{view.name}, judged by {view.judges[0]}"
    return f"{view.name}, judged by the panel of {listing(view.judges, 20)}" if view.judges else view.name


def _page(folder: Path, view: View, parts: list[Part], others: dict[str, str], notes: list[str]) -> str:
    links = ", ".join(f"[{escaped(title)}](../{quote(name)}/{PAGE})" for title, name in others.items())
    blocks = [
        f"# {escaped(heading(view))}",
        f"**{SIMULATED}**" * view.dataset.simulated,
        "Parentheses hold 95% intervals, and a dash marks what the data cannot give."
        + f" See also: {links}." * bool(links),
        _bullets([*view.notes, *notes]),
    ]
    for part in parts:
        blocks.append(f"## {part.title}")
        for name, table in part.tables.items():
            blocks += map(markdown_table, laid_out(name, table))
            blocks.append(f"![{name}]({name}.png)" * (folder / f"{name}.png").exists())
        blocks.append(_bullets([*part.warnings, *part.notes]))
        files = ", ".join(f"[{escaped(name)}.csv]({name}.csv)" for name in part.tables)
        blocks.append(f"In full: {files}." * bool(files) + " From the study:" * bool(part.command))
        blocks.append(f"```sh\n{part.command}\n```" * bool(part.command))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _bullets(notes: list[str]) -> str:
    return "\n".join(f"- {escaped(note)}" for note in notes if note != SIMULATED)
