"""How a report's numbers were made: tables for the record, and a methods paragraph for a paper."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ...analysis.options import Options
from ...language import Phrase
from ...results.result import Result
from ...spec.dataset import Dataset
from .facts import Facts
from .paragraph import methods
from .record_tables import tables


@dataclass(frozen=True)
class Provenance:
    """`tables` are by title, and none is empty. Their cells may be phrases, for `in_language`."""

    tables: dict[Phrase, pd.DataFrame]
    methods: Phrase


def provenance(
    source: object, results: Sequence[Result], options: Options, dataset: Dataset | None = None
) -> Provenance:
    """`source` is a path or a DataFrame. No key, address or folder's path is in what this returns.

    Pass the `dataset` if it has been read. A database is then not loaded again, and of any other source the
    paragraph can then give the items, the criteria and the scale, which the results alone do not say.
    """
    facts = Facts.of(source, list(results), options, dataset)
    return Provenance(tables(facts), methods(facts))
