"""Signs of a wrong reference: the best models are marked down, for answers that are alike and unlike it."""

from itertools import combinations

import numpy as np
import pandas as pd

from ...analysis.overlap import overlap
from ...analysis.selection import Selection
from ...judging.choices import chosen
from ...results.result import records
from ...spec.items import Item
from ...stats.estimate import BoolArray
from ...stats.item_quality import Separation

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
    known = selection.dataset.items.reindex(columns=["item", "reference", "exact_match", "choices", "answer_index"])
    fields = {row["item"]: row for row in records(known)}
    answers = selection.answers.dropna(subset="text")
    texts = dict(zip(zip(answers["item"], answers["model"], strict=True), answers["text"], strict=True))
    models, rows = np.array(selection.sample.models, dtype=object), []
    for item, those in zip(items, best, strict=True):
        given = [text for model in models[those] if (text := texts.get((item, model))) is not None]
        rows.append(_overlaps(Item(item, fields.get(item, {})), given) if len(given) > 1 else (np.nan, np.nan))
    return pd.DataFrame(rows, columns=["answer_overlap", "reference_overlap"], dtype=float)


def _overlaps(item: Item, texts: list[str]) -> tuple[float, float]:
    """Multiple-choice answers are alike if they name one choice, and the key is their reference."""
    if item.exact_match and isinstance(item.fields["choices"], list):
        picks = [chosen(item, text) for text in texts]
        same = [first is not None and first == second for first, second in combinations(picks, 2)]
        return float(np.mean(same)), float(np.mean([pick == item.fields["answer_index"] for pick in picks]))
    if (reference := item.fields.get("reference")) is None or not str(reference).strip():
        return np.nan, np.nan
    alike = np.mean([overlap(first, second) for first, second in combinations(texts, 2)])
    return float(alike), float(np.mean([overlap(text, str(reference)) for text in texts]))


def suspect(table: pd.DataFrame, multiple_choice: bool) -> pd.Series:
    """Models share a style that references lack, so the items that are not marked down set the standard."""
    alike = table["answer_overlap"]
    gap, ordinary = alike - table["reference_overlap"], ~table["marked_down"] & alike.notna()
    least_alike, least_gap = 0.5, 0.2
    if multiple_choice:
        least_alike = 1.0  # with so few choices, some wrong answers coincide by luck
    elif ordinary.sum() >= _FEWEST_ORDINARY:
        least_alike = min(float(alike[ordinary].quantile(0.25)), 0.9 * alike[ordinary].median())
        least_gap = max(float(gap[ordinary].quantile(0.75)), 0.02)
    return table["marked_down"] & (alike >= least_alike) & (gap > least_gap + 1e-9)
