"""A Result in a notebook."""

from collections.abc import Mapping, Sequence
from html import escape

import pandas as pd

from .cell_text import UNDEFINED, plain, texts
from .markup import LONG, one_line, right_aligned

MOST_ROWS = 60
_INTERVALS = {"ci": "95% interval", "rank": "rank interval", "ci_models": "interval over models"}
# No colour is set, and the rules are a translucent grey, so any theme will do.
_CELL = "padding:2px 8px;vertical-align:top;border-bottom:1px solid #8884;white-space:nowrap;text-align:"
_PROSE = "white-space:pre-wrap;overflow-wrap:anywhere;min-width:18em;max-width:36em"


def html(study: str, summary: Sequence[str], tables: Mapping[str, pd.DataFrame], caveats: Sequence[str]) -> str:
    """The main table is the one without a name."""
    parts = [f"<p><strong>{_text(study)}</strong></p>", *(f"<p>{_text(text)}</p>" for text in summary)]
    if "" in tables:
        parts.append(_table(tables[""], ".table"))
    if caveats:
        notes = "".join(f"<li>{_text(note)}</li>" for note in caveats)
        parts.append(f'<ul style="font-size:90%">{notes}</ul>')
    for name, table in tables.items():
        if name:
            place = f".details[{name!r}]"
            title = f'<summary style="cursor:pointer"><code>{_text(place)}</code></summary>'
            parts.append(f"<details>{title}{_table(table, place)}</details>")
    # The classes keep MathJax from reading what lies between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _text(value: str) -> str:
    return escape(plain(value))


def _table(table: pd.DataFrame, place: str) -> str:
    names, numeric, rows = list(map(str, table)), right_aligned(table), texts(table.iloc[:MOST_ROWS])
    for stem, label in _INTERVALS.items():
        if f"{stem}_low" in names and f"{stem}_high" in names:
            low, high = names.index(f"{stem}_low"), names.index(f"{stem}_high")
            names[low] = label
            for row in rows:
                row[low] = UNDEFINED if row[low] == row[high] == UNDEFINED else f"{row[low]} to {row[high]}"
                del row[high]
            del names[high], numeric[high]

    def line(tag: str, cells: list[str]) -> str:
        pairs = zip(cells, numeric, strict=True)
        return "".join(f'<{tag} style="{_CELL}{"right" if on else "left"}">{_cell(one)}</{tag}>' for one, on in pairs)

    body = "".join(f"<tr>{line('td', row)}</tr>" for row in rows)
    more = f"<p>The first {MOST_ROWS} of {len(table):,} rows. <code>{_text(place)}</code> has all.</p>"
    return (
        f'<div style="overflow-x:auto"><table style="border-collapse:collapse"><thead><tr>{line("th", names)}</tr>'
        f"</thead><tbody>{body}</tbody></table></div>{more * (len(table) > MOST_ROWS)}"
    )


def _cell(value: str) -> str:
    """Prose shows its beginning, and opens to the whole."""
    if len(value) <= LONG:
        return _text(value)
    start = f'<summary style="cursor:pointer">{_text(one_line(value[:LONG]))}…</summary>'
    return f'<details style="{_PROSE}">{start}{_text(value)}</details>'
