"""Putting entries to a model: only the sentences that the database lacks, each batch kept as it ends."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError, counted
from ..language import Note
from ..store.journal import Row
from ..store.probing import Key, ProbeLedger
from ..store.writer import writing
from .entries import Entry, shuffled
from .templates import sentence

if TYPE_CHECKING:  # they import torch
    from .mask_filler import MaskFiller
    from .masked_model import MaskedModel

Progress = Callable[[str, int, int], None]
Task = tuple[Entry, str]

TOP = 10  # predictions kept for each sentence
_ROUND = 8192  # sentences that are sorted by length together
_FOLD_EVERY = 30.0  # seconds


@dataclass(frozen=True)
class Job:
    """`listed` are all the entries of the file `source`, and `entries` those to run."""

    source: str
    listed: Sequence[Entry]
    entries: Sequence[Entry]
    templates: Mapping[tuple[str, str], Sequence[str]]  # by language and relation


@dataclass(frozen=True)
class Done:
    predicted: int
    reused: int
    notes: list[Note]


def run_job(job: Job, model: "MaskedModel", name: str, db: Path, device: str | None, progress: Progress | None) -> Done:
    # In a shuffled order, so that what a stopped run has finished is a fair sample.
    entries = [entry for entry in shuffled(job.entries) if model.tokens_for(entry.targets)]
    if not entries:
        raise InputError(
            f"{job.source}: no target is one token for {model.name}, so it can give no answer. "
            "Choose a model of that language, or build the entries for this one."
        )
    tasks = {
        (entry.hash, template): (entry, template)
        for entry in entries
        for template in job.templates[entry.language, entry.relation]
    }
    with writing(db) as writer:
        ledger = ProbeLedger(writer, name, model.identity)
        missing = [task for key, task in tasks.items() if key not in ledger.done]
        # Whatever can fail on bad input comes before the first row is written.
        rounds = [missing[start : start + _ROUND] for start in range(0, len(missing), _ROUND)]
        encoded = [model.encode([sentence(template, entry.keyword) for entry, template in some]) for some in rounds]
        filler = model.filler(device) if missing else None
        notes = _select(ledger, job, model, name)
        ended, folded = len(tasks) - len(missing), time.monotonic()
        if progress and missing:
            progress(name, ended, len(tasks))
        for some, rows in zip(rounds, encoded, strict=True):
            for batch in predictions(model, filler, some, rows) if filler else ():
                ledger.keep(batch)
                ended += len(batch)
                if progress:
                    progress(name, ended, len(tasks))
                if time.monotonic() - folded > _FOLD_EVERY:
                    writer.journal.sync()
                    writer.fold()
                    folded = time.monotonic()
    return Done(len(missing), len(tasks) - len(missing), notes)


def predictions(
    model: "MaskedModel", filler: "MaskFiller", tasks: Sequence[Task], rows: Sequence[Sequence[int]]
) -> Iterator[list[Row]]:
    """Batch by batch. `rows` are the tasks' sentences as tokens."""
    right = {targets: model.tokens_for(targets) for targets in {entry.targets for entry, _ in tasks}}
    for batch in filler.fill(rows, [right[entry.targets] for entry, _ in tasks], TOP):
        yield [
            {
                "entry": tasks[at][0].hash,
                "template": tasks[at][1],
                "sentence": sentence(tasks[at][1], tasks[at][0].keyword),
                "rank": found.rank,
                "answer": model.spelling(found.answer),
                "predictions": [model.spelling(token) for token in found.tokens],
                "probabilities": [float(f"{share:.4g}") for share in found.probabilities],
                "unknown_rank": found.tokens.index(model.unknown) + 1 if model.unknown in found.tokens else None,
            }
            for at, found in batch.items()
        ]


def _select(ledger: ProbeLedger, job: Job, model: "MaskedModel", name: str) -> list[Note]:
    """Makes the job what the views show, and says what that displaces."""
    own = {"model": name, "identity": model.identity}
    runs: list[Row] = [
        own
        | {"language": language, "relation": relation, "templates": list(templates)}
        | {"model_id": model.name, "revision": model.revision}
        for (language, relation), templates in job.templates.items()
    ]
    entries = [
        own
        | dict(zip(("language", "relation", "keyword", "pos"), entry.key, strict=True))
        | {
            "entry": entry.hash,
            "targets": list(entry.targets),
            "count": entry.count,
            "band": entry.band,
            "subwords": model.subwords(entry.keyword),
            "unknown_tokens": model.pieces(entry.keyword).count(model.unknown) if model.unknown is not None else 0,
            "contains_target": entry.contains_target,
            "answerable": bool(model.tokens_for(entry.targets)),
            "source": job.source,
        }
        for entry in job.entries
    ]
    notes = [
        Note(
            "probe_setup_changed",
            "{name} had other {what} for {relation} ({language}). The views now show these; the earlier "
            "predictions are kept, and --name shows both side by side.",
            name=name,
            what=what,
            relation=run["relation"],
            language=run["language"],
        )
        for run in runs
        for column, what in (("identity", "weights"), ("templates", "templates"))
        if (earlier := ledger.earlier(run)) and earlier[column] != run[column]
    ]
    listed: dict[Key, tuple[str, int | None]] = {entry.key: (entry.hash, entry.count) for entry in job.listed}
    if gone := ledger.select(runs, entries, job.source, listed):
        template = "{source} has lost or changed {keywords}, which the views now leave out."
        notes.append(Note("keywords_withdrawn", template, source=job.source, keywords=counted(gone, "keyword")))
    return notes
