"""The commands that show a database's changes, and take mistakes back."""

from typing import Annotated, Any

from typer import Argument

from .. import api
from . import flags
from .declared_flags import flags_of, with_flags
from .flags import Format
from .printing import print_result, print_table, working


def history(db: flags.Database, form: flags.As = Format.table) -> None:
    print_table(api.history(db), form)


@with_flags(flags_of(api.undo))
def undo(
    db: flags.Database,
    change: Annotated[int, Argument(metavar="ID", help="The change's id, as history shows it.")],
    form: flags.As = Format.table,
    **options: Any,
) -> None:
    with working("Undoing"):
        result = api.undo(db, change, **options)
    print_result(result, form)


@with_flags(flags_of(api.rename))
def rename(
    db: flags.Database,
    old: Annotated[str, Argument(metavar="OLD", help="A model or judge.")],
    new: Annotated[str, Argument(metavar="NEW", help="Its new name. One that exists already joins the two.")],
    form: flags.As = Format.table,
    **options: Any,
) -> None:
    with working("Renaming"):
        result = api.rename(db, old, new, **options)
    print_result(result, form)


@with_flags(flags_of(api.remove))
def remove(db: flags.Database, form: flags.As = Format.table, **options: Any) -> None:
    with working("Removing"):
        result = api.remove(db, **options)
    print_result(result, form)
