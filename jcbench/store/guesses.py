"""What a reader had to assume of a file, kept with its import so that every later result can repeat it."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..errors import listing
from ..language import Note, Phrase, phrase
from .changes import ImportedFile

_KINDS = {
    *("scale_guessed", "lowest_score_assumed", "failure_code", "negative_scores", "lone_zeros", "zero_beside_error"),
    *("read_as_wide", "read_as_means", "numbers_left_out", "totals_by_value", "totals_left_out", "rows_in_a_cell"),
    *("prompts_as_ids", "row_numbers_as_ids", "no_shared_items", "answer_column_chosen", "spellings_joined"),
    *("encoding_guessed", "sheets_as_names", "named_by_path", "order_unrecorded", "strong_verdicts"),
    "files_left_out",
}


def as_stored(notes: Iterable[Note]) -> list[str]:
    """As templates and values, so that a report can still translate them."""
    return [json.dumps([note.kind, _parts(note)], default=np.generic.item) for note in notes if note.kind in _KINDS]


def _parts(value: object) -> object:
    if isinstance(value, Note):
        value = value.sentence
    if not isinstance(value, Phrase):
        return value
    return {"template": value.template, "values": {key: _parts(inner) for key, inner in value.values.items()}}


def _whole(parts: Any) -> Any:
    if not isinstance(parts, dict):
        return parts
    return phrase(parts["template"], **{key: _whole(inner) for key, inner in parts["values"].items()})


def repeated(files: Iterable[ImportedFile]) -> list[Note]:
    """Each guess once, with the files that it was made of."""
    sources = defaultdict[str, dict[str, None]](dict)
    for file in files:
        for guess in file.guesses:
            sources[guess][file.source] = None
    template = "At import ({files}; --replace redoes it): {guess}"
    return [
        Note(kind, template, files=listing(names, 3), guess=_whole(parts))
        for (kind, parts), names in zip(map(json.loads, sources), sources.values(), strict=True)
    ]
