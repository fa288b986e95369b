"""Bringing files into a database, and saying what came of it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..analysis.options import Options
from ..analysis.relatives import Relatives
from ..analysis.selection import matching
from ..errors import InputError, counted, listing, option
from ..language import Note
from ..readers.cells import MADE
from ..readers.reading import Reading
from ..results.result import Result
from ..spec.dataset import EXACT_MATCH, HUMAN, Dataset, group_codes
from ..store.changes import Effective
from ..store.earlier_imports import Likeness
from ..store.importing import Added, Imported, add_datasets
from ..store.loading import load_scales
from ..store.names import load_names
from ..store.reader import snapshot
from ..store.view_differences import in_words
from .sources import Source, read_all, scales_of


def import_sources(sources: Sequence[Source], database: Path, reading: Reading) -> Result:
    datasets = _read(sources, reading, database)
    imported = add_datasets(database, datasets, reading.replaces, reading.judge is not None)
    rows, summary, notes = [], [], []
    for place, (dataset, added) in enumerate(zip(datasets, imported.added, strict=True)):
        rows.append(_counts(dataset, added))
        summary.append(_sentence(dataset, rows[-1], added, imported.replaced[place]))
        notes += dataset.notes + _gaps(dataset) + _earlier(dataset, imported.left[place], reading.replaces)
        notes += _amended_names(dataset, imported.effective)
    summary += _replacement(imported) if reading.replaces else []
    names = load_names(database)
    judges, models = sorted(names.judgments["judge"]), sorted(names.answers["model"])
    relatives = Relatives.of(names, Options()).table(judges, models)
    table = pd.DataFrame(rows).fillna(0)
    table = table.astype(dict.fromkeys(table.columns[1:], int))
    return Result("import", table, {"relatives": relatives}, notes + _matches(relatives), summary)


def preview(sources: Sequence[Source], database: Path | None, reading: Reading) -> Result:
    """How the files would be read, and what that would do to a copy of the database."""
    datasets = _read(sources, reading, database)
    counts = pd.DataFrame([_counts(dataset, Added()) for dataset in datasets]).fillna(0)
    counts = counts.drop(columns=[name for name in counts.columns if name.startswith("new_")])
    columns = dict.fromkeys(pair for dataset in datasets for pair in dataset.columns.items())
    scores = pd.concat([dataset.scores for dataset in datasets])
    by = ["model", "judge", "criterion", "scale_low", "scale_high"]
    details = {
        "columns": pd.DataFrame([pair for pair in columns if not pair[1].startswith(MADE)], columns=["role", "header"]),
        "scores": scores.groupby(by)["score"]
        .agg(scores="size", lowest="min", mean="mean", highest="max")
        .reset_index(),
    }
    if verdicts := [dataset.comparisons for dataset in datasets if dataset.comparisons is not None]:
        details["verdicts"] = pd.concat(verdicts).groupby(["judge", "winner"]).size().reset_index(name="comparisons")
    notes = [note for dataset in datasets for note in dataset.notes + _gaps(dataset)]
    summary = [Note("dry_run", "This is how it would be read. Nothing was imported.")]
    if database and database.exists():
        with snapshot(database) as copy:
            imported = add_datasets(copy, datasets, reading.replaces, reading.judge is not None)
        if earlier := list(dict.fromkeys(name for names in imported.replaced for name in names)):
            template = "It would take the place of {earlier}. {effect}"
            summary.append(
                Note("would_replace", template, earlier=listing(earlier), effect=in_words(imported.differences))
            )
    return Result("import", counts.astype(dict.fromkeys(counts.columns[1:], int)), details, notes, summary)


def _read(sources: Sequence[Source], reading: Reading, database: Path | None) -> list[Dataset]:
    if not len(sources):
        raise InputError("Name at least one file to import.")
    datasets = _on_known_scale(sources, reading, database)
    criteria = [set(dataset.scores["criterion"].unique()) for dataset in datasets]
    declared = matching(reading.lower_is_better, set().union(*criteria), "lower_is_better", "criterion")
    for at, (dataset, own) in enumerate(zip(datasets, criteria, strict=True)):
        if lower := dataset.lower_is_better | (declared & own):
            template = "Lower is better for {criteria}. The scores are stored as given, and studies reverse them."
            notes = [*dataset.notes, Note("lower_is_better", template, criteria=listing(sorted(lower)))]
            datasets[at] = replace(dataset, lower_is_better=lower, notes=notes)
    return datasets


def _on_known_scale(sources: Sequence[Source], reading: Reading, database: Path | None) -> list[Dataset]:
    """On the database's scale, but not on that of the scores to be replaced, which may be the very mistake."""
    known = load_scales(database) if database and database.exists() else []
    if reading.replaces:
        datasets = read_all(sources, reading, set(), database)
        pairs = (one.judgments[["judge", "model"]].drop_duplicates() for one in datasets)
        own = {pair for some in pairs for pair in some.itertuples(index=False, name=None)}
        known = [row for row in known if row[:2] not in own]
        if not known or all(scales_of(one) == {row[2:] for row in known} for one in datasets):
            return datasets
    return read_all(sources, reading, {row[2:] for row in known}, database)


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


