"""A user's own table, read by the layout that it has: long, wide, pairwise, or items alone."""

from dataclasses import replace
from functools import reduce
from pathlib import Path

from ..errors import InputError
from ..language import Note
from ..readers.cells import UNNAMED, Table, header_key
from ..readers.headers import PAIRWISE, ROLES, assign_roles, column_option, names_of
from ..readers.item_files import items_in
from ..readers.nested_cells import with_path
from ..readers.reading import Reading
from ..spec.dataset import Dataset
from .advice import Unclear
from .dataset_builder import Records
from .items_answers_models import numbers_note
from .missing_roles import nested_roles, no_column, with_model_and_judge
from .pairwise import read_pairwise
from .score_columns import is_criterion, names_scores, numbers_in, score_columns
from .tidy import read_tidy
from .wide import in_two_parts, listed_scores, melted, stacked, with_nested_scores

_NAMING = ("winner", "model")


def read_layout(table: Table, reading: Reading) -> Dataset:
    paths = [path.strip() for header in reading.columns.values() for path in header.split(",")]
    table, nested = _side_by_side(reduce(with_path, paths, table), reading), list[str]()
    if "." not in reading.columns.get("score", ""):
        table, nested = with_nested_scores(table)
    columns = (
        listed_scores(table, reading) or [name for name in nested if name == reading.columns.get("score")] or nested
    )
    chosen = {role: header for role, header in reading.columns.items() if not (columns and role == "score")}
    others = replace(table, rows=table.rows.drop(columns=columns))
    roles = assign_roles(others, chosen)
    if "winner" in roles and roles.keys() & {"model_first", "model_second"}:
        table, roles = _inferred_roles(table, roles, reading)
        for role in (role for role in ("item", "model_first", "model_second") if role not in roles):
            raise no_column(table, roles, role)
        return read_pairwise(*with_model_and_judge(table, roles, reading), reading)
    roles = assign_roles(others, chosen, [role for role in ROLES if role not in PAIRWISE])
    if "error" in roles.keys() - chosen and (values := numbers_in(table, roles["error"], reading)) is not None:
        roles = {role: header for role, header in roles.items() if role != "error" or not values.between(2, 100).any()}
    table, roles = _inferred_roles(table, roles, reading)
    if "item" not in roles and (
        "score" in roles or not (in_two_parts(table.headers) or "item" in (reading.wide or ""))
    ):
        raise no_column(table, roles, "item")
    if "score" in roles and "score" not in reading.columns:
        roles = _one_score(table, roles, reading)
    if "score" not in roles:
        asked_for = bool(columns or reading.wide or reading.model)
        if not columns:
            columns, reasons = score_columns(table, roles, reading)
            table = replace(table, not_scores=reasons)
        if not columns and "score" in nested_roles(table, roles):
            raise no_column(table, roles, "score")
        if "prompt" in roles and not asked_for and not _holds_scores(roles, columns):
            return _items_alone(others, reading, columns)
        key = [roles[role] for role in ("item", "model", "judge", "criterion", "repeat") if role in roles]
        if len(columns) == 1 and not asked_for and key and table.rows[key].astype("str").duplicated().mean() > 0.3:
            roles = roles | {"score": columns[0]}  # another column says what each is a score of
        elif columns:
            table, roles = melted(table, roles, columns, reading)
    if "item" not in roles:
        raise no_column(table, roles, "item")
    judged = "judge" in roles or reading.judge
    if "score" in roles or ("reply" in roles and judged):
        table, roles = with_model_and_judge(table, roles, reading)
    elif judged or "answer" not in roles:
        raise no_column(table, roles, "score")
    elif "model" not in roles and not reading.model:
        raise no_column(table, roles, "model")
    return read_tidy(table, roles, reading)


def _holds_scores(roles: dict[str, str], columns: list[str]) -> bool:
    """A file of items may have a column such as 'complexity', and an 'answer' that is its reference."""
    answered = "answer" in roles and ("reference" in roles or header_key(roles["answer"]) != "answer")
    criteria = sum(map(is_criterion, columns)) or bool(columns)
    return bool(roles.keys() & {"model", "judge"} or any(map(names_scores, columns)) or criteria + answered > 1)


