"""The poster's statistics that no jcbench study gives: the tests across models, and discrimination."""

import numpy as np
import pandas as pd
from scipy import stats

GOOD, POOR = 0.3, 0.1  # the poster's limits for an item's discrimination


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
    rest = (totals.sum() - totals) / (totals.count() - 1).where(totals.count() != 1)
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
    varies = (x.where(y.notna()).var(axis=1) > 1e-15) & (y.var(axis=1) > 1e-15)
    return x.corrwith(y, axis=1).where(varies & (y.count(axis=1) >= 3)).clip(-1, 1)