def _sentence(dataset: Dataset, counts: dict[str, object], added: Added, replaced: list[str]) -> Note:
    nouns = ["comparison" if "comparisons" in counts else "score", "item", "model", "judge"]
    read = ", ".join(counted(int(str(counts[f"{noun}s"])), noun) for noun in nouns)
    scales = [f"{low:g} to {high:g}" for low, high in sorted(scales_of(dataset))]
    scale = f"; scale {listing(scales)}" if scales else ""
    note = Note("imported", "{source}: read {read}{scale}.", source=dataset.name, read=read, scale=scale)
    if replaced:
        return note.then(Note("replaces", "It takes the place of {earlier}.", earlier=listing(replaced)))
    return note if any(vars(added).values()) else note.then(Note("nothing_new", "The database had them all already."))


def _replacement(imported: Imported) -> list[Note]:
    if imported.id is None:
        return []
    if not any(imported.replaced):
        return [Note("nothing_replaced", "No earlier import was of the same file or rows, so none was replaced.")]
    template = "{effect} Nothing was deleted: undo {id} takes this back."
    return [Note("can_be_undone", template, effect=in_words(imported.differences), id=imported.id)]


def _earlier(dataset: Dataset, standing: list[tuple[int, Likeness]], replacing: bool) -> list[Note]:
    """Imports that stay, though the file may have been meant in their place."""
    notes = []
    for number, one in standing:
        said = {"source": dataset.name, "id": number, "earlier": one.earlier.source}
        way_out = f"undo {number}" if replacing else f"import it again with {option('replace', True)}"
        if one.same_place and one.lacks:
            template = "{source}: the database keeps {rows} that the file had in change {id}. To drop those, {how}."
            notes.append(Note("earlier_rows_kept", template, rows=counted(one.lacks, "row"), how=way_out, **said))
        elif one.same_values and one.adds:
            template = "{source}: it has the very scores of {earlier} under other names. If they are the same, {how}."
            notes.append(Note("same_scores_imported", template, how=f"undo {number}", **said))
    return notes


def _amended_names(dataset: Dataset, effective: Effective) -> list[Note]:
    if not effective.renamed and not effective.removed:
        return []
    judges = (part["judge"].unique() for part in (dataset.judgments, dataset.comparisons) if part is not None)
    models = [] if dataset.of_stored_answers else dataset.answers["model"].unique()
    names = {("judge", name) for some in judges for name in some} | {("model", name) for name in models}
    shown = {(kind, effective.shown(name)) for kind, name in names} | {("item", one) for one in dataset.items["item"]}
    notes = []
    if former := sorted({f"{name} is {effective.shown(name)}" for _, name in names if name in effective.renamed}):
        notes.append(Note("former_names", "In the database, after a rename, {names}.", names=listing(former)))
    if gone := [f"the {kind} {name}" for kind, name in sorted(shown & effective.removed)]:
        template = "Removed from the database, and so left out until that is undone: {names}."
        notes.append(Note("removed_left_out", template, names=listing(gone)))
    return notes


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