def _side_by_side(table: Table, reading: Reading) -> Table:
    """A table that names two models in each row, and no winner, must score each."""
    models = [name for role in ("model_first", "model_second") for name in names_of(table, role)[:1]]
    if len(models) < 2 or reading.wide or any(role in reading.columns or names_of(table, role) for role in _NAMING):
        return table
    if any(numbers_in(table, name, reading) is not None for name in models):
        return table
    if (long := stacked(table, models)) is table and table.rows[models[0]].astype("str").duplicated().any():
        raise no_column(table, {}, "winner")
    return long


def _items_alone(table: Table, reading: Reading, numbers: list[str]) -> Dataset:
    records = Records(notes=[*table.notes, *numbers_note(table, numbers)])
    for item, place in items_in(table.plain(), Path(table.name).parent, reading.columns):
        if reading.prefix + item.id in records.items:
            raise InputError(f"{place}: the id '{item.id}' is used twice.")
        records.items[reading.prefix + item.id] = item.fields
    return records.dataset(table.name)


def _one_score(table: Table, roles: dict[str, str], reading: Reading) -> dict[str, str]:
    """The roles, where other columns have as good a claim to be the score as the one that was found."""
    if header_key(roles["score"]) in ("score", "スコア"):
        return roles
    rest = {role: header for role, header in roles.items() if role != "score"}
    if rivals := [
        name
        for name in names_of(table, "score")
        if name != roles["score"] and numbers_in(table, name, reading) is not None
    ]:
        raise Unclear(
            f"{table.name}: '{roles['score']}' and '{rivals[0]}' could both be the score. "
            f"Choose with {column_option('score')}.",
            *({"columns": {"score": name}} for name in (roles["score"], *rivals)),
            each=True,
        )
    if header_key(roles["score"]) == "judge_score" and "judge" not in roles and not reading.judge:
        return (
            rest if any(map(names_scores, score_columns(table, roles, reading)[0])) else roles
        )  # as beside 'human_score'
    return roles


def _inferred_roles(table: Table, roles: dict[str, str], reading: Reading) -> tuple[Table, dict[str, str]]:
    """Roles that the headers alone do not decide."""
    rows, notes = table.rows, list[Note]()
    if "item" not in roles and "prompt" in roles:
        roles = roles | {"item": roles["prompt"]}
        template = "The table has no item ids, so '{prompt}' tells the items apart."
        notes.append(Note("prompts_as_ids", template, prompt=roles["prompt"]))
    if "item" not in roles:
        return table, roles
    if "item" not in reading.columns and header_key(roles["item"]) == "id" and "model" in roles:
        # An id that no two models share numbers the rows, and the prompts are what the models have in common.
        ids = rows[roles["item"]].astype("str")
        if "prompt" in roles and ids.is_unique and rows[roles["prompt"]].astype("str").nunique() <= len(rows) / 2:
            template = "'{item}' numbers the rows, so '{prompt}' tells the items apart."
            notes.append(Note("row_numbers_as_ids", template, item=roles["item"], prompt=roles["prompt"]))
            rows, roles = rows.rename(columns={roles["item"]: f"{UNNAMED}id"}), roles | {"item": roles["prompt"]}
        elif ids.is_unique and rows[roles["model"]].astype("str").nunique() > 1:
            notes.append(
                Note(
                    "no_shared_items",
                    "No two rows share an '{item}', so no two models share an item. If it only numbers the rows, "
                    "name the items with --column item=HEADER.",
                    item=roles["item"],
                )
            )
    rivals = [name for name in rows.columns if header_key(name) in ("response", "output", "completion")]
    if rivals and header_key(roles.get("answer", "")) == "answer" and "answer" not in reading.columns:
        texts = rows[roles["answer"]].astype("str").groupby(rows[roles["item"]].astype("str"))
        if texts.nunique().max() == 1:
            template = "'{column}' is the same for every model, so '{answer}' was read as the answer."
            notes.append(Note("answer_column_chosen", template, column=roles["answer"], answer=rivals[0]))
            roles = {"reference": roles["answer"]} | roles | {"answer": rivals[0]}
    return replace(table, rows=rows, notes=(*table.notes, *notes)), roles
