"""Sentences that know where on the page their evidence is."""

from dataclasses import dataclass

from ...language import Phrase, joined
from ...results.result_set import ResultSet


@dataclass(frozen=True)
class Place:
    """A figure and a table of a study, or another `anchor`. The page links to those that it has."""

    study: str = ""
    figure: str = ""
    table: str = ""  # the detail's name, or none for the study's own table
    group: str = ""
    anchor: str = ""


class Cited(Phrase):
    place: Place


def cited(sentence: str, place: Place) -> Cited:
    whole = joined([sentence])
    found = str.__new__(Cited, whole)
    found.template, found.values, found.place = whole.template, whole.values, place
    return found


def note_of(results: ResultSet, kind: str) -> Place:
    """Where the first note of this kind stands, which names the judges, models or items."""
    for number, note in enumerate(results.shared_notes, 1):
        if kind in note.kinds:
            return Place(anchor=f"note-{number}")
    for result in results.all:
        if result.says(kind):
            among_findings = any(kind in note.kinds for note in result.summary)
            section = result.study if among_findings else f"notes-{result.study}"
            return Place(anchor=section if len(result.table) else "not-run")
    return Place()
