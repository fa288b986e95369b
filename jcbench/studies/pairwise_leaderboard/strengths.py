"""Which model wins head to head, and how sure is the order?"""

import numpy as np
import pandas as pd

from ...analysis import standings
from ...analysis.grouping import pool_name, with_pool
from ...analysis.options import Options
from ...analysis.selection import Selection
from ...analysis.verdict_selection import Coded, on_verdicts, select_verdicts, without_verdicts
from ...errors import listing
from ...language import Caution, Note
from ...results.result import Result, cells, frame, stacked
from ...results.wording import chance, percent, reasons, spoken
from ...spec.dataset import Dataset
from ...stats.estimate import BoolArray, Estimate
from ...stats.pairwise.bradley_terry import Strengths, bradley_terry
from ...stats.pairwise.shares import shares
from ...stats.ratings import distinct

COLUMNS = [*standings.COLUMNS, "strength", "strength_low", "strength_high"]
_MOST_JUDGES = 20  # a crowd gets no leaderboard per voter


def rank_by_strengths(dataset: Dataset, options: Options) -> Result:
    if not dataset.has_verdicts:
        return without_verdicts("leaderboard", COLUMNS, dataset)
    return with_pool(on_verdicts("leaderboard", COLUMNS, select_verdicts(dataset, options), _leaderboard))


def _leaderboard(selection: Selection) -> Result:
    coded = Coded.of(selection)
    fits = bradley_terry(coded.verdicts, coded.bootstrap)
    details = {"head_to_head": _head_to_head(coded)}
    if 1 < len(coded.judges) <= _MOST_JUDGES:
        rankings = {name: ranked(coded, coded.verdicts.judge == code) for code, name in enumerate(coded.judges)}
        details["by_judge"] = stacked(rankings, "judge")
    summary = [sentence for fit in fits for sentence in _headline(coded, fit)]
    if len(fits) > 1:
        apart = Caution(
            "never_compared",
            "The models fall into {count} groups that were never compared with each other. Means, ranks and p_best "
            "hold within a group, and say nothing across groups.",
            count=len(fits),
        )
        summary.insert(0, apart)
    table = _table(coded, fits)
    table["pool"] = [pool_name(group - 1) for group in table["group"]] if len(fits) > 1 else pool_name(0)
    notes = [
        Note(
            "method",
            "mean is the chance of beating an average opponent, that is, one of the other models drawn at random. It "
            "comes from a Bradley-Terry fit with a position term for each judge; a tie is half a win.",
        ),
        *reasons((coded.models[model], fit.mean(at)) for fit in fits for at, model in enumerate(fit.models)),
    ]
    if len(unbounded := table.loc[table["strength"].isna(), "model"]):
        notes.append(
            Caution(
                "unbounded_strength",
                "{models}: no strength is given, since verdicts that all go one way leave it unbounded. The mean's "
                "interval allows for upsets that were not seen.",
                models=listing(unbounded),
            )
        )
    if tangled := sorted({coded.judges[judge] for fit in fits for judge in fit.judges[np.isnan(fit.position)]}):
        summary.append(
            Caution(
                "position_confounded",
                "The order shown to {judges} went with the models, so a liking for one position cannot be told from "
                "strength, and is in these means. Judge both orders.",
                judges=listing(tangled),
            )
        )
    if unranked := sorted(set(selection.answers["model"]) - set(coded.models)):
        notes.append(
            Caution("not_ranked", "Not ranked, for lack of verdicts here: {models}.", models=listing(unranked))
        )
    return Result("leaderboard", table, details, notes + coded.notes(), summary)


def ranked(coded: Coded, keep: BoolArray) -> pd.DataFrame:
    """The leaderboard of some of the verdicts, under the same resamples."""
    verdicts = coded.verdicts.where(keep)
    return _table(coded, bradley_terry(verdicts, coded.bootstrap))


def _table(coded: Coded, fits: list[Strengths]) -> pd.DataFrame:
    rows = []
    for group, fit in enumerate(fits, 1):
        ranks = fit.ranks
        for at in np.argsort(ranks.rank, kind="stable"):
            strength = fit.log_odds(at)
            rows.append(
                {"group": group, "model": coded.models[fit.models[at]], **cells(fit.mean(at), "mean")}
                | {"rank": ranks.rank[at], "rank_low": ranks.low[at], "rank_high": ranks.high[at]}
                | {"p_best": ranks.first[at].mean(), "n_items": fit.items[at], "strength": strength.value}
                | {"strength_low": strength.low, "strength_high": strength.high}
            )
    table = frame(rows, ["group"] * (len(fits) > 1) + COLUMNS).astype(dict.fromkeys(COLUMNS[-3:], float))
    return table.astype(dict.fromkeys(["rank_low", "rank_high"], "int64" if table["rank_low"].notna().all() else float))


def _headline(coded: Coded, fit: Strengths) -> list[Note]:
    ranks, names = fit.ranks, [coded.models[model] for model in fit.models]
    leader, second = np.argsort(ranks.rank, kind="stable")[:2]
    mean = percent(fit.mean(leader))
    if ranks.rank[second] == 1:
        tied = listing(name for name, rank in zip(names, ranks.rank, strict=True) if rank == 1)
        return [
            Note(
                "tied_leaders",
                "{models} share the best chance of beating an average opponent, {mean}.",
                models=tied,
                mean=mean,
            )
        ]
    best = Note(
        "leader",
        "{model} has the best chance of beating an average opponent, {mean}."
        if np.isnan(fit.position).any()
        else "With position taken out, {model} has the best chance of beating an average opponent, {mean}.",
        model=names[leader],
        mean=mean,
    )
    lead, first = fit.lead(leader, second), ranks.first[leader].mean()
    if lead.value is None or lead.low is None or lead.high is None or np.isnan(first):
        return [best]
    firmness = Note(
        "clear_lead" if lead.side else "chance_lead",
        "Its lead over {second} is {lead}; it is first in {share} of resamples."
        if lead.side
        else "Its lead over {second} is {lead}, which could be chance; it is first in {share} of resamples."
        if first < 0.975
        else "Its lead over {second} is {lead}, which could be chance.",
        second=names[second],
        lead=spoken(Estimate(100 * lead.value, 100 * lead.low, 100 * lead.high), unit=" percentage points"),
        share=chance(first),
    )
    return [best.then(firmness)]


def _head_to_head(coded: Coded) -> pd.DataFrame:
    """Plain win rates, in which a reader can see what one scale of strength hides."""
    verdicts, names = coded.verdicts, np.array(coded.models, dtype=object)
    low, high = np.minimum(verdicts.first, verdicts.second), np.maximum(verdicts.first, verdicts.second)
    won, (leads, match) = np.where(verdicts.first == low, verdicts.outcome, 1 - verdicts.outcome), distinct(low, high)
    size = np.bincount(match)
    weight = (np.bincount(match[distinct(verdicts.pair)[0]]) / size)[match]
    rates = shares(won * weight, weight, match, verdicts.cluster, coded.bootstrap)
    return frame(
        {"model_a": a, "model_b": b, **cells(rate, "win_rate"), "n_verdicts": count}
        for a, b, rate, count in zip(names[low[leads]], names[high[leads]], rates, size, strict=True)
    )
