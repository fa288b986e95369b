"""A user's own table, read by the layout that it has: long, wide, pairwise, or items alone."""

from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..language import Note
from ..readers.cells import UNNAMED, Table, header_key
from ..readers.headers import PAIRWISE, ROLES, assign_roles, column_option, names_of
from ..readers.item_files import items_in
from ..readers.reading import Reading
from ..spec.dataset import Dataset
from .dataset_builder import Records
from .pairwise import read_pairwise
from .tidy import read_tidy
from .wide import holds_numbers, listed_scores, melted, names_scores, score_columns, with_nested_scores


def read_layout(table: Table, reading: Reading) -> Dataset:
    table, nested = with_nested_scores(table)
    columns = listed_scores(table, reading) or nested
    chosen = {role: header for role, header in reading.columns.items() if not (columns and role == "score")}
    others = replace(table, rows=table.rows.drop(columns=columns))
    roles = assign_roles(others, chosen)
    if "winner" in roles and roles.keys() & {"model_first", "model_second"}:
        return read_pairwise(*_inferred_roles(table, roles, reading), reading)
    table, roles = _inferred_roles(
        table, assign_roles(others, chosen, [r for r in ROLES if r not in PAIRWISE]), reading
    )
    if "score" in roles and "score" not in reading.columns and "item" in roles:
        roles = _one_score(table, roles, reading)
    asked_for = bool(columns or reading.wide)
    if "score" not in roles and "item" in roles:
        columns = columns or score_columns(table, roles)
    scored = asked_for or roles.keys() & {"model", "judge", "score"} or any(map(names_scores, columns))
    if "prompt" in roles and not scored:
        return _items_alone(others, reading)
    if "score" not in roles and "item" in roles and columns:
        table, roles = melted(table, roles, columns, reading)
    return read_tidy(table, roles, reading)


def _items_alone(table: Table, reading: Reading) -> Dataset:
    records = Records(notes=list(table.notes))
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
    if rivals := [name for name in names_of(table, "score") if name != roles["score"] and holds_numbers(table, name)]:
        raise InputError(
            f"{table.name}: '{roles['score']}' and '{rivals[0]}' could both be the score. "
            f"Choose with {column_option('score')}."
        )
    if header_key(roles["score"]) == "judge_score" and "judge" not in roles and not reading.judge:
        return rest if any(map(names_scores, score_columns(table, roles))) else roles  # as beside 'human_score'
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
