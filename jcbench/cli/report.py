"""The command that writes the report."""

from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Any

from typer import Context

from ..errors import InputError
from . import flags
from .studies import study_keywords

if TYPE_CHECKING:
    from ..analyses.result import Result


def report(
    context: Context,
    source: flags.Source,
    output: flags.Output = Path("report.html"),
    axis: flags.Axis = None,
    criterion: flags.Criterion = None,
    by: flags.By = None,
    judges: flags.Judges = None,
    exclude: flags.Exclude = None,
    cluster: flags.Cluster = None,
    total: flags.Total = False,
    seed: flags.Seed = 0,
    resamples: flags.Resamples = 2000,
    own: flags.Own = None,
    family: flags.Family = None,
    scale: flags.Scale = None,
    column: flags.Columns = None,
    off_scale: flags.OffScale = "refuse",
    sheet: flags.Sheet = None,
    wide: flags.Wide = None,
) -> None:
    """Write the studies as one HTML file, and print their findings."""
    if output.resolve() == source.resolve():
        raise InputError(f"{output}: the report would overwrite its own source. Choose another name.")
    report_on(source, output, **study_keywords(context))


def report_on(source: Path, output: Path, **keywords: Any) -> None:
    from .. import api
    from .printing import working

    with working("Computing the studies"):
        results = api.write_report(source, output, **keywords)
    _print_findings(results)
    print(f"Report: {output}")


def _print_findings(results: list["Result"]) -> None:
    from ..report.html import QUESTIONS, shared_notes
    from ..report.terminal import table_text
    from .printing import note, say

    shared = shared_notes(results)
    for result in results:
        print(QUESTIONS[result.study])
        for sentence in result.summary:
            say(sentence, "  ")
        if (board := result.details.get("leaderboard_without_references")) is not None:
            print(indent(f"\nThe leaderboard without references:\n{table_text(board)}", "  "))
        print()
    for text in shared:
        note(text, "- ")
