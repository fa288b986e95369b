"""One group's mean reciprocal ranks, their trend with frequency, and the sentences that say so."""

from dataclasses import dataclass, replace

import numpy as np

from ...language import Caution, Note, Phrase, phrase
from ...lexical_probe.entries import counted_entries
from ...results.result import cells
from ...results.wording import reasons, spoken
from ...stats.estimate import Estimate
from ...stats.rater_pair import spearman
from ...stats.resampling import Bootstrap
from ...stats.retrieval import reciprocal_ranks
from . import breakdowns
from .group import ALL, Group, Rows

_FEW = 20  # entries in a band
_FEWEST_FOR_TREND = 10
_BEST = ""  # in place of a template: the best for each entry


@dataclass(frozen=True)
class Scored:
    """`tables` holds the rows of the main table, under "bands", and of each detail."""

    tables: dict[str, Rows]
    summary: Note
    notes: list[Note]


def _mrr(group: Group) -> dict[str, Estimate]:
    each = {
        template: reciprocal_ranks(group.ranks[template].to_numpy(float), group.k) for template in group.ranks.columns
    }
    return group.means({_BEST: group.scores} | each)


def _trend(group: Group) -> tuple[Estimate, int]:
    """Spearman's rho between a keyword's count and its reciprocal rank, and the number of entries with a count."""
    known = group.where(group.entries["count"].notna())
    present, cluster = np.unique(known.entries["cluster"], return_inverse=True)
    if len(present) < _FEWEST_FOR_TREND:
        return Estimate(reason=phrase("it needs ten keywords whose count is known")), len(known)
    bootstrap = Bootstrap(len(present), group.options.resamples, group.options.seed)
    found = spearman(known.entries["count"].to_numpy(float), known.scores, cluster, bootstrap)
    if found.value is None:
        found = replace(found, reason=phrase("the counts or the reciprocal ranks are all the same"))
    return found, len(known)


def _trend_in_words(trend: Estimate) -> Phrase:
    if trend.value is None:
        return phrase("The trend with frequency is undefined: {reason}.", reason=trend.reason)
    rho = spoken(trend, "+")
    if trend.side > 0:
        return phrase("It does better on more frequent keywords: Spearman's rho is {rho}.", rho=rho)
    if trend.side < 0:
        return phrase("It does better on rarer keywords: Spearman's rho is {rho}.", rho=rho)
    return phrase("No trend with frequency is shown: Spearman's rho is {rho}.", rho=rho)


def score(group: Group) -> Scored:
    parts = {band: (len(part), _mrr(part)) for band, part in group.bands()}
    whole = next(iter(parts.values()))[1] if len(parts) == 1 else _mrr(group)
    single = max(group.ranks.columns, key=lambda template: whole[template].value or 0)
    trend, counted = _trend(group)
    tables: dict[str, Rows] = {
        "bands": [{"band": band} | cells(mrr[_BEST], "mrr") | {"n_entries": n} for band, (n, mrr) in parts.items()],
        "overall": [{"k": group.k} | cells(whole[_BEST], "mrr") | {"n_entries": len(group)}],
        "trend": [cells(trend, "rho") | {"n_entries": counted}],
        "templates": [
            {"template": template, "band": band} | cells(mrr[template], "mrr") | {"n_entries": n}
            for template in group.ranks.columns
            for band, (n, mrr) in ({ALL: (len(group), whole)} | parts).items()
        ],
        "unknown_tokens": breakdowns.unknown_tokens(group),
        "answer_ranks": breakdowns.answer_ranks(group),
        "subword_accuracy": breakdowns.subword_accuracy(group),
        "subword_counts": breakdowns.subword_counts(group),
        "examples": breakdowns.examples(group),
    }
    template = "MRR at {k} is {mrr} on {entries}."
    level = Note("mrr", template, k=group.k, mrr=spoken(whole[_BEST]), entries=counted_entries(len(group)))
    notes = reasons((band, mrr[_BEST]) for band, (_, mrr) in parts.items()) + _caveats(group)
    if len(group.ranks.columns) > 1:
        level = level.then(phrase("The best single template gives {mrr}.", mrr=spoken(whole[single])))
        template = "MRR takes the best template for each entry, which flatters, and more so with many."
        notes.insert(0, Note("method", template))
    if any(n < _FEW for n, _ in parts.values()):
        notes.append(Caution("few_entries", "A band with under {count} entries has a rough interval.", count=_FEW))
    return Scored(tables, level.then(_trend_in_words(trend)), notes)


def _caveats(group: Group) -> list[Note]:
    notes: list[Note] = []
    inside = group.entries["contains_target"]
    if 0.05 <= inside.mean() < 1:
        rest = group.where(~inside)
        template = "{share:.0%} of the keywords have a target inside them. Without those, MRR is {mrr}."
        mrr = spoken(rest.means({_BEST: rest.scores})[_BEST])
        notes.append(Note("target_in_keyword", template, share=inside.mean(), mrr=mrr))
    if unknown := int((group.entries["unknown_tokens"] > 0).sum()):
        template = "In {entries} the model reads part of the keyword as unknown."
        notes.append(Note("unknown_tokens", template, entries=counted_entries(unknown)))
    return notes
