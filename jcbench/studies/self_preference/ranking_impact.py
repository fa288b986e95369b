"""What self-preference could do to the ranking."""

import numpy as np
import pandas as pd

from ...analysis.panel import Panel
from ...analysis.standings import Standings
from ...errors import listing
from ...language import Caution, Note, Phrase, phrase
from ...results.result import cells, frame, stacked
from ...stats.estimate import BoolArray
from ...stats.recusal import bias_to_erase

WHOLE, RECUSED = phrase("whole panel"), phrase("each judge recused from its family")
_ERASE = ("bias_to_erase", "bias_to_erase_low", "bias_to_erase_high")


def consequences(panel: Panel, judge: str) -> tuple[dict[str, pd.DataFrame], list[Note]]:
    """The leaderboard under panels with fewer conflicts of interest, from the scores on this judge's scale."""
    sample = panel.same_scale(judge)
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

    if sample is panel.sample:
        return details, []
    note = Caution(
        "several_scales",
        "Each estimate is on its judge's own scale. The ranking is that of {judges}, who share one.",
        judges=listing(sample.judges[code] for code in sorted(sample.rows["judge"].unique())),
    )
    return details, [note]


def _without(family: str) -> Phrase:
    return phrase("without {family} judges", family=family)
