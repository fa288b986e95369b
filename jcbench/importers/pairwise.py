"""A table of pairwise verdicts: which of two answers a judge preferred, in the order that it saw them."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from ..errors import InputError
from ..readers.cells import Table, header_key, number
from ..readers.reading import Reading
from ..spec.dataset import COMPARISON, TIE, Dataset
from .dataset_builder import Records
from .items_answers_models import answers_of, items_of, lookalikes, models_of
from .score_cells import converted, labels_option
from .tidy_columns import duplicates_note, refuse_rows, single_values, typed_rows

_WORDS = {
    "first": "first a 1 left model_first model_a model_1 answer_a response_a a>b a>>b モデルa 回答a 左 前者",
    "second": "second b 2 right model_second model_b model_2 answer_b response_b b>a b>>a モデルb 回答b 右 後者",
    TIE: "tie draw equal same both neither both_bad tie_(bothbad) tie_(inconsistent) [[c]] a=b 引き分け 引分 同点 同等",
    "error": "error $error$",
}
_MEANING = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}
_SIDES = ("first", "second")


def read_pairwise(table: Table, roles: dict[str, str], reading: Reading) -> Dataset:
    reading = replace(reading, model=None)
    roles = {role: header for role, header in roles.items() if role not in ("model", "answer", "score")}
    rows = typed_rows(table, roles, reading)
    used = rows[["model_first", "model_second", "winner"]].notna().any(axis=1)
    for role in COMPARISON[:-1]:
        refuse_rows(table, rows, used & rows[role].isna(), lambda _, role=role: f"the {role} is empty.")
    items, notes = items_of(table, rows, roles.values())
    rows = rows[used]
    if rows.empty:
        raise InputError(f"{table.name}: it holds no verdicts.")
    verdicts = _winners(table, rows, reading.labels)
    stated = verdicts.assign(winner=verdicts["winner"].fillna(verdicts["status"]))
    single_values(table, stated, COMPARISON, "winner", "If both are meant, number them in a 'repeat' column.")
    if doubled := int(verdicts.duplicated(COMPARISON).sum()):
        notes.append(duplicates_note(doubled))
    verdicts = verdicts.drop_duplicates(COMPARISON).reindex(columns=[*COMPARISON, "status", "winner", "reply"])
    sides = [
        rows[["item", "judge"]].assign(model=rows[f"model_{side}"], answer=rows.get(f"answer_{side}"))
        for side in _SIDES
    ]
    answers = answers_of(table, pd.concat(sides).sort_index(kind="stable"), blank_is_text=False)
    nothing = Records().dataset(table.name)
    return Dataset(
        nothing.scores,
        nothing.judgments,
        answers,
        items[items["item"].isin(answers["item"])],
        models_of(table, rows, answers["model"], verdicts["judge"]),
        table.name,
        [*table.notes, *notes, *lookalikes(item=rows["item"], model=answers["model"], judge=verdicts["judge"])],
        comparisons=verdicts.reset_index(drop=True),
        columns=roles,
    )


def meaning(cell: object) -> str | None:
    value, key = number(cell), header_key(cell)
    if value is not None and value != value:
        return "missing"
    return _MEANING.get(f"{value:g}" if value and str(cell)[0].isdigit() else key, _MEANING.get(key.strip("[]")))


def _winners(table: Table, rows: pd.DataFrame, labels: Mapping[str, float]) -> pd.DataFrame:
    """Each winner as a model's name or a tie, and a status where there is none."""
    first, second, cells = rows["model_first"], rows["model_second"], rows["winner"]
    refuse_rows(table, rows, first == second, lambda row: f"'{row['model_first']}' is compared with itself.")
    refuse_rows(table, rows, (first == TIE) | (second == TIE), lambda _: f"a model cannot be called '{TIE}'.")
    worded = {word: {1.0: "first", 2.0: "second", 0.0: TIE}.get(side) for word, side in labels.items()}
    said = converted(cells, lambda cell: worded.get(header_key(cell)) or meaning(cell), "str")
    named = (cells == first) | (cells == second)
    placed = first.where(said == "first").fillna(second.where(said == "second"))
    if (named & said.isna()).any() and not (placed.notna() & ~named).any():
        placed = cells.where(named)  # the table writes names, so among models a, b and c, 'a' is one too
    refuse_rows(
        table,
        rows,
        named & placed.notna() & (placed != cells),
        lambda row: (
            f"winner '{row['winner']}' could be the model of that name or a position. Write 'first' or 'second'."
        ),
    )
    refuse_rows(
        table,
        rows,
        cells.notna() & ~named & said.isna(),
        lambda row: (
            f"winner '{row['winner']}' is neither of the two models, nor 'first', 'second' or 'tie'. "
            f"{labels_option(cells)} says what each means: 1 is the first, 2 the second and 0 a tie."
        ),
    )
    winner = cells.where(named, placed).mask(~named & (said == TIE), TIE)
    failure = pd.Series("unparsed", index=rows.index).mask(said == "error", "error")
    status = rows["status"].mask((rows["status"] == "ok") & winner.isna(), failure)
    return rows.assign(winner=winner.where(status == "ok"), status=status)
