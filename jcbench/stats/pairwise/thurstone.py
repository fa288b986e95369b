"""The latent model of pairwise verdicts, after Thurstone (1927), and its fit.

A showing is two answers in an order. They differ in unseen quality by d ~ N(quality_first − quality_second,
variance_first + variance_second), where a variance is 1/2, times exp(2·spread) for an own model. For judge j,

    level = slope_j·d + position_j + Σ shift·(1 if its models are first, −1 if second) + length_j·length
    P(first | d) = Φ(level − threshold_j),   P(second | d) = Φ(−level − threshold_j),   and a tie has the rest
    value = Σ_showings log ∫ Π_j P(verdict_j | d) N(d) dd − Σ precision·(at − start)² / 2

In the parameters `at`, slope = 5·tanh(at / 5) and threshold = exp(tie), or 0 for a judge without ties. Showings are
multiplied as if independent (composite likelihood; Varin, Reid and Firth 2011), so errors are sandwich ones, by item.
In percentage points, a shift is worth the change that it makes in its models' mean P(win) + P(tie) / 2, over all d.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..estimate import FloatArray, IntArray
from ..latent.layout import Shift
from .showings import Patterns

NODES = np.linspace(-4.4, 4.4, 37)
_LOG_WEIGHTS = -(NODES**2) / 2 - special.logsumexp(-(NODES**2) / 2)
STEEPEST = 5.0  # a slope beyond this is as good as free of noise, and the grid could not follow it
_PRIOR, _SPREAD_PRIOR = 4.0, 0.5
_BLOCK_CELLS = 2_000_000
_ROUGH_STEPS, _MOST_STEPS = 6, 80


@dataclass(frozen=True)
class Derivatives:
    scores: FloatArray  # clusters x parameters
    gradient: FloatArray
    information: FloatArray


class Model:
    """The parameters are models' qualities, judges' slopes, own models' spreads, ties' thresholds and linear terms."""

    def __init__(self, patterns: Patterns, shifts: list[Shift], spread: IntArray) -> None:
        self.patterns, self.shifts, self.spread_models = patterns, shifts, spread
        cells = patterns.cells
        self.judge = np.eye(cells.judges)[cells.judge]
        self.sides = np.eye(cells.models)[cells.first] - np.eye(cells.models)[cells.second]
        self.ties = self.judge[:, np.unique(cells.judge[cells.outcome == 0.5])]
        lengths = [] if patterns.length is None else [self.judge * patterns.length[:, None]]
        self.linear = np.column_stack([*map(self.column, shifts), self.judge, *lengths])
        sizes = [cells.models, cells.judges, len(spread), self.ties.shape[1], self.linear.shape[1]]
        places = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
        self.quality, self.slope, self.spread, self.tie, self.terms = places
        self.precision, self.start = np.full(sum(sizes), _PRIOR**-2), np.zeros(sum(sizes))
        self.precision[self.spread], self.start[self.slope], self.start[self.tie] = _SPREAD_PRIOR**-2, 1.0, -1.0
        self.weights = patterns.counts.sum(axis=0)

    def column(self, shift: Shift) -> FloatArray:
        cells = self.patterns.cells
        return cells.involve(shift.models) * (cells.judge == shift.judge) * 1.0

    def local(self, at: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Cells x (centre, loading on d, threshold), and their derivatives by the parameters."""
        cells, variance = self.patterns.cells, np.full(self.patterns.cells.models, 0.5)
        variance[self.spread_models] *= np.exp(2 * at[self.spread])
        deviation = np.sqrt(variance[cells.first] + variance[cells.second]) * self.patterns.swapped
        tanh = np.tanh(at[self.slope] / STEEPEST)[cells.judge]
        slope, gap, threshold = STEEPEST * tanh, self.sides @ at[self.quality], self.ties @ np.exp(at[self.tie])
        jacobian = np.zeros((len(gap), 3, len(at)))
        jacobian[:, 0, self.quality] = self.sides * slope[:, None]
        jacobian[:, 0, self.terms] = self.linear
        jacobian[:, 0, self.slope] = self.judge * (gap * (1 - tanh**2))[:, None]
        jacobian[:, 1, self.slope] = self.judge * (deviation * (1 - tanh**2))[:, None]
        own_variance = (np.abs(self.sides) * variance)[:, self.spread_models]
        jacobian[:, 1, self.spread] = own_variance * (slope / deviation)[:, None]
        jacobian[:, 2, self.tie] = self.ties * threshold[:, None]
        return np.column_stack([slope * gap + self.linear @ at[self.terms], slope * deviation, threshold]), jacobian

    def _bands(self, local: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
        """Cells x nodes: the ends of the noise that gives each verdict, the chance of it, and which way is up.

        A verdict is mirrored so that its band lies on the low side, where small chances keep their digits.
        """
        outcome = self.patterns.cells.outcome[:, None]
        level, threshold = local[:, :1] + local[:, 1:2] * NODES, local[:, 2:]
        tied = outcome == 0.5
        sign = np.where(tied, np.where(level > 0, -1.0, 1.0), 2 * outcome - 1)
        high = np.clip(sign * level + np.where(tied, threshold, -threshold), -30, 30)
        low = np.where(tied, high - 2 * threshold, -40.0)
        return low, high, np.maximum(special.ndtr(high) - special.ndtr(low), 1e-250), sign

    def _posterior(self, chance: FloatArray) -> tuple[FloatArray, FloatArray]:
        logs = np.vstack([np.log(chance), np.zeros(len(NODES))])
        joint = sum((logs[column] for column in self.patterns.members.T), _LOG_WEIGHTS)
        top = joint.max(axis=1, keepdims=True)
        joint = np.exp(joint - top)
        total = joint.sum(axis=1, keepdims=True)
        return (top + np.log(total))[:, 0], joint / total

    def value(self, at: FloatArray) -> float:
        log_likelihood = self._posterior(self._bands(self.local(at)[0])[2])[0]
        return float(self.weights @ log_likelihood - self.precision @ (at - self.start) ** 2 / 2)

    def derivatives(self, at: FloatArray, exact: bool = True, placebos: FloatArray | None = None) -> Derivatives:
        """`placebos` are more linear terms, at zero. The exact information is Louis's (1982), in the cells' terms."""
        local, jacobian = self.local(at)
        precision, prior_gradient = self.precision, self.precision * (at - self.start)
        if placebos is not None:
            jacobian = np.dstack([jacobian, placebos[:, None, :] * np.array([1.0, 0, 0])[:, None]])
            precision, prior_gradient = (np.pad(part, (0, placebos.shape[1])) for part in (precision, prior_gradient))
        low, high, chance, sign = self._bands(local)
        posterior, members = self._posterior(chance)[1], self.patterns.members
        above, below = (np.exp(-(end**2) / 2) / np.sqrt(2 * np.pi) / chance for end in (high, low))
        widens = np.where(self.patterns.cells.outcome == 0.5, 1.0, -1.0)[:, None]
        by_level, by_threshold = sign * (above - below), widens * above + below
        used = 3 if len(self.tie) else 2
        first = np.stack([by_level, by_level * NODES, by_threshold][:used], axis=1)
        first, jacobian = (np.pad(part[:, :used], ((0, 1), (0, 0), (0, 0))) for part in (first, jacobian))

        size = jacobian.shape[2]
        scores, information = np.empty((len(members), size)), np.diag(precision)
        block = max(1, _BLOCK_CELLS // (used * members.shape[1] * max(size, len(NODES))))
        for begin in range(0, len(members), block):
            part = slice(begin, begin + block)
            slopes = first[members[part]].reshape(len(members[part]), -1, len(NODES))
            chain = jacobian[members[part]].reshape(len(slopes), -1, size)
            scores[part] = ((slopes @ posterior[part, :, None]).swapaxes(1, 2) @ chain)[:, 0]
            if exact:
                moments = (slopes * (self.weights[part, None] * posterior[part])[:, None]) @ slopes.swapaxes(1, 2)
                information -= chain.reshape(-1, size).T @ (moments @ chain).reshape(-1, size)
        information += scores.T @ (scores * self.weights[:, None])
        if exact:
            expected = np.zeros((len(first), len(NODES)))
            for column in members.T:
                np.add.at(expected, column, self.weights[:, None] * posterior)
            curvature, mixed = low * below - high * above, -sign * (widens * high * above + low * below)
            level = curvature - by_level**2
            cross, own = mixed - by_level * by_threshold, curvature - by_threshold**2
            rows = [
                [level, level * NODES, cross],
                [level * NODES, level * NODES**2, cross * NODES],
                [cross, cross * NODES, own],
            ]
            second = np.einsum("klcq,cq->ckl", np.array(rows)[:used, :used], expected[:-1])
            information -= jacobian[:-1].reshape(-1, size).T @ (second @ jacobian[:-1]).reshape(-1, size)
        return Derivatives(self.patterns.counts @ scores, self.weights @ scores - prior_gradient, information)

    def fit(self) -> FloatArray | None:
        """Cheap outer-product steps first, then Newton's. None if it does not settle."""
        at, value, exact = self.start, self.value(self.start), False
        for count in range(_MOST_STEPS):
            found = self.derivatives(at, exact)
            curvature, axes = np.linalg.eigh(found.information)
            step = axes @ (axes.T @ found.gradient / np.maximum(np.abs(curvature), _PRIOR**-2))
            gain = step @ found.gradient
            if gain < 1e-4:
                return at + step if exact else at
            step /= max(1.0, np.abs(step).max() / 2)
            for _ in range(20):
                if (better := self.value(at + step)) > value:
                    break
                step /= 2
            else:
                return at if gain < 0.05 else None
            at, value, exact = at + step, better, count + 1 >= _ROUGH_STEPS
        return at if gain < 0.05 else None

    def points(self, at: FloatArray, column: FloatArray, size: float, fitted: bool) -> tuple[float, FloatArray, float]:
        """The win rate, in percentage points, that a shift of `size` adds over the verdicts that `column` marks.

        A `fitted` shift is in `at` already. Also its derivatives by `at` and by `size`, each with the other held.
        """
        local, jacobian = self.local(at)
        weight = 100 * self.patterns.uses * column / (self.patterns.uses @ np.abs(column))
        centre, (loading, threshold) = local[:, 0] + (0 if fitted else size * column), local[:, 1:].T
        scale = np.sqrt(1 + loading**2)

        def rate(middle: FloatArray) -> tuple[float, FloatArray]:
            ends = (middle + np.array([[1.0], [-1.0]]) * threshold) / scale
            density = np.exp(-(ends**2) / 2) / np.sqrt(2 * np.pi) / scale / 2
            slopes = [density.sum(axis=0), -(density * ends).sum(axis=0) * loading / scale, density[0] - density[1]]
            return float(special.ndtr(ends).mean(axis=0) @ weight), np.array(slopes).T * weight[:, None]

        (shifted, slopes), (base, base_slopes) = rate(centre), rate(centre - size * column)
        gradient = np.einsum("ck,ckp->p", slopes - base_slopes, jacobian)
        return shifted - base, gradient, float((base_slopes if fitted else slopes)[:, 0] @ column)
