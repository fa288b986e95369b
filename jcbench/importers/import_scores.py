"""Bringing files into a database, and saying what came of it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ..analysis.options import Options
from ..analysis.relatives import Relatives
from ..errors import InputError, counted, listing
from ..language import Note
from ..readers.reading import Reading
from ..results.result import Result
from ..spec.dataset import EXACT_MATCH, HUMAN, Dataset, group_codes
from ..store.importing import Added, add_datasets
from ..store.loading import load_scales
from ..store.names import load_names
from .sources import Source, read_all, scales_of


def import_sources(sources: Sequence[Source], database: Path, reading: Reading) -> Result:
    if not len(sources):
        raise InputError("Name at least one file to import.")
    datasets = read_all(sources, reading, load_scales(database) if database.exists() else set(), database)
    rows, summary, notes = [], [], []
    for dataset, added in zip(datasets, add_datasets(database, datasets), strict=True):
        rows.append(_counts(dataset, added))
        summary.append(_sentence(dataset, rows[-1], added))
        notes += dataset.notes + _gaps(dataset)
    names = load_names(database)
    judges, models = sorted(names.judgments["judge"]), sorted(names.answers["model"])
    relatives = Relatives.of(names, Options()).table(judges, models)
    table = pd.DataFrame(rows).fillna(0)
    table = table.astype(dict.fromkeys(table.columns[1:], int))
    return Result("import", table, {"relatives": relatives}, notes + _matches(relatives), summary)


def _failures(dataset: Dataset) -> pd.Series:
    parts = [part["status"] for part in (dataset.judgments, dataset.comparisons) if part is not None]
    return pd.concat([statuses[statuses != "ok"] for statuses in parts])


def _counts(dataset: Dataset, added: Added) -> dict[str, object]:
    verdicts = dataset.comparisons
    judges = {*dataset.judgments["judge"].unique(), *(() if verdicts is None else verdicts["judge"].unique())}
    return {
        "source": dataset.name,
        "scores": len(dataset.scores),
        "items": len(dataset.items),
        "models": dataset.answers["model"].nunique(),
        "judges": len(judges),
        "criteria": dataset.scores["criterion"].nunique(),
        "answer_texts": int(dataset.answers["text"].notna().sum()),
        "failed_judgments": len(_failures(dataset)),
        "new_scores": added.scores,
        "new_answers": added.answers,
    } | ({} if verdicts is None else {"comparisons": len(verdicts), "new_comparisons": added.comparisons})


def _sentence(dataset: Dataset, counts: dict[str, object], added: Added) -> Note:
    nouns = ["comparison" if "comparisons" in counts else "score", "item", "model", "judge"]
    read = ", ".join(counted(int(str(counts[f"{noun}s"])), noun) for noun in nouns)
    scales = [f"{low:g} to {high:g}" for low, high in sorted(scales_of(dataset))]
    scale = f"; scale {listing(scales)}" if scales else ""
    note = Note("imported", "{source}: read {read}{scale}.", source=dataset.name, read=read, scale=scale)
    return note if any(vars(added).values()) else note.then(Note("nothing_new", "The database had them all already."))


def _gaps(dataset: Dataset) -> list[Note]:
    notes = []
    if len(failures := _failures(dataset).value_counts().sort_index()):
        each = listing(f"{count:,} {status}" for status, count in failures.items())
        template = "{source}: judgments that failed are kept with their status, and give no score: {counts}."
        notes.append(Note("failures_imported", template, source=dataset.name, counts=each))
    judgments = dataset.judgments[dataset.judgments["status"] == "ok"]
    exact = judgments["judge"] == EXACT_MATCH
    judged = judgments[~exact]
    multiple_choice = set(judgments["item"][exact].unique()) - set(judged["item"].unique()) if exact.any() else set()
    answers = int((~dataset.answers["item"].isin(multiple_choice)).sum())
    if np.any(judged["repeat"]):
        judged = judged[~pd.Index(group_codes(judged, "item", "model", "judge")).duplicated()]
    scored = judged["judge"].value_counts().sort_index()
    if counts := [f"{judge} {count:,}" for judge, count in scored[scored < answers].items()]:
        template = "Of {answers}, some judges scored only part: {counts}."
        notes.append(Note("partly_scored", template, answers=counted(answers, "answer"), counts=listing(counts)))
    return notes


def _matches(relatives: pd.DataFrame) -> list[Note]:
    notes, apart = [], []
    for row in relatives[relatives["judge"] != EXACT_MATCH].to_dict("records"):
        parts = {"own_model": "is the answerer", "siblings": f"shares the family '{row['family']}' with"}
        if found := [f"{words} {row[column]}" for column, words in parts.items() if pd.notna(row[column])]:
            template = "The judge {judge} {ties}."
            notes.append(Note("judge_matched", template, judge=row["judge"], ties=" and ".join(found)))
        elif not row["judge"].startswith(HUMAN):
            apart.append(row["judge"])
    if apart:
        template = "Judges matched to no answerer: {judges}. A study's --own and --family say otherwise."
        notes.append(Note("judges_unmatched", template, judges=listing(apart)))
    return notes
