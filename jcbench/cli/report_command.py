"""The command that writes the report."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from textwrap import indent
from typing import Annotated, Unpack

from typer import Option

from ..analysis.options import StudyOptions
from ..analysis.signatures import parameters_of
from ..errors import InputError
from ..language import in_language, joined, phrase
from ..report.assets import INDEX
from ..report.first_screen import findings, warning
from ..report.writing import report_files
from ..results.result_set import ResultSet
from ..results.terminal import table_text
from ..studies import declared
from . import flags
from .declared_flags import as_flag, with_flags
from .printing import note, say, working

_ALWAYS_PRINTED = ("self-preference", "leaderboard")  # of the others, only the page says why they could not run


@with_flags(map(as_flag, parameters_of(StudyOptions)))
def command(
    source: flags.Source,
    output: flags.Output = Path("report.html"),
    lang: Annotated[str, Option(metavar="en|ja", help="The report's language.")] = "en",
    assets: Annotated[
        Path | None,
        Option(metavar="DIR", help="Also save the figures as SVG, PNG and PDF, and the tables as LaTeX and Markdown."),
    ] = None,
    pass_at: Annotated[
        float | None, Option(metavar="SCORE", help="The lowest score that passes, for people's section.")
    ] = None,
    no_texts: Annotated[
        bool, Option("--no-texts", help="Leave out prompts, references, answers and reasons, for sharing.")
    ] = False,
    **options: Unpack[StudyOptions],
) -> None:
    write(source, output, lang, assets, pass_at, not no_texts, **options)


def write(
    source: Path,
    output: Path,
    lang: str = "en",
    assets: Path | None = None,
    pass_at: float | None = None,
    texts: bool = True,
    **options: Unpack[StudyOptions],
) -> ResultSet:
    if output.resolve() == source.resolve():
        raise InputError(f"{output}: the report would overwrite its own source. Choose another name.")
    with working("Computing the studies"), warnings.catch_warnings(record=True) as caught:
        results = report_files(source, output, lang, assets, options, pass_at, texts)
    _print_findings(results, lang)
    for problem in caught:
        note(str(problem.message), "- ")
    print(f"Report: {output}")
    if assets is not None:
        print(f"Figures and tables: {assets} (listed in {INDEX})")
    return results


def _print_findings(results: ResultSet, lang: str) -> None:
    """Each study's findings, and last, where the eye ends, the report's first screen."""

    def block(heading: str, sentences: Sequence[str]) -> None:
        say(in_language(heading, lang))
        for sentence in sentences:
            say(in_language(sentence, lang), "  ")

    simulated = [phrase("These scores are simulated.")] * results.says("simulated")
    for result in (result for result in results.all if len(result.table) or result.study in _ALWAYS_PRINTED):
        study = declared()[result.study]
        block(study.question, [*simulated, *results.summary(study.name)])
        for name in filter(result.details.__contains__, study.printed):
            print(indent(f"\n{in_language(study.tables[name], lang)}:\n{table_text(result.details[name])}", "  "))
        print()
    for text in results.shared_notes:
        note(in_language(text, lang), "- ")
    if results.ran(results.leaderboard):
        winner, *others = findings(results)
        answers = {winner.question: joined([winner.answer.headline, *winner.answer.sentences[:3]])}
        answers |= {one.question: joined([one.answer.headline or one.answer.sentences[0]]) for one in others}
        lines = [phrase("{question} {answer}", question=question, answer=said) for question, said in answers.items()]
        block(phrase("In short"), [*simulated, *filter(None, [warning(results)]), *lines])
        print()
