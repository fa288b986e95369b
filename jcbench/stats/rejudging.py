"""Whether a judge's fresh scores of a random sample of answers differ from its stored ones by more than its noise.

For answer i, s is the stored score, f the fresh one and d = f − s, in points of a 1-5 scale. A steady judge's s and f
are two draws from one distribution, so swapping them changes nothing. Each measure is the mean of a term t that such a
swap negates:

    level     d
    spread    ((f − f̄)² − (s − s̄)²) / (sd f + sd s), whose mean is sd f − sd s (Pitman 1939; Morgan 1939)
    order     (d − d̄)·z, where z is the standardised mean of the answer's other stored judgments
    lead      (d − d̄)·n / n_m for model m's answers and −(d − d̄)·n / (n − n_m) for the rest: m's lead over them
    failures  1 if only the fresh judgment failed, −1 if only the stored one did

p is that of Σt / √Σt², the normal form of the sign-flip test, which needs no estimate of the noise and errs on the safe
side in small samples. For failures it is exact (McNemar 1947). Calls are independent and answers are drawn one by one,
so the unit is the answer. Bonferroni's rule shares FALSE_ALARMS between the judges; half of a judge's share goes to
its level, and the lead's is shared again between the models.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import special

from .estimate import TAIL, BoolArray, FloatArray, IntArray

FALSE_ALARMS = 0.01  # a steady panel's chance of failing
TOLERANCE = 0.1
MARGIN = 0.2  # a pass rules out a shift of the tolerance and this much more
POWER = 0.9
NOISE = 0.7  # the standard deviation of one answer's scores that the default size allows for
MOST_NOISE = 1.0  # what is put down to noise where no other judgment can tell it from a new order
FEWEST = 20  # answers; fewer can agree by luck, and then show no noise at all

Verdict = Literal["steady", "changed", "inconclusive", "untested"]


@dataclass(frozen=True)
class Rejudged:
    """One judge's sample. A failed judgment is NaN."""

    stored: FloatArray
    fresh: FloatArray
    others: FloatArray  # the mean of the answer's other stored judgments: other judges', and this one's repeats
    model: IntArray


@dataclass(frozen=True)
class Measured:
    verdict: Verdict
    n_answers: int
    stored: float = math.nan
    fresh: float = math.nan
    difference: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    p_value: float = math.nan
    model: int | None = None


def default_size(judges: int) -> int:
    """The n at which a shift δ = TOLERANCE + MARGIN is caught with POWER.

    With σ = √2·NOISE the sd of d, the test needs Σd > z_α·√(n·(σ² + δ²)), so √n = (z_α·√(σ² + δ²) + z_power·σ) / δ.
    """
    shift, sigma = TOLERANCE + MARGIN, math.sqrt(2) * NOISE
    critical = -special.ndtri(_level_alpha(judges) / 2)
    return math.ceil(((critical * math.hypot(sigma, shift) + special.ndtri(POWER) * sigma) / shift) ** 2)


def _level_alpha(judges: int) -> float:
    return FALSE_ALARMS / judges / 2


def compare_with_stored(sample: Rejudged, judges: int, tolerance: float = TOLERANCE) -> dict[str, Measured]:
    """A measure has `changed` if it is beyond both the noise and the tolerance, which failures do not have."""
    alpha = _level_alpha(judges)
    both = np.isfinite(sample.stored + sample.fresh)
    s, f = sample.stored[both], sample.fresh[both]
    failures = _failures(np.isnan(sample.stored), np.isnan(sample.fresh), alpha / 4)
    if len(s) < 2:
        return {"level": Measured("inconclusive", len(s)), "failures": failures}
    d = (f - s).round(9)  # means of criteria that are equal on paper differ in the last bit
    level = _tested(d, s.mean(), alpha, tolerance)
    widening = ((f - f.mean()) ** 2 - (s - s.mean()) ** 2) / max(f.std() + s.std(), 1e-9)
    found = {
        "level": level,
        "spread": _tested(widening, s.std(), alpha / 4, tolerance),
        "order": _order(s, f, sample.others[both], alpha / 4, tolerance),
        "lead": _lead(s, d, sample.model[both], alpha / 4, tolerance),
        "failures": failures,
    }
    if len(s) < FEWEST:
        return {name: _unproved(one) for name, one in found.items()}
    return found | ({"level": _unproved(level)} if max(-level.ci_low, level.ci_high) >= tolerance + MARGIN else {})


