"""Candidate rubrics, applied to the stored answers beside the current ones.

A trial is stored as an experiment named `trial:NAME`, whose arm is the candidate's version. Its requests are those
that the candidate would send as the study's own rubric, so adopting it costs nothing for the answers in the trial.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from ..errors import InputError, suggestion
from ..judging.prompt import digit_questions, judge_messages
from ..language import Note
from ..spec.experiments import TRIAL
from ..spec.hashing import digest
from ..spec.items import Item
from ..spec.rubric import ALL_ITEMS, Rubric, axis_key, rubric_key
from ..spec.study import Study, Trial
from .experiment_arms import sample


@dataclass(frozen=True)
class Candidate:
    experiment: str
    rubrics: dict[str, Rubric]  # by item; items under one rubric share the object
    variant: str  # a hash of the trial's table, so that the views show no judgments of an earlier one of that name

    @property
    def distinct(self) -> list[Rubric]:
        return list({id(rubric): rubric for rubric in self.rubrics.values()}.values())


def candidates(study: Study, items: list[Item], current: dict[str, Rubric]) -> list[Candidate]:
    judged = [item for item in items if not item.exact_match]
    return [_candidate(study, name, trial, judged, current) for name, trial in study.trials.items()]


def _candidate(study: Study, name: str, trial: Trial, items: list[Item], current: dict[str, Rubric]) -> Candidate:
    place, known = (
        f"{study.path}, trial '{name}'",
        {str(item.fields["axis"]) for item in items if "axis" in item.fields},
    )
    for axis in sorted(set(trial.axes) - known):
        hint = suggestion(axis, known) if known else "No item has an 'axis' field."
        raise InputError(f"{place}: no judged item has the axis '{axis}'. {hint}")
    template = trial.template or study.template
    prompt = {"template": template} if template else {}
    laid_over = {key: rubric.model_copy(update=prompt) for key, rubric in (trial.rubrics or current).items()}
    keys = {ALL_ITEMS} if not trial.axes else set(map(axis_key, trial.axes))
    items = [item for item in items if rubric_key(keys, item.fields) in keys]
    drawn = sample(trial.sample, items)
    chosen = {item.id: laid_over[rubric_key(laid_over, item.fields)] for item in items if item.id in drawn}
    try:
        for judge in {study.models[one].scoring: study.models[one] for one in study.judges}.values():
            for item in (item for item in items if item.id in drawn):
                judge_messages(item, "An answer.", chosen[item.id], judge)
                if judge.scoring == "digits":
                    digit_questions(chosen[item.id])
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    versions = sorted((key, rubric.version("text")) for key, rubric in trial.rubrics.items())
    return Candidate(TRIAL + name, chosen, digest(name, versions, template, trial.axes, trial.sample.model_dump()))


def with_trials(variants: dict[str, str], tried: list[Candidate]) -> dict[str, str]:
    """A file's trials take the place of all earlier ones, so that its recommendation is among its own candidates."""
    kept = {key: variant for key, variant in variants.items() if not (tried and key.startswith(TRIAL))}
    return kept | {f"{one.experiment}/candidate": one.variant for one in tried}


def trial_notes(tried: list[Candidate], items: list[Item], current: dict[str, Rubric]) -> Iterator[Note]:
    for one in tried:
        pairs = ((one.rubrics[item.id], item) for item in items if item.id in one.rubrics)
        if all(new.version("text") == current[rubric_key(current, item.fields)].version("text") for new, item in pairs):
            template = "The trial '{name}' asks just what the current rubric does, so it shares its calls and scores."
            yield Note("trial_is_current", template, name=one.experiment.removeprefix(TRIAL))
