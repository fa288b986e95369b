"""The commands that set up and run a study."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from .. import api
from ..errors import InputError, counted, suggestion
from ..pipeline.status import cost_in_words
from ..report.result_tables import keep_results
from ..spec import shipped
from ..store.output_files import check_writable, write_file
from ..store.saved_results import data_state
from . import flags, report_command
from .declared_flags import flags_of, with_flags
from .flags import Format
from .printing import note, print_result, progress_bars, resumable, working

StudyFile = Annotated[Path, Argument(metavar="STUDY", help="A study file, or the name of one that ships.")]


def demo(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to write the database and report.")] = Path("demo"),
) -> None:
    note("Five small models answer short factual questions, and two of them judge the answers.")
    note("The first run downloads 3.2 GB of weights.")
    db = folder / "demo.duckdb"
    if db.is_file() and len(api.sql(db, "SELECT 1 FROM items WHERE item NOT LIKE 'fact-%'")):
        note(f"{db} holds other questions, and is left as it is.")  # or their scores would be ranked with these
        db = folder / "short-facts.duckdb"
    _run(shipped.studies()["demo"], db, folder / "report.html")


def init(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to write it.")] = Path(),
    source: Annotated[
        str,
        Option(
            "--from",
            metavar="NAME",
            help=f"A study that ships ({', '.join(shipped.studies())}), a rubric ({', '.join(shipped.rubrics())}) "
            "or a judge prompt.",
        ),
    ] = "starter",
) -> None:
    known = shipped.prompts() | shipped.rubrics() | shipped.studies()
    if source not in known:
        raise InputError(f"--from: no study, rubric or prompt ships as '{source}'. {suggestion(source, known)}")
    target = folder / ("study.toml" if source in shipped.studies() else known[source].name)
    if target.exists():
        raise InputError(f"{target} exists already. Name another folder, or move that file.")
    write_file(target, known[source].read_text(encoding="utf-8"))
    then = f"see what it would cost with: jcbench plan {target}"
    if source not in shipped.studies():
        then = f'name it in a study file: {"rubric" if source in shipped.rubrics() else "template"} = "{target.name}"'
    print(f"Wrote {target}. Edit it, then {then}")


@with_flags(flags_of(api.plan))
def plan(
    study: StudyFile,
    db: Annotated[Path | None, Option("--db", metavar="DB", help="Leave out what this database already holds.")] = None,
    form: flags.As = Format.table,
    **scope: Any,
) -> None:
    print_result(api.plan(study, db, **scope), form)


@with_flags(flags_of(api.run))
def run(
    study: StudyFile,
    db: flags.Into,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Where to write the report; by default beside DB.")
    ] = None,
    details: flags.EveryStudy = False,
    **scope: Any,
) -> None:
    report = report or db.parent / f"{db.stem}.html"
    if report.resolve() in (db.resolve(), study.resolve()):
        raise InputError(f"{report}: the report would overwrite it. Name another file with --report.")
    check_writable(report)
    _run(study, db, report, details, **scope)


def merge(
    sources: Annotated[list[Path], Argument(metavar="DB...", help="Shards, or colleagues' databases.")],
    db: flags.Into,
    form: flags.As = Format.table,
) -> None:
    with working("Merging"):
        result = api.merge(sources, db)
    print_result(result, form)


def _run(study: Path, db: Path, report: Path, details: bool = False, **scope: Any) -> None:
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
        state = data_state(db)
        results = report_command.write(db, report, details=details)
        try:
            keep_results(db, results.all, state)
        except InputError as error:  # the run itself has succeeded
            note(str(error), "- ")
    if outcome.left:
        note(f"{outcome.left:,} left to do. Run the same command again to send only those.")
        raise Exit(1)
