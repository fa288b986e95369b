"""Who wins, whatever the judges add for their own families?"""

from collections.abc import Iterator
from typing import Annotated, Unpack

from ...analysis.options import Help, StudyOptions
from ...analysis.verdict_selection import select_verdicts, without_verdicts
from ...importers.sources import Source
from ...language import Phrase, phrase
from ...results.result import Result
from ..declaration import Study, study_function
from ..inputs import Inputs
from .figures import figures
from .recused_ranking import COLUMNS, NAME, rank_scores, rank_verdicts


@study_function
def fair_ranking(
    source: Source,
    *,
    pairwise: Annotated[bool, Help("Use the pairwise verdicts.")] = False,
    **options: Unpack[StudyOptions],
) -> Result:
    """Ranks with intervals, where each pair of models is compared only by the judges related to neither.

    With `pairwise`, or where the source holds only pairwise verdicts, it is made from those.
    """
    inputs = Inputs.read(source, options)
    if pairwise or inputs.dataset.only_verdicts:
        return of_verdicts(inputs) or without_verdicts(NAME, COLUMNS, inputs.dataset)
    return inputs.noting_verdicts(rank_scores(inputs.scores))


def of_verdicts(inputs: Inputs) -> Result | None:
    return rank_verdicts(select_verdicts(inputs.dataset, inputs.options)) if inputs.dataset.has_verdicts else None


def _methods(result: Result) -> Iterator[Phrase]:
    yield phrase(
        "In the fair ranking, each pair of models was compared by least squares using only the judges related to "
        "neither, and models were ranked by the number of pairs that they won (Copeland's rule)."
    )
    if "with_length" in result.details:
        yield phrase("A second fair ranking included the logarithm of the answer's length as a covariate.")


STUDY = Study(
    name=NAME,
    order=5,
    question=phrase("Who wins, whatever the bias?"),
    title=phrase("Fair ranking"),
    function=fair_ranking,
    needs="for each pair of models, a judge related to neither",
    manual="#fair-ranking",
    in_report=lambda inputs: rank_scores(inputs.scores),
    figures=figures,
    methods=_methods,
    tables={
        "pairs": phrase("Each pair of models, and its judges"),
        "winner": phrase("The winner, and the bias at stake"),
        "with_length": phrase("The ranking at equal length"),
        "pairs_with_length": phrase("Each pair at equal length"),
        "by_people": phrase("People's first choice, against the winner"),
    },
)