def _unproved(measured: Measured) -> Measured:
    return replace(measured, verdict="inconclusive") if measured.verdict == "steady" else measured


def _sign_flip_z(terms: FloatArray) -> float:
    return float(terms.sum() / np.linalg.norm(terms)) if terms.round(9).any() else 0.0


def _tested(terms: FloatArray, stored: float, alpha: float, tolerance: float, among: int = 1) -> Measured:
    """The p-value and the t interval allow for its being the most extreme `among` several."""
    n, change = len(terms), float(terms.mean())
    p_value = min(1.0, among * 2 * float(special.ndtr(-abs(_sign_flip_z(terms)))))
    half = float(special.stdtrit(n - 1, 1 - TAIL / among) * terms.std(ddof=1) / math.sqrt(n))
    verdict: Verdict = "changed" if p_value < alpha and abs(change) > tolerance + 1e-9 else "steady"
    return Measured(verdict, n, float(stored), float(stored + change), change, change - half, change + half, p_value)


def _order(s: FloatArray, f: FloatArray, others: FloatArray, alpha: float, tolerance: float) -> Measured:
    known = np.isfinite(others)
    if known.sum() >= max(len(s) / 2, 2) and others[known].std() > 1e-9:
        z, d = (others[known] - others[known].mean()) / others[known].std(), (f - s)[known]
        return _tested((d - d.mean()) * z, float((s[known] * z).mean()), alpha, tolerance)
    # Against the stored scores themselves, noise alone flattens the order, but cannot turn it round.
    along = (f - f.mean()) * (s - s.mean()) / max(s.std(), 1e-9)
    p_value = float(special.ndtr(_sign_flip_z(along)))
    if p_value < alpha and s.std() - along.mean() > tolerance:
        return replace(_tested(along - s.std(), s.std(), alpha, tolerance), verdict="changed", p_value=p_value)
    return Measured("inconclusive" if (f - s).std() / math.sqrt(2) > MOST_NOISE + tolerance else "untested", len(s))


def _lead(s: FloatArray, d: FloatArray, model: IntArray, alpha: float, tolerance: float) -> Measured:
    """Of the model whose lead has most surely moved."""
    if len(models := np.unique(model)) < 2:
        return Measured("untested", len(s))
    models, found = models[:1] if len(models) == 2 else models, []
    for one in models:
        own = model == one
        weight = np.where(own, 1 / own.mean(), -1 / (~own).mean())
        tested = _tested(weight * (d - d.mean()), float((weight * s).mean()), alpha, tolerance, len(models))
        found.append(replace(tested, model=int(one)))
    return min(found, key=lambda one: (one.verdict != "changed", one.p_value, -abs(one.difference)))


def _failures(stored: BoolArray, fresh: BoolArray, alpha: float) -> Measured:
    """The interval is Bonett and Price's (2012) for paired shares, which has a width even where none failed."""
    if not (n := len(stored)):
        return Measured("inconclusive", 0)
    more, fewer = int((fresh & ~stored).sum()), int((stored & ~fresh).sum())
    p_value = min(1.0, 2 * float(special.bdtr(min(more, fewer), more + fewer, 0.5)))
    up, down = (more + 1) / (n + 2), (fewer + 1) / (n + 2)
    half = float(special.ndtri(1 - TAIL)) * math.sqrt((up + down - (up - down) ** 2) / (n + 2))
    ends = max(-1.0, up - down - half), min(1.0, up - down + half)
    verdict: Verdict = "changed" if p_value < alpha else "steady"
    return Measured(verdict, n, float(stored.mean()), float(fresh.mean()), (more - fewer) / n, *ends, p_value)
