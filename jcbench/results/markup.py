"""Tables and results as Markdown and LaTeX, with every text escaped."""

import re
from collections.abc import Sequence

import pandas as pd

from .cell_text import is_numeric, plain, texts

LONG = 80  # characters; no name is longer, so a cell that is holds prose
_BREAKS = re.compile("[\n\t\u2028\u2029]")
_MARKDOWN = re.compile(
    r"[\\`*\[\]<>|&~$#^{]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # an underscore inside a word is no emphasis, and column names are full of them
    r"|:(?=//)|(?<=[wW]{3})\."  # what GitHub would make a link of
)
_BLOCK = re.compile(r"^\d+(?=[.)](?: |$))|^(?=[-+](?: |$)|-[- ]*$)")  # up to the mark of a list or a rule
_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r"\texttt{\char34}",
    "[": "{[}",
    "*": "{*}",
    "–": "--",
    "\ufffd": "?",
}
_LIGATURE = re.compile(r"[-–](?=[-–])|,(?=,)")


def one_line(text: object) -> str:
    return _BREAKS.sub(" ", plain(text))


def right_aligned(table: pd.DataFrame) -> list[bool]:
    return [is_numeric(column) for _, column in table.items()]


def _inline(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text)).strip()


def escaped(text: str) -> str:
    """Markdown that shows this text, even at the start of a line."""
    return _BLOCK.sub(r"\g<0>\\", _inline(text))


def markdown_table(table: pd.DataFrame, rounded: bool = True, right: Sequence[bool] | None = None) -> str:
    """`right` says which columns hold numbers, where those have already been made text."""
    rows = [[_inline(text) for text in row] for row in [list(map(str, table)), *texts(table, rounded)]]
    rows.insert(1, ["---:" if numeric else "---" for numeric in right or right_aligned(table)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def markdown(summary: Sequence[str], table: pd.DataFrame, caveats: Sequence[str]) -> str:
    notes = "\n".join(f"- {escaped(note)}" for note in caveats)
    rows = markdown_table(table) if len(table.columns) else ""
    return "\n\n".join(filter(None, [*map(escaped, summary), rows, notes]))


def _latex(text: str) -> str:
    line = one_line(text)
    apart = {found.start() for found in _LIGATURE.finditer(line)}
    return "".join(_LATEX.get(char, char) + "{}" * (at in apart) for at, char in enumerate(line))


def latex_table(table: pd.DataFrame, rounded: bool = True, right: Sequence[bool] | None = None) -> str:
    """A `tabular` that needs no package. Columns of prose share part of the line, and wrap."""
    rows = [list(map(str, table)), *texts(table, rounded)]
    head, *body = (" & ".join(map(_latex, row)) + r" \\" for row in rows)
    prose = [max(map(len, column)) > LONG for column in zip(*rows, strict=True)]
    wrapped = rf"p{{{0.6 / max(sum(prose), 1):.2f}\linewidth}}"
    alignment = "".join(
        "r" if numeric else wrapped if long else "l"
        for numeric, long in zip(right or right_aligned(table), prose, strict=True)
    )
    return "\n".join(
        [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"]
    )


def latex(table: pd.DataFrame, notes: Sequence[str]) -> str:
    rows = [latex_table(table)] if len(table.columns) else []
    return "\n".join([*(f"% {' '.join(plain(note).split())}" for note in notes), *rows])
