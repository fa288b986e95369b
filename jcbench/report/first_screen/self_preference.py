"""Does any judge favour its own model, and by how much?"""

from dataclasses import replace

import pandas as pd

from ...language import phrase
from ...results.result_set import PAIRWISE, Record, ResultSet
from ...studies.self_preference.bias_lines import amount
from .answer import Answer, Tone, across_groups, shown_by_experiment

_MOST_BOUNDS = 2
_FAVOURING = ("favours_family", "panel_favours")  # the only kinds of note whose false alarms were measured
_BOUNDS = ("favours_family", "bias_unconfirmed", "below_the_panel", "bias_at_most")
_DOUBTS = ("people_contradict", "not_identifiable", "no_bound")


def self_preference(results: ResultSet) -> Answer:
    answer = across_groups(
        results, results.self_preference, lambda group: _in_group(results, results.self_preference, group)
    )
    told = shown_by_experiment(results, "label", phrase("Told that an answer is its own, {judge} adds {size}."))
    worded = phrase("For its own model's wording, {judge} adds {size}, though that may just be better writing.")
    shown = told + shown_by_experiment(results, "wording", worded)
    if shown and answer.tone > Tone.DOUBTFUL:  # a panel can miss what an experiment shows
        headline = phrase("In an experiment, yes." if told else "Possibly.")
        return Answer(Tone.DOUBTFUL, headline, [*shown, *answer.sentences], answer.listed)
    return replace(answer, sentences=[*answer.sentences, *shown])


def _in_group(results: ResultSet, study: str, group: str) -> Answer:
    notes = results.said(study, group)
    shown = [note for note in notes if note.kind == "panel_favours"]
    shown += [note for note in notes if note.kind in _BOUNDS][:_MOST_BOUNDS]
    sentences = [note.sentence for note in shown + [note for note in notes if note.kind in _DOUBTS][:_MOST_BOUNDS]]
    kinds = {note.kind for note in notes}
    # Without the latent model's checks, as where judges do not track quality, a bound settles nothing either way.
    checked = "not_identifiable" not in kinds
    if found := [note for note in notes if note.kind in _FAVOURING]:
        standing = {note.kind for note in found if "length_explains" not in note.kinds}
        if not standing:
            return Answer(Tone.DOUBTFUL, phrase("Yes, but length may explain it."), sentences)
        if "people_contradict" in kinds:
            return Answer(Tone.DOUBTFUL, phrase("Yes, against the panel, but people's ratings differ."), sentences)
        if "favours_family" not in standing:
            return Answer(Tone.DOUBTFUL, phrase("Taken together they do, but no one family is shown to."), sentences)
        return Answer(Tone.BAD if checked else Tone.DOUBTFUL, phrase("Yes."), sentences)

    rows = [row for row in results.rows(study, "effects", group) if row["n_items"]]
    if not (bounded := [row for row in rows if pd.notna(row["bias_high"])]):
        return Answer(Tone.UNKNOWN, phrase("These data cannot say."), sentences)
    most = max(row["bias_high"] for row in bounded)
    size = amount(most, " percentage points" if study.startswith(PAIRWISE) else " points")
    if "people_contradict" in kinds:
        headline = phrase("At most {size} against the panel, but people's ratings differ.", size=size)
        return Answer(Tone.DOUBTFUL, headline, sentences)
    if len(bounded) < len(rows):
        return Answer(
            Tone.UNKNOWN, phrase("None is shown to: at most {size}, where it can be measured.", size=size), sentences
        )
    checked &= "bias_unconfirmed" not in kinds
    if checked and all(row["bias_high"] < row["margin"] for row in rows):
        return Answer(
            Tone.GOOD, phrase("At most {size} against the panel: too little to matter.", size=size), sentences
        )
    if checked and any(most < _to_change(row) for row in results.rows(results.fair_ranking, "winner", group)):
        headline = phrase("At most {size} against the panel: too little to change the winner.", size=size)
        return Answer(Tone.GOOD, headline, sentences)
    return Answer(Tone.UNKNOWN, phrase("None is shown to: at most {size} against the panel.", size=size), sentences)


def _to_change(winner: Record) -> float:
    """The bias that would make the winner's lead. If no judge is related to it, the lead itself."""
    if winner["winner"] != winner["plain_leader"]:
        return 0.0
    return float(winner["bias_to_erase"] if pd.notna(winner["bias_to_erase"]) else winner["lead"])
