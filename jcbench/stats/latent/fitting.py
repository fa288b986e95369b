"""Maximum marginal likelihood by Newton's method, and a fitted model's shifts in score points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, special

from ...language import phrase
from ..estimate import Estimate, FloatArray, t_estimate
from ..ratings import present
from .layout import Layout, Shift
from .likelihood import Evaluation, Grid, Likelihood

MOST_STEPS = 30
ROUGH_NODES, NODES, FINE_NODES = 5, 17, 81
RUNAWAY_SLOPE = 25.0
HELD_SLOPE = 4.0  # a reliability of 0.94 within models
MOST_PRIOR_SHARE = 0.2  # of an estimate's variance; beyond it the prior speaks, not the data
_FLATTEST = 1e-9


@dataclass(frozen=True)
class Fit:
    layout: Layout
    parameters: FloatArray
    grid: Grid
    scores: FloatArray  # clusters x parameters
    inverse: FloatArray  # of the information, prior included

    def error(self, gradient: FloatArray, clusters: int) -> float | None:
        """The sandwich standard error of a function of the parameters; None if the data do not determine it."""
        direction = self.inverse @ gradient
        from_prior = direction @ self.layout.penalty @ direction
        if not from_prior < MOST_PRIOR_SHARE * (direction @ gradient):
            return None
        influence = self.scores @ direction
        return float(
            np.sqrt(((influence - influence.mean()) ** 2).sum() * clusters / max(clusters - 1, 1) + from_prior)
        )

    def points(self, shift: Shift, size: float) -> tuple[float, FloatArray, float]:
        """A shift of `size` in score points, with its gradient in the other parameters and its derivative in `size`."""
        layout, judge = self.layout, shift.judge
        rated = layout.answers.model[layout.rated[:, judge]]
        share = np.array([(rated == model).sum() for model in shift.models])
        steps, cuts = np.diff(layout.values[judge]), self.parameters[layout.thresholds[judge]]
        slope = self.parameters[layout.slope[judge]]
        value, gradient, by_size = 0.0, np.zeros(layout.size), 0.0
        for model, weight in zip(shift.models, share / share.sum(), strict=True):
            at = layout.log_spread[model]
            variance = np.exp(2 * self.parameters[at]) if at >= 0 else 1.0
            mean, total = self.parameters[layout.mean[model]], np.sqrt(1 + slope**2 * variance)
            z = (slope * mean - cuts + np.array([[size], [0.0]])) / total
            density = weight * steps * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) / total
            value += weight * steps @ (special.ndtr(z[0]) - special.ndtr(z[1]))
            by_centre = density[0] - density[1]
            by_total = -(density[0] * z[0] - density[1] * z[1]).sum()
            gradient[layout.thresholds[judge]] -= by_centre
            gradient[layout.mean[model]] += slope * by_centre.sum()
            gradient[layout.slope[judge]] += mean * by_centre.sum() + by_total * slope * variance / total
            if at >= 0:
                gradient[at] += by_total * slope**2 * variance / total
            by_size += density[0].sum()
        return float(value), gradient, float(by_size)

    def column(self, shift: Shift) -> int:
        return int(self.layout.shift[self.layout.shifts.index(shift)])

    def clusters(self, shift: Shift) -> int:
        """How many clusters hold answers of these models that the judge scored."""
        answers = self.layout.answers
        rows = self.layout.rated[:, shift.judge] & np.isin(answers.model, shift.models)
        return len(present(answers.cluster[rows]))

    def effect(self, shift: Shift) -> Estimate:
        """A fitted shift in score points, with its delta-method interval."""
        column, clusters = self.column(shift), self.clusters(shift)
        value, gradient, gradient_at_column = self.points(shift, self.parameters[column])
        gradient[column] = gradient_at_column
        error = self.error(gradient, clusters)
        if error is None:
            reason = phrase("the information matrix is singular: these scores do not determine the effect")
            return Estimate(reason=reason)
        return t_estimate(value, error, clusters - 1)


def fit(layout: Layout, earlier: Sequence[Fit] = ()) -> Fit | None:
    """None if Newton's method does not reach a maximum. `earlier` fits, to much the same scores, only save steps.

    Judges that all but always agree have no finite slope. The second try holds them at that of a very good judge,
    on a finer grid, since their posteriors have sharp edges.
    """
    likelihood, (start, grid) = Likelihood(layout), _start(layout)
    near = _borrowed(layout, start, [one for one in earlier if one.layout.models == layout.models])
    return (
        _newton(likelihood, near, replace(grid, nodes=ROUGH_NODES), np.inf)
        or _newton(likelihood, start, grid, np.inf)
        or _newton(likelihood, start, replace(grid, nodes=FINE_NODES), HELD_SLOPE)
    )


def _borrowed(layout: Layout, start: FloatArray, earlier: Sequence[Fit]) -> FloatArray:
    """With the latest values of what earlier fits share with this one, if that is most of it."""
    known: dict[object, FloatArray] = {}
    for one in sorted(earlier, key=lambda one: one.layout.covariate.size > 0):
        if one.grid.nodes == NODES and one.layout.covariate.shape[1] <= layout.covariate.shape[1]:
            known |= {name: one.parameters[at] for name, at in one.layout.named.items()}
    if sum(("slope", judge) in known for judge in layout.fingerprints) <= layout.judges / 2:
        return start
    near = start.copy()
    for name, at in layout.named.items():
        near[at] = known.get(name, start[at])
    return near


def _newton(likelihood: Likelihood, parameters: FloatArray, grid: Grid, steepest: float) -> Fit | None:
    layout = likelihood.layout
    grid = likelihood(parameters, grid).posterior
    here = likelihood(parameters, grid, derivatives=True)
    for _ in range(MOST_STEPS):
        assert here.scores is not None and here.information is not None
        gradient = here.scores.sum(axis=0) - layout.penalty @ parameters
        information = here.information + layout.penalty
        slopes = parameters[layout.slope]
        if not np.isfinite(information).all() or np.abs(slopes).max() > RUNAWAY_SLOPE:
            return None
        held = layout.slope[slopes >= steepest]
        information[held, held] += 1e12
        inverse, concave = _inverse(information)
        step = inverse @ gradient
        step[held] = 0
        gain = gradient @ step
        if gain < 1e-7 and grid.nodes > ROUGH_NODES:
            return Fit(layout, parameters + step, grid, here.scores, inverse) if concave else None
        rising = step[layout.slope] > 0
        room = (steepest + 1e-9 - slopes[rising]) / step[layout.slope][rising]
        step = step * room.min(initial=1.0)
        settled = gain <= 1e-2  # a grid that kept moving would keep moving the maximum
        nodes = max(grid.nodes, NODES) if gain < 1 else grid.nodes  # far from it, a rough grid points the way as well
        same_grid = settled and nodes == grid.nodes
        moved = _line_search(likelihood, parameters, step, grid, here, same_grid)
        if moved is None:
            return None
        parameters, here = moved
        if not same_grid:
            grid = replace(grid if settled else here.posterior, nodes=nodes)
            here = likelihood(parameters, grid, derivatives=True)
    return None


def _inverse(information: FloatArray) -> tuple[FloatArray, bool]:
    """And whether all curvatures are positive. Away from the maximum some are not; their sizes still point uphill."""
    scale = 1 / np.sqrt(np.abs(np.diag(information)) + 1e-9)
    scale = scale * scale[:, None]
    root, failed = linalg.lapack.dpotrf(information * scale)
    if not failed and np.trace(half := linalg.lapack.dpotri(root)[0]) < 1 / _FLATTEST:
        return (half + np.triu(half, 1).T) * scale, True
    curvature, axes = np.linalg.eigh(information * scale)
    return axes / np.maximum(np.abs(curvature), _FLATTEST) @ axes.T * scale, bool(curvature[0] > 0)


def _line_search(
    likelihood: Likelihood, parameters: FloatArray, step: FloatArray, grid: Grid, here: Evaluation, derivatives: bool
) -> tuple[FloatArray, Evaluation] | None:
    layout = likelihood.layout
    height = here.log_likelihood - parameters @ layout.penalty @ parameters / 2
    step = step / max(1.0, np.abs(step).max() / 2)
    for _ in range(25):
        trial = parameters + step
        if all((np.diff(trial[cuts]) > 0).all() for cuts in layout.thresholds):
            there = likelihood(trial, grid, derivatives)
            if there.log_likelihood - trial @ layout.penalty @ trial / 2 >= height - 1e-12 * abs(height):
                return trial, there
        step = step / 2
    return None


def _start(layout: Layout) -> tuple[FloatArray, Grid]:
    """Starting values from the judges' normal scores, as in a one-factor analysis."""
    normal, quantiles = np.zeros(layout.code.shape), []
    for judge, rated in enumerate(layout.rated.T):
        share = np.bincount(layout.code[rated, judge]) / rated.sum()
        normal[rated, judge] = special.ndtri(np.cumsum(share) - share / 2)[layout.code[rated, judge]]
        quantiles.append(special.ndtri(np.cumsum(share)[:-1]))
    raters, model = layout.rated.sum(axis=1), layout.answers.model
    panel = normal.sum(axis=1) / raters
    others = (normal.sum(axis=1, keepdims=True) - normal) / np.maximum(raters - 1, 1)[:, None]
    shared = (normal * others).sum(axis=0) / np.maximum((layout.rated & (raters > 1)[:, None]).sum(axis=0), 1)
    loading = np.clip(shared / np.sqrt(max(shared.mean(), 0.1)), -0.95, 0.95)
    means = np.bincount(model, panel, layout.models) / np.maximum(np.bincount(model, None, layout.models), 1)
    means = means / max(np.abs(loading).mean(), 0.5)
    within = np.sqrt(max(1 - means[model].var(), 0.2))
    noise = np.sqrt(1 - loading**2)

    parameters = np.zeros(layout.size)
    parameters[layout.slope] = slope = loading * within / noise
    parameters[layout.mean] = (means - means.mean()) / within
    for judge, cuts in enumerate(layout.thresholds):
        parameters[cuts] = (quantiles[judge] - loading[judge] * means.mean()) / noise[judge]
    precision = 1 + layout.rated @ slope**2
    weighted = ((normal - layout.rated * loading * means.mean()) / noise) @ slope
    return parameters, Grid((parameters[layout.mean][model] + weighted) / precision, 1.5 / np.sqrt(precision), NODES)
