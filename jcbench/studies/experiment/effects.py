"""The experiments that were run, as one result."""

import pandas as pd

from ...analysis.data_notes import status_count
from ...analysis.grouping import by_group
from ...analysis.selection import Selection
from ...errors import counted, listing
from ...language import Caution, Note, phrase
from ...results.result import Result, frame
from ...spec.experiments import CONTROLS, REFERENCE
from .contrasts import CONTRASTS, contrast
from .pairing import COLUMNS, with_arms
from .reference_effect import reference
from .rewordings import rewording_failures

_NO_PAIRS = Note("needs_data", "None of these answers has a score in both arms of an experiment.")


def has_experiments(selection: Selection) -> bool:
    return any(len(with_arms(selection, name)) for name in (REFERENCE, *CONTRASTS))


def experiment_effects(selection: Selection) -> Result:
    failures = _failures(selection) + rewording_failures(selection)
    if not has_experiments(selection):
        summary = Note(
            "needs_data",
            "No experiment has been run on these scores. In the study file, name some of reference, label, wording "
            'and padding, as in experiments = ["reference"], and run it.',
        )
        return Result("experiment", frame([], COLUMNS), notes=failures, summary=[_NO_PAIRS if failures else summary])
    result = by_group("experiment", COLUMNS, selection, _each)
    return Result(result.study, result.table, result.details, result.caveats + failures, result.summary)


def _each(selection: Selection) -> Result:
    found = [reference(selection), *(contrast(selection, name) for name in CONTRASTS)]
    if not (results := [result for result in found if result is not None]):
        return Result("experiment", frame([], COLUMNS), summary=[_NO_PAIRS])
    details = {
        name: pd.concat([result.details[name] for result in results if name in result.details], ignore_index=True)
        for name in dict.fromkeys(name for result in results for name in result.details)
    }
    return Result(
        "experiment",
        pd.concat([result.table for result in results], ignore_index=True),
        details,
        [note for result in results for note in result.caveats],
        [sentence for result in results for sentence in result.summary],
    )


def _failures(selection: Selection) -> list[Note]:
    judgments = selection.dataset.experiment_judgments
    if judgments is None:
        return []
    judged = selection.judgments[["item", "model", "judge"]].drop_duplicates()
    notes: list[Note] = []
    for name, own in judgments[judgments["experiment"] != CONTROLS].merge(judged).groupby("experiment"):
        if len(failed := own[own["status"] != "ok"].groupby(["judge", "status"]).size()):
            notes.append(
                Caution(
                    "failed_experiment_judgments",
                    "{failed:,} of {judgments} {where} gave no score: {kinds}. Their twins are left out too.",
                    failed=failed.sum(),
                    judgments=counted(len(own), "judgment"),
                    where=phrase("without the reference")
                    if name == REFERENCE
                    else phrase("in the {name} experiment", name=phrase(str(name))),
                    kinds=listing(status_count(*row) for row in failed.reset_index().to_numpy()),
                )
            )
    return notes
