"""A path or a DataFrame, read by whichever reader fits it."""

import hashlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ..errors import InputError, listing, option
from ..language import Note
from ..rating_sheets.sheet_reader import BlankSheet, id_column, read_sheet
from ..readers.cells import Table
from ..readers.compressed_files import plain_name
from ..readers.headers import header_strength, role_of
from ..readers.json_files import records_in, records_table
from ..readers.reading import Reading
from ..readers.tables import SUFFIXES, read_compact_table
from ..spec.dataset import EXACT_MATCH, Dataset
from ..spec.hashing import digest
from ..spec.paths import PathLike
from ..store.files import is_database
from ..store.importing import add_datasets
from ..store.loading import load_dataset
from .advice import advised
from .file_names import named_by_path, role_by_path
from .layouts import read_layout
from .means_table import is_means_table, means_as_scores, read_means
from .poster import is_poster_repository, read_poster_repository
from .scales import Scale
from .tools.alpaca_eval import read_alpaca_eval
from .tools.arena_hard import read_arena_hard
from .tools.deepeval import read_deepeval
from .tools.fastchat import read_fastchat
from .tools.inspect import read_eval_archive, read_inspect
from .tools.label_studio import label_studio_table
from .tools.llm_jp_judge import read_llm_jp_judge
from .tools.promptfoo import read_promptfoo
from .tools.ragas import ragas_table
from .tools.shaberi import read_shaberi

Source: TypeAlias = PathLike | pd.DataFrame

_SUFFIXES = (*SUFFIXES, ".eval")
# What Inspect and llm-jp-judge keep beside their judgments.
_INDEXES = ("logs.json", "listing.json", "eval-set.json", "score_table.json", "evaluate_error_rate_table.json")
_TOOLS = (
    read_inspect,
    read_promptfoo,
    read_fastchat,
    read_shaberi,
    read_alpaca_eval,
    read_arena_hard,
    read_deepeval,
    read_llm_jp_judge,
)


def read_scores(source: Source, reading: Reading) -> Dataset:
    found = _opened(source, reading := named_by_path(source, reading))
    return advised(read_layout, found, reading) if isinstance(found, Table) else found


def read_scores_or_means(source: Source, reading: Reading) -> Dataset | pd.DataFrame:
    if not isinstance(found := _opened(source, reading := named_by_path(source, reading)), Table):
        return found
    return advised(_means_or_scores, found, reading)


def _means_or_scores(table: Table, reading: Reading) -> Dataset | pd.DataFrame:
    return read_means(table, reading) if is_means_table(table, reading) else read_layout(table, reading)


def _as_scores(table: Table, reading: Reading) -> Dataset:
    return (means_as_scores if is_means_table(table, reading) else read_layout)(table, reading)


def _opened(source: Source, reading: Reading, database: Path | None = None) -> Dataset | Table:
    """A user's own table, or the whole of anything else."""
    if isinstance(source, pd.DataFrame):
        table = ragas_table(_frame_table(source), reading)
    elif is_database(path := Path(source)):
        for keyword in (name for name in ("judge", "model", "prefix", "labels") if getattr(reading, name)):
            hint = f" To choose the panel, write {option('judges')}." * (keyword == "judge")
            raise InputError(f"{path}: {option(keyword)} says how to read a table, and this is a database.{hint}")
        return load_dataset(path)
    elif is_poster_repository(path):
        if reading.prefix:
            raise InputError(f"{path}: {option('prefix')} does not apply to the culture benchmark's repository.")
        return read_poster_repository(path)
    elif path.is_dir():
        return _folder(path, reading)
    elif dataset := read_eval_archive(path, reading):
        return dataset
    else:
        is_header = partial(header_strength, chosen=reading.columns.values())
        table = read_compact_table(path, is_header, reading.sheet, reading.encoding)
        for read in () if reading.columns else _TOOLS:
            if dataset := read(table, reading):
                return dataset
        table = ragas_table(label_studio_table(_unwrapped(table), reading), reading)
    ids = id_column(table, reading.columns)
    return table if ids is None else read_sheet(table, ids, reading, database)


