"""Running every study that the data allow."""

import os
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..analysis.options import Options
from ..analysis.selection import Selection, select_scores
from ..analysis.verdict_selection import select_verdicts
from ..errors import InputError
from ..language import phrase
from ..results.result import Result
from ..results.result_set import PAIRWISE
from ..spec.dataset import Dataset
from ..studies import position as pairwise
from ..studies.agreement.coefficients import agreement
from ..studies.compare.differences import compare
from ..studies.controls.known_answers import controls
from ..studies.correlation.axes import correlation, correlation_of_means
from ..studies.experiment import experiment
from ..studies.humans import humans
from ..studies.items import items
from ..studies.leaderboard.mean_ranking import leaderboard
from ..studies.length import length
from ..studies.power import power
from ..studies.probe import has_probe, probe_of
from ..studies.self_preference import self_preference
from ..studies.stability.retest import stability


def every_study(
    found: Dataset | pd.DataFrame, source: object, options: Options
) -> tuple[list[Result], Selection | None]:
    """In the report's order. One that could not run has an empty table, and says what it needs."""
    if isinstance(found, pd.DataFrame):
        return [correlation_of_means(found, options)], None
    probe = _probe(source, options)
    if probe and found.judgments.empty and not found.has_verdicts:
        return probe, None
    if found.only_verdicts:
        return _of_verdicts(found, options) + probe, select_verdicts(found, options)
    selection = select_scores(found, options)
    try:
        verdicts = _of_verdicts(found, options)
    except InputError:  # such as --total, or a judge that gave only scores
        unfit = phrase("The options given are for scores. Leave them out to study the pairwise verdicts too.")
        verdicts = [Result("position", pd.DataFrame(), summary=[unfit])]
    return _of_scores(selection, verdicts) + probe, selection


def _probe(source: object, options: Options) -> list[Result]:
    """It is no study of judges, so a report without it does not ask for it."""
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    return [probe_of(path, options)] if path and has_probe(path) else []


def _of_verdicts(dataset: Dataset, options: Options) -> list[Result]:
    results = [pairwise.position(dataset, options)]
    if not dataset.has_verdicts:
        return results  # it says what all three need
    audit = pairwise.self_preference(dataset, options, judge=None, placebos=True, margin=None)
    return results + [
        replace(one, study=PAIRWISE + one.study) for one in (audit, pairwise.leaderboard(dataset, options))
    ]


def _of_scores(selection: Selection, verdicts: list[Result]) -> list[Result]:
    return [
        agreement(selection),
        self_preference(selection, judge=None, placebos=True, margin=None, details=True),
        leaderboard(selection),
        controls(selection),
        experiment(selection),
        correlation(selection, None),
        _tuning(selection),
        length(selection),
        stability(selection),
        *verdicts,
        humans(selection, None),
        power(selection, gap=None, bias=None, target=None, judge=None, prices=[]),
        items(selection),
    ]


def _tuning(selection: Selection) -> Result:
    scored = {*selection.scores["model"].unique(), *selection.exact["model"].unique()}
    models = selection.dataset.models.reindex(columns=["name", "base"]).to_numpy()
    if pairs := [(tuned, base) for tuned, base in models if tuned in scored and base in scored]:
        return compare(selection, pairs)
    needs = phrase(
        'This needs scores of a tuned model and of its base, with base = "NAME" under the tuned one in the study '
        "file. jcbench study compare takes any two models."
    )
    return Result("compare", pd.DataFrame(), summary=[needs])
