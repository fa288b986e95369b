"""What a table says of the things that are scored: its items, answers and models."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection

import pandas as pd

from ..errors import listing
from ..language import Note, phrase
from ..readers.cells import SHEET, UNNAMED, Table, factorized, number
from ..spec.dataset import JUDGMENT
from .score_cells import converted
from .tidy_columns import field_value, single_values

_ITEM_FIELDS = ("prompt", "reference", "axis", "theme", "max_chars")
_SEPARATORS, _IDLE_END = re.compile(r"[\s_‐-―−-]+"), re.compile(r"^(\d+)\.0+$|\.$")
_LEADING_ZEROS = re.compile(r"^(\D*)0+(\d+)$")


def items_of(
    table: Table, rows: pd.DataFrame, used: Collection[str], typed_by_hand: bool = False
) -> tuple[pd.DataFrame, list[Note]]:
    """The items, with a field for each column that is not `used`. Ids that recur across axes are changed in `rows`."""
    others = [name for name in table.headers if name not in used and not name.startswith(UNNAMED) and name != SHEET]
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
    said = rows.filter(["item", *_ITEM_FIELDS]).drop_duplicates()
    items, varying = said[["item"]].drop_duplicates(), []
    if "prompt" in said:
        said = said.assign(prompt=said["prompt"].str.strip())
    for column in said.columns[1:]:
        given = single_values(table, said, ["item"], column, "Give different items different ids.")
        items = items.merge(given, how="left")
    if "max_chars" in items:
        items["max_chars"] = items["max_chars"].round().astype("Int64").astype(object)
    for name, values in extras.items():
        distinct = pd.DataFrame({"item": rows["item"], "value": values}).dropna().drop_duplicates()
        if name in items or distinct["item"].duplicated().any():
            varying.append(name)
        else:
            items[name] = items["item"].map(distinct.set_index("item")["value"])
    lone = rows["item"].is_unique or ("model" in rows and rows["model"].nunique() == 1)
    unused = [name for name in table.headers if name not in (*used, f"{UNNAMED}0", f"{UNNAMED}id")]
    numbers = [name for name in unused if (lone or name not in items) and _holds_numbers(table.rows[name])]
    left = [*table.not_scores, *(name for name in numbers if typed_by_hand and name not in table.not_scores)]
    notes += numbers_note(table, left)
    if varying := [name for name in varying if name not in left]:
        template = "Columns that vary within an item are no item fields, and were left out: {columns}."
        notes.append(Note("varying_columns_left_out", template, columns=listing(varying, len(varying))))
    return items, notes


def numbers_note(table: Table, left: list[str]) -> list[Note]:
    why = table.not_scores
    reasons = (phrase("{name} ({why})", name=name, why=why[name]) if name in why else name for name in left)
    template = "Columns of numbers that were not read as scores: {columns}. --column score=A,B,C chooses them."
    return [Note("numbers_left_out", template, columns=listing(reasons, len(left)))] if left else []


def _holds_numbers(cells: pd.Series) -> bool:
    found = [number(cell) for cell in factorized(cells.head(1000))[1][:1000]]
    return None not in found and any(value == value for value in found)


def answers_of(table: Table, rows: pd.DataFrame, blank_is_text: bool) -> pd.DataFrame:
    """With `blank_is_text`, a model whose other answers are given wrote nothing where the cell is empty."""
    key = ["item", "model"]
    given = [column for column in ("answer", "answer_chars") if column in rows]
    said = rows[key + given].drop_duplicates()
    answers = said[key].drop_duplicates()
    way_out = "Scores of different texts are not scores of one answer: give one another item or model name."
    for column in given:
        answers = answers.merge(single_values(table, said, key, column, way_out), how="left")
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


def _spellings(cells: pd.Series) -> list[list[str]]:
    """Names that differ only in width, case, separators, a last full stop, or zeros that change no number."""
    alike = defaultdict(list)
    for name in cells.dropna().unique().tolist():
        key = _SEPARATORS.sub("-", unicodedata.normalize("NFKC", name).lower())
        alike[_LEADING_ZEROS.sub(r"\1\2", _IDLE_END.sub(r"\1", key))].append(name)
    return [sorted(group) for _, group in sorted(alike.items()) if len(group) > 1]


def one_spelling(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[Note]]:
    """Spellings of a name become its commonest, unless some answer is scored under two of them."""
    notes, key = [], [*JUDGMENT, "criterion"]
    for role in ("model", "judge", "criterion", "item"):
        if not (groups := _spellings(rows[role])):
            continue
        counts = rows[role].value_counts(sort=False)
        usual = {name: max(group, key=counts.__getitem__) for group in groups for name in group}
        scored = rows.loc[rows[role].isin(usual), key].drop_duplicates()
        scored[role] = scored[role].map(usual)
        apart = set(scored[role][scored.duplicated()])
        if same := {name: kept for name, kept in usual.items() if kept not in apart}:
            rows = rows.assign(**{role: rows[role].map(same).fillna(rows[role]).astype("str")})
            names = listing(" = ".join(group) for group in groups if group[0] in same)
            notes.append(
                Note(
                    "spellings_joined", "Spellings of one {role} were joined: {names}.", role=phrase(role), names=names
                )
            )
    return rows, notes


def lookalikes(**names_by_role: pd.Series) -> list[Note]:
    template = "These {role} names differ only in their spelling, and are kept apart: {names}."
    return [
        Note("similar_names", template, role=phrase(role), names=listing(name for group in groups for name in group))
        for role, cells in names_by_role.items()
        if (groups := _spellings(cells))
    ]
