"""Which model wins head to head?"""

from collections.abc import Iterator

from ...language import Phrase, phrase
from ...results.result import Result
from ..declaration import Study, has_values
from .figures import figures
from .strengths import rank_by_strengths


def _methods(result: Result) -> Iterator[Phrase]:
    yield phrase(
        "From the pairwise verdicts, models were ranked by a Bradley-Terry (1952) model with a position term for each "
        "judge, a tie counting as half a win; a model's mean is its chance of beating an opponent drawn at random."
    )
    if has_values(result.table, "p_best") and result.table["rank_high"].max() > 1:
        yield phrase("Rank intervals and each model's chance of being first come from the same resamples.")


STUDY = Study(
    name="pairwise-leaderboard",
    order=120,
    question=phrase("Which model wins head to head?"),
    title=phrase("Head to head"),
    function=None,
    reads=("verdicts",),
    in_report=lambda inputs: rank_by_strengths(inputs.dataset, inputs.options) if inputs.dataset.has_verdicts else None,
    figures=figures,
    methods=_methods,
    tables={
        "head_to_head": phrase("Win rates, pair by pair"),
        "by_judge": phrase("By judge"),
    },
)
