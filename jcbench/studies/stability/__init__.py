"""Does a judge agree with itself?"""

from collections.abc import Iterator
from typing import Unpack

from ...analysis.options import StudyOptions
from ...importers.sources import Source
from ...language import Phrase, phrase
from ...results.result import Result
from ..declaration import Study, has_values, study_function
from ..inputs import Inputs
from .figures import figures
from .retest import retest_reliability


@study_function
def stability(source: Source, **options: Unpack[StudyOptions]) -> Result:
    """How well each judge agrees with itself across repeats."""
    return retest_reliability(Inputs.read(source, options).scores)


def _methods(result: Result) -> Iterator[Phrase]:
    if has_values(result.table, "estimate"):
        yield phrase("A judge's stability was measured by Krippendorff's ordinal alpha over its own repeats.")


STUDY = Study(
    name="stability",
    order=90,
    question=phrase("Does a judge agree with itself?"),
    title=phrase("Stability"),
    function=stability,
    needs="repeats",
    manual="length-and-stability.md",
    minor=("n_identical", "spread", "repeats"),
    in_report=lambda inputs: retest_reliability(inputs.scores),
    figures=figures,
    methods=_methods,
    tables={
        "statistics": phrase("Every statistic, with its interval"),
        "rankings": phrase("The leaderboard of each repeat"),
    },
)
