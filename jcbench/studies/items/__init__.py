"""Which items need a second look?"""

from collections.abc import Iterator
from typing import Unpack

from ...analysis.options import StudyOptions
from ...importers.sources import Source
from ...language import Phrase, phrase
from ...results.result import Result
from ..declaration import Study, has_values, study_function
from ..inputs import Inputs
from .figures import figures
from .item_flags import flag_items


@study_function
def items(source: Source, **options: Unpack[StudyOptions]) -> Result:
    """The items on which judges differ most, that separate no models, or whose reference looks wrong."""
    return flag_items(Inputs.read(source, options).scores)


def _methods(result: Result) -> Iterator[Phrase]:
    if has_values(result.table, "p_adjusted"):
        yield phrase(
            "Items were screened for unusual disagreement between judges (a standard deviation with a chi-square "
            "interval), with each judge's leniency removed and the false discovery rate held at 5%."
        )


STUDY = Study(
    name="items",
    order=150,
    question=phrase("Which items need a second look?"),
    title=phrase("Items"),
    function=items,
    manual="items.md",
    minor=(
        "ci_low",
        "ci_high",
        "p_value",
        "separation",
        "p_separation",
        "best_drop",
        "answer_overlap",
        "reference_overlap",
        "n_models",
        "n_judges",
        "discrimination",
    ),
    in_report=lambda inputs: flag_items(inputs.scores),
    figures=figures,
    methods=_methods,
)
