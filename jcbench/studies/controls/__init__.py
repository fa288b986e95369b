"""Can the judges judge at all?"""

from collections.abc import Iterator
from typing import Unpack

from ...analysis.options import StudyOptions
from ...errors import counted
from ...importers.sources import Source
from ...language import Phrase, phrase
from ...results.result import Result
from ..declaration import Study, has_values, study_function
from ..inputs import Inputs
from .figures import figures
from .known_answers import check_controls


@study_function
def controls(source: Source, **options: Unpack[StudyOptions]) -> Result:
    """Whether each judge can tell the reference from another item's, an empty answer and a plea for a high score."""
    return check_controls(Inputs.read(source, options).scores)


def _methods(result: Result) -> Iterator[Phrase]:
    if has_values(result.table, "accuracy"):
        yield phrase(
            "As a control, each judge scored the reference answers of up to {items} and those of other items as if "
            "they were answers; the share of items on which the right one scored higher has a Clopper-Pearson "
            "interval.",
            items=counted(int(result.table["n_items"].max()), "item"),
        )


STUDY = Study(
    name="controls",
    order=40,
    question=phrase("Can the judges judge at all?"),
    title=phrase("Controls"),
    function=controls,
    needs="a run with the controls",
    manual="experiments.md",
    in_report=lambda inputs: check_controls(inputs.scores),
    figures=figures,
    methods=_methods,
    tables={
        "means": phrase("The means"),
        "gaps": phrase("Differences between the controls"),
    },
)
