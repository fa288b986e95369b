"""The command that draws answers for people to rate."""

from pathlib import Path
from typing import Annotated

from typer import Option

from . import flags
from .flags import Format


def sheets(
    db: flags.Database,
    output: Annotated[Path, Option("--output", "-o", metavar="PATH", help="A folder, or a name ending in .xlsx.")],
    raters: Annotated[
        list[str] | None, Option("--raters", "--rater", metavar="NAMES", help="Such as aiko,ben, or how many (1).")
    ] = None,
    size: Annotated[int, Option("--size", "-n", metavar="N", help="How many answers each rater gets.")] = 100,
    rubric: Annotated[
        str | None, Option(metavar="FILE", help="A rubric file or one that ships, in place of the judges'.")
    ] = None,
    axis: Annotated[list[str] | None, Option(metavar="NAME", help="Only this axis. Repeatable.")] = None,
    exclude: Annotated[list[str] | None, Option(metavar="NAME", help="Leave out this model. Repeatable.")] = None,
    lang: Annotated[str | None, Option(metavar="en|ja", help="Of the headers; the rubric's if left out.")] = None,
    seed: flags.Seed = 0,
    form: flags.As = Format.table,
) -> None:
    """Draw a blind sample of answers into spreadsheets for people to rate."""
    from .. import api
    from .printing import print_result, working

    with working("Drawing"):
        result = api.draw_sheets(
            db, output, raters=raters or 1, size=size, rubric=rubric, axis=axis, exclude=exclude, lang=lang, seed=seed
        )
    print_result(result, form)
