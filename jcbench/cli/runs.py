"""The commands that set up and run a study."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from ..errors import InputError, counted, suggestion
from ..spec import shipped
from . import flags
from .flags import Format

StudyFile = Annotated[Path, Argument(metavar="STUDY", help="A study file, or the name of one that ships.")]
Only = Annotated[str | None, Option(metavar="answer|judge|rate", help="Do only this part of the work.")]
Limit = Annotated[int | None, Option(min=1, metavar="N", help="Only the first N items.")]
Batch = Annotated[bool, Option("--batch", help="Use Anthropic's and OpenAI's batch APIs: half price, within a day.")]
Shard = Annotated[str | None, Option(metavar="I/N", help="Only the Ith of N shares of the items.")]


def demo(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to write the database and report.")] = Path("demo"),
) -> None:
    """Do the whole job with small local models. Needs no key and no GPU."""
    from .printing import note

    note("Three very small models answer 24 questions and judge each other. They are poor at both.")
    note("The first run downloads about 2 GB of weights.")
    _run(shipped.studies()["demo"], folder / "demo.duckdb", folder / "report.html")


def init(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to write it.")] = Path(),
    source: Annotated[
        str, Option("--from", metavar="NAME", help=f"A study that ships: {', '.join(shipped.studies())}.")
    ] = "starter",
) -> None:
    """Write a commented study file to start from."""
    from ..store.output_files import write_file

    if source not in shipped.studies():
        raise InputError(f"--from: no study ships as '{source}'. {suggestion(source, shipped.studies())}")
    target = folder / "study.toml"
    if target.exists():
        raise InputError(f"{target} exists already. Name another folder, or move that file.")
    write_file(target, shipped.studies()[source].read_text(encoding="utf-8"))
    print(f"Wrote {target}. Edit it, then see what it would cost with: jcbench plan {target}")


def plan(
    study: StudyFile,
    db: Annotated[Path | None, Option("--db", metavar="DB", help="Leave out what this database already holds.")] = None,
    only: Only = None,
    limit: Limit = None,
    batch: Batch = False,
    shard: Shard = None,
    form: flags.As = Format.table,
) -> None:
    """Show the calls, tokens and cost still to come. Sends nothing."""
    from .. import api
    from .printing import print_result

    print_result(api.plan(study, db, only=only, limit=limit, batch=batch, shard=shard), form)


def run(
    study: StudyFile,
    db: flags.Into,
    only: Only = None,
    limit: Limit = None,
    budget: Annotated[float | None, Option(metavar="USD", help="The most that this run may spend.")] = None,
    batch: Batch = False,
    shard: Shard = None,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Where to write the report; by default beside DB.")
    ] = None,
) -> None:
    """Get the missing answers and judgments, then report."""
    from ..store.output_files import check_writable

    report = report or db.parent / f"{db.stem}.html"
    if report.resolve() in (db.resolve(), study.resolve()):
        raise InputError(f"{report}: the report would overwrite it. Name another file with --report.")
    check_writable(report)
    _run(study, db, report, only=only, limit=limit, budget=budget, batch=batch, shard=shard)


def merge(
    sources: Annotated[list[Path], Argument(metavar="DB...", help="Shards, or colleagues' databases.")],
    db: flags.Into,
    form: flags.As = Format.table,
) -> None:
    """Join databases into one."""
    from .. import api
    from .printing import print_result, working

    with working("Merging"):
        result = api.merge(sources, db)
    print_result(result, form)


def _run(study: Path, db: Path, report: Path, **scope: Any) -> None:
    from .. import api
    from ..pipeline.status import cost_in_words
    from . import report_command
    from .printing import note, progress_bars, resumable

    with resumable("reply"), progress_bars() as progress:
        outcome = api.run(study, db, progress=progress, **scope)
    for text in outcome.notes:
        note(text, "- ")
    cost = f", {cost_in_words(outcome.cost_usd, outcome.unpriced, outcome.sent)}" if outcome.sent else ""
    print(f"Sent {counted(outcome.sent, 'call')}{cost}. Database: {db}")
    if scope.get("shard"):
        note("A shard has no report. Once all have run: jcbench merge SHARDS... --db DB, then jcbench report DB.")
    elif scope.get("only") != "answer" and outcome.scored:
        print()
        report_command.command(db, report)
    if outcome.left:
        note(f"{outcome.left:,} left to do. Run the same command again to send only those.")
        raise Exit(1)
