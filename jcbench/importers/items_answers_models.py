"""What a table says of the things that are scored: its items, answers and models."""

from collections.abc import Collection

import pandas as pd

from ..errors import listing
from ..language import Note, phrase
from ..readers.cells import UNNAMED, Table
from .tidy_columns import converted, field_value, single_values

_ITEM_FIELDS = ("prompt", "reference", "axis", "theme", "max_chars")


def items_of(table: Table, rows: pd.DataFrame, used: Collection[str]) -> tuple[pd.DataFrame, list[Note]]:
    """The items, with a field for each column that is not `used`. Ids that recur across axes are changed in `rows`."""
    others = [name for name in table.headers if name not in used and not name.startswith(UNNAMED)]
    extras, notes = {name: converted(table.rows[name], field_value) for name in others}, list[Note]()
    if "axis" in rows and rows.groupby("item")["axis"].nunique().max() > 1:
        extras["source_item"], rows["item"] = rows["item"], rows["axis"].fillna("") + "/" + rows["item"]
        notes.append(
            Note(
                "ids_prefixed_with_axis",
                "Item ids recur across axes, so each was prefixed with its axis. If they are the same questions, pass "
                "--cluster source_item.",
            )
        )
    rows = rows[rows["item"].notna()]
    items, varying = rows[["item"]].drop_duplicates(), []
    if "prompt" in rows:
        rows = rows.assign(prompt=rows["prompt"].str.strip())
    for column in _ITEM_FIELDS:
        if column in rows:
            items = items.merge(
                single_values(table, rows, ["item"], column, "Give different items different ids."), how="left"
            )
    if "max_chars" in items:
        items["max_chars"] = items["max_chars"].round().astype("Int64").astype(object)
    for name, values in extras.items():
        distinct = pd.DataFrame({"item": rows["item"], "value": values}).dropna().drop_duplicates()
        if name in items or distinct["item"].duplicated().any():
            varying.append(name)
        else:
            items[name] = items["item"].map(distinct.set_index("item")["value"])
    if varying:
        template = "Columns that vary within an item are no item fields, and were left out: {columns}."
        notes.append(Note("varying_columns_left_out", template, columns=listing(varying)))
    return items, notes


def answers_of(table: Table, rows: pd.DataFrame, blank_is_text: bool) -> pd.DataFrame:
    """With `blank_is_text`, a model whose other answers are given wrote nothing where the cell is empty."""
    key = ["item", "model"]
    answers = rows[key].drop_duplicates()
    way_out = "Scores of different texts are not scores of one answer: give one another item or model name."
    for column in ("answer", "answer_chars"):
        if column in rows:
            answers = answers.merge(single_values(table, rows, key, column, way_out), how="left")
    answers = answers.reindex(columns=[*key, "answer", "answer_chars"])
    answers["answer"] = answers["answer"].dropna().astype("str")
    if "answer" in rows and blank_is_text:
        written = answers["answer"].notna().groupby(answers["model"]).transform("mean") > 0.5
        answers["answer"] = answers["answer"].mask(
            written & answers["answer"].isna() & ~(answers["answer_chars"] > 0), ""
        )
    chars = answers["answer"].str.len().astype(float).fillna(answers["answer_chars"])
    answers = answers[key].assign(text=answers["answer"], chars=chars).reset_index(drop=True)
    if rows["judge"].notna().all():
        return answers.assign(status="ok")
    own = single_values(table, rows[rows["judge"].isna()], key, "status", "An answer has one status.")
    return answers.merge(own, how="left").fillna({"status": "ok"})


def models_of(table: Table, rows: pd.DataFrame, answerers: pd.Series, judges: pd.Series) -> pd.DataFrame:
    family: dict[str, str] = {}
    for role in ("model", "judge"):
        if f"{role}_family" in rows and role in rows:
            family |= dict(single_values(table, rows, [role], f"{role}_family", "A model has one family.").to_numpy())
    names = sorted({*answerers.unique(), *judges.unique()})
    base: dict[str, str] = {}
    if "model_base" in rows and "model" in rows:
        base |= dict(single_values(table, rows, ["model"], "model_base", "A model has one base.").to_numpy())
    described = {"family": list(map(family.get, names)), "identity": None, "base": list(map(base.get, names))}
    return pd.DataFrame({"name": names, **described})


def lookalikes(**names_by_role: pd.Series) -> list[Note]:
    notes: list[Note] = []
    for role, cells in names_by_role.items():
        names = pd.Series(sorted(cells.dropna().unique()), dtype="str")
        alike = names[names.str.casefold().str.rstrip(".").duplicated(keep=False)]
        if len(alike):
            template = "These {role} names differ only in case or a full stop, and are kept apart: {names}."
            notes.append(Note("similar_names", template, role=phrase(role), names=listing(alike)))
    return notes
