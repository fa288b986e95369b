"""A row per item, flagged where its judges differ, its models do not, or its reference looks wrong."""

import numpy as np
import pandas as pd

from ...analysis.grouping import by_group, sample_notes
from ...analysis.rotated_design import rotation_size
from ...analysis.sample import Sample
from ...analysis.selection import Selection
from ...errors import counted, listing
from ...language import Caution, Note
from ...results.result import Result
from ...results.wording import spoken
from ...spec.dataset import EXACT_MATCH
from ...stats.estimate import Estimate, FloatArray, ratio
from ...stats.item_quality import Disagreement, disagreement, false_discovery, levelled, separation
from ...stats.resampling import interval
from .disputed_answers import disputed_answers, judges_reasons
from .suspect_references import marked_down, overlaps, suspect

FLAGS = ["suspect_reference", "disputed", "marked_down", "no_separation"]
COLUMNS = [
    *("item", "mean", "disagreement", "ci_low", "ci_high", "p_value", "p_adjusted", "separation", "p_separation"),
    *("discrimination", "best_drop", "answer_overlap", "reference_overlap", *FLAGS, "n_models", "n_judges"),
]
LEVEL = 0.05
MOST_EXPLAINED = 100
_NAMED = 5


def flag_items(selection: Selection) -> Result:
    return by_group("items", COLUMNS, selection.with_exact_if_apart(), _items)


def _items(selection: Selection) -> Result:
    sample = selection.sample
    codes, scores = levelled(sample.ratings)
    names = [sample.items[code] for code in codes]
    rotation = selection.once(rotation_size)
    differing, apart = disagreement(scores, bool(rotation)), separation(scores, sample.ratings)
    table = overlaps(selection, names, apart.best).assign(
        item=names,
        mean=apart.mean.clip(*sample.scale),
        disagreement=differing.value,
        ci_low=differing.low,
        ci_high=differing.high.clip(max=np.maximum(differing.value, np.ptp(sample.scale) / np.sqrt(2))),
        p_value=differing.p_value,
        p_adjusted=false_discovery(differing.p_value),
        separation=apart.spread,
        p_separation=apart.p_value,
        discrimination=apart.discrimination,
        best_drop=apart.best_drop,
        marked_down=marked_down(apart, sample.scale),
        n_models=np.isfinite(scores).any(axis=2).sum(axis=1),
        n_judges=np.isfinite(scores).any(axis=1).sum(axis=1),
    )
    table = table.assign(disputed=table["p_adjusted"] < LEVEL, no_separation=_flat(table))
    table = table.assign(suspect_reference=suspect(table, sample.judges == [EXACT_MATCH]))[COLUMNS]
    table = table.sort_values([*FLAGS, "disagreement"], ascending=False, kind="stable", ignore_index=True)

    flagged = list(table.loc[table[FLAGS].any(axis=1), "item"])
    answers = disputed_answers(selection, names, scores)
    reasons = judges_reasons(selection, answers, flagged[:MOST_EXPLAINED])
    summary = [
        *_on_disagreement(table, _typical(sample, differing)),
        _on_separation(table, sample.scale),
        *_on_references(table),
    ]
    notes = _notes(table, reasons, len(flagged))
    if rotation == 1:
        notes.append(
            Note(
                "one_judge_an_item",
                "With one judge an item, an item's measures are partly its judge's, and only items on which all models "
                "tie are flagged for not separating them.",
            )
        )
    if len(selection.exact):
        notes.append(
            Note("multiple_choice_apart", "Multiple-choice items are not in this table. --by axis includes them.")
        )
    details = {"disputed_answers": answers, "reasons": reasons}
    return Result("items", table, details, notes + sample_notes(selection), summary)


def _flat(table: pd.DataFrame) -> pd.Series:
    """Noisy judges alone would make every item flat, so it must also be far flatter than the usual item."""
    spread = table["separation"]
    usual = spread[spread > 1e-5].median()
    return (spread <= 1e-5) | ((table["p_separation"] > LEVEL) & (spread <= usual / 2))


def _typical(sample: Sample, found: Disagreement) -> Estimate:
    ratings = sample.ratings
    cluster = ratings.cluster[np.unique(ratings.item, return_index=True)[1]]
    sums, sizes = (
        np.bincount(cluster, values, ratings.clusters)
        for values in (np.nansum(found.variances, axis=1), np.isfinite(found.variances).sum(axis=1))
    )
    if not sizes.any():
        return Estimate()

    def deviation(counts: FloatArray) -> FloatArray:
        return np.sqrt(ratio(sums @ counts, sizes @ counts))

    value, replicates = sample.bootstrap.observed(deviation), sample.bootstrap.replicates(deviation)
    return interval(float(value), replicates, int((sizes > 0).sum()), bounds=(0, np.inf))


