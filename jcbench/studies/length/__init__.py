"""Do the judges reward length?"""

from collections.abc import Iterator
from typing import Unpack

from ...analysis.options import StudyOptions
from ...importers.sources import Source
from ...language import Phrase, phrase
from ...results.result import Result
from ..declaration import Study, has_values, study_function
from ..inputs import Inputs
from .figures import figures
from .slopes import length_effects


@study_function
def length(source: Source, **options: Unpack[StudyOptions]) -> Result:
    """What each judge gives for length, beyond the panel's view of quality."""
    return length_effects(Inputs.read(source, options).scores)


def _methods(result: Result) -> Iterator[Phrase]:
    if has_values(result.table, "estimate"):
        yield phrase(
            "Length bias was estimated as a judge's points per doubling of length, net of item and model effects and "
            "of another judge's score, which was instrumented by the remaining judges' where there were any. The "
            "estimate is the median over those other judges, with a t interval from a bootstrap standard error."
        )
    if result.says("no_instrument"):
        yield phrase(
            "Without such an instrument, both sides were taken to be equally noisy, and the interval spans those of "
            "the forward and the reverse regression."
        )


STUDY = Study(
    name="length",
    order=80,
    question=phrase("Do the judges reward length?"),
    title=phrase("Length"),
    function=length,
    needs="answers' lengths",
    manual="length-and-stability.md",
    minor=("n_references",),
    in_report=lambda inputs: length_effects(inputs.scores),
    figures=figures,
    methods=_methods,
    tables={
        "raw_slopes": phrase("Points for twice the length, with no allowance for quality"),
        "bounds": phrase("The effect of length, if the other judges share errors"),
        "over_limit": phrase("Conciseness within and over the length limit"),
        "answers_over_limit": phrase("The answers that are over their limit"),
    },
)
