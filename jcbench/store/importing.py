"""Adding files to a database: all of them or none, and over something else only when told to replace it."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import InputError, counted, listing, option
from ..spec.dataset import COMPARISON, JUDGMENT, Dataset
from ..spec.hashing import digest
from .changes import Change, Effective, ImportedFile, add_change, load_changes
from .contradictions import REPEATED_JUDGMENTS, Contradiction, check_imported
from .earlier_imports import Likeness, likenesses, to_replace
from .guesses import as_stored
from .import_rows import ImportRows
from .schema import Connection
from .view_differences import Difference, differences, remember_views
from .writer import changing


@dataclass(frozen=True)
class Added:
    items: int = 0
    names: int = 0
    scores: int = 0
    judgments: int = 0
    answers: int = 0
    comparisons: int = 0


@dataclass(frozen=True)
class Imported:
    added: list[Added]  # by each file, that no other import had
    replaced: list[list[str]]  # by each file
    left: list[list[tuple[int, Likeness]]]  # the imports that are like each file and still stand, with their ids
    effective: Effective
    id: int | None = None  # in the history; None if nothing changed
    differences: list[Difference] = field(default_factory=list)  # known only of a replacement


def add_datasets(path: Path, datasets: list[Dataset], replacing: bool = False, judge_given: bool = False) -> Imported:
    with changing(path) as (connection, writer):
        changes, seq = load_changes(connection), writer.reserve()
        before = Effective.of(changes)
        ids = {file.origin: number for number, change in enumerate(changes, 1) for file in change.files}
        if replacing:
            remember_views(connection)
        files = [_described(dataset, seq, place) for place, dataset in enumerate(datasets)]
        parts = [ImportRows(connection, writer, *pair, before) for pair in zip(datasets, files, strict=True)]
        counts = [part.add_results() for part in parts]

        alike = likenesses(connection, files, before.files, judge_given)
        replaced = [to_replace(found) if replacing else [] for found in alike]
        withdraws = sorted({file.origin for own in replaced for file in own})
        left = [[(ids[one.earlier.origin], one) for one in own if one.earlier.origin not in withdraws] for own in alike]
        change = Change.new(seq, "import", _summary(datasets, replaced), files=files, withdraws=withdraws)
        after = Effective.of([*changes, change])
        if withdraws:
            after.put_in_force(connection)
        for part, own in zip(parts, counts, strict=True):
            own.update(part.add_descriptions(overrule=replacing))
        for part in parts:
            part.note_references()
        names = {file.origin: dataset.name for file, dataset in zip(files, datasets, strict=True)}
        try:
            check_imported(connection, names)
        except Contradiction as error:
            way_out = _way_out(error, ids, replacing)
            raise InputError(f"{names[str(error.origins[1])]}: {error} {way_out} Nothing was imported.") from None
        for dataset, found in zip(datasets, left, strict=True):
            _refuse_doubling(dataset, found)

        held = _held(connection) if before.files or len(files) > 1 else {}
        added = [Added(**(own - held.get(file.origin, Counter()))) for file, own in zip(files, counts, strict=True)]
        known = {file.source for file in after.files if file.origin in ids}
        lower = {criterion for file in before.files for criterion in file.lower_is_better}
        idle = [
            place
            for place, file in enumerate(files)
            if added[place] == Added() and file.source in known and not replaced[place]
            if lower.issuperset(file.lower_is_better)
        ]
        changed = differences(connection) if withdraws else []
        if len(idle) == len(files) or (withdraws and not changed and _remarks(before.files) == _remarks(after.files)):
            connection.rollback()
            return Imported([Added()] * len(files), [[] for _ in files], left, before)
        for place in idle:
            parts[place].discard()
        news = [place for place in range(len(files)) if place not in idle]
        summary = _summary([datasets[place] for place in news], replaced)
        add_change(connection, replace(change, summary=summary, files=[files[place] for place in news]))
        sources = [list(dict.fromkeys(file.source for file in own)) for own in replaced]
        return Imported(added, sources, left, after, len(changes) + 1, changed)


def _described(dataset: Dataset, seq: int, place: int) -> ImportedFile:
    file = ImportedFile(digest(seq, place, dataset.name)[:16], Path(dataset.name).name, **dataset.file)
    return replace(file, guesses=as_stored(dataset.notes), lower_is_better=sorted(dataset.lower_is_better))


def _remarks(files: list[ImportedFile]) -> set[str]:
    return {one for file in files for one in (*file.guesses, *file.lower_is_better)}


def _summary(datasets: list[Dataset], replaced: list[list[ImportedFile]]) -> str:
    sizes = {
        "score": sum(len(dataset.scores) for dataset in datasets),
        "comparison": sum(len(one.comparisons) for one in datasets if one.comparisons is not None),
    }
    found = [counted(size, noun) for noun, size in sizes.items() if size]
    held = listing(found or [counted(sum(len(dataset.answers) for dataset in datasets), "answer")])
    old = list(dict.fromkeys(file.source for own in replaced for file in own))
    instead = f" in place of {listing(old, 3)}" if old else ""
    return f"Imported {listing((Path(dataset.name).name for dataset in datasets), 3)} ({held}){instead}."


def _way_out(error: Contradiction, ids: dict[str, int], replacing: bool) -> str:
    if error.kind in ("judge", "comparer", "answerer"):
        return f"Give the imported {'model' if error.kind == 'answerer' else 'judge'} another name."
    apart = f" If they are different texts, give one of the two models another name, or import with {option('prefix')}."
    if (earlier := ids.get(str(error.origins[0]))) is None:
        way_out = "Import only the file that is right."
    elif replacing:
        way_out = f"This file covers under half of that one, so does not replace it: mend that, or undo {earlier}."
    else:
        way_out = f"If this is the mended file, {option('replace', True)} takes it in place of that one."
    return way_out + apart * (error.kind == "answer")


def _refuse_doubling(dataset: Dataset, found: list[tuple[int, Likeness]]) -> None:
    for number, one in found:
        if one.doubles:
            how = "read in another way" if one.same_bytes else "with rows that it no longer has"
            other = "" if one.same_bytes else " If these are other ratings, give the file another name."
            raise InputError(
                f"{dataset.name}: change {number} imported this file, {how}, and the two "
                f"would count some ratings twice. {option('replace', True)} takes this reading in place of that one."
                f"{other} Nothing was imported."
            )


def _held(connection: Connection) -> dict[str, Counter[str]]:
    """By origin, how many of its rows an earlier import has too."""
    slot = f"{', '.join(JUDGMENT)}, question, if(question IS NULL, NULL, text_hash)"
    scores = f"(SELECT j.*, criterion FROM {REPEATED_JUDGMENTS} j JOIN stored_scores s ON s.judgment = j.seq)"
    found: dict[str, Counter[str]] = {}
    for noun, rows, key, order in (
        ("judgments", REPEATED_JUDGMENTS, slot, "seq"),
        ("scores", scores, f"{slot}, criterion", "seq"),
        ("comparisons", "kept_comparisons", ", ".join(COMPARISON), "seq"),
        ("answers", "kept_answers", "item, model", "precedence - seq DESC, seq"),
    ):
        query = f"""SELECT origin, count(*) FROM (
                        SELECT origin FROM {rows} WHERE setup IS NULL
                        QUALIFY row_number() OVER (PARTITION BY {key} ORDER BY {order}) > 1) GROUP BY ALL"""
        for origin, count in connection.execute(query).fetchall():
            found.setdefault(origin, Counter())[noun] = count
    return found
