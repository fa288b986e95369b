"""Each judge's mean for each model, with its sampling error: all that an interval for a bias needs to know.

From scores, a model's cells are the least-squares fit of

    score / spread[judge] = cell[judge] + quality[answer]

so judges are compared on the answers that they share, and with complete data the cells are the plain means.
From verdicts, a judge's cells are Massey's (1997) least-squares ratings, in percentage points:

    100 · outcome = first_position + cell[first] − cell[second]

A cluster's influence is its term in Liang and Zeger's (1986) sandwich.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph

from .estimate import BoolArray, FloatArray, IntArray
from .pairwise.verdicts import Verdicts
from .ratings import Ratings, distinct
from .resampling import summing

_LINK = 1e-6  # lets judges that share no answer be compared by their plain means, and changes nothing else


@dataclass(frozen=True)
class JudgeTable:
    """An entry per cell: a judge and a model that it scored. `spread`, `low` and `high` are per judge."""

    judge: IntArray
    model: IntArray
    origin: IntArray  # cells with one code are measured from the same zero
    mean: FloatArray
    influence: FloatArray  # clusters x cells; its cross product is the means' sampling covariance
    seen: BoolArray  # clusters x cells
    count: FloatArray  # of the judgments in the cell
    spread: FloatArray  # the standard deviation of the judge's scores
    low: FloatArray
    high: FloatArray

    def where(self, keep: BoolArray) -> "JudgeTable":
        return replace(
            self,
            judge=self.judge[keep],
            model=self.model[keep],
            origin=self.origin[keep],
            mean=self.mean[keep],
            influence=self.influence[:, keep],
            seen=self.seen[:, keep],
            count=self.count[keep],
        )


def score_table(
    ratings: Ratings, low: float | FloatArray, high: float | FloatArray, lengths: FloatArray | None = None
) -> JudgeTable:
    """`low` and `high` are the ends of the scale, for all judges or for each. A judge that never varies is left out.

    With `lengths` (one per score), the means are those of answers of one length, and answers of unknown length
    are left out.
    """
    if lengths is not None:
        ratings, lengths = ratings.where(np.isfinite(lengths)), lengths[np.isfinite(lengths)]
    spread = _spreads(ratings.score, ratings.judge, ratings.judges)
    varies = spread[ratings.judge] > 0
    ratings = ratings.where(varies)
    rows, cell = distinct(ratings.model, ratings.judge)
    judge, model, unit = ratings.judge[rows], ratings.model[rows], spread[ratings.judge]
    seen = np.zeros((ratings.clusters, len(rows)), dtype=bool)
    seen[ratings.cluster, cell] = True

    score, by_slope = ratings.score / unit, np.zeros(seen.shape)
    if lengths is not None and len(score):
        size = np.log1p(lengths[varies])
        size -= size.mean()
        slope, pull = _length_slopes(replace(ratings, score=score), size)
        score = score - slope[ratings.judge] * size
        by_slope = -pull[:, judge] * np.bincount(cell, size) / np.bincount(cell)
    mean, influence = np.zeros(len(rows)), np.zeros(seen.shape)
    for one in np.unique(model):
        mine = ratings.model == one
        mean[model == one], influence[:, model == one] = _on_shared_answers(ratings.where(mine), score[mine])
    influence = (influence * _small_sample(seen) + by_slope) * spread[judge]
    ends = (np.broadcast_to(end, ratings.judges).astype(float) for end in (low, high))
    return JudgeTable(
        judge, model, judge, mean * spread[judge], influence, seen, np.bincount(cell).astype(float), spread, *ends
    )


def _spreads(score: FloatArray, judge: IntArray, judges: int) -> FloatArray:
    spread = np.array([score[judge == one].std() if (judge == one).any() else 0.0 for one in range(judges)])
    return np.where(spread > 1e-9, spread, 0.0)


def _small_sample(seen: BoolArray) -> FloatArray:
    clusters = seen.sum(axis=0)
    return np.sqrt(clusters / np.maximum(clusters - 1, 1))


def _on_shared_answers(ratings: Ratings, score: FloatArray) -> tuple[FloatArray, FloatArray]:
    """One model's cells, and each cluster's influence on them."""
    judge, answer = distinct(ratings.judge)[1], distinct(ratings.item)[1]
    design, by_answer = np.eye(judge.max() + 1)[judge], summing(answer, int(answer.max()) + 1)
    swept = design - (by_answer @ design)[answer] / (np.bincount(answer)[answer, None] + _LINK)
    weights = swept @ np.linalg.inv(swept.T @ design).T
    mean = score @ weights
    return mean, summing(ratings.cluster, ratings.clusters, score - mean[judge]) @ weights


def _length_slopes(ratings: Ratings, size: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each judge's slope on `size` within items and models, and each cluster's influence on it."""
    slope, pull = np.zeros(ratings.judges), np.zeros((ratings.clusters, ratings.judges))
    for judge in np.unique(ratings.judge):
        mine = ratings.judge == judge
        item, model = distinct(ratings.item[mine])[1], distinct(ratings.model[mine])[1]
        columns = np.column_stack([size[mine], ratings.score[mine], np.eye(model.max() + 1)[model]])
        columns -= (summing(item, int(item.max()) + 1) @ columns / np.bincount(item)[:, None])[item]
        both, models = columns[:, :2], columns[:, 2:]
        x, y = (both - models @ linalg.pinvh(models.T @ models, atol=1e-7) @ (models.T @ both)).T
        if x @ x > 1e-9:
            slope[judge] = x @ y / (x @ x)
            pull[:, judge] = np.bincount(ratings.cluster[mine], x * (y - slope[judge] * x), ratings.clusters) / (x @ x)
    return slope, pull


