"""How far judges' means stray from the panel's through taste alone, and what that leaves of a contrast of cells.

On the scale of log_odds.py, whose unit is a judge's spread, the cell of judge j and model m is

    y = level[j] + slope[j] · quality[m] + bend[j] · quality[m]² + taste[j, m] + noise

`level` and `quality` are free, slope ~ N(1, SLOPE_SD²) and bend ~ N(0, BEND_SD²), so an interval widens as a model
leaves the others' range. The products are made linear around their fit. Tastes have variance `taste`. Two judges of
a family share a part `of_judges` of it, and two models of a family a part `of_models`.

A few families say little about these three, so no one value is plugged in. Each point of a grid gives the best
linear unbiased estimate and its variance, and is weighted by its restricted likelihood (Harville 1974). The shares
have uniform priors. The prior of `taste` is uniform in log(taste + a cell's noise), as in Box and Tiao (1973,
chapter 5), which gives Student's t interval in a balanced table where taste outweighs noise.

A judge whose residuals are larger than the panel's gets its variances scaled up to Smyth's (2004) moderated one.
None is scaled down, since a judge that is regular on a few models need not be on the next.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import scipy
from scipy import linalg, special

from .estimate import TAIL, BoolArray, FloatArray, IntArray
from .judge_table import JudgeTable
from .log_odds import LogOdds

SLOPE_SD = 0.5  # a judge may ignore the gaps between models, or double them
BEND_SD = SLOPE_SD / 4  # its slope may change as much again between a spread below the centre and a spread above
LARGEST_TASTE = 2.0  # a standard deviation, in spreads
SHARES = (1 / 6, 1 / 2, 5 / 6)
PANEL_DF = 4  # what the panel's scatter is worth beside a judge's own
_LEAST_NOISE = 1e-4
_STEPS = 80
_ROUNDS = 20


@dataclass(frozen=True)
class Contrast:
    """A mixture of t distributions on `df` degrees of freedom, one for each point of the grid.

    `slope` and `items` are parts of its variance, and the rest is taste. `cells` is its typical weighting of them.
    """

    weight: FloatArray
    centre: FloatArray
    variance: FloatArray
    df: float
    slope: float
    items: float
    cells: FloatArray

    @property
    def value(self) -> float:
        return float(self.weight @ self.centre)

    def tastes(self, quantiles: FloatArray) -> FloatArray:
        """Taste's part of the variance, at these quantiles of the grid."""
        variance = np.quantile(self.variance, quantiles, weights=self.weight, method="inverted_cdf")
        return np.maximum(variance - self.items - self.slope, 0)

    @property
    def taste_df(self) -> float:
        """The degrees of freedom of a chi-square that leaves the variance as uncertain as the grid does."""
        precision = 1 / self.variance / (self.weight @ (1 / self.variance))
        return 2 / max(float(self.weight @ (precision - 1) ** 2), 1e-9)

    def below(self, value: float) -> float:
        return float(self.weight @ special.stdtr(self.df, (value - self.centre) / np.sqrt(self.variance)))

    def interval(self) -> tuple[float, float]:
        def quantile(share: float) -> float:
            ends = self.centre + np.sqrt(self.variance) * special.stdtrit(self.df, share)
            return scipy.optimize.brentq(lambda at: self.below(at) - share, ends.min() - 1e-6, ends.max() + 1e-6)

        return quantile(TAIL), quantile(1 - TAIL)


@dataclass(frozen=True)
class _Fit:
    """Contrasts at each size of taste, for one pair of shares. The last three are averaged over those sizes."""

    log_likelihood: FloatArray
    centre: FloatArray  # sizes x contrasts
    variance: FloatArray
    weighting: FloatArray  # cells x contrasts
    residual: FloatArray  # per cell
    residual_variance: FloatArray


def indicators(codes: IntArray) -> FloatArray:
    return (codes[:, None] == np.unique(codes)).astype(float)


def residual_space(design: FloatArray) -> FloatArray:
    """Orthonormal weightings of the rows that no column of the design can move."""
    axes, sizes, _ = linalg.qr(design, pivoting=True)
    return axes[:, int((np.abs(np.diag(sizes)) > 1e-8).sum()) :]


