"""Panels whose truth is known.

This is not the model that the audit fits. Every criterion is drawn apart, judges have item-level quirks and
tastes, and scores are rounded and clipped to the scale. All sizes are in points of a 1-5 scale; the result is
stretched to `scale` before rounding.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .estimate import FloatArray, IntArray


@dataclass(frozen=True)
class Scenario:
    """Judge 0 is the audited one and wrote model 0's answers; the others are its anchors."""

    items: int = 100
    models: int = 8
    judges: int = 4
    criteria: int = 4
    repeats: int = 1
    scale: tuple[float, float] = (1, 5)
    continuous: bool = False
    bias: float = 0.0  # what judge 0 adds to its own model's answers, before clipping
    family_bias: float = 0.0  # and to its siblings'
    siblings: int = 0  # the last models are of judge 0's family
    lead: float = 1.0  # model 0's true lead over the mean of the others
    span: float = 0.9  # the range of the others' true means
    level: float = 2.9  # their centre
    leniency: float = 0.0  # of judge 0
    panel_leniency: float = 0.0  # of every judge
    spread: float = 1.0  # of judge 0's scores about the middle of the scale
    noise: float = 0.45  # of judge 0, per answer
    panel_noise: float = 0.45  # of each anchor
    shared_error: float = 0.0  # per answer, common to the anchors
    panel_between: float = 1.0  # how much the anchors stretch the gaps between models
    skew: bool = False  # answers' quality has a long lower tail
    own_spread: float = 1.0  # of model 0's answers' quality, relative to the others'
    taste: float = 0.0  # standard deviation of each judge's liking for each model
    family_size: int = 1  # other models come in families of this size, which share half of a taste's variance
    length_effect: float = 0.0  # judge 0's points per doubling of an answer's length
    own_length: float = 1.0  # of model 0's answers, relative to the others'
    missing: float = 0.0  # the share of judgments lost at random
    answering_judges: int = 1  # judge j < answering_judges wrote model j's answers
    panel_bias: float = 0.0  # what those other judges add to their own answers
    length_quality: float = 0.0  # doublings of length per point of quality: longer answers really are better
    panel_length_effect: float = 0.0  # every judge's points per doubling
    repeat_noise: float = 0.35  # per criterion, drawn afresh in each repeat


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
