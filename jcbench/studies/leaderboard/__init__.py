"""Which model is best?"""

from collections.abc import Iterator
from typing import Annotated, Unpack

from ...analysis.options import Help, StudyOptions
from ...importers.sources import Source
from ...language import Phrase, phrase
from ...results.result import Result
from ..declaration import Study, has_values, study_function
from ..inputs import Inputs
from ..pairwise_leaderboard.strengths import rank_by_strengths
from .figures import figures
from .mean_ranking import rank_by_means


@study_function
def leaderboard(
    source: Source,
    *,
    pairwise: Annotated[bool, Help("Use the pairwise verdicts.")] = False,
    **options: Unpack[StudyOptions],
) -> Result:
    """Each model's mean and rank, with intervals and its chance of being first.

    With `pairwise`, or where the source holds only pairwise verdicts, it is the Bradley-Terry leaderboard.
    """
    inputs = Inputs.read(source, options)
    if pairwise or inputs.dataset.only_verdicts:
        return rank_by_strengths(inputs.dataset, inputs.options)
    return inputs.noting_verdicts(rank_by_means(inputs.scores))


def _methods(result: Result) -> Iterator[Phrase]:
    yield phrase(
        "Models were ranked by least-squares means with additive model, judge and item effects, which are the "
        "plain means where no judgment is missing."
    )
    if result.says("pools"):
        yield phrase("Models that no shared items and judges linked were ranked in separate pools.")
    if has_values(result.table, "p_best") and result.table["rank_high"].max() > 1:
        yield phrase("Rank intervals and each model's chance of being first come from the same resamples.")
    if "against_exact_match" in result.details:
        yield phrase("Multiple-choice items were scored by exact match and kept apart from the judged scores.")


STUDY = Study(
    name="leaderboard",
    order=30,
    question=phrase("Which model is best?"),
    title=phrase("Leaderboard"),
    function=leaderboard,
    manual="#leaderboard",
    minor=("strength", "strength_low", "strength_high"),
    in_report=lambda inputs: rank_by_means(inputs.scores),
    figures=figures,
    methods=_methods,
    tables={
        "by_judge": phrase("By judge"),
        "by_criterion": phrase("By criterion"),
        "by_axis": phrase("By axis"),
        "failures_at_floor": phrase("With failed answers at the lowest score"),
        "against_exact_match": phrase("The judged order against the multiple-choice order"),
        "choices_with_and_without_broken": phrase("Multiple choice with and without broken replies"),
    },
)
