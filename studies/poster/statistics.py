"""The poster's statistics that no jcbench study gives: the composite, the tests across models, discrimination."""

import numpy as np
import pandas as pd
from scipy import stats

from jcbench.analysis.sample import Sample
from jcbench.analysis.standings import Standings
from jcbench.results.result import cells
from jcbench.stats.means import judge_severity, ranking
from jcbench.stats.resampling import mean_interval

from .source import AXES, JAMC

GOOD, POOR = 0.3, 0.1  # the poster's limits for an item's discrimination
_COMPOSITE_RANGE = (12.0, 80.0)


def composite(samples: dict[str, Sample]) -> pd.DataFrame:
    """A + B + C + JamC% / 5, for the models that have all four. The samples must share their resamples."""
    standings = {axis: Standings.of(samples[axis]) for axis in AXES}
    models = sorted(set.intersection(*(set(found.names) for found in standings.values())))
    if not models:
        return pd.DataFrame({"model": []})
    values, deviations, clusters, items = [], [], [], []
    for axis, found in standings.items():
        weight, places = 20 if axis == JAMC else 1, [found.names.index(model) for model in models]
        values.append(weight * np.array([found.mean(place).value for place in places]))
        deviations.append(weight * found.deviations[places])
        clusters.append(found.means.clusters[found.codes[places]])
        items.append(found.items[places])
    # The smallest axis decides how far the interval is widened.
    value, deviation, fewest = np.sum(values, axis=0), np.sum(deviations, axis=0), np.min(clusters, axis=0)
    ranks = ranking(value, deviation, fewest)
    estimates = (mean_interval(value[at], deviation[at], fewest[at], _COMPOSITE_RANGE) for at in range(len(models)))
    table = pd.DataFrame([cells(estimate, "mean") for estimate in estimates], dtype=float)
    table = table.assign(model=models, rank=ranks.rank, rank_low=ranks.low, rank_high=ranks.high)
    return table.assign(p_best=ranks.first.mean(axis=1), n_items=np.sum(items, axis=0))


def answer_totals(sample: Sample) -> pd.DataFrame:
    """Items by models: the mean of the judges' totals, allowing for their leniency where some are missing."""
    answers, severity = sample.ratings.by_answer(), judge_severity(sample.ratings)
    leniency = np.nan_to_num(severity.value) * (not severity.complete and not severity.unadjusted)
    totals = np.full((len(sample.items), len(sample.models)), np.nan)
    # Rounded, so that totals that are equal on paper are tied.
    totals[answers.item, answers.model] = np.nanmean(answers.scores - leniency, axis=1).round(9)
    return pd.DataFrame(totals, sample.items, sample.models).dropna(how="all").dropna(how="all", axis=1)


def across_models(totals: pd.DataFrame) -> dict[str, object]:
    """Kruskal-Wallis on every answer, and Friedman on the items that every model has a score for."""
    models, answers, blocks = totals.shape[1], int(totals.count().sum()), totals.dropna()
    row: dict[str, object] = {"n_models": models, "n_answers": answers, "n_complete_items": len(blocks)}
    if models < 2 or len(totals) < 2 or answers == models:
        return row | {"reason": "the tests need two models and two items"}
    if totals.max(axis=None) == totals.min(axis=None):
        return row | {"reason": "every answer has the same score"}
    h, p_value = stats.kruskal(*(totals[model].dropna() for model in totals))
    row |= {"kruskal_h": h, "p_kruskal": p_value, "eta_squared": (h - models + 1) / (answers - models)}
    if models < 3:
        return row | {"reason": "Friedman's test needs three models; jcbench study compare tests two"}
    if len(blocks) < 2 or (blocks.nunique(axis=1) == 1).all():
        return row | {"reason": "Friedman's test needs two items that every model has, and a difference in one"}
    chi2, p_value = stats.friedmanchisquare(*blocks.to_numpy().T)
    return row | {"friedman_chi2": chi2, "p_friedman": p_value, "kendall_w": chi2 / (len(blocks) * (models - 1))}


def discrimination(totals: pd.DataFrame) -> pd.DataFrame:
    """Each item's Pearson correlation, over models, with their means on the other items and on all items."""
    rest = (totals.sum() - totals) / (totals.count() - 1).replace(0, np.nan)
    whole = totals * 0 + totals.mean()
    table = pd.DataFrame({"mean": totals.mean(axis=1), "n_models": totals.count(axis=1)})
    table = table.assign(r_rest=_by_row(totals, rest), r_total=_by_row(totals, whole))
    reasons = {
        "it needs three models with this item and another": rest.count(axis=1) < 3,
        "every model has the same score": totals.nunique(axis=1) == 1,
        "the models do not differ on the other items": table["r_rest"].isna(),
    }
    reason = pd.Series(np.select(list(reasons.values()), list(reasons), ""), table.index)
    return table.assign(reason=reason.where(reason != "")).rename_axis("item").reset_index()


def _by_row(x: pd.DataFrame, y: pd.DataFrame) -> pd.Series:
    x = x.where(y.notna())
    x, y = (side.sub(side.mean(axis=1), axis=0) for side in (x, y))
    xx, yy = (x * x).sum(axis=1), (y * y).sum(axis=1)
    defined = (x.count(axis=1) >= 3) & (xx > 1e-15) & (yy > 1e-15)
    return ((x * y).sum(axis=1) / np.sqrt((xx * yy).where(defined))).clip(-1, 1)