def win_rate_table(verdicts: Verdicts, log_ratios: FloatArray | None = None) -> JudgeTable:
    """Each judge's win rates against an average model. A bias is then what it adds to a win rate, head to head.

    `log_ratios` (per verdict: the log of the first answer's length over the second's) allows for length, and
    verdicts for which it is unknown are left out.
    """
    if log_ratios is not None:
        verdicts, log_ratios = verdicts.where(np.isfinite(log_ratios)), log_ratios[np.isfinite(log_ratios)]
    judge_of, model_of = np.tile(verdicts.judge, 2), np.append(verdicts.first, verdicts.second)
    rows, cell = distinct(judge_of, model_of)
    judge, (first, second) = judge_of[rows], cell.reshape(2, -1)
    seen = np.zeros((verdicts.clusters, len(rows)), dtype=bool)
    seen[np.tile(verdicts.cluster, 2), cell] = True
    met = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(len(rows), len(rows)))
    origin = csgraph.connected_components(met, directed=False)[1].astype(np.int64)

    mean, influence = np.zeros(len(rows)), np.zeros(seen.shape)
    for one in np.unique(judge):
        mine, cells = verdicts.judge == one, np.flatnonzero(judge == one)
        design = (first[mine, None] == cells) * 1.0 - (second[mine, None] == cells)
        for term in [np.ones(len(mine))] + ([] if log_ratios is None else [log_ratios]):
            # Where the order never changes, a liking for the first place cannot be told from one for its model.
            wider = np.column_stack([design, term[mine]])
            if np.linalg.matrix_rank(wider.T @ wider) > np.linalg.matrix_rank(design.T @ design):
                design = wider
        weights, margin = design @ linalg.pinvh(design.T @ design, atol=1e-7), 100 * verdicts.outcome[mine] - 50
        fitted = margin @ weights
        pull = summing(verdicts.cluster[mine], verdicts.clusters, margin - design @ fitted) @ weights
        mean[cells], influence[:, cells] = 50 + fitted[: len(cells)], pull[:, : len(cells)]
    same = np.ones(verdicts.judges)
    count = np.bincount(cell).astype(float)
    return JudgeTable(
        judge,
        model_of[rows],
        origin,
        mean,
        influence * _small_sample(seen),
        seen,
        count,
        50 * same,
        0 * same,
        100 * same,
    )
