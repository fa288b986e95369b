"""How large should the next study be?"""

from collections.abc import Iterator
from typing import Annotated, Unpack

from ...analysis.options import Help, Pairs, StudyOptions
from ...importers.sources import Source
from ...language import Phrase, phrase
from ...results.result import Result
from ..declaration import Study, study_function
from ..inputs import Inputs
from .figures import figures
from .sample_size import sample_sizes


@study_function
def power(
    source: Source,
    *,
    gap: Annotated[float | None, Help("The gap between models to detect.", "POINTS")] = None,
    bias: Annotated[float | None, Help("The self-preference to detect.", "POINTS")] = None,
    target: Annotated[float | None, Help("The power wanted; 0.8 if left out.", "SHARE")] = None,
    price: Annotated[Pairs, Help("One call's cost.", "NAME=USD", True)] = None,
    **options: Unpack[StudyOptions],
) -> Result:
    """From a pilot, the cheapest items, judges, repeats and families that detect a `gap` or a `bias`, in points.

    `target` is the power wanted. `price={name: dollars}` gives what one call costs, where the source does not say.
    `judge` is the one whose bias is to be detected.
    """
    judge = options.pop("judge", None)
    return sample_sizes(Inputs.read(source, options).scores, gap, bias, target, judge, price)


def _methods(result: Result) -> Iterator[Phrase]:
    goals = set(result.table.dropna(subset="power")["goal"])
    if "gap" in goals:
        yield phrase(
            "Sample sizes to detect a gap between models at the two-sided 5% level were projected from the variance "
            "components of these scores."
        )
    if "bias" in goals:
        yield phrase(
            "Sample sizes to detect self-preference were projected from the variance of its estimate, averaged over "
            "the sizes of judges' tastes that these scores allow."
        )


STUDY = Study(
    name="power",
    order=140,
    question=phrase("How large should the next study be?"),
    title=phrase("The next study"),
    function=power,
    needs="a pilot",
    manual="power.md",
    minor=(
        "ci_low",
        "ci_high",
        "models",
        "panel_size",
        "families",
        "power_limit_low",
        "power_limit_high",
        "items_low",
        "items_high",
    ),
    in_report=lambda inputs: sample_sizes(inputs.scores),
    figures=figures,
    methods=_methods,
    tables={
        "components": phrase("Where the scores' variance comes from"),
        "curve": phrase("Power by the number of items"),
    },
)
