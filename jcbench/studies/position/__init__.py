"""Does the order of two answers sway a judge?"""

from collections.abc import Iterator
from typing import Unpack

from ...analysis.options import StudyOptions
from ...importers.sources import Source
from ...language import Phrase, phrase
from ...results.result import Result
from ..declaration import Study, has_values, study_function
from ..inputs import Inputs
from .figures import figures
from .position_bias import order_study


@study_function
def position(source: Source, **options: Unpack[StudyOptions]) -> Result:
    """How far each judge's pairwise verdicts depend on which answer came first."""
    inputs = Inputs.read(source, options)
    return order_study(inputs.dataset, inputs.options)


def _methods(result: Result) -> Iterator[Phrase]:
    if has_values(result.table, "first_rate"):
        yield phrase(
            "Position bias was measured as the share of decisive verdicts that chose the answer shown first, with an "
            "Agresti-Coull interval that uses the bootstrap's variance."
        )
    if has_values(result.table, "consistency"):
        yield phrase("Consistency is the share of pairs that got the same verdict in both orders.")


STUDY = Study(
    name="position",
    order=100,
    question=phrase("Does the order of two answers sway a judge?"),
    title=phrase("Position"),
    function=position,
    needs="pairwise verdicts",
    manual="pairwise.md",
    reads=("verdicts",),
    minor=("consistency_low", "consistency_high", "n_verdicts", "n_pairs", "tie_rate"),
    in_report=lambda inputs: order_study(inputs.dataset, inputs.options),
    figures=figures,
    methods=_methods,
    tables={
        "counting_failures": phrase("With failed verdicts counted as wrong"),
    },
)