def read_all(
    sources: Sequence[Source], reading: Reading, scales: set[Scale], database: Path | None = None
) -> list[Dataset]:
    """A dataset for each file. Scores without a scale are taken to be on the one so far, if they fit it.

    Rating sheets are held against `database`.
    """
    datasets: list[Dataset] = []
    blank: list[BlankSheet] = []
    read: list[tuple[Source, Reading]] = []

    aside: list[Source] = []

    def one(source: Source, reading: Reading, found: Dataset | Table | None = None) -> Dataset:
        found = found or _opened(source, reading, database)
        found = advised(_as_scores, found, reading) if isinstance(found, Table) else found
        return replace(found, file=_fingerprint(source, reading, database))

    for source, in_folder in (file for given in sources for file in _files(given)):
        scales = scales | scales_of(datasets[-1]) if datasets else scales
        own = replace(named_by_path(source, reading), known_scale=min(scales) if len(scales) == 1 else None)
        try:
            found = _opened(source, own, database)
            if in_folder and isinstance(found, Table) and _has_no_items(found, own):
                aside.append(source)
                continue
            datasets.append(one(source, own, found))
            read.append((source, own))
        except BlankSheet as error:  # one rater who has not begun must not hold up the others
            blank.append(error)
    for at, (role, name, note) in role_by_path([source for source, _ in read], datasets).items():
        source, own = read[at]
        datasets[at] = one(source, replace(own, model=name) if role == "model" else replace(own, judge=name))
        datasets[at].notes.append(note)
    if aside and not any(len(one.scores) or one.comparisons is not None for one in datasets):
        datasets += read_all(aside, reading, scales, database)
    elif aside:
        template = "Files of the folder that have no items, such as summaries and settings, were left out: {files}."
        datasets[-1].notes.append(Note("files_left_out", template, files=listing(Path(str(one)).name for one in aside)))
    if not datasets:
        raise blank[0]
    datasets[-1].notes.extend(error.note for error in blank)
    return datasets


def _has_no_items(table: Table, reading: Reading) -> bool:
    """A row for each model, or one record of settings."""
    if len(table.rows) == 1 and not reading.columns:
        return not {"item", "prompt", "score"} & set(map(role_of, table.headers))
    return is_means_table(table, reading) and table.rows.iloc[:, 0].astype("str").is_unique


def _fingerprint(source: Source, reading: Reading, database: Path | None) -> dict[str, str | None]:
    """By which a later import knows the file again. Its place holds if it moves together with the database."""
    if isinstance(source, pd.DataFrame) or database is None:
        return {}
    path, content = Path(source).resolve(), ""
    if path.is_file():
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()[:32]
    try:
        place = digest(Path(os.path.relpath(path, database.resolve().parent)).as_posix())
    except ValueError:  # on another drive
        place = digest(path)
    return {"place": place, "content": content or place, "sheet": reading.sheet, "column": reading.columns.get("score")}


def scales_of(dataset: Dataset) -> set[Scale]:
    ends = dataset.scores[["scale_low", "scale_high"]][dataset.scores["judge"] != EXACT_MATCH]
    changed = (ends != ends.shift()).any(axis=1)  # far fewer rows to hash
    return set(ends[changed].drop_duplicates().itertuples(index=False, name=None))


def _files(source: Source) -> Iterator[tuple[Source, bool]]:
    """Each with whether it was only found in a folder."""
    if isinstance(source, pd.DataFrame):
        yield source, False
    elif is_database(path := Path(source)):
        raise InputError(f"{source}: a database cannot be imported. Studies and reports read it as it is.")
    elif not path.is_dir() or is_poster_repository(path):
        yield path, False
    else:
        files = [
            file
            for file in sorted(path.rglob("*"))
            if plain_name(file).lower().endswith(_SUFFIXES) and file.name not in _INDEXES and file.is_file()
            if not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
        ]
        if not files:
            raise InputError(f"{path}: the folder holds no files that jcbench reads ({listing(_SUFFIXES, 12)}).")
        yield from ((file, True) for file in files)


def _folder(path: Path, reading: Reading) -> Dataset:
    """Joined by way of a database, so that the files are held against each other as in an import."""
    datasets = read_all([path], reading, set())
    with tempfile.TemporaryDirectory(prefix="jcbench-") as folder:
        add_datasets(database := Path(folder, "joined.duckdb"), datasets)
        notes = list(dict.fromkeys(note for dataset in datasets for note in dataset.notes))
        whole = load_dataset(database)
        judgments = whole.judgments.merge(whole.replies(list(whole.items["item"])), how="left")
        return replace(whole, name=str(path), notes=notes, judgments=judgments, read_replies=None)


def _frame_table(source: pd.DataFrame) -> Table:
    rows = source.reset_index() if any(source.index.names) or source.index.dtype == "str" else source
    if rows.columns.has_duplicates:
        raise InputError(f"The DataFrame has two columns called '{rows.columns[rows.columns.duplicated()][0]}'.")
    return Table("The DataFrame", rows.reset_index(drop=True).rename(columns=str), "row")


def _unwrapped(table: Table) -> Table:
    records = records_in(table.rows.iloc[0].to_dict()) if len(table.rows) == 1 else []
    return records_table(table.name, dict(enumerate(records, 1)), "record") if records else table
