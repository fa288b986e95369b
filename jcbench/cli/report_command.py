"""The command that writes the report."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from ..errors import InputError
from . import flags
from .study_command import study_keywords

if TYPE_CHECKING:
    from ..results.result import Result

_ALWAYS_PRINTED = ("self-preference", "leaderboard")  # of the others, only the page says why they could not run


def report(
    context: Context,
    source: flags.Source,
    output: flags.Output = Path("report.html"),
    lang: Annotated[str, Option(metavar="en|ja", help="The report's language.")] = "en",
    assets: Annotated[
        Path | None,
        Option(metavar="DIR", help="Also save the figures as SVG, PNG and PDF, and the tables as LaTeX and Markdown."),
    ] = None,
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
    report_on(source, output, lang, assets, **study_keywords(context))


def report_on(source: Path, output: Path, lang: str = "en", assets: Path | None = None, **keywords: Any) -> None:
    from .. import api
    from ..report.assets import INDEX
    from .printing import note, working

    with working("Computing the studies"), warnings.catch_warnings(record=True) as caught:
        results = api.write_report(source, output, lang=lang, assets=assets, **keywords)
    _print_findings(results, keywords.get("by"), lang)
    for warning in caught:
        note(str(warning.message), "- ")
    print(f"Report: {output}")
    if assets is not None:
        print(f"Figures and tables: {assets} (listed in {INDEX})")


def _print_findings(results: list["Result"], by: str | None, lang: str) -> None:
    """Each study's findings, and last, where the eye ends, the report's first screen."""
    from ..language import in_language, phrase
    from ..report.cues import Cue
    from ..report.first_screen import findings, warning
    from ..report.titles import STUDIES, detail_title
    from ..results.result_set import Studied
    from ..results.terminal import table_text
    from .printing import note, say

    def block(heading: str, sentences: Sequence[str]) -> None:
        say(in_language(heading, lang))
        for sentence in sentences:
            say(in_language(sentence, lang), "  ")

    studied = Studied(results, by)
    simulated = [phrase("These scores are simulated.")] * studied.says(Cue.SIMULATED)
    for result in (result for result in results if len(result.table) or result.study in _ALWAYS_PRINTED):
        block(STUDIES[result.study][0], simulated + studied.summary(result.study))
        if (board := result.details.get(name := "leaderboard_without_references")) is not None:
            print(indent(f"\n{in_language(detail_title(name), lang)}:\n{table_text(board)}", "  "))
        print()
    for text in studied.shared_notes:
        note(in_language(text, lang), "- ")
    if studied.ran(studied.board):
        lines = [
            phrase("{question} {answer}", question=one.question, answer=one.answer.headline or one.answer.sentences[0])
            for one in findings(studied)
        ]
        block(phrase("In short"), [*simulated, *filter(None, [warning(studied)]), *lines])
        print()
