"""What lies behind a mean reciprocal rank: unknown tokens, answers that the keyword gives away, and subwords."""

import json

import numpy as np
import pandas as pd

from ...results.result import cells
from ...spec.hashing import digest
from .group import ALL, Group, Rows

_MOST_SUBWORDS = 6
_SHOWN_RANKS = 10
_EXAMPLES = 3  # of each band


def unknown_tokens(group: Group) -> Rows:
    rows: Rows = []
    for band, part in group.bands():
        unknown = part.entries["unknown_tokens"] > 0
        rows.append(
            {"band": band, "n_unknown": int(unknown.sum())}
            | cells(part.means({"": unknown})[""], "share")
            | {"n_predicting_unknown": int((part.entries["unknown_rank"] <= group.k).sum()), "n_entries": len(part)}
        )
    return rows


def answer_ranks(group: Group) -> Rows:
    """The share of entries whose answer comes at each rank, with and without a target inside the keyword."""
    inside, shown = group.entries["contains_target"], min(group.k, _SHOWN_RANKS)
    spans = {str(rank): (rank, rank) for rank in range(1, shown + 1)}
    spans |= {f"{shown + 1}-{group.k}": (shown + 1, group.k)} if group.k > shown else {}
    rows: Rows = []
    for label, part in ((ALL, group), ("inside", group.where(inside)), ("outside", group.where(~inside))):
        if len(part):
            best = part.best_rank
            columns = {name: (low <= best) & (best <= high) for name, (low, high) in spans.items()}
            rows += [
                {"answer": label, "place": name} | cells(share, "share") | {"n_entries": len(part)}
                for name, share in part.means(columns | {f">{group.k}": best > group.k}).items()
            ]
    return rows


def _by_subwords(group: Group) -> dict[str, pd.Series]:
    sizes = group.entries["n_subwords"].clip(1, _MOST_SUBWORDS)
    return {f"{size}{'+' * (size == _MOST_SUBWORDS)}": sizes == size for size in range(1, _MOST_SUBWORDS + 1)}


def subword_accuracy(group: Group) -> Rows:
    """The share of entries with a target among the first k predictions of some template."""
    return [
        {"band": band, "subwords": label}
        | cells(some.means({"": some.best_rank <= group.k})[""], "accuracy")
        | {"n_entries": len(some)}
        for band, part in group.bands()
        for label, chosen in _by_subwords(part).items()
        if len(some := part.where(chosen))
    ]


def subword_counts(group: Group) -> Rows:
    rows: Rows = []
    for band, part in group.bands():
        chosen = _by_subwords(part)
        rows += [
            {"band": band, "subwords": label} | cells(share, "share") | {"n_entries": int(chosen[label].sum())}
            for label, share in part.means(chosen).items()
        ]
    return rows


def examples(group: Group) -> Rows:
    """Drawn at random, so that they are neither the successes nor the failures. Each shows its best template."""
    rows: Rows = []
    for band, part in group.bands():
        lots = np.argsort([digest(group.options.seed, word) for word in part.entries["keyword"]], kind="stable")
        rows += [
            {
                "band": band,
                "keyword": entry["keyword"],
                "subwords": " ".join(json.loads(entry["subwords"])),
                "targets": ", ".join(json.loads(entry["targets"])),
                "sentence": entry["sentence"],
                "predictions": ", ".join(json.loads(entry["predictions"])[: group.k]),
                "answer": entry["answer"],
                "rank": int(entry["best_rank"]),
            }
            for entry in part.entries.iloc[lots[:_EXAMPLES]].to_dict("records")
        ]
    return rows
