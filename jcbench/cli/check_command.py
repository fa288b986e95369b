"""The command that asks whether a judge has changed."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from .. import api
from . import flags
from .declared_flags import flags_of, with_flags
from .flags import Format
from .printing import print_result, progress_bars
from .runs import StudyFile


@with_flags(flags_of(api.check))
def command(
    study: StudyFile,
    db: Annotated[Path, Option("--db", metavar="DB", help="The database with the stored scores.")],
    form: flags.As = Format.table,
    **settings: Any,
) -> None:
    with progress_bars() as progress:
        result = api.check(study, db, progress=progress, **settings)
    print_result(result, form)
    if not result.says("judges_steady"):
        raise Exit(3 if result.says("judge_changed") else 1)
