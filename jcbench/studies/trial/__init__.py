"""Is a candidate rubric better than the current one?"""

from collections.abc import Iterator
from typing import Unpack

from ...analysis.options import StudyOptions
from ...importers.sources import Source
from ...language import Phrase, phrase
from ...results.result import Result
from ..declaration import Study, has_values, study_function
from ..inputs import Inputs
from .figures import figures
from .recommendation import trial_results


@study_function
def trial(source: Source, **options: Unpack[StudyOptions]) -> Result:
    """What each candidate rubric or prompt changes in the scores of the same answers, and whether to adopt one."""
    return trial_results(Inputs.read(source, options).scores)


def _in_report(inputs: Inputs) -> Result | None:
    return None if inputs.dataset.trial_calls is None else trial_results(inputs.scores)


def _methods(result: Result) -> Iterator[Phrase]:
    if has_values(result.table, "difference"):
        yield phrase(
            "Candidate rubrics were applied by the same judges to the same answers, and compared with the current "
            "rubric by a paired bootstrap over items. One was recommended only if it showed a gain after Holm's "
            "correction over all candidates and criteria, and no material loss on another measure."
        )


STUDY = Study(
    name="trial",
    order=55,
    question=phrase("Is a candidate rubric better than the current one?"),
    title=phrase("Rubric trials"),
    function=trial,
    needs="a run with `trials`",
    manual="trials.md",
    printed=("recommendation",),
    in_report=_in_report,
    figures=figures,
    methods=_methods,
    tables={"recommendation": phrase("The conclusion on each candidate")},
)
