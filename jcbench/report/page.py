"""The report as one HTML file that needs no network."""

import base64
import hashlib
from functools import cache, partial
from pathlib import Path

import jinja2
from markupsafe import Markup

from ..figures.drawing import NARROW, WIDE
from ..figures.figure import Figure
from ..figures.svg import svg
from ..language import in_language, joined, phrase
from ..results.answer_links import answers_link
from ..results.cell_text import plain
from ..version import __version__
from .contents import Contents
from .explorer.packing import packed
from .first_screen.excerpt import excerpt
from .first_screen.terms import TERMS
from .page_tables import columns

_HERE = Path(__file__).parent
_STYLES = ("style.css", "first_screen/screen.css", "explorer/explorer.css")
_SCRIPTS = ("script.js", "tables.js", "saving.js", "explorer/explorer.js")
MOST_ROWS = 5000  # of a table in the page
ROWS_AT_ONCE = 330  # a browser takes seconds to lay out thousands


def page(contents: Contents, language: str) -> str:
    def say(text: object) -> str:
        return plain(in_language(text, language))

    def pictures(figure: Figure) -> Markup:
        drawings = (figure.drawn(width, language, contents.simulated) for width in (WIDE, NARROW))
        return Markup("".join(svg(drawing, say(figure.description)) for drawing in drawings))

    style, script = (
        "".join((_HERE / name).read_text(encoding="utf-8") for name in names) for names in (_STYLES, _SCRIPTS)
    )
    return _template().render(
        report=contents,
        language=language,
        version=__version__,
        say=say,
        t=lambda template, **values: say(phrase(template, **values)),
        joined=joined,
        answers_link=answers_link,
        pictures=pictures,
        terms=TERMS.items(),
        excerpt=partial(excerpt, language=language, simulated=contents.simulated),
        columns=partial(columns, language=language, most_rows=MOST_ROWS),
        most_rows=MOST_ROWS,
        at_once=ROWS_AT_ONCE,
        packed=partial(packed, say=say),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'",
    )


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


@cache
def _template() -> jinja2.Template:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    ).get_template("page.html.jinja")
