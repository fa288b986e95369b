"""A plain table of means: a row per model and a column per axis."""

from dataclasses import replace

import pandas as pd

from ..errors import InputError, listing, option
from ..language import Note, phrase
from ..readers.cells import Table, header_key, identifier, number
from ..readers.headers import assign_roles, column_option
from ..readers.reading import Reading
from ..spec.dataset import OVERALL, SAME_QUESTION, UNNAMED_JUDGE, Dataset
from ..spec.families import known_family
from .advice import Unclear
from .dataset_builder import Records
from .missing_roles import are_numbered, no_column
from .scales import covering_scale
from .totals import TOTALS
from .wide import in_two_parts


def is_means_table(table: Table, reading: Reading) -> bool:
    if reading.columns.keys() - {"model"} or "item" in (reading.wide or "") or len(table.headers) < 2:
        return False
    roles = assign_roles(table, reading.columns)
    if roles.keys() & {"item", "prompt", "judge", "score", "winner"}:
        return False
    names = table.rows[roles.get("model", table.headers[0])].dropna().astype("str")
    cells = table.rows.drop(columns=names.name)
    if are_numbered(list(cells.columns)) and cells.map(lambda cell: not (number(cell) or 0) % 1 > 0).all(axis=None):
        return False  # a column for each item
    is_form = in_two_parts(table.headers) and names.str.contains(r"\d:\d").any()  # a row for each time it was sent
    nested = any(isinstance(cell, dict | list) for cell in table.rows.head(1).to_numpy(object).ravel())
    return "model" in roles or not (is_form or nested or names.str.contains(r"[?？。]|(?:\S+ ){4}").mean() > 0.5)


def means_as_scores(table: Table, reading: Reading) -> Dataset:
    """Each axis as a single item, all in one cluster: means alone say nothing of their uncertainty."""
    means, records, judge = read_means(table, reading), Records(), identifier(reading.judge) or UNNAMED_JUDGE
    if 0 < len(totals := [axis for axis in means if header_key(axis) in TOTALS]) < len(means.columns):
        means = means.drop(columns=totals)
        template = "Columns of totals were left out: {columns}."
        records.notes.append(Note("totals_left_out", template, columns=listing(totals)))
    for axis, column in means.items():
        item, given = f"{reading.prefix}{axis}", column.dropna()
        if given.empty:
            continue
        low, high = reading.scale or covering_scale(given)
        if not given.between(low, high).all():
            raise InputError(f"{table.name}: some means of '{axis}' are outside the scale {low:g}-{high:g}.")
        records.items[item] = {"axis": axis, SAME_QUESTION: "means"}
        for model, mean in zip(given.index, given, strict=True):
            records.answers[item, model] = None
            records.judge(item, model, judge, {OVERALL: mean}, (low, high), None)
    records.notes.append(
        Note(
            "read_as_means",
            "It was read as a table of means: each column is one item and an axis, on {scale}. Means have no "
            "intervals.",
            scale=phrase("the given scale" if reading.scale else "the smallest usual scale that holds it"),
        )
    )
    return records.dataset(table.name)


def read_means(table: Table, reading: Reading) -> pd.DataFrame:
    """The models are in the column called so, or else the first. Columns and rows without a digit are remarks."""
    table, roles = table.plain(), assign_roles(table, reading.columns)
    header = roles.get("model", table.rows.columns[0])
    digits = table.rows.drop(columns=header).map(lambda cell: any(char.isdigit() for char in str(cell)))
    rows = table.rows.loc[digits.any(axis=1), [header, *digits.columns[digits.any()]]]
    if rows.empty:
        raise no_column(table, roles, "item", f"{table.name}: it holds neither scores nor a table of means.")
    names = rows[header].map(identifier).astype("str")
    if "model" not in roles and pd.to_numeric(names, errors="coerce").notna().all():
        message = f"{table.name}: no column names the models. Choose one with {column_option('model')}."
        raise no_column(table, roles, "item", message)
    across = [name for name in rows.columns[1:] if known_family(name)]
    if "model" not in roles and 2 * len(across) >= len(rows.columns) and not any(map(known_family, names.dropna())):
        raise Unclear(
            f"{table.name}: the columns {listing(across)} look like models. If '{header}' names the items, pass "
            f"{column_option('item')} and {option('wide', 'model')}; if it names the models, "
            f"{column_option('model')}.",
            {"columns": {"item": header}, "wide": "model"},
        )
    for wrong, cause in (
        (names.isna(), "the model is empty"),
        (names.duplicated(), "the model is listed twice"),
        (names.str.casefold().isin(TOTALS), "this looks like a row of totals"),
    ):
        if wrong.any():
            message = (
                f"{table.place(wrong.idxmax())}: {cause}. A table of means has one row per model; "
                f"in a table of scores, name the items with {column_option('item')}."
            )
            raise no_column(table, roles, "item", message) if wrong.sum() > 1 else InputError(message)
    for column in rows.columns[1:]:
        if rows[column].dropna().astype(str).str.endswith("%").all():
            rows[column] = rows[column].str.removesuffix("%")
    try:
        means = pd.DataFrame({column: replace(table, rows=rows).numbers(column) for column in rows.columns[1:]})
    except InputError as error:
        raise no_column(
            table, roles, "item", f"{error} It has no items, so it was taken for a table of means."
        ) from None
    return means.set_axis(list(names))
