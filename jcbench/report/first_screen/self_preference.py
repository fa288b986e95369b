"""Does any judge favour its own model, and by how much?"""

from dataclasses import replace

import pandas as pd

from ...language import Note, phrase
from ...results.result_set import PAIRWISE, Record, ResultSet
from ...studies.self_preference.bias_lines import amount
from .answer import Answer, Tone, across_groups, shown_by_experiment
from .citing import Place, cited

_MOST_BOUNDS = 2
_FAVOURING = ("favours_family", "panel_favours")  # the only kinds of note whose false alarms were measured
_BOUNDS = ("favours_family", "bias_unconfirmed", "below_the_panel", "bias_at_most")
_CAVEATS = ("people_contradict", "not_identifiable", "no_bound")
_TABLES = {"panel_favours": "panel_wide", "people_contradict": "against_people"}


def self_preference(results: ResultSet) -> Answer:
    answer = across_groups(
        results, results.self_preference, lambda group: _in_group(results, results.self_preference, group)
    )
    told = shown_by_experiment(results, "label", phrase("Told that an answer is its own, {judge} adds {size}."))
    worded = phrase("For its own model's wording, {judge} adds {size}, though that may just be better writing.")
    shown = told + shown_by_experiment(results, "wording", worded)
    if shown and answer.tone > Tone.DOUBTFUL:  # a panel can miss what an experiment shows
        headline = phrase("In an experiment, yes." if told else "Possibly.")
        return Answer(Tone.DOUBTFUL, headline, [*shown, *answer.sentences])
    return replace(answer, sentences=[*answer.sentences, *shown])


def _in_group(results: ResultSet, study: str, group: str) -> Answer:
    notes = results.said(study, group)
    shown = [note for note in notes if note.kind == "panel_favours"]
    shown += [note for note in notes if note.kind in _BOUNDS][:_MOST_BOUNDS]
    shown += [note for note in notes if note.kind in _CAVEATS][:_MOST_BOUNDS]
    sentences = [_cited(note, study) for note in shown]

    def led_by(*kinds: str) -> list[str]:
        reasons = [_cited(note, study) for note in notes if note.kind in kinds]
        return list(dict.fromkeys([*reasons[:1], *sentences]))

    kinds = {note.kind for note in notes}
    # Without the latent model's checks, as where judges do not track quality, a bound settles nothing either way.
    checked = "not_identifiable" not in kinds
    if found := [note for note in notes if note.kind in _FAVOURING]:
        standing = {note.kind for note in found if "length_explains" not in note.kinds}
        if not standing:
            return Answer(Tone.DOUBTFUL, phrase("Yes, but length may explain it."), sentences)
        if "people_contradict" in kinds:
            return Answer(
                Tone.DOUBTFUL,
                phrase("Yes, against the panel, but people's ratings differ."),
                led_by("people_contradict"),
            )
        if "favours_family" not in standing:
            return Answer(Tone.DOUBTFUL, phrase("Taken together they do, but no one family is shown to."), sentences)
        return Answer(Tone.BAD if checked else Tone.DOUBTFUL, phrase("Yes."), led_by("favours_family"))

    rows = [row for row in results.rows(study, "effects", group) if row["n_items"]]
    if not (bounded := [row for row in rows if pd.notna(row["bias_high"])]):
        return Answer(Tone.UNKNOWN, phrase("These data cannot say."), sentences)
    widest = max(bounded, key=lambda row: row["bias_high"])
    most = widest["bias_high"]
    size = amount(most, " percentage points" if study.startswith(PAIRWISE) else " points")
    if "people_contradict" in kinds:
        headline = phrase("At most {size} against the panel, but people's ratings differ.", size=size)
        return Answer(Tone.DOUBTFUL, headline, led_by("people_contradict"))
    # A family's line pools its judges and models, and so has a lower bound than the headline's.
    sentences.insert(0, _whose_bound(widest, size))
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


def _cited(note: Note, study: str) -> str:
    table = _TABLES.get(note.kind, "families" if note.kind in _BOUNDS else "")
    return cited(note.sentence, Place(study, table=table))


def _whose_bound(row: Record, size: str) -> str:
    return phrase(
        "The highest bound, {size}, is for {judge} on {whose}, extrapolated from very different models."
        if row["bias_extrapolated"]
        else "The highest bound, {size}, is for {judge} on {whose}.",
        size=size,
        judge=row["judge"],
        whose=phrase("its own answers" if row["effect"] == "own" else "its siblings' answers"),
    )


def _to_change(winner: Record) -> float:
    """The bias that would make the winner's lead. If no judge is related to it, the lead itself."""
    if winner["winner"] != winner["plain_leader"]:
        return 0.0
    return float(winner["bias_to_erase"] if pd.notna(winner["bias_to_erase"]) else winner["lead"])
