"""A simulated panel as a table of scores, marked as simulated."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from inspect import signature
from typing import Any, ParamSpec

import numpy as np
import pandas as pd

from ..errors import InputError, suggestion, whole_number
from ..spec.keywords import Seed
from ..stats.simulation import Scenario, draw, families

_AT_LEAST = {"items": 1, "models": 2, "judges": 1, "criteria": 1, "repeats": 1, "family_size": 1}
_AT_LEAST |= dict.fromkeys(["siblings", "answering_judges", "noise", "panel_noise", "shared_error", "taste"], 0)
MOST_SCORES = 20_000_000

P = ParamSpec("P")


@dataclass(frozen=True, kw_only=True)
class _Settings(Scenario):
    seed: Seed = 0


def _taking(settings: Callable[P, object]) -> Callable[[Callable[..., pd.DataFrame]], Callable[P, pd.DataFrame]]:
    """Gives a function the fields of a dataclass as its keywords, for type checkers and for `help`."""

    def signed(function: Callable[..., pd.DataFrame]) -> Callable[P, pd.DataFrame]:
        keywords = [one.replace(kind=one.KEYWORD_ONLY) for one in signature(settings).parameters.values()]
        vars(function)["__signature__"] = signature(function).replace(parameters=keywords)
        return function

    return signed


@_taking(_Settings)
def simulate(*, seed: int = 0, **settings: Any) -> pd.DataFrame:
    """A panel's scores with known, planted biases.

    Sizes are in points of a 1-5 scale, before scores are stretched to `scale`, rounded and clipped.
    """
    return _simulated_scores(_scenario_of(settings), whole_number("seed", seed, 0))


def _scenario_of(settings: dict[str, Any]) -> Scenario:
    known = [field.name for field in fields(Scenario)]
    for name, value in settings.items():
        if name not in known:
            raise InputError(f"simulate has no setting '{name}'. {suggestion(name, known)}")
        default, given = getattr(Scenario, name), np.asarray(value)
        kinds = "iub" if isinstance(default, int) else "iuf"
        if given.dtype.kind not in kinds or given.shape != np.shape(default) or not np.isfinite(given).all():
            raise InputError(f"simulate: {name} takes a value like {default}, not {value!r}.")
        if name in _AT_LEAST and value < _AT_LEAST[name]:
            raise InputError(f"simulate: {name} must be at least {_AT_LEAST[name]}, not {value}.")
    s = Scenario(**settings)
    rules = {
        "the scale's low end must come first": s.scale[0] < s.scale[1],
        "missing is a share, from 0 up to 1": 0 <= s.missing < 1,
        "own_length must be above zero": s.own_length > 0,
        "answering_judges cannot exceed judges": s.answering_judges <= s.judges,
        "answering_judges and siblings cannot together exceed models": max(s.answering_judges, 1) + s.siblings
        <= s.models,
        f"that is over {MOST_SCORES:,} scores": s.items * s.models * s.judges * s.criteria * s.repeats <= MOST_SCORES,
    }
    for rule, holds in rules.items():
        if not holds:
            raise InputError(f"simulate: {rule}.")
    return s


def _simulated_scores(scenario: Scenario, seed: int) -> pd.DataFrame:
    """Shaped like the `scores` view. `attrs["true_bias"]` is the planted bias after rounding and clipping."""
    panel, family = draw(scenario, seed), families(scenario)
    item, model, judge, repeat, criterion = np.nonzero(np.isfinite(panel.scores))
    models = [f"sim-model-{at + 1}" for at in range(scenario.models)]
    judges = [models[at] if at < scenario.answering_judges else f"sim-judge-{at + 1}" for at in range(scenario.judges)]

    def named(names: list[str], codes: np.typing.NDArray[np.intp]) -> pd.Series:
        return pd.Series(names, dtype="str").take(codes).reset_index(drop=True)

    table = pd.DataFrame(
        {
            "item": named([f"sim-{at + 1:0{len(str(scenario.items))}d}" for at in range(scenario.items)], item),
            "model": named(models, model),
            "judge": named(judges, judge),
            "criterion": named([f"criterion-{at + 1}" for at in range(scenario.criteria)], criterion),
            "repeat": repeat,
            "score": panel.scores[item, model, judge, repeat, criterion],
            "scale_low": scenario.scale[0],
            "scale_high": scenario.scale[1],
            "answer_chars": panel.lengths[item, model],
            "simulated": True,
        }
    )
    if len(set(family)) < len(family):
        table["model_family"] = named([f"sim-family-{code + 1}" for code in family], model)
    table.attrs["true_bias"] = panel.true_bias
    return table
