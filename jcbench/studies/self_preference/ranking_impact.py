"""What self-preference could do to the ranking."""

import numpy as np
import pandas as pd

from ...analysis.panel import Panel
from ...analysis.sample import Sample
from ...analysis.standings import Standings
from ...errors import listing
from ...language import Note, Phrase, phrase
from ...results.result import cells, frame, stacked
from ...results.wording import chance, spoken
from ...stats.estimate import BoolArray
from ...stats.recusal import bias_to_erase

WHOLE, RECUSED = phrase("whole panel"), phrase("each judge recused from its family")
_ERASE = ("bias_to_erase", "bias_to_erase_low", "bias_to_erase_high")


def consequences(panel: Panel, sample: Sample) -> tuple[dict[str, pd.DataFrame], list[Note]]:
    """The leaderboard under panels with fewer conflicts of interest, and a sentence on how the leader fares."""
    ratings, family = sample.ratings, panel.relatives.family
    whole = Standings.of(sample)
    if len(whole.names) < 2:
        return {}, []
    leader = whole.names[0]
    kin = [name for name in whole.names if family[name] == family[leader]]
    related = panel.kinship.related[ratings.model, ratings.judge]
    judge_family = np.array([family[name] for name in sample.judges])[ratings.judge]
    kept: dict[str, BoolArray] = {RECUSED: ~related}
    kept |= {_without(name): judge_family != name for name in np.unique(judge_family[related])}
    rankings: dict[str, Standings] = {WHOLE: whole}
    for label, keep in kept.items():
        if not keep.all() and len(np.unique(ratings.model[keep])) == len(whole.names):
            rankings[label] = Standings.of(sample, ratings.where(keep))
    # A ranking whose models share no judge ranks the judges' leniency as much as the models.
    rankings = {
        label: ranking
        for label, ranking in rankings.items()
        if ranking is whole or "judge" not in ranking.means.unadjusted
    }

    rows = []
    for label, ranking in rankings.items():
        place = ranking.names.index(leader)
        rival = ranking.second if place == 0 else 0
        rows.append(
            {
                "panel": label,
                "leader": leader,
                "rank": int(ranking.ranks.rank[place]),
                "rival": ranking.names[rival],
            }
            | cells(ranking.lead(place, rival), "lead")
            | {"p_leader_first": ranking.chance_first([leader]), "p_family_first": ranking.chance_first(kin)}
        )
    favoured = related & (ratings.model == whole.codes[0])
    erase = bias_to_erase(ratings, whole.codes[0], favoured * 1.0, sample.bootstrap, np.ptp(whole.scale))
    rows[0] |= dict(zip(_ERASE, (erase.value, erase.low, erase.high), strict=True))
    tables = {label: ranking.table() for label, ranking in rankings.items() if label != WHOLE}
    details = {"consequence": frame(rows).astype(dict.fromkeys(_ERASE, float))}
    if tables:
        details["without_own_family"] = stacked(tables, "panel")

    lead = Note(
        "lead",
        "{leader} leads {second} by {lead}.",
        leader=leader,
        second=whole.names[whole.second],
        lead=spoken(whole.lead(), "", " points"),
    )
    said = []
    if erase.value is not None:
        judges = listing(name for name in sample.judges if family[name] == family[leader])
        said.append(
            phrase(
                "A bias of {bias:.2f} points for it from {judges} would erase that.", bias=erase.value, judges=judges
            )
        )
    if "judge" in whole.means.unadjusted:
        said.append(phrase("Some models share no judge, so that lead may be their judges' leniency."))
    label = next((name for name in (_without(family[leader]), RECUSED) if name in rankings), "")
    if label and np.isfinite(rankings[label].chance_first([leader])):
        said.append(_without_conflict(rankings[label], label == RECUSED, leader, kin))
    return details, [lead.then(*said)]


def _without(family: str) -> Phrase:
    return phrase("without {family} judges", family=family)


def _without_conflict(ranking: Standings, recused: bool, leader: str, kin: list[str]) -> Phrase:
    first = ranking.names[0]
    return phrase(
        "{condition}, {outcome}; {leader} is first in {share} of resamples, and its family in {family_share}."
        if len(kin) > 1
        else "{condition}, {outcome}; {leader} is first in {share} of resamples.",
        condition=phrase("With each judge recused from its own family" if recused else "Without its family's judges"),
        outcome=phrase("it stays first") if first == leader else phrase("{model} is first", model=first),
        leader=leader,
        share=chance(ranking.chance_first([leader])),
        family_share=chance(ranking.chance_first(kin)),
    )
