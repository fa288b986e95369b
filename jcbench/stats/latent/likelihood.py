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

import numpy as np
from scipy import special

from ..estimate import FloatArray
from .layout import Design, Layout

_REACH = 5.5  # of the grid, in posterior standard deviations
_FAR = 30.0  # stands for an infinite cut; the normal density there is still above zero
_BLOCK_RATINGS = 4096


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


class Likelihood:
    def __init__(self, layout: Layout, placebos: bool = False) -> None:
        self.layout = layout
        self.clusters = int(layout.answers.cluster.max()) + 1
        # Answers with equally many judges go together, as do those with a shift: what is absent then costs nothing.
        shifted = (layout.rated & (layout.shift_of[layout.answers.model] >= 0)).any(axis=1)
        raters, self.designs = layout.rated.sum(axis=1), list[Design]()
        for kind in np.unique(kinds := 2 * raters + shifted):
            alike = np.flatnonzero(kinds == kind)
            parts = np.array_split(alike, 1 + raters[alike].sum() // _BLOCK_RATINGS)
            self.designs += [layout.design(rows, placebos) for rows in parts]
        self.size = layout.size + placebos * layout.judges * layout.models

    def __call__(self, parameters: FloatArray, grid: Grid, derivatives: bool = False) -> Evaluation:
        parameters, size = np.pad(parameters, (0, self.size - len(parameters))), self.size + 1
        total, centres, widths = 0.0, grid.centre.copy(), grid.width.copy()
        # One more column, the first, takes the derivatives by what is no parameter.
        scores, hessian = (np.zeros((rows * derivatives, size)) for rows in (self.clusters, size))
        for design in self.designs:
            rows, block = design.rows, _Block(self.layout, design, design.quantities(parameters), grid)
            total += block.log_likelihood
            centres[rows] = centre = (block.weight * block.theta).sum(axis=1)
            width = np.sqrt((block.weight * (block.theta - centre[:, None]) ** 2).sum(axis=1))
            widths[rows] = np.maximum(width, 0.3 * grid.width[rows])  # a grid may not collapse onto one node
            if derivatives:
                (score, curvature), at = design.chained(*block.derivatives()), design.columns + 1
                cluster = self.layout.answers.cluster[rows, None]
                np.add.at(scores.ravel(), (cluster * size + at).ravel(), score.ravel())
                np.add.at(hessian.ravel(), (at[:, :, None] * size + at[:, None]).ravel(), curvature.ravel())
        found = (scores[:, 1:], -hessian[1:, 1:]) if derivatives else (None, None)
        return Evaluation(total, Grid(centres, widths, grid.nodes), *found)


class _Block:
    """Some answers at every node. Arrays are answers x seats x nodes, or answers x nodes."""

    def __init__(self, layout: Layout, design: Design, local: FloatArray, grid: Grid) -> None:
        rows, seated = design.rows, (design.rows[:, None], design.seats)
        self.judges = judges = design.seats.shape[1]
        nodes = np.linspace(-_REACH, _REACH, grid.nodes)
        self.theta = grid.centre[rows, None] + grid.width[rows, None] * nodes
        upper = np.where(layout.has_upper[seated], local[:, :judges], np.inf)
        lower = np.where(layout.has_lower[seated], local[:, judges : 2 * judges], -np.inf)
        signal = local[:, 2 * judges : 3 * judges, None] * self.theta[:, None, :]
        self.upper = np.clip(upper[:, :, None] - signal, 1 - _FAR, _FAR)
        self.lower = np.clip(lower[:, :, None] - signal, -_FAR, _FAR - 1)
        flip = np.where(self.lower > 0, -1.0, 1.0)  # the lower tail is the one that floats resolve
        between = flip * (special.ndtr(flip * self.upper) - special.ndtr(flip * self.lower))
        self.chance = np.maximum(between, 1e-300)

        self.spread = np.exp(local[:, -1:])
        self.z = (self.theta - local[:, -2:-1]) / self.spread
        joint = np.log(self.chance).sum(axis=1) - self.z**2 / 2
        peak = joint.max(axis=1, keepdims=True)
        self.weight = np.exp(joint - peak)
        mass = self.weight.sum(axis=1, keepdims=True)
        self.weight /= mass
        node_mass = grid.width[rows, None] * (nodes[1] - nodes[0]) / np.sqrt(2 * np.pi) / self.spread
        self.log_likelihood = float((peak + np.log(mass * node_mass)).sum())

    def derivatives(self) -> tuple[FloatArray, FloatArray]:
        """Each answer's score and Hessian in its own 3J + 2 quantities."""
        scale = 1 / (np.sqrt(2 * np.pi) * self.chance)
        up, down = np.exp(-(self.upper**2) / 2) * scale, -np.exp(-(self.lower**2) / 2) * scale
        theta, z, weight = self.theta[:, None, :], self.z[:, None, :], self.weight[:, :, None]
        complete = np.concatenate([up, down, -theta * (up + down), z / self.spread[:, None], z**2 - 1], axis=1)
        score = (complete @ weight)[:, :, 0]
        centred = complete - score[:, :, None]
        hessian = (centred * self.weight[:, None, :]) @ centred.transpose(0, 2, 1)

        def add(row: slice, column: slice, second: FloatArray) -> None:
            mean, at = (second @ weight)[:, :, 0], np.arange(hessian.shape[1])
            hessian[:, at[row], at[column]] += mean
            if row != column:
                hessian[:, at[column], at[row]] += mean

        upper, lower, slope = (slice(part * self.judges, (part + 1) * self.judges) for part in range(3))
        mean, spread = slice(-2, -1), slice(-1, None)
        up_up, up_down, down_down = -up * (self.upper + up), -up * down, -down * (self.lower + down)
        add(upper, upper, up_up)
        add(upper, lower, up_down)
        add(lower, lower, down_down)
        add(upper, slope, -theta * (up_up + up_down))
        add(lower, slope, -theta * (up_down + down_down))
        add(slope, slope, theta**2 * (up_up + 2 * up_down + down_down))
        add(mean, mean, np.broadcast_to(-(self.spread[:, None] ** -2), z.shape))
        add(mean, spread, -2 * z / self.spread[:, None])
        add(spread, spread, -2 * z**2)
        return score, hessian
