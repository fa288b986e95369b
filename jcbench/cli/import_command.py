"""The command that brings scores and answers in."""

from pathlib import Path
from typing import Annotated, Unpack

from typer import Argument, Option

from ..analysis.options import ReadingOptions
from ..analysis.signatures import parameters_of
from ..database import import_scores
from . import flags
from .declared_flags import as_flag, with_flags
from .flags import Format
from .printing import print_result, working


@with_flags(map(as_flag, parameters_of(ReadingOptions)))
def command(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Tables, other tools' output, or folders.")],
    db: flags.Into,
    judge: Annotated[str | None, Option(metavar="NAME", help="The judge of a file that names none.")] = None,
    prefix: Annotated[str, Option(metavar="TEXT", help="Put this before each item's id.")] = "",
    form: flags.As = Format.table,
    **options: Unpack[ReadingOptions],
) -> None:
    with working("Importing"):
        result = import_scores(paths, db, judge=judge, prefix=prefix, **options)
    print_result(result, form)
