"""Signs of a wrong reference: the best models are marked down, for answers that are alike and unlike it."""

from itertools import combinations

import numpy as np
import pandas as pd

from ...stats.estimate import BoolArray
from ...stats.item_quality import Separation
from ..selection import Selection
from ..self_preference.texts import overlap

_NORMAL_MAD = 1.4826
_FEWEST_ORDINARY = 8


def marked_down(found: Separation, scale: tuple[float, float]) -> BoolArray:
    """Far below their usual scores: by the standard of the other items, or into the scale's lowest quarter."""
    drop, span = found.best_drop, scale[1] - scale[0]
    if np.isnan(drop).all():
        return np.zeros(len(drop), dtype=bool)
    usual = np.nanmedian(drop)
    unusual = drop - usual > max(2.5 * _NORMAL_MAD * np.nanmedian(np.abs(drop - usual)), 0.15 * span)
    return unusual | ((found.best_mean <= scale[0] + span / 4) & (drop >= span / 4))


def overlaps(selection: Selection, items: list[str], best: BoolArray) -> pd.DataFrame:
    """By item: the best models' answers' mean overlap with each other, and with the reference."""
    fields = selection.dataset.items.reindex(columns=["item", "reference"]).dropna()
    references = dict(zip(fields["item"], map(str, fields["reference"]), strict=True))
    answers = selection.answers.dropna(subset="text")
    texts = dict(zip(zip(answers["item"], answers["model"], strict=True), answers["text"], strict=True))
    models, rows = np.array(selection.sample.models, dtype=object), []
    for item, chosen in zip(items, best, strict=True):
        given = [text for model in models[chosen] if (text := texts.get((item, model))) is not None]
        if len(given) < 2 or not references.get(item, "").strip():
            rows.append((np.nan, np.nan))
            continue
        alike = np.mean([overlap(first, second) for first, second in combinations(given, 2)])
        rows.append((alike, np.mean([overlap(text, references[item]) for text in given])))
    return pd.DataFrame(rows, columns=["answer_overlap", "reference_overlap"], dtype=float)


def suspect(table: pd.DataFrame) -> pd.Series:
    """Models share a style that references lack, so the items that are not marked down set the standard."""
    alike = table["answer_overlap"]
    gap, ordinary = alike - table["reference_overlap"], ~table["marked_down"] & alike.notna()
    least_alike, least_gap = 0.5, 0.2
    if ordinary.sum() >= _FEWEST_ORDINARY:
        least_alike = min(alike[ordinary].quantile(0.25), 0.9 * alike[ordinary].median())
        least_gap = max(gap[ordinary].quantile(0.75), 0.02)
    return table["marked_down"] & (alike >= least_alike) & (gap > least_gap + 1e-9)
