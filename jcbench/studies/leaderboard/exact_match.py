"""Multiple-choice results as a check on the judged ranking: no judge has a hand in them."""

import numpy as np
import pandas as pd

from ...analysis.selection import Selection
from ...analysis.standings import Standings
from ...language import Note, phrase
from ...results.result import cells, frame
from ...results.wording import spoken
from ...stats.correlation import rank_correlation


def against_exact_match(selection: Selection, rankings: dict[str, Standings]) -> tuple[pd.DataFrame, list[Note]]:
    """A row per multiple-choice axis and ranking, and a sentence on each axis for the first ranking, the panel's."""
    axes, rows, sentences = selection.column(selection.exact, "axis"), [], list[Note]()
    for axis in sorted(axes.unique()):
        exact = Standings.of(selection.only(selection.exact[axes == axis]).sample)
        for judge, standings in rankings.items():
            both = [name for name in standings.names if name in exact.names]
            x, y = (np.array([side.mean(side.names.index(name)).value for name in both]) for side in (standings, exact))
            rho, leader = rank_correlation(x, y, seed=selection.options.seed).estimate, standings.names[0]
            place = exact.names.index(leader) if leader in exact.names else None
            rank = None if place is None else int(exact.ranks.rank[place])
            rows.append(
                {"axis": axis, "judge": judge, **cells(rho, "rho"), "p_value": rho.p_value, "n_models": len(both)}
                | {"leader": leader, "rank_of_leader": rank, "reason": rho.reason}
            )
            if judge == next(iter(rankings)) and place is not None and len(exact.names) > 1:
                text = Note(
                    "exact_match",
                    "On {axis}, which needs no judge, {standing}.",
                    axis=axis,
                    standing=_standing(exact, place),
                )
                order = phrase("The two orders correlate at {rho}.", rho=spoken(rho))
                sentences.append(text if rho.value is None else text.then(order))
    return frame(rows), sentences


def _standing(exact: Standings, place: int) -> str:
    name, rival = exact.names[place], int(place == 0)
    rank = exact.ranks.rank[place]
    where = phrase("{model} ranks {rank} of {models}", model=name, rank=rank, models=len(exact.names))
    if rank == 1:
        where = phrase(
            "{model} is first too" if exact.ranks.rank[rival] > 1 else "{model} shares first place", model=name
        )
    gap = spoken(exact.lead(place, rival), "+")
    return phrase(
        "{place}: its share of right answers less that of {rival} is {gap}",
        place=where,
        rival=exact.names[rival],
        gap=gap,
    )
