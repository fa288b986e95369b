"""The ranking by judges related to neither model of a pair, and whether anything would change its winner."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ...analysis.grouping import by_group, sample_notes, with_pool
from ...analysis.relatives import Relatives
from ...analysis.selection import Selection
from ...analysis.standings import Standings, held_note
from ...analysis.verdict_selection import on_verdicts
from ...language import Caution, Note, phrase
from ...results.result import Result, cells, frame
from ...results.wording import spoken
from ...spec.dataset import EXACT_MATCH
from ...stats.recusal import Recusal
from .contest import Contest, without_relatives
from .winner import Winner, among_the_rest, bias_at_stake, missing_judge

NAME = "fair-ranking"
COLUMNS = ["model", "rank", "rank_low", "rank_high", "p_best", "n_items"]
_PAIRS = ["model_a", "model_b", "judges", "difference", "ci_low", "ci_high", "reason"]


def rank_scores(selection: Selection, lengths: bool = True) -> Result:
    known = Relatives.of(selection.dataset, selection.options)
    # Choices that were all refused are scored as wrong, with no judgment on record.
    study = partial(
        _study, replace(known, own=known.own | {EXACT_MATCH: []}, family=known.family | {EXACT_MATCH: ""}), lengths
    )
    return with_pool(by_group(NAME, COLUMNS, selection.with_exact_if_apart(), study, pools=True))


def rank_verdicts(selection: Selection, lengths: bool = True) -> Result:
    study = partial(_study, Relatives.of(selection.dataset, selection.options), lengths)
    return with_pool(on_verdicts(NAME, COLUMNS, selection, study, pools=True))


def _study(relatives: Relatives, lengths: bool, selection: Selection) -> Result:
    whole, neutral = Contest.of(selection), without_relatives(selection, relatives)
    if len(whole.models) < 2:
        return Result(NAME, frame([], COLUMNS), summary=[Note("needs_data", "A ranking needs two models.")])
    if neutral.scores.empty:
        contest = replace(whole, ratings=whole.ratings.where(whole.ratings.score < -np.inf), items=whole.items[:0])
    else:
        contest = Contest.of(neutral).among(whole.models)
    found = contest.recused(relatives)
    winner = Winner.of(found, whole.models)
    stake, at_stake = bias_at_stake(whole, relatives)
    details = {"pairs": _pairs(contest, found), "winner": frame([winner.cells() | stake])}
    headline = winner.in_words(whole.unit, stake["plain_leader"], bool(whole.related(relatives).any()))
    summary = [headline.then(*among_the_rest(found, whole))]
    summary += held_note([whole.models[at] for at in found.held])
    summary += missing_judge(found, contest, relatives) + at_stake
    notes = [_METHOD.then(_OF_VERDICTS) if whole.of_verdicts else _METHOD, *_cycle(found)]

    adjusted = contest.at_equal_length(relatives, selection.answers) if lengths and len(contest.items) else None
    if adjusted and adjusted.ranks.rank.any():
        details |= {"with_length": _table(contest, adjusted), "pairs_with_length": _pairs(contest, adjusted)}
        summary += _with_length(winner, Winner.of(adjusted, whole.models), whole.unit)
        notes.append(_LENGTH)
    if not whole.of_verdicts:
        tables, said = _by_people(selection, winner)
        details, summary = details | tables, summary + said
        notes += sample_notes(selection)
    return Result(NAME, _table(contest, found), details, notes, summary)


_METHOD = Note(
    "method",
    "Each pair of models is compared only by the judges related to neither, and models are ranked by the pairs that "
    "they win. Intervals hold for further items with these judges; a taste that those judges share stays in.",
)
_OF_VERDICTS = phrase(
    "A difference is one model's wins less its losses against the other, as fitted to all verdicts. The leaderboard's "
    "lead is another measure: it is in the chance of winning under a judge whom order does not sway."
)
_LENGTH = Note(
    "method",
    "with_length ranks the models as if their answers were equally long. That also takes out whatever real merit goes "
    "with length.",
)


def _order(found: Recusal) -> np.ndarray:
    ranks = found.ranks
    return np.lexsort((-np.nan_to_num(ranks.first.mean(axis=1)), ranks.rank, ranks.rank == 0))


def _table(contest: Contest, found: Recusal) -> pd.DataFrame:
    ranks = found.ranks
    items = contest.ratings.distinct_per_model(pd.factorize(contest.items)[0])
    columns = contest.models, ranks.rank, ranks.low.astype(int), ranks.high.astype(int), ranks.first.mean(axis=1), items
    table = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True))).iloc[_order(found)].reset_index(drop=True)
    return table.assign(rank=table["rank"].where(table["rank"] > 0))


def _pairs(contest: Contest, found: Recusal) -> pd.DataFrame:
    order, rows = _order(found).tolist(), []
    for a, b in ((a, b) for at, a in enumerate(order) for b in order[at + 1 :]):
        pair = found.pairs[a, b]
        judges, reason = sorted({contest.judges[contest.seats[seat]] for seat in pair.judges}), pair.difference.reason
        if pair.difference.value is None:
            reason = phrase("these judges do not link the two" if judges else "no judge is unrelated to both")
        names = {"model_a": contest.models[a], "model_b": contest.models[b], "judges": ", ".join(judges) or None}
        rows.append(names | cells(pair.difference, "difference") | {"reason": reason})
    return frame(rows, _PAIRS)


def _cycle(found: Recusal) -> list[Note]:
    rank = found.ranks.rank
    upsets = sum(rank[a] >= rank[b] and (pair.difference.value or 0) > 1e-9 for (a, b), pair in found.pairs.items())
    template = "Pairs rest on different judges, and {count:,} of them go against this order, or round in a circle."
    return [Caution("cycle", template, count=upsets)] if upsets else []


def _with_length(plain: Winner, adjusted: Winner, unit: str) -> list[Note]:
    if plain.model is None or adjusted.model in (None, plain.model):
        return []
    template = "With length allowed for, {model} is first instead, ahead of {rival} by {lead}."
    lead = spoken(adjusted.lead, "", unit)
    return [Caution("length_changes_winner", template, model=adjusted.model, rival=adjusted.rival, lead=lead)]


def _by_people(selection: Selection, winner: Winner) -> tuple[dict[str, pd.DataFrame], list[Note]]:
    """People are no clean anchor for a bias, but a reader must know if they would pick another model."""
    people = selection.people[selection.people["model"].isin(selection.scores["model"].unique())]
    if people.empty or selection.only(people).mixes_scales:
        return {}, []
    standings = Standings.of(selection.only(people).sample)
    if winner.model not in standings.names[1:] or standings.means.unadjusted:
        return {}, []
    lead = standings.lead(0, standings.names.index(str(winner.model)))
    if lead.low is None or not lead.value:
        return {}, []
    row = {"model_a": standings.names[0], "model_b": winner.model, **cells(lead, "difference")}
    return {"by_people": frame([row])}, [
        Caution(
            "people_disagree" if lead.side else "people_may_disagree",
            "People put {model} first, ahead of {winner} by {lead}."
            if lead.side
            else "People put {model} first, ahead of {winner} by {lead}, which could be chance.",
            model=standings.names[0],
            winner=winner.model,
            lead=spoken(lead, "", " points"),
        )
    ]
