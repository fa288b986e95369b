"""Ragas's results, where each column of numbers is a metric, however little it resembles the others."""

from dataclasses import replace

import pandas as pd

from ...readers.cells import UNNAMED, Table
from ...readers.headers import role_of
from ...readers.reading import Reading
from ..score_columns import is_measure, numbers_in

_TEXTS = ({"user_input", "response"}, {"user_input", "retrieved_contexts"}, {"question", "contexts"})


def ragas_table(table: Table, reading: Reading) -> Table:
    """With the metrics in one column of `scores`. Any other table is returned as it is."""
    headers = set(table.headers)
    if (
        "score" in {*reading.columns, *map(role_of, headers)}
        or "scores" in headers
        or not any(map(headers.issuperset, _TEXTS))
    ):
        return table
    free = [name for name in table.headers if not (role_of(name) or is_measure(name) or name.startswith(UNNAMED))]
    found = {name: numbers_in(table, name, reading) for name in free if name not in reading.columns.values()}
    if not (metrics := [name for name, values in found.items() if values is not None and values.max() <= 5]):
        return table
    scores = pd.Series(table.plain().rows[metrics].to_dict("records"), table.rows.index)
    return replace(table, rows=table.rows.drop(columns=metrics).assign(scores=scores))