def _on_disagreement(table: pd.DataFrame, typical: Estimate) -> list[Note]:
    if typical.value is None:
        return [Note("needs_data", "Finding where judges disagree takes two judges of the same answers.")]
    if typical.value < 1e-5:
        return [Note("disagreement", "Leniency aside, the judges agree on every answer.")]
    usual = Note(
        "disagreement",
        "Leniency aside, judges' scores of one answer have a standard deviation of {typical}.",
        typical=spoken(typical, unit=" points"),
    )
    if table["p_value"].isna().all():
        return [usual]
    ranked = table.dropna(subset="disagreement").sort_values("disagreement", ascending=False, kind="stable")
    if not ranked["disputed"].any():
        text = Note(
            "no_disputed_items",
            "They differ most on the items {names}, but none stands out by more than chance would give.",
            names=listing(ranked.loc[ranked["disagreement"] > 0, "item"].head(3)),
        )
        return [usual, text]
    names = ranked.loc[ranked["disputed"], "item"]
    text = Note(
        "disputed_items",
        "They differ by more than chance would give on {count}: {names}.",
        count=counted(len(names), "item"),
        names=listing(names, _NAMED),
    )
    return [usual, text]


def _on_separation(table: pd.DataFrame, scale: tuple[float, float]) -> Note:
    if table["separation"].isna().all():
        return Note("needs_data", "Finding items that separate no models takes two models on the same item.")
    flat = table[table["no_separation"]]
    if flat.empty:
        return Note("separation", "No item stands out for failing to separate the models.")
    share = (flat["mean"] - scale[0]) / (scale[1] - scale[0])
    return Note(
        "separation",
        "The models are not separated on {count} of {total:,} ({easy:,} near the top of the scale, {hard:,} near the "
        "bottom): {names}.",
        count=counted(len(flat), "item"),
        total=int(table["separation"].notna().sum()),
        easy=int((share >= 0.85).sum()),
        hard=int((share <= 0.15).sum()),
        names=listing(flat["item"], _NAMED),
    )


def _on_references(table: pd.DataFrame) -> list[Note]:
    down = table[table["marked_down"]].sort_values("best_drop", ascending=False, kind="stable")
    unread, suspects = down["answer_overlap"].isna(), down["suspect_reference"]
    sentences = [
        (
            suspects,
            Caution(
                "suspect_references",
                "Check the reference of {count}: {names}. Even the best models are marked down there, while their "
                "answers resemble each other and not the reference. This is a lead, not proof: models can share a "
                "mistake.",
                count=counted(int(suspects.sum()), "item"),
                names=listing(down.loc[suspects, "item"], _NAMED),
            ),
        ),
        (
            ~suspects & ~unread,
            Note(
                "marked_down",
                "On {count} the best models are marked down, but the texts do not point to the reference: {names}.",
                count=counted(int((~suspects & ~unread).sum()), "item"),
                names=listing(down.loc[~suspects & ~unread, "item"], _NAMED),
            ),
        ),
        (
            unread,
            Note(
                "marked_down",
                "Even the best models are marked down on {count}: {names}. Without a reference and two answers' "
                "texts, a hard item cannot be told from a faulty one.",
                count=counted(int(unread.sum()), "item"),
                names=listing(down.loc[unread, "item"], _NAMED),
            ),
        ),
    ]
    if down.empty and table["best_drop"].notna().any():
        return [
            Note(
                "none_marked_down",
                "On no item are the best models marked far down, as a wrong reference would make them.",
            )
        ]
    return [text for rows, text in sentences if rows.any()]


def _notes(table: pd.DataFrame, reasons: pd.DataFrame, flagged: int) -> list[Note]:
    notes = [
        Note(
            "method",
            "An item has only its few answers, so its measures are rough. The interval is that of disagreement, and "
            "there is none where it is zero; the other measures describe these answers and have none.",
        )
    ]
    if tested := int(table["p_value"].notna().sum()):
        notes.append(
            Note(
                "method",
                "By chance alone about {expected:.1f} of {count} would have a p_value below 0.05; {found:,} do. "
                "disputed goes by p_adjusted, which holds the expected share of false flags to 5%.",
                expected=LEVEL * tested,
                count=counted(tested, "item"),
                found=int((table["p_value"] < LEVEL).sum()),
            )
        )
    if flagged:
        notes.append(
            Note(
                "method",
                "Flags are for reading, not for deleting: an item may fail to separate these models by luck, and "
                "dropping items for their scores biases the leaderboard.",
            )
        )
    if flagged > MOST_EXPLAINED:
        notes.append(
            Note("reasons_cut", "Judges' reasons are kept for the first {count} flagged items.", count=MOST_EXPLAINED)
        )
    if len(reasons) and reasons["reason"].isna().all():
        notes.append(Note("no_reasons", "The scores come without the judges' reasons."))
    return notes
