"""How a report's numbers were made: tables for the record, and a methods paragraph for a paper."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ...language import Phrase
from ...results.result import Result
from ...studies.inputs import Inputs
from .facts import Facts
from .paragraph import methods
from .record_tables import tables


@dataclass(frozen=True)
class Provenance:
    """`tables` are by title, and none is empty. Their cells may be phrases, for `in_language`."""

    tables: dict[Phrase, pd.DataFrame]
    methods: Phrase


def provenance(inputs: Inputs, results: Sequence[Result]) -> Provenance:
    """No key, address or folder's path is in what this returns."""
    facts = Facts.of(inputs, list(results))
    return Provenance(tables(facts), methods(facts))
