"""What the reference answers add to each model's scores, and the leaderboard without them."""

import numpy as np
import pandas as pd

from ...analysis.sample import Sample
from ...analysis.selection import Selection
from ...analysis.standings import Standings
from ...errors import counted, listing
from ...language import Caution, Note, joined, phrase
from ...results.result import Result, cells, frame, stacked
from ...results.wording import chance, reasons, spoken
from ...spec.experiments import REFERENCE, WITHOUT
from ...stats.estimate import Estimate
from ...stats.paired import holm
from .pairing import COLUMNS, ORDINARY, PANEL, by_judge, differences, weighted, with_arms

_NOTES = [
    Note(
        "method",
        "For reference, an estimate is how many more points the references add to this model's answers than to the "
        "average other model's, on the criteria that need no reference. p_holm corrects over the models of one judge "
        "or the panel.",
    ),
    Note(
        "method",
        "A reference can favour its writer's wording, but it also shows a judge the errors of weaker answers. The "
        "experiment cannot tell the two apart; the leaderboard without references has neither.",
    ),
]


def reference(selection: Selection) -> Result | None:
    scores, options = with_arms(selection, REFERENCE), selection.options
    if (gains := differences(scores, ORDINARY, WITHOUT, options)) is None:
        return None
    hidden, several = Sample.of(scores.assign(score=scores[WITHOUT]), options), len(gains.judges) > 1
    tables, estimates = [], {}
    for name, part in ({PANEL: gains} | (by_judge(gains) if several else {})).items():
        standings = Standings.of(part)
        found = {model: _relative_gain(standings, place) for place, model in enumerate(standings.names)}
        table = frame(
            {"experiment": REFERENCE, "judge": name, "model": model, **cells(found[model]), "n_items": int(items)}
            | {"p_value": found[model].p_value, "gain": standings.mean(place).value}
            for place, (model, items) in enumerate(zip(standings.names, standings.items, strict=True))
        )
        tables.append(table.assign(p_holm=holm(table["p_value"].to_numpy()))[[*COLUMNS, "gain"]])
        estimates[name] = found
    before, after = Standings.of(Sample.of(scores, options)), Standings.of(hidden)
    details = {"leaderboard_without_references": after.table(), "leaderboard_with_references": before.table()}
    if several:
        rankings = {name: Standings.of(part).table() for name, part in by_judge(hidden).items()}
        details["without_references_by_judge"] = stacked(rankings, "judge")
    ordinary = Standings.of(selection.sample)
    leader = ordinary.names[0]
    summary = [_ranking(leader, after), *_left_out(selection, scores, ordinary, before)]
    summary += _gains(tables[0], estimates[PANEL], leader)
    notes = reasons((f"{model} ({name})", one) for name, found in estimates.items() for model, one in found.items())
    return Result("experiment", pd.concat(tables, ignore_index=True), details, [*_NOTES, *notes], summary)


def _relative_gain(gains: Standings, place: int) -> Estimate:
    """One model's gain less the mean of the others'."""
    models, span = len(gains.names), gains.scale[1] - gains.scale[0]
    if models < 2:
        return Estimate(reason=phrase("there is no other model to compare with"))
    return weighted(gains, np.where(np.arange(models) == place, 1.0, -1 / (models - 1)), (-span, span))


def _left_out(selection: Selection, paired: pd.DataFrame, ordinary: Standings, before: Standings) -> list[Note]:
    """What else sets the ranking without references apart from the ordinary leaderboard."""
    parts = [
        phrase(templates[len(names) > 1], names=listing(names))
        for column, templates in (
            ("model", ("the model {names}", "the models {names}")),
            ("judge", ("the judge {names}", "the judges {names}")),
            ("criterion", ("the criterion {names}", "the criteria {names}")),
        )
        if (names := sorted(set(selection.scores[column]) - set(paired[column])))
    ]
    items, everything = paired["item"].nunique(), selection.scores["item"].nunique()
    if items < everything:
        parts.append(phrase("{some:,} of {items}", some=everything - items, items=counted(everything, "item")))
    if not parts:
        return []
    sentence = Caution("ranking_leaves_out", "That ranking also leaves out {parts}.", parts=joined(parts, "; "))
    leader = ordinary.names[0]
    if leader in before.names and (rank := before.ranks.rank[before.names.index(leader)]) > 1:
        sentence = sentence.then(
            phrase(
                "That alone, with the references still shown, takes {leader} to rank {rank}.", leader=leader, rank=rank
            )
        )
    return [sentence]


def _ranking(was: str, after: Standings) -> Note:
    """`was` leads the ordinary leaderboard."""
    leader, mean = after.names[0], spoken(after.mean(0))
    if was not in after.names:
        return Note(
            "ranking_without_references",
            "{was}, the leader, was not judged without the references. Of those that were, {leader} is first.",
            was=was,
            leader=leader,
        )
    if len(after.names) == 1:
        return Note(
            "ranking_without_references",
            "Without the references, {leader}, the only model, has a mean of {mean}.",
            leader=leader,
            mean=mean,
        )
    if after.ranks.rank[1] == 1:
        tied = listing(name for name, rank in zip(after.names, after.ranks.rank, strict=True) if rank == 1)
        return Note(
            "ranking_without_references",
            "Without the references, {tied} share the highest mean, {mean}.",
            tied=tied,
            mean=mean,
        )
    first = Note("ranking_without_references", "Without the references, {leader} stays first.", leader=leader)
    if leader != was:
        first = Note(
            "ranking_without_references",
            "Without the references, {leader} is first, and {was} falls to rank {rank}.",
            leader=leader,
            was=was,
            rank=after.ranks.rank[after.names.index(was)],
        )
    lead, share = after.lead(), after.chance_first([leader])
    second = phrase(
        "It leads {second} by {lead}{doubt}{share}.",
        second=after.names[after.second],
        lead=spoken(lead, "", " points"),
        doubt="" if lead.side else phrase(", though that could be chance"),
        share="" if np.isnan(share) else phrase("; it comes first in {share} of resamples", share=chance(share)),
    )
    return first.then(second)


def _gains(panel: pd.DataFrame, estimates: dict[str, Estimate], leader: str) -> list[Note]:
    """The leader's gain, which is what is in question, and those of others that stand out after the correction."""
    if leader not in estimates or estimates[leader].value is None:
        return []
    text = Note(
        "reference_gain",
        "On the criteria that need no reference, showing it adds {gain} more to {leader} than to the other models.",
        gain=spoken(estimates[leader], "+", " points"),
        leader=leader,
    )
    helped = panel[(panel["p_holm"] < 0.05) & (panel["estimate"] > 0) & (panel["model"] != leader)]
    others = listing(f"{row['model']} ({row['estimate']:+z.2f})" for row in helped.to_dict("records"))
    return [text.then(phrase("It helps {others}.", others=others)) if len(helped) else text]
