"""JamC-QA's questions, from a folder or from the Hugging Face hub."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..errors import InputError, counted, listing, option, suggestion
from ..language import Note
from ..spec.jamcqa import LETTERS, SHOTS, JamcQa, Question, Settings, item_for
from .cells import Table, header_key, identifier
from .tables import read_table

HUB_ID, HUB_CONFIG = "sbintuitions/JamC-QA", "v1.0"
POSTER_CATEGORIES = ["culture", "custom", "regional_identity"]
_CHOICES = [f"choice{at}" for at in range(len(LETTERS))]
_COLUMNS = ["qid", "category", "question", *_CHOICES, "answer_index"]
_SUFFIXES = (".jsonl", ".json", ".csv", ".tsv")


class _Unavailable(Exception):
    pass


def load_jamcqa(settings: Settings, folder: Path, place: str) -> JamcQa:
    if "keep" in settings.model_fields_set and settings.rater is None:
        raise InputError(
            f"{place}: 'keep' in [jamcqa] needs a 'rater' to choose by. For the first few, use {option('limit')}."
        )
    try:
        test, dev = _from_hub() if settings.source is None else _from_disk(folder / settings.source)
    except _Unavailable as cause:
        obstacle = f"{cause}, or name a folder with test.jsonl and dev.jsonl as 'source' in [jamcqa]."
        return JamcQa([], [], settings.rater, settings.keep, [], obstacle)
    if settings.shots:
        dev = read_questions(folder / settings.shots)
    present = {question.category for question in test}
    wanted = settings.categories or (POSTER_CATEGORIES if settings.source is None else ["all"])
    for category in sorted(set(wanted) - present - {"all"}):
        raise InputError(f"{place}: JamC-QA has no category '{category}' here. {suggestion(category, present)}")
    test = [question for question in test if "all" in wanted or question.category in wanted]
    protocols = list(dict.fromkeys(settings.protocol))
    items = [item_for(question, dev, protocol, settings.instruction) for question in test for protocol in protocols]
    if any(item.prompt is None for item in items):
        raise InputError(
            f"{place}: each JamC-QA question needs {SHOTS} other questions as examples. Put the data set's dev "
            "split beside the questions as dev.jsonl, or name its file with 'shots' in [jamcqa]."
        )
    notes = []
    if shared := len(set(test) & set(dev)):
        template = (
            "The JamC-QA examples include {questions} being asked. None is shown as its own example: one of "
            "another category takes its place."
        )
        notes.append(Note("examples_among_questions", template, questions=counted(shared, "question")))
    if settings.rater is None:
        template = "[jamcqa] names no rater, so all {count:,} questions are asked, whatever their theme."
        notes.append(Note("no_relevance_rater", template, count=len(test)))
    return JamcQa(test, items, settings.rater, settings.keep, notes)


def _split_file(folder: Path, split: str) -> Path | None:
    return next((path for suffix in _SUFFIXES if (path := folder / f"{split}{suffix}").is_file()), None)


def _questions_file(path: Path) -> Path | None:
    return _split_file(path, "test") or _split_file(path, "dev") if path.is_dir() else path


def _table(path: Path) -> Table:
    table = read_table(path, lambda keys: "qid" in keys and "question" in keys)
    return replace(table, rows=table.rows.rename(columns=header_key))


def holds_jamcqa(path: Path) -> bool:
    file = _questions_file(path)
    if file is None or not file.is_file():
        return False
    try:
        columns = set(_table(file).rows)
    except InputError:
        return False  # the reader of items says what is wrong with it
    return {"qid", "choice0"} <= columns and "prompt" not in columns


def _from_disk(path: Path) -> tuple[list[Question], list[Question]]:
    if (file := _questions_file(path)) is None:
        raise InputError(f"{path}: a JamC-QA folder holds test.jsonl, dev.jsonl or both.")
    dev = _split_file(file.parent, "dev")
    return read_questions(file), read_questions(dev) if dev else []


def _from_hub() -> tuple[list[Question], list[Question]]:
    try:
        import datasets
    except ImportError:
        raise _Unavailable("To download JamC-QA, install jcbench with its 'hub' extra") from None
    try:
        splits = datasets.load_dataset(HUB_ID, HUB_CONFIG)
        test, dev = (pd.DataFrame(splits[name].to_list(), dtype=object) for name in ("test", "dev"))
    except Exception as error:  # the hub's, the network's and the parser's errors share no base class
        cause = f"{type(error).__name__}: {str(error)[:200]}"
        raise _Unavailable(f"{HUB_ID} could not be downloaded ({cause}). Check the connection") from None
    return _questions(Table(f"{HUB_ID}, test", test, "row")), _questions(Table(f"{HUB_ID}, dev", dev, "row"))


def read_questions(path: Path) -> list[Question]:
    return _questions(_table(path))


def _questions(table: Table) -> list[Question]:
    if lacking := [name for name in _COLUMNS if name not in table.rows]:
        raise InputError(f"{table.name}: JamC-QA questions need the columns {listing(lacking)}.")
    if table.rows.empty:
        raise InputError(f"{table.name}: the file holds no questions.")
    found: dict[str, Question] = {}
    for (line, row), index in zip(table.records(), table.numbers("answer_index"), strict=True):
        if empty := [name for name in _COLUMNS if identifier(row[name]) is None]:
            raise InputError(f"{table.place(line)}: '{empty[0]}' is empty.")
        if index not in range(len(LETTERS)):
            raise InputError(f"{table.place(line)}: answer_index must be 0, 1, 2 or 3, not {row['answer_index']}.")
        qid, category = str(identifier(row["qid"])), header_key(identifier(row["category"]))
        if qid in found:
            raise InputError(f"{table.place(line)}: the qid '{qid}' is used twice.")
        text, *choices = (str(row[name]).replace("\r\n", "\n").strip() for name in ("question", *_CHOICES))
        found[qid] = Question(qid, category, text, tuple(choices), int(index))
    return list(found.values())
