"""The command that writes the report."""

import warnings
from pathlib import Path
from typing import Annotated, Unpack

from typer import Option

from ..analysis.options import StudyOptions
from ..analysis.signatures import parameters_of
from ..errors import InputError
from ..language import Caution, in_language, phrase
from ..report.assets import INDEX
from ..report.first_screen import findings, warning
from ..report.writing import report_files
from ..results.brief import ROWS
from ..results.result_set import ResultSet
from ..results.terminal import table_text
from ..studies import declared
from . import flags
from .declared_flags import as_flag, with_flags
from .printing import note, say, working


@with_flags(map(as_flag, parameters_of(StudyOptions)))
def command(
    source: flags.Source,
    output: flags.Output = Path("report.html"),
    lang: Annotated[str, Option(metavar="en|ja", help="The report's language.")] = "en",
    assets: Annotated[
        Path | None,
        Option(metavar="DIR", help="Also save figures as SVG, PNG and PDF, and tables as LaTeX, Markdown and CSV."),
    ] = None,
    pass_at: Annotated[
        float | None, Option(metavar="SCORE", help="The lowest score that passes, for people's section.")
    ] = None,
    details: flags.EveryStudy = False,
    no_texts: Annotated[
        bool, Option("--no-texts", help="Leave out prompts, references, answers and reasons, for sharing.")
    ] = False,
    **options: Unpack[StudyOptions],
) -> None:
    write(source, output, lang, assets, pass_at, details, not no_texts, **options)


def write(
    source: Path,
    output: Path,
    lang: str = "en",
    assets: Path | None = None,
    pass_at: float | None = None,
    details: bool = False,
    texts: bool = True,
    **options: Unpack[StudyOptions],
) -> ResultSet:
    if output.resolve() == source.resolve():
        raise InputError(f"{output}: the report would overwrite its own source. Choose another name.")
    with working("Computing the studies"), warnings.catch_warnings(record=True) as caught:
        results = report_files(source, output, lang, assets, options, pass_at, texts)
    if details:
        _print_studies(results, lang)
    _print_first_screen(results, lang)
    for problem in caught:
        note(str(problem.message), "- ")
    print(f"Report: {output}")
    if assets is not None:
        print(f"Figures and tables: {assets} (listed in {INDEX})")
    return results


def _print_studies(results: ResultSet, lang: str) -> None:
    for result in results.all:
        say(in_language(declared()[result.study].question, lang))
        for sentence in results.summary(result.study):
            say(in_language(sentence, lang), "  ")
        print()


def _print_first_screen(results: ResultSet, lang: str) -> None:
    """With a sentence in place of each chart. Then the tables that a run was made for, and the cautions."""
    lines = [phrase("These scores are simulated.")] * results.says("simulated") + [warning(results)]
    for line in filter(None, lines):
        say(in_language(line, lang))
    for finding in findings(results):
        answer = finding.answer
        headline, *more = filter(None, [answer.headline, *answer.sentences[: answer.shown + finding.charted]])
        say(in_language(phrase("{question} {answer}", question=finding.question, answer=headline), lang))
        for sentence in more:
            say(in_language(sentence, lang), "  ")
    for result in results.all:
        study = declared()[result.study]
        for name in filter(result.details.__contains__, study.printed):
            print(f"\n{in_language(study.tables[name], lang)}:\n{table_text(result.details[name].head(ROWS))}")
    print()
    for caution in results.shared_notes:
        if isinstance(caution, Caution):
            note(in_language(caution, lang), "- ")
