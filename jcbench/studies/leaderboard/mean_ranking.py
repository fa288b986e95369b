"""Which model is best, and how sure is the order?"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from ...analysis.broken_choices import without_broken_choices
from ...analysis.grouping import by_group, sample_notes, with_pool
from ...analysis.sample import Sample
from ...analysis.selection import Selection
from ...analysis.standings import COLUMNS, Standings, held_note
from ...errors import counted, listing
from ...language import Caution, Note, phrase
from ...results.details import Details
from ...results.result import Result, stacked
from ...results.wording import chance, reasons, spoken
from ...stats.alpha import alpha
from ...stats.means import judge_severity
from .exact_match import against_exact_match
from .missing_scores import failures_at_floor, gap_notes


def rank_by_means(selection: Selection) -> Result:
    return with_pool(by_group("leaderboard", COLUMNS, selection.with_exact_if_apart(), _leaderboard, pools=True))


def _leaderboard(selection: Selection) -> Result:
    sample = selection.sample
    standings = Standings.of(sample)
    table, notes = standings.table(), gap_notes(selection, standings)
    details = _breakdowns(selection)
    if floored := failures_at_floor(selection):
        lowered = details["failures_at_floor"] = Standings.of(sample, floored[0]).table()
        table["mean_failures_at_floor"] = table["model"].map(lowered.set_index("model")["mean"])
        note = Caution(
            "failures_at_floor",
            "A model must not gain by failing hard items, so mean_failures_at_floor gives the scale's lowest "
            "score to {answers} that failed or may have.",
            answers=counted(floored[1], "answer"),
        )
        if (first := lowered["model"][0]) != standings.names[0]:
            note = note.then(phrase("{model} is then first.", model=first))
        notes.append(note)
    if unscored := sorted(set(selection.answers["model"]) - set(standings.names) - set(selection.exact["model"])):
        notes.append(Caution("not_ranked", "Not ranked, for lack of scores here: {models}.", models=listing(unscored)))
    held = [name for name, rank in zip(standings.names, standings.ranks.rank, strict=True) if rank > 1][
        : standings.held
    ]
    summary = [_headline(standings), *held_note(held), *_discord(sample)]
    if len(selection.exact):
        judges = {name: Standings.of(part) for name, part in sample.by_judge().items() if len(sample.judges) > 1}
        details["against_exact_match"], check = against_exact_match(selection, {"panel": standings} | judges)
        summary += check
        notes.append(
            Note(
                "multiple_choice_apart",
                "Multiple-choice results are not in these means. They are an axis of their own: see by_axis.",
            )
        )
    notes += reasons((name, standings.mean(place)) for place, name in enumerate(standings.names))
    both_ways, broken = without_broken_choices(selection)
    return Result("leaderboard", table, details | both_ways, notes + broken + sample_notes(selection), summary)


def _discord(sample: Sample) -> list[Note]:
    """A narrow interval around the mean of judges who contradict each other is no finding about the models."""
    answers = sample.ratings.by_answer()
    centred = (answers.scores - judge_severity(sample.ratings).value).round(9)
    consistency = alpha(centred, answers.cluster, sample.bootstrap, "interval")
    if consistency.low is None or consistency.low > 0:
        return []
    return [
        Caution(
            "judges_disagree",
            "The judges do not clearly agree on which answers are better, so this order may not reflect quality.",
        )
    ]


def _headline(standings: Standings) -> Note:
    (low, high), leader = standings.scale, standings.names[0]
    mean = phrase("{mean} on a scale of {low:g} to {high:g}", mean=spoken(standings.mean(0)), low=low, high=high)
    if len(standings.names) == 1:
        return Note("leader", "{model}, the only model, has a mean of {mean}.", model=leader, mean=mean)
    if len(tied := [name for name, rank in zip(standings.names, standings.ranks.rank, strict=True) if rank == 1]) > 1:
        return Note("tied_leaders", "{models} share the highest mean, {mean}.", models=listing(tied), mean=mean)
    lead, first = standings.lead(), standings.chance_first([leader])
    best = Note(
        "leader",
        "Of the models with enough items, {model} has the highest mean, {mean}."
        if standings.held
        else "{model} has the highest mean, {mean}.",
        model=leader,
        mean=mean,
    )
    firmness = Note(
        "clear_lead" if lead.side or np.isnan(first) else "chance_lead",
        "Its lead over {second} is {lead}; one item cannot say how firm that is."
        if np.isnan(first)
        else "Its lead over {second} is {lead}; it is first in {share} of resamples."
        if lead.side
        else "Its lead over {second} is {lead}, which could be chance; it is first in {share} of resamples."
        if first < 0.975
        else "Its lead over {second} is {lead}, which could be chance.",
        second=standings.names[standings.second],
        lead=spoken(lead),
        share=chance(first),
    )
    return best.then(firmness)


def _breakdowns(selection: Selection) -> Details:
    def table(column: str, parts: Callable[[], dict[str, Sample]]) -> pd.DataFrame:
        return stacked({name: Standings.of(part).table() for name, part in parts().items()}, column)

    sample, whole = selection.sample, selection.with_exact()
    axes = whole.labels("axis")
    splits = (
        ("judge", len(sample.judges), sample.by_judge),
        ("criterion", len(sample.criteria), sample.by_criterion),
        ("axis", axes.nunique(), lambda: whole.sample.parts(axes)),
    )
    return Details({f"by_{column}": partial(table, column, parts) for column, count, parts in splits if count > 1})
