"""Have the judges changed since they gave the stored scores?"""

import math
from collections.abc import Iterator
from numbers import Real
from pathlib import Path
from typing import Annotated

from ...errors import InputError, counted, option, whole_number
from ...language import Note, Phrase, phrase
from ...pipeline.checking import check_study
from ...pipeline.sending import Progress
from ...pipeline.status import cost_in_words
from ...readers.study_files import load_study
from ...results.result import Result
from ...spec.keywords import Help
from ...spec.paths import PathLike
from ...stats.rejudging import FALSE_ALARMS
from ...store.checks import load_checks
from ...store.files import is_database
from ..declaration import Study
from ..inputs import Inputs
from .check_findings import check_history, one_check
from .figures import figures


def check(
    study: PathLike,
    db: PathLike,
    *,
    size: Annotated[int | None, Help("Answers for each judge; by default about 200.", "N", least=1)] = None,
    tolerance: Annotated[float | None, Help("A change no larger passes; by default 0.1 on 1-5.", "POINTS")] = None,
    budget: Annotated[float | None, Help("The most that this check may spend.", "USD")] = None,
    progress: Progress | None = None,
) -> Result:
    """Judges a sample of stored answers afresh, and compares each judge with its stored scores.

    The result `says` one of "judges_steady", which is a pass, "judge_changed" and "check_inconclusive", or the last
    two. Its table has a row for each judge and measure.
    """
    size = None if size is None else whole_number("size", size, 1)
    if tolerance is not None and not (isinstance(tolerance, Real) and 0 <= tolerance < math.inf):
        raise InputError(f"{option('tolerance')} is a number of points, zero or more, not {tolerance}.")
    key, outcome = check_study(
        load_study(Path(study)), Path(db), size, tolerance, budget, progress or (lambda *_: None)
    )
    cost = cost_in_words(outcome.cost_usd, outcome.unpriced, outcome.sent)
    sent = Note("check_sent", "Sent {calls}, {cost}.", calls=counted(outcome.sent, "call"), cost=cost)
    return one_check(load_checks(Path(db), key), [*outcome.notes, sent])


def _in_report(inputs: Inputs) -> Result | None:
    if inputs.path is None or not (inputs.path.is_file() and is_database(inputs.path)):
        return None
    rows = load_checks(inputs.path)
    return check_history(rows[rows["judge"].isin(inputs.scores.scores["judge"].unique())])


def _methods(result: Result) -> Iterator[Phrase]:
    yield phrase(
        "To detect drift, the judges scored random samples of the stored answers afresh ({checks}). Level, spread, "
        "order and failures were compared with the stored scores by paired sign-flip tests, at a Bonferroni-corrected "
        "{alpha:.0%} for each check.",
        checks=counted(result.details["history"]["check_id"].nunique(), "check"),
        alpha=FALSE_ALARMS,
    )


STUDY = Study(
    name="drift",
    order=95,
    question=phrase("Have the judges changed since they gave these scores?"),
    title=phrase("The latest check"),
    function=None,
    in_report=_in_report,
    figures=figures,
    methods=_methods,
    tables={"history": phrase("Every check")},
)
