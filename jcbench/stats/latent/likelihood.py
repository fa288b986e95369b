"""The latent model of scores: differential item functioning in Samejima's (1969) graded response model.

An answer of model m has an unseen quality theta ~ N(mean_m, spread_m²), and judge j gives it the category y_j:

    P(y_j ≤ k | theta) = Φ(threshold_jk − slope_j·theta − shift_jm − covariate_j·x)
    log_likelihood = Σ_answers log ∫ Π_j P(y_j | theta) N(theta; mean_m, spread_m²) dtheta

A judge has one shift for its own models, one for their siblings and none for the rest. spread is 1 but for own models,
and x holds length terms, if any. The fit maximises log_likelihood − pᵀ·penalty·p / 2 over the parameters p: the means
are centred, and normal priors have the deviations 5 (slopes, shifts, covariates), 10 (means) and 0.35 (log spread).
With value_k the mean score in category k and total = √(1 + slope²·spread²), a shift is worth, in score points,

    Σ_k (value_k+1 − value_k)·[Φ((slope·mean + shift − threshold_k) / total) − Φ((slope·mean − threshold_k) / total)]

Its variance is the sandwich gᵀ·inverse·(n/(n − 1)·Σ s·sᵀ + penalty)·inverse·g, for its gradient g, the n clusters'
centred `scores` s and the inverse of information + penalty. The integral is a sum over an even grid on each answer's
own posterior, which precise judges make narrow. The Hessian is Louis's (1982): the posterior mean of the complete-data
Hessian plus the posterior covariance of the complete-data score.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from ..estimate import FloatArray, IntArray
from ..ratings import distinct, present
from .layout import Design, Layout

_REACH = 5.5  # of the grid, in posterior standard deviations
_FEWEST_EVEN = 10
_OPEN = 1e9  # stands for an infinite cut
_FAR = 30.0  # no cut is further out than this, where the normal density is still above zero
_BLOCK_RATINGS = 3000  # keeps a block's arrays in the processor's cache


@dataclass(frozen=True)
class Grid:
    """Where each answer's nodes lie."""

    centre: FloatArray
    width: FloatArray
    nodes: int


@dataclass(frozen=True)
class Evaluation:
    """`scores` (clusters x parameters) and `information` are None unless derivatives were asked for."""

    log_likelihood: float
    posterior: Grid
    scores: FloatArray | None = None
    information: FloatArray | None = None


class _Part(NamedTuple):
    """Some distinct answers, and how many answers each stands for. Each of those has its `row` here and a `cluster`."""

    design: Design
    answers: IntArray
    row: IntArray
    cluster: IntArray


