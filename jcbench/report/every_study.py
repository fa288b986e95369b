"""Running every study that the data allow."""

from dataclasses import replace

import pandas as pd

from ..errors import InputError
from ..language import Note
from ..results.result import Result
from ..results.result_set import ResultSet
from ..studies import declared
from ..studies.inputs import Evidence, Inputs


def every_study(inputs: Inputs) -> ResultSet:
    """In the report's order. One that could not run has an empty table, and says what it needs."""
    results = [result for evidence in inputs.holds for result in _studies_of(evidence, inputs)]
    return ResultSet(sorted(results, key=lambda result: declared()[result.study].order), inputs.options.by)


def _studies_of(evidence: Evidence, inputs: Inputs) -> list[Result]:
    try:
        found = {name: study.in_report(inputs) for name, study in declared().items() if evidence in study.reads}
    except InputError:  # such as --total, or a judge that gave only scores
        if evidence != "verdicts" or "scores" not in inputs.holds:
            raise
        unfit = Note(
            "needs_data", "The options given are for scores. Leave them out to study the pairwise verdicts too."
        )
        return [Result("position", pd.DataFrame(), summary=[unfit])]
    return [replace(result, study=name) for name, result in found.items() if result]