class Tastes:
    """The model above, with the line fitted to the `unrelated` cells. Every model needs one such cell."""

    def __init__(self, table: JudgeTable, unrelated: BoolArray, judge_family: IntArray, model_family: IntArray) -> None:
        self.table, self.scale = table, LogOdds.of(table)
        self._families = judge_family[table.judge], model_family[table.model]
        self._influence = table.influence * self.scale.per_point
        levels, models, judges = map(indicators, (table.origin, table.model, table.judge))
        disagreement = self._disagreement(np.hstack([levels, models]))
        self.unanimous = disagreement < _LEAST_NOISE
        self.noise = max(disagreement, _LEAST_NOISE) * self.scale.noise
        self.quality, slope = self._line(levels, models, judges, unrelated)
        self.design = np.hstack([levels, models * slope[:, None]])
        self.y = self.scale.y + (slope - 1) * self.quality
        quality = self.quality[:, None]
        self.curves = np.hstack([SLOPE_SD * judges * quality, BEND_SD * judges * quality**2])

    def _disagreement(self, design: FloatArray) -> float:
        """One judgment's variance, net of what a whole item or answer shares. A lone cluster shows none."""
        root = np.sqrt(self.scale.noise)
        rest = residual_space(design / root[:, None])
        shown = (rest[self.table.seen.sum(axis=0) > 1] ** 2).sum()
        return float(((self._influence / root @ rest) ** 2).sum() / shown) if shown > 1e-9 else 1.0

    def _line(
        self, levels: FloatArray, models: FloatArray, judges: FloatArray, used: BoolArray
    ) -> tuple[FloatArray, FloatArray]:
        """Each cell's quality and slope, by Gauss and Newton's method."""
        y, free = self.scale.y, levels.shape[1] + models.shape[1]
        quality, slope, taste = np.zeros(len(y)), np.ones(len(y)), 0.0
        prior = np.diag(np.append(np.full(free, 1e-4), np.full(judges.shape[1], SLOPE_SD**-2)))
        for _ in range(_ROUNDS):
            design = np.hstack([levels, models * slope[:, None], judges * quality[:, None]])[used]
            target, weight = (y + (slope - 1) * quality)[used], 1 / (taste + self.noise[used])
            fitted = np.linalg.solve(design.T * weight @ design + prior, design.T * weight @ target)
            scatter = weight @ (target - design @ fitted) ** 2 / weight.sum()
            taste = scatter * len(target) / max(len(target) - free + 1, 1)
            quality = models @ fitted[levels.shape[1] : free]
            quality -= quality.mean()
            slope = (slope + 1 + judges @ fitted[free:]) / 2  # half steps, since whole ones can overshoot
        return quality, slope

    def kernels(self) -> list[FloatArray]:
        """The correlations between the cells' tastes, for each pair of shares that makes a difference."""
        sides = []
        for codes, family in zip((self.table.judge, self.table.model), self._families, strict=True):
            same, kin = codes[:, None] == codes, family[:, None] == family
            sides.append([np.where(same, 1.0, share * kin) for share in (SHARES if (same != kin).any() else (0.0,))])
        return [of_judges * of_models for of_judges, of_models in product(*sides)]

    def sizes(self) -> FloatArray:
        """Values of `taste` that are equally likely beforehand."""
        floor = 1 / np.mean(1 / self.noise)
        edges = np.geomspace(floor, floor + LARGEST_TASTE**2, _STEPS + 1)
        return np.sqrt(edges[1:] * edges[:-1]) - floor

    def _fits(self, start: FloatArray, rest: FloatArray) -> list[_Fit]:
        taste, known = self.sizes()[:, None], np.diag(self.noise) + self.curves @ self.curves.T
        white = linalg.solve_triangular(linalg.cholesky(rest.T @ known @ rest, lower=True), rest.T, lower=True).T
        by_known, fits = known @ start, []
        for kernel in self.kernels():
            size, axes = np.linalg.eigh(white.T @ kernel @ white)
            axes, precision = white @ axes, 1 / (1 + taste * size)  # along these axes, residuals are independent
            residual, by_taste = self.y @ axes, kernel @ start
            log_likelihood = (np.log(precision) - precision * residual**2).sum(axis=1) / 2
            a, b = axes.T @ by_known, axes.T @ by_taste  # a residual's covariance with a contrast is a + taste · b
            centre = self.y @ start - (precision * residual) @ a - taste * ((precision * residual) @ b)
            variance = (start * by_known).sum(axis=0) + taste * (start * by_taste).sum(axis=0)
            variance -= precision @ a**2 + 2 * taste * (precision @ (a * b)) + taste**2 * (precision @ b**2)
            usual, usual_by_taste = special.softmax(log_likelihood) @ np.array([precision, taste * precision])
            weighting = start - (axes * usual) @ a - (axes * usual_by_taste) @ b
            fits.append(_Fit(log_likelihood, centre, variance, weighting, axes @ (usual * residual), axes**2 @ usual))
        return fits

    def contrasts(self, start: FloatArray, rest: FloatArray, clusters: IntArray, judged: BoolArray) -> list[Contrast]:
        """Improves each column of `start`, an unbiased weighting of the cells, by what the residuals show.

        `rest` is the residual space: the evidence on taste. Each contrast rests on so many `clusters`, and has a
        row of `judged` that marks all the cells of its judges.
        """
        fits = self._fits(start, rest)
        weight = special.softmax(np.concatenate([fit.log_likelihood for fit in fits]))
        shares = weight.reshape(len(fits), -1).sum(axis=1)
        weighting = np.tensordot(shares, [fit.weighting for fit in fits], 1)
        scatter = shares @ [fit.residual**2 / np.maximum(fit.residual_variance, 1e-12) for fit in fits]
        cell_df = (rest**2).sum(axis=1)
        wayward = np.maximum((PANEL_DF + judged @ (cell_df * scatter)) / (PANEL_DF + judged @ cell_df), 1)

        # A cell of a few items hides its own noise, and the noise assumed for it may be wrong: the larger counts.
        assumed = wayward * (self.noise @ weighting**2)
        items = np.maximum(((self._influence @ weighting) ** 2).sum(axis=0), assumed)
        slope = wayward * ((self.curves.T @ weighting) ** 2).sum(axis=0)
        centre = np.vstack([fit.centre for fit in fits])
        variance = wayward * np.vstack([fit.variance for fit in fits]) + items - assumed
        total = 1 / (weight @ (1 / variance))
        df = np.maximum(clusters - 1, 1) * np.maximum(total / items, 1) ** 2  # Satterthwaite's, for the items' part
        parts = zip(df.tolist(), slope.tolist(), items.tolist(), weighting.T, strict=True)
        kept = weight > 1e-10
        return [Contrast(weight[kept], centre[kept, at], variance[kept, at], *row) for at, row in enumerate(parts)]
