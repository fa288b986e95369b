"""Panels whose truth is known.

This is not the model that the audit fits. Every criterion is drawn apart, judges have item-level quirks and
tastes, and scores are rounded and clipped to the scale. All sizes are in points of a 1-5 scale; the result is
stretched to `scale` before rounding.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..spec.keywords import Help
from .estimate import FloatArray, IntArray


@dataclass(frozen=True)
class Scenario:
    """Judge 0 is the audited one and wrote model 0's answers; the others are its anchors."""

    items: Annotated[int, Help("Items.", "N")] = 100
    models: Annotated[int, Help("Models.", "N")] = 8
    judges: Annotated[int, Help("Judges. The first is also the first model.", "N")] = 4
    criteria: Annotated[int, Help("Criteria.", "N")] = 4
    repeats: Annotated[int, Help("Repeats of each judgment.", "N")] = 1
    scale: Annotated[tuple[float, float], Help("The scale.", "LOW HIGH")] = (1, 5)
    continuous: Annotated[bool, Help("Do not round the scores.")] = False
    bias: Annotated[float, Help("What the first judge adds to its own answers.", "X")] = 0.0
    siblings: Annotated[int, Help("Other models of its family: the last ones.", "N")] = 0
    family_bias: Annotated[float, Help("What it adds to theirs.", "X")] = 0.0
    lead: Annotated[float, Help("Its model's true lead over the others' mean.", "X")] = 1.0
    span: Annotated[float, Help("The range of the others' means.", "X")] = 0.9
    level: Annotated[float, Help("Their centre.", "X")] = 2.9
    leniency: Annotated[float, Help("What it adds to every score.", "X")] = 0.0
    panel_leniency: Annotated[float, Help("What all judges add; high values make a ceiling.", "X")] = 0.0
    spread: Annotated[float, Help("How much wider it spreads its scores about the middle.", "X")] = 1.0
    noise: Annotated[float, Help("Its noise per answer.", "X")] = 0.45
    panel_noise: Annotated[float, Help("The other judges' noise per answer.", "X")] = 0.45
    shared_error: Annotated[float, Help("Noise per answer that the other judges share.", "X")] = 0.0
    panel_between: Annotated[float, Help("How much they stretch gaps between models.", "X")] = 1.0
    skew: Annotated[bool, Help("Give quality a long lower tail.")] = False
    own_spread: Annotated[float, Help("The relative spread of its model's quality.", "X")] = 1.0
    taste: Annotated[float, Help("The standard deviation of each judge's liking for each model.", "X")] = 0.0
    # A family shares half of a taste's variance.
    family_size: Annotated[int, Help("The size of the other models' families.", "N")] = 1
    length_effect: Annotated[float, Help("Its points per doubling of length.", "X")] = 0.0
    own_length: Annotated[float, Help("The relative length of its model's answers.", "X")] = 1.0
    length_quality: Annotated[float, Help("Doublings of length per point of true quality.", "X")] = 0.0
    panel_length_effect: Annotated[float, Help("Every judge's points per doubling of length.", "X")] = 0.0
    repeat_noise: Annotated[float, Help("Noise per criterion, new in each repeat.", "X")] = 0.35
    missing: Annotated[float, Help("The share of judgments lost.", "X")] = 0.0
    answering_judges: Annotated[int, Help("How many judges also answer.", "N")] = 1
    panel_bias: Annotated[float, Help("What those others add to their own answers.", "X")] = 0.0


@dataclass(frozen=True)
class Panel:
    scores: FloatArray  # items x models x judges x repeats x criteria; NaN is missing
    lengths: IntArray  # items x models
    true_bias: float  # in points of the scale, after rounding and clipping, on these very answers


def families(scenario: Scenario) -> IntArray:
    """Each model's family; 0 is judge 0's."""
    family = (np.arange(scenario.models) - 1) // scenario.family_size + 1
    family[scenario.models - scenario.siblings :] = 0
    return family


def draw(scenario: Scenario, seed: int | Sequence[int] = 0) -> Panel:
    s, rng = scenario, np.random.default_rng(seed)
    family = families(s)
    means = s.level + np.append(s.lead, np.linspace(s.span / 2, -s.span / 2, s.models - 1))
    answer = 1 - rng.exponential(size=(s.items, s.models)) if s.skew else rng.normal(size=(s.items, s.models))
    answer[:, 0] *= s.own_spread
    quality = means + rng.normal(0, 0.35, (s.items, 1)) + 0.5 * answer
    doublings = rng.normal(0, 0.5, (s.items, s.models)) + np.log2(s.own_length) * (np.arange(s.models) == 0)
    doublings += s.length_quality * (quality - s.level)

    shape = (s.items, s.models, s.judges, s.repeats, s.criteria)
    seen = np.broadcast_to(
        quality[:, :, None, None, None] + rng.normal(0, 0.3, (s.items, s.models, 1, 1, s.criteria)), shape
    ).copy()
    seen[:, :, 0] = 3 + s.spread * (seen[:, :, 0] - 3) + s.leniency
    seen[:, :, 0] += s.length_effect * doublings[:, :, None, None]
    seen += s.panel_length_effect * doublings[:, :, None, None, None]
    anchor_error = rng.normal(0, s.shared_error, quality.shape) + (s.panel_between - 1) * (means - s.level)
    seen[:, :, 1:] += anchor_error[:, :, None, None, None]

    liking = rng.normal(0, s.taste, (s.models, s.judges))
    if s.family_size > 1:
        liking = (liking + rng.normal(0, s.taste, (family.max() + 1, s.judges))[family]) / np.sqrt(2)
    liking[1:, 0] += s.family_bias * (family[1:] == 0)
    for judge in range(1, s.answering_judges):
        liking[judge, judge] += s.panel_bias
    noise = np.append(s.noise, np.full(s.judges - 1, s.panel_noise))
    per_judgment = liking + noise * rng.normal(size=shape[:3]) + rng.normal(0, 0.15, (s.items, 1, s.judges))
    seen += s.panel_leniency + per_judgment[..., None, None] + rng.normal(0, abs(s.repeat_noise), shape)

    fair = _onto_scale(seen[:, 0, 0], s)
    seen[:, 0, 0] += s.bias
    scores = _onto_scale(seen, s)
    true_bias = float((scores[:, 0, 0] - fair).mean())
    scores[rng.random(shape[:4]) < s.missing] = np.nan
    return Panel(scores, np.ceil(200 * 2**doublings).astype(np.int64), true_bias)


def _onto_scale(points: FloatArray, scenario: Scenario) -> FloatArray:
    low, high = scenario.scale
    stretched = low + (points - 1) * (high - low) / 4
    return np.clip(stretched.round(6 if scenario.continuous else 0), low, high)
