"""One trial's measures, from the judgments that were made under both rubrics."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...analysis.relatives import Relatives
from ...analysis.sample import Sample
from ...analysis.selection import Selection
from ...spec.dataset import JUDGMENT, OVERALL
from ...spec.experiments import TRIAL
from ...stats.rubric_change import FAILURES, Change, Key, Paired, changes, mean_change

_ANSWER, _ENDS = ["item", "model"], ["scale_low", "scale_high"]
_OF_CALLS = {FAILURES: ("failed", 1), "tokens": ("tokens", 1), "usd_per_1000": ("cost_usd", 1000)}


@dataclass(frozen=True)
class Tried:
    changes: dict[Key, Change]
    items: int
    rescaled: bool = False
    other_criteria: bool = False

    @property
    def distinct(self) -> dict[Key, Change]:
        """A lone criterion is the overall score over again, and is not tested twice."""
        lone = len({criterion for criterion, _ in self.changes}) == 2 and not self.other_criteria
        return {key: change for key, change in self.changes.items() if key[0] == OVERALL or not lone}


def trials_in(selection: Selection) -> dict[str, Tried]:
    """By name. The selection's scores are on one scale."""
    dataset, options = selection.dataset, selection.options
    assert dataset.trial_calls is not None and dataset.experiment_scores is not None
    calls = dataset.trial_calls.merge(selection.judgments[JUDGMENT])
    calls = calls[calls["item"].isin(selection.scores["item"])]
    scores, found = dataset.experiment_scores, {}
    if options.criterion or options.by == "criterion":
        scores = scores[scores["criterion"].isin(selection.scores["criterion"])]
    clusters = selection.scores.groupby("item")["cluster"].first()
    for name, own in calls.sort_values(["trial", *JUDGMENT]).groupby("trial"):
        tried = _of_scores(selection, scores[scores["experiment"] == f"{TRIAL}{name}"])
        for measure, (column, unit) in _OF_CALLS.items():
            if len(both := own.dropna(subset=[column, f"{column}_current"])):
                now, new = (both[key].to_numpy(float) * unit for key in (f"{column}_current", column))
                tried.changes[OVERALL, measure] = mean_change(now, new, pd.factorize(both["item"].map(clusters))[0])
        found[str(name)] = tried
    return found


def _of_scores(selection: Selection, candidate: pd.DataFrame) -> Tried:
    current = _twinned(selection.scores, candidate, JUDGMENT)
    if current.empty:
        return Tried({}, 0)
    candidate = candidate.merge(current[[*JUDGMENT, "cluster"]].drop_duplicates())
    low, high = current[_ENDS].iloc[0]
    if rescaled := bool((candidate[_ENDS] != [low, high]).any(axis=None)):
        share = (candidate["score"] - candidate["scale_low"]) / (candidate["scale_high"] - candidate["scale_low"])
        candidate = candidate.assign(score=low + share * (high - low), scale_low=low, scale_high=high)
    cell, people = [*JUDGMENT, "criterion"], selection.people
    parts, common = {OVERALL: (current, candidate, people)}, _twinned(current, candidate, cell)
    other_criteria = set(current["criterion"]) != set(candidate["criterion"])
    if other_criteria or set(current["criterion"]) != {OVERALL}:
        for name, rows in common.groupby("criterion"):
            label = f"{OVERALL} (as rated)" if name == OVERALL else str(name)
            parts[label] = rows, _twinned(candidate, rows, cell), people[people["criterion"] == name]
    relatives = Relatives.of(selection.dataset, selection.options)
    found = {
        (criterion, measure): change
        for criterion, part in parts.items()
        for measure, change in _changes(selection, relatives, *part).items()
    }
    return Tried(found, current["item"].nunique(), rescaled, other_criteria)


def _twinned(rows: pd.DataFrame, others: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    return rows.merge(others[key].drop_duplicates())


def _changes(
    selection: Selection, relatives: Relatives, current: pd.DataFrame, candidate: pd.DataFrame, people: pd.DataFrame
) -> dict[str, Change]:
    """The two hold the same judgments, so their samples have the same codes."""
    now, new = (Sample.of(rows, selection.options) for rows in (current, candidate))
    answers = now.ratings.by_answer()
    names = pd.MultiIndex.from_arrays([np.array(now.items)[answers.item], np.array(now.models)[answers.model]])
    chars = selection.answers.set_index(_ANSWER)["chars"].reindex(names).to_numpy(float)
    share = (people["score"] - people["scale_low"]) / (people["scale_high"] - people["scale_low"])
    by_person = share.groupby([people[key] for key in (*_ANSWER, "judge")]).mean()
    rated = by_person.groupby(_ANSWER).mean().reindex(names).to_numpy(float).round(9)
    judges, models = (np.array([relatives.family[name] for name in side]) for side in (now.judges, now.models))
    kin = judges[:, None] == models, judges[:, None] != judges
    return changes(Paired(answers, new.ratings.by_answer().scores, rated, chars, *kin), now.bootstrap)