class Likelihood:
    def __init__(self, layout: Layout, placebos: bool = False) -> None:
        self.layout = layout
        self.clusters = int(layout.answers.cluster.max()) + 1
        # Answers that the model cannot tell apart are computed once.
        scores = np.where(layout.rated, layout.code, -1).T
        lengths = (np.unique(column, return_inverse=True)[1] for column in layout.covariates.T)
        first, pattern = distinct(layout.answers.model, *scores, *lengths)
        self._first = first[pattern]
        # Answers with equally many judges go together: what is absent then costs nothing.
        raters, self._parts = layout.rated.sum(axis=1), list[_Part]()
        for count in present(raters):
            alike = np.sort(first[raters[first] == count])
            for rows in np.array_split(alike, min(len(alike), 1 + raters[alike].sum() // _BLOCK_RATINGS)):
                members = np.isin(self._first, rows)
                row = np.searchsorted(rows, self._first[members])
                self._parts.append(
                    _Part(layout.design(rows, placebos), np.bincount(row), row, layout.answers.cluster[members])
                )
        self.size = layout.size + placebos * layout.judges * layout.models

    def __call__(self, parameters: FloatArray, grid: Grid, derivatives: bool = False) -> Evaluation:
        parameters, size = np.pad(parameters, (0, self.size - len(parameters))), self.size + 1
        total, centres, widths = 0.0, grid.centre.copy(), grid.width.copy()
        # One more column, the first, takes the derivatives by what is no parameter.
        scores, hessian, mixed = (np.zeros((rows * derivatives, size)) for rows in (self.clusters, size, size))
        for design, count, row, cluster in self._parts:
            rows, block = design.rows, _Block(design, design.quantities(parameters), grid)
            total += float(block.log_likelihood @ count)
            centre = block.weight @ block.nodes
            width = np.sqrt(np.abs(block.weight @ block.nodes**2 - centre**2))
            centres[rows] += centre * grid.width[rows]
            widths[rows] *= np.maximum(width, 0.3)  # a grid may not collapse onto one node
            if derivatives:
                (score, curvature), at = block.derivatives(count), design.columns + 1
                own, terms, across = at[:, : score.shape[1]], at[:, score.shape[1] :], design.chained(curvature)
                _add(scores, cluster[:, None], at[row], np.hstack([score, design.chained(score)])[row])
                _add(hessian, own, own, curvature)
                _add(mixed, terms, own, across)
                _add(hessian, terms, terms, design.chained(across.transpose(0, 2, 1)))
        found = (scores[:, 1:], -(hessian + mixed + mixed.T)[1:, 1:]) if derivatives else (None, None)
        return Evaluation(total, Grid(centres[self._first], widths[self._first], grid.nodes), *found)


def _add(total: FloatArray, rows: IntArray, columns: IntArray, values: FloatArray) -> None:
    """Each answer's values go to its own rows and columns."""
    cells = (rows * total.shape[1]).repeat(columns.shape[1], axis=1) + np.tile(columns, rows.shape[1])
    np.add.at(total.ravel(), cells.ravel(), values.ravel())


class _Block:
    """Some answers at every node. Arrays are answers x nodes, or seats x answers x nodes; `cuts` has two such."""

    def __init__(self, design: Design, local: FloatArray, grid: Grid) -> None:
        rows, judges = design.rows, design.seats.shape[1]
        nodes, log_weights = _rule(grid.nodes)
        self.nodes = nodes
        self.theta = _lines(grid.centre[rows], grid.width[rows], nodes)
        upper, lower, slope = local[: 3 * judges].reshape(3, judges, -1)
        given = design.columns.T[: 2 * judges].reshape(2, judges, -1) >= 0
        ends = np.where(given, np.array([upper, lower]) - slope * grid.centre[rows], [[[_OPEN]], [[-_OPEN]]])
        self.cuts = cuts = _lines(ends, -slope * grid.width[rows], nodes)
        cuts[0].clip(1 - _FAR, _FAR, out=cuts[0])
        cuts[1].clip(-_FAR, _FAR - 1, out=cuts[1])
        below = special.ndtr(cuts * np.copysign(1.0, -cuts[1]))  # the lower tail is the one that floats resolve
        self.chance = np.maximum(np.abs(below[0] - below[1]), 1e-300)

        self.spread = np.exp(local[-1, :, None])
        self.z = (self.theta - local[-2, :, None]) / self.spread
        joint = np.log(self.chance).sum(axis=0) - self.z**2 / 2 + log_weights
        peak = joint.max(axis=1, keepdims=True)
        self.weight = np.exp(joint - peak)
        mass = self.weight.sum(axis=1, keepdims=True)
        self.weight /= mass
        node_mass = grid.width[rows, None] / np.sqrt(2 * np.pi) / self.spread
        self.log_likelihood = (peak + np.log(mass * node_mass))[:, 0]

    def derivatives(self, count: IntArray) -> tuple[FloatArray, FloatArray]:
        """Each answer's score (a column) in its own 3J + 2 quantities, and `count` times its Hessian.

        With c the complete-data score, that is E[c·cᵀ] − score·scoreᵀ, but within a seat, where E[chance″ / chance]
        takes the place of the first term; and likewise for the density of quality.
        """
        judges, theta, z, spread = len(self.chance), self.theta, self.z, self.spread[:, 0]
        complete = np.empty((3 * judges + 2, *z.shape))
        by_cut = complete[: 2 * judges].reshape(self.cuts.shape)
        np.exp(-0.5 * self.cuts**2, out=by_cut)
        by_cut /= np.sqrt(2 * np.pi) * self.chance
        by_cut[1] *= -1
        np.multiply(by_cut[0] + by_cut[1], -theta, out=complete[2 * judges : -2])
        complete[-2], complete[-1] = z / self.spread, z**2 - 1
        weight = self.weight * count[:, None]
        weighted = np.multiply(complete.transpose(1, 2, 0), weight[:, :, None], order="C")
        hessian = complete.transpose(1, 0, 2) @ weighted
        score = (complete.transpose(1, 0, 2) @ self.weight[:, :, None])[:, :, 0]

        powers = np.stack([-weight, weight * theta, -weight * theta**2], axis=2)
        second = (self.cuts * by_cut).reshape(2 * judges, *z.shape).transpose(1, 0, 2) @ powers
        cut, seat = np.arange(2 * judges), np.arange(judges)
        slope = 2 * judges + cut % judges
        hessian[:, cut, cut] = second[:, :, 0]
        hessian[:, seat, judges + seat] = hessian[:, judges + seat, seat] = 0
        hessian[:, cut, slope] = hessian[:, slope, cut] = second[:, :, 1]
        hessian[:, slope[seat], slope[seat]] = second[:, :judges, 2] + second[:, judges:, 2]
        hessian[:, -2, -2] -= count / spread**2
        hessian[:, [-2, -1], [-1, -2]] -= 2 * (count * score[:, -2])[:, None]
        hessian[:, -1, -1] -= 2 * count * (score[:, -1] + 1)
        hessian -= np.einsum("ak,al->akl", score * count[:, None], score)
        return score[:, :, None], hessian


def _lines(middle: FloatArray, rise: FloatArray, nodes: FloatArray) -> FloatArray:
    """middle + rise·nodes, along a new last axis. As a matrix product it is several times quicker than broadcast."""
    both = np.column_stack([middle.ravel(), np.broadcast_to(rise, middle.shape).ravel()])
    return (both @ np.array([nodes**0, nodes])).reshape(*middle.shape, -1)


@cache
def _rule(count: int) -> tuple[FloatArray, FloatArray]:
    """Nodes and log weights. Gauss-Hermite makes the most of a few nodes; even ones also cope with sharp edges."""
    if count < _FEWEST_EVEN:
        nodes, weights = special.roots_hermitenorm(count)
        return nodes, np.log(weights) + nodes**2 / 2
    nodes, gap = np.linspace(-_REACH, _REACH, count, retstep=True)
    return nodes, np.full(count, np.log(gap))
