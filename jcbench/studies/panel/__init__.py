"""Would fewer judgments give the same ranking?"""

from collections.abc import Iterator
from typing import Annotated, Unpack

from ...analysis.options import Help, Pairs, StudyOptions
from ...importers.sources import Source
from ...language import Phrase, phrase
from ...results.result import Result
from ..declaration import Study, has_values, study_function
from ..inputs import Inputs
from .figures import figures
from .ways_to_judge import needs_scores, ways_to_judge


@study_function
def panel(
    source: Source,
    *,
    price: Annotated[Pairs, Help("One call's cost.", "NAME=USD", True)] = None,
    **options: Unpack[StudyOptions],
) -> Result:
    """How many independent judges the panel is worth, and the cheapest judges or rotation that keep its ranking.

    `price={name: dollars}` gives what one call to a judge costs, where the source does not say.
    """
    inputs = Inputs.read(source, options)
    return needs_scores() if inputs.dataset.only_verdicts else ways_to_judge(inputs.scores, price)


def _methods(result: Result) -> Iterator[Phrase]:
    if has_values(result.details.get("effective_judges"), "estimate"):
        yield phrase(
            "A lower bound on the effective number of judges came from Kish's design effect, with the correlation of "
            "their scores net of item and model effects."
        )
    if has_values(result.table, "tau"):
        yield phrase(
            "Subsets and rotations of the judges were compared with the full panel by Kendall's tau-b between their "
            "rankings of the models."
        )


STUDY = Study(
    name="panel",
    order=135,
    question=phrase("Would fewer judgments give the same ranking?"),
    title=phrase("The panel for less"),
    function=panel,
    needs="two judges and two models",
    manual="rotation.md#the-panel-study",
    minor=("tau_rest",),
    in_report=lambda inputs: ways_to_judge(inputs.scores),
    figures=figures,
    methods=_methods,
    tables={"effective_judges": phrase("How many independent judges the panel is worth")},
)
