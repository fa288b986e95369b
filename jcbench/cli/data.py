"""The commands that bring scores in, look inside a database, and write its contents out."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from .. import api
from ..errors import InputError, counted
from ..store.output_files import write_file
from . import flags
from .declared_flags import flags_of, with_flags
from .flags import Format
from .printing import print_result, print_table, working


@with_flags(flags_of(api.import_scores))
def import_scores(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Tables, other tools' output, or folders.")],
    db: Annotated[Path | None, Option("--db", metavar="DB", help="The database; created if there is none.")] = None,
    form: flags.As = Format.table,
    **options: Any,
) -> None:
    with working("Importing"):
        result = api.import_scores(paths, db, **options)
    print_result(result, form, details=options["dry_run"])


def export(
    db: flags.Database,
    view: Annotated[str, Argument(metavar="VIEW", help="Such as scores, judgments, answers or comparisons.")],
    output: flags.Output,
) -> None:
    print(f"Wrote {counted(api.export(db, view, output), 'row')} to {output}.")


def reparse(db: flags.Database, form: flags.As = Format.table) -> None:
    with working("Reading the replies"):
        result = api.reparse(db)
    print_result(result, form)


def sql(
    db: flags.Database,
    query: Annotated[str, Argument(metavar="QUERY", help="One statement, such as 'SELECT * FROM scores LIMIT 5'.")],
    form: flags.As = Format.table,
) -> None:
    print_table(api.sql(db, query), form)


def status(db: flags.Database, form: flags.As = Format.table) -> None:
    print_result(api.status(db), form)


@with_flags(flags_of(api.draw_sheets))
def sheets(
    db: flags.Database,
    output: Annotated[Path, Option("--output", "-o", metavar="PATH", help="A folder, or a name ending in .xlsx.")],
    form: flags.As = Format.table,
    **options: Any,
) -> None:
    with working("Drawing"):
        result = api.draw_sheets(db, output, raters=options.pop("raters") or 1, **options)
    print_result(result, form)


@with_flags(flags_of(api.simulate))
def simulate(context: Context, output: flags.Output, **settings: Any) -> None:
    suffix = output.suffix.lower()
    if suffix not in (".csv", ".jsonl", ".duckdb"):
        raise InputError(f"{output}: the name must end in .csv, .jsonl or .duckdb.")
    # The flag would make floats of the default scale's ends, and the file would show that.
    sources = {name: context.get_parameter_source(name) for name in context.params if name in settings}
    given = [name for name, source in sources.items() if source and source.name == "COMMANDLINE"]
    table = api.simulate(**{name: settings[name] for name in given})
    if suffix == ".duckdb":
        if output.exists():
            raise InputError(f"{output} exists already, and simulated scores must not mix with others.")
        api.import_scores(table, output)
    else:
        text = table.to_csv(index=False) if suffix == ".csv" else table.to_json(orient="records", lines=True)
        write_file(output, text)
    print(
        f"Wrote {len(table):,} simulated scores to {output}. After rounding and clipping, sim-model-1 gives its own "
        f"answers {table.attrs['true_bias']:+z.3f} points of planted bias."
    )
