"""An answer's scores in two arms, and the mean of their differences."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...analysis.options import Options
from ...analysis.sample import Sample
from ...analysis.selection import Selection
from ...analysis.standings import Standings
from ...stats.estimate import Estimate, FloatArray, t_estimate
from ...stats.resampling import mean_interval

COLUMNS = ["experiment", "judge", "model", "estimate", "ci_low", "ci_high", "p_value", "p_holm", "n_items"]
PANEL = "panel"
ORDINARY = "score"  # the column of the ordinary judgment, beside those of the arms
_CELL = ["item", "model", "judge", "criterion", "repeat"]


def with_arms(selection: Selection, experiment: str) -> pd.DataFrame:
    """The ordinary scores that have a twin in the experiment, with a column of scores for each of its arms."""
    scores = selection.dataset.experiment_scores
    if scores is None or (own := scores[scores["experiment"] == experiment]).empty:
        return selection.scores[:0]
    return selection.scores.merge(own.pivot(index=_CELL, columns="arm", values="score").reset_index(), on=_CELL)


def differences(paired: pd.DataFrame, arm: str, against: str, options: Options) -> Sample | None:
    """None if no answer has a score in both."""
    if not {arm, against} <= set(paired) or (both := paired.dropna(subset=[arm, against])).empty:
        return None
    span = both["scale_high"] - both["scale_low"]
    return Sample.of(both.assign(score=both[arm] - both[against], scale_low=-span, scale_high=span), options)


def by_judge(sample: Sample) -> dict[str, Sample]:
    codes, names = sample.rows["judge"], [f"{name} (judge)" if name == PANEL else name for name in sample.judges]
    return {names[code]: sample.part(codes == code) for code in np.unique(codes)}


def weighted(gains: Standings, weights: FloatArray, bounds: tuple[float, float]) -> Estimate:
    """A weighted sum of the models' means, paired by item."""
    value, deviations = float(weights @ gains.means.value[gains.codes]), weights @ gains.deviations
    clusters = int(gains.means.clusters[gains.codes].min())
    error = np.linalg.norm(gains.means.influence[:, gains.codes] @ weights) * np.sqrt(clusters / max(clusters - 1, 1))
    p_value = t_estimate(value, float(error), clusters - 1).p_value
    return replace(mean_interval(value, deviations, clusters, bounds), p_value=p_value)
