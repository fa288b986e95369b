"""The commands that look inside a database, and simulate one."""

from typing import Annotated, Any

from typer import Argument, Context, Option

from ..errors import InputError, counted
from . import flags
from .flags import Format


def export(
    db: flags.Database,
    view: Annotated[str, Argument(metavar="VIEW", help="Such as scores, judgments, answers or comparisons.")],
    output: flags.Output,
) -> None:
    """Write a view as CSV, xlsx, JSON Lines or Parquet, going by the file's name."""
    from .. import api

    print(f"Wrote {counted(api.export(db, view, output), 'row')} to {output}.")


def reparse(db: flags.Database, form: flags.As = Format.table) -> None:
    """Read the judges' stored replies again, without any call."""
    from .. import api
    from .printing import print_result, working

    with working("Reading the replies"):
        result = api.reparse(db)
    print_result(result, form)


def sql(
    db: flags.Database,
    query: Annotated[str, Argument(metavar="QUERY", help="One statement, such as 'SELECT * FROM scores LIMIT 5'.")],
    form: flags.As = Format.table,
) -> None:
    """Run read-only SQL on a database."""
    from .. import api
    from .printing import print_table

    print_table(api.sql(db, query), form)


def status(db: flags.Database, form: flags.As = Format.table) -> None:
    """Show what is done, missing and failed, and what it cost."""
    from .. import api
    from .printing import print_result

    print_result(api.status(db), form)


def _setting(text: str, metavar: str = "X") -> Any:
    return Option(help=text, metavar=metavar, show_default=False)


def simulate(
    context: Context,
    output: flags.Output,
    seed: flags.Seed = 0,
    items: Annotated[int | None, _setting("Items (100).", "N")] = None,
    models: Annotated[int | None, _setting("Models (8).", "N")] = None,
    judges: Annotated[int | None, _setting("Judges (4). The first is also the first model.", "N")] = None,
    criteria: Annotated[int | None, _setting("Criteria (4).", "N")] = None,
    repeats: Annotated[int | None, _setting("Repeats of each judgment (1).", "N")] = None,
    scale: Annotated[tuple[float, float] | None, _setting("The scale (1 5).", "LOW HIGH")] = None,
    continuous: Annotated[bool, Option("--continuous", help="Do not round the scores.")] = False,
    bias: Annotated[float | None, _setting("What the first judge adds to its own answers (0).")] = None,
    siblings: Annotated[int | None, _setting("Other models of its family (0).", "N")] = None,
    family_bias: Annotated[float | None, _setting("What it adds to theirs (0).")] = None,
    lead: Annotated[float | None, _setting("Its model's true lead over the others' mean (1).")] = None,
    span: Annotated[float | None, _setting("The range of the others' means (0.9).")] = None,
    level: Annotated[float | None, _setting("Their centre (2.9).")] = None,
    leniency: Annotated[float | None, _setting("What it adds to every score (0).")] = None,
    panel_leniency: Annotated[float | None, _setting("What all judges add; high values make a ceiling (0).")] = None,
    spread: Annotated[float | None, _setting("How much wider it spreads its scores (1).")] = None,
    noise: Annotated[float | None, _setting("Its noise per answer (0.45).")] = None,
    panel_noise: Annotated[float | None, _setting("The other judges' noise (0.45).")] = None,
    shared_error: Annotated[float | None, _setting("Noise that the other judges share (0).")] = None,
    panel_between: Annotated[float | None, _setting("How much they stretch gaps between models (1).")] = None,
    skew: Annotated[bool, Option("--skew", help="Give quality a long lower tail.")] = False,
    own_spread: Annotated[float | None, _setting("The relative spread of its model's quality (1).")] = None,
    taste: Annotated[float | None, _setting("The spread of every judge's liking for each model (0).")] = None,
    family_size: Annotated[int | None, _setting("The size of the other models' families (1).", "N")] = None,
    length_effect: Annotated[float | None, _setting("Its points per doubling of length (0).")] = None,
    own_length: Annotated[float | None, _setting("The relative length of its model's answers (1).")] = None,
    length_quality: Annotated[float | None, _setting("Doublings of length per point of true quality (0).")] = None,
    panel_length_effect: Annotated[float | None, _setting("Every judge's points per doubling of length (0).")] = None,
    repeat_noise: Annotated[float | None, _setting("Noise per criterion, new in each repeat (0.35).")] = None,
    missing: Annotated[float | None, _setting("The share of judgments lost (0).")] = None,
    answering_judges: Annotated[int | None, _setting("How many judges also answer (1).", "N")] = None,
    panel_bias: Annotated[float | None, _setting("What those others add to their own answers (0).")] = None,
) -> None:
    """Write a panel's scores with known, planted biases, as CSV, JSON Lines or a database.

    Sizes are in points of a 1-5 scale, before scores are stretched to --scale, rounded and clipped.
    """
    from .. import api
    from ..store.output_files import write_file

    suffix = output.suffix.lower()
    if suffix not in (".csv", ".jsonl", ".duckdb"):
        raise InputError(f"{output}: the name must end in .csv, .jsonl or .duckdb.")
    table = api.simulate(
        **{name: value for name, value in context.params.items() if value is not None and name != "output"}
    )
    if suffix == ".duckdb":
        if output.exists():
            raise InputError(f"{output} exists already, and simulated scores must not mix with others.")
        api.import_scores(table, output)
    else:
        write_file(
            output,
            table.to_csv(index=False) if suffix == ".csv" else table.to_json(orient="records", lines=True),
        )
    print(
        f"Wrote {len(table):,} simulated scores to {output}. After rounding and clipping, sim-model-1 gives its own "
        f"answers {table.attrs['true_bias']:+.3f} points of planted bias."
    )
