"""The panel that one judge is audited against, made of judges whose errors can be taken as independent.

The model reads whatever two judges share as quality. Judges of one family, or near copies of each other, share
errors too, which can hide a bias or invent one. So the audited judge's relatives are left out, and related
anchors are averaged into one.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csgraph

from ..estimate import FloatArray
from ..ratings import AnswerTable
from .identification import Kinship

Groups = tuple[tuple[int, ...], ...]

FEWEST_SHARED = 10  # answers; judges with fewer in common have no errors in common to speak of
COPY_RATIO = 1 / 3  # of the disagreement that either has with its next closest judge
SAME_JUDGE = 0.002  # 1 - r


def distances(answers: AnswerTable, kinship: Kinship) -> FloatArray:
    """1 − r for each two judges, on the answers related to neither; infinite where those are few."""
    neutral = pd.DataFrame(np.where(kinship.related[answers.model], np.nan, answers.scores))
    return np.nan_to_num(1 - neutral.corr(min_periods=3 * FEWEST_SHARED).to_numpy(), nan=np.inf)


def independent_groups(answers: AnswerTable, kinship: Kinship, apart: FloatArray, judge: int) -> Groups:
    """The judges to fit, in groups that each count as one. The audited judge is a group of its own."""
    family, scored = kinship.judge_family, np.isfinite(answers.scores).astype(float)
    outside = family != family[judge]
    distinct = outside & (apart[judge] > SAME_JUDGE)
    # Its own double is an anchor only if there is no other: the two may simply both be right.
    others = np.flatnonzero(distinct if distinct.any() else outside).tolist()
    linked = (family[:, None] == family) & (scored.T @ scored >= FEWEST_SHARED)
    in_fit = np.isin(np.arange(len(family)), [judge, *others])
    around = np.where(in_fit & ~np.eye(len(family), dtype=bool), apart, np.inf).clip(max=0.5)
    closest = np.sort(np.column_stack([around, around.diagonal()]), axis=1)
    third = np.where(around == closest[:, :1], closest[:, 1:2], closest[:, :1])  # a's closest judge but for b
    linked |= apart < COPY_RATIO * np.minimum(third, third.T) - 1e-9
    label = csgraph.connected_components(linked[np.ix_(others, others)], directed=False)[1] if others else []
    groups = [tuple(other for other, at in zip(others, label, strict=True) if at == one) for one in set(label)]
    return tuple(sorted([(judge,), *groups]))


def merged(answers: AnswerTable, kinship: Kinship, groups: Groups) -> tuple[AnswerTable, Kinship]:
    """A judge per group. An average of judges says nothing about models that any of them is related to."""
    columns, own = [], []
    for group in groups:
        scores = answers.scores[:, group]
        if len(group) > 1:
            related = kinship.related[answers.model][:, group].any(axis=1, keepdims=True)
            scores = _averaged(np.where(related, np.nan, scores))
        columns.append(scores)
        own.append(kinship.own[group[0]] if len(group) == 1 else ())
    table = AnswerTable(np.hstack(columns), answers.item, answers.model, answers.cluster)
    return table, Kinship(kinship.judge_family[[group[0] for group in groups]], kinship.model_family, tuple(own))


def _averaged(scores: FloatArray) -> FloatArray:
    """Each judge is first put on the fullest one's scale, by the answers that both scored."""
    seen = np.isfinite(scores)
    varies = [len(np.unique(column[rows])) > 1 for column, rows in zip(scores.T, seen.T, strict=True)]
    lead = int((seen.sum(axis=0) * varies).argmax())
    total, count = np.zeros(len(scores)), np.zeros(len(scores))
    for column, rows in zip(scores.T, seen.T, strict=True):
        both = rows & seen[:, lead]
        if both.any() and np.ptp(column[both]) > 0:
            target = scores[both, lead]
            total[rows] += target.mean() + (column[rows] - column[both].mean()) * target.std() / column[both].std()
            count[rows] += 1
    return np.where(count > 0, total / np.maximum(count, 1), np.nan).round(9)[:, None]
