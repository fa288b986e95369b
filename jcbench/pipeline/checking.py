"""Judging a sample of stored answers afresh, and recording how each judge compares with its stored scores."""

import asyncio
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean

import numpy as np

from ..backends.budget import Budget
from ..errors import InputError, listing, option
from ..language import Note
from ..spec.calls import Request, Status
from ..spec.hashing import digest
from ..spec.study import Study
from ..stats.rejudging import TOLERANCE, Rejudged, compare_with_stored, default_size
from ..store import files, reader
from ..store.checks import Baseline, CheckRecord, count_checks, load_baseline
from ..store.journal import Row
from ..store.ledger import Ledger
from ..store.records import Call
from ..store.rubrics import lower_is_better
from ..store.writer import writing
from . import reuse, worklist
from .current_setup import select
from .outcome import Outcome, caution
from .preflight import check_backends
from .resolved_study import ResolvedStudy, resolve_study
from .running import block_on
from .scope import Scope
from .sending import Progress, RunState, Sender
from .tasks import JudgmentTask, Stored


@dataclass(frozen=True)
class _Drawn:
    """An answer, with what is stored of it. Scores are shares of their scale."""

    task: JudgmentTask
    stored: float
    others: float
    same_setup: bool


@dataclass(frozen=True)
class _FreshTask(JudgmentTask):
    """Its repeat is the check's row number, negated. No run and no other check has it, so none shares its calls."""

    drawn: _Drawn
    check: CheckRecord
    scale: tuple[float, float]
    mirrored: frozenset[str]  # criteria, as in the stored share
    replies: list[tuple[int, Status, float]] = field(default_factory=list)

    def requests(self) -> Iterator[Request]:
        return self.asker.requests(self.item, self.answer, -self.check.change.seq)

    def stored(self, ledger: Ledger) -> Stored:
        return self.replies[-1][:2] if self.replies else None

    def record(self, ledger: Ledger, call: Call) -> Status:
        parsed, (low, high) = self.asker.parse(call, self.answer), self.asker.rubric.scale
        above = [high - score if name in self.mirrored else score - low for name, score in parsed.scores.items()]
        share = fmean(above) / (high - low) if above else math.nan
        self.replies.append((call.seq, parsed.status, share))
        row: Row = {"item": self.item.id, "model": self.slot.model, "judge": self.name}
        for column, value in (("stored", self.drawn.stored), ("fresh", share)):
            row[column] = self.scale[0] + value * (self.scale[1] - self.scale[0])
        self.check.add_judgment(row | {"call": call.seq, "status": parsed.status})
        return parsed.status


def check_study(
    study: Study, database: Path, size: int | None, tolerance: float | None, budget: float | None, progress: Progress
) -> tuple[str, Outcome]:
    """Returns the check's key in the history. It selects nothing, so the views go on showing what they did."""
    scope = Scope("judge", budget=budget)
    files.check_exists(database)
    with writing(database) as writer:
        writer.fold()
        with reader.reading(database) as connection:
            ledger = Ledger.load(connection, study=study)
            baseline, earlier = load_baseline(connection, ledger.study_names), count_checks(connection)
            mirrored = lower_is_better(connection)
        resolved = resolve_study(study, ledger, scope)
        select(resolved, ledger)
        judges = [name for name in resolved.judges if not ledger.study_names.is_removed("judge", name)]
        size = size or default_size(max(len(judges), 1))
        samples = {name: _draw(resolved, ledger, baseline, name, earlier)[:size] for name in judges}
        if not any(samples.values()):
            raise InputError(
                f"{database}: it holds no scores by the judges of {study.path} to compare with. Check "
                f"{option('db')}, or run the study first."
            )
        check_backends(resolved, {name for name in judges if samples[name]})
        scales = Counter(one.task.asker.rubric.scale for sample in samples.values() for one in sample)
        scale = max(sorted(scales), key=scales.__getitem__)

        ledger.writer = writer
        writer.continue_after(ledger.last_seq)
        record = CheckRecord.begin(writer, ledger.study_names, study.path.name)
        tasks = {
            name: [
                _FreshTask(**vars(one.task), drawn=one, check=record, scale=scale, mirrored=mirrored) for one in sample
            ]
            for name, sample in samples.items()
        }
        shared = RunState(ledger, Budget(budget), Outcome(notes=list(_notes(samples, size, len(scales)))), progress)
        block_on(_send(resolved, tasks, shared))
        rows = [row for name in judges for row in _rows(name, tasks[name], ledger, len(judges), tolerance, scale)]
        record.end(rows, study.path.name, shared.outcome.sent)
    return record.change.key, shared.outcome


def _draw(resolved: ResolvedStudy, ledger: Ledger, baseline: Baseline, name: str, earlier: int) -> list[_Drawn]:
    """The answers that the judge has judged, in an order that is random, new with each check and the same for all.

    Equal answers to one item shared a call, and so count once.
    """
    found: dict[str, _Drawn] = {}
    for task in worklist.tasks(resolved, ledger, "judge", name, resolved.judged):
        assert isinstance(task, JudgmentTask)
        slot = task.slot
        judged = baseline.get((slot.item, str(slot.model)), {})
        own = judged.get((name, 0))
        if slot.experiment or slot.repeat or not own or own.text_hash != slot.text_hash:
            continue
        # Another name for the same model may hold the very same reply.
        twins = {(other, 0) for other, known in ledger.names.items() if known.identity == resolved.identities[name]}
        others = [one.share for key, one in judged.items() if key not in {(name, 0), *twins} and one.share >= 0]
        same = (own.item_version, own.setup, own.rubric) == (slot.item_version, slot.setup, slot.rubric)
        drawn = _Drawn(task, own.share, fmean(others) if others else math.nan, same)
        found.setdefault(digest(earlier, slot.item, slot.text_hash), drawn)
    return [found[place] for place in sorted(found)]


def _notes(samples: dict[str, list[_Drawn]], size: int, scales: int) -> Iterator[Note]:
    if other := [name for name, sample in samples.items() if not all(one.same_setup for one in sample)]:
        template = "For {names}, the study's model, settings, rubric or items are not those behind the stored scores."
        yield Note("check_of_other_setup", template, names=listing(other))
    if short := [f"{name} ({len(sample):,})" for name, sample in samples.items() if len(sample) < size]:
        template = "Fewer than {size:,} judged answers are stored, so all were taken: {names}."
        yield Note("check_of_all_answers", template, size=size, names=listing(short))
    if scales > 1:
        yield Note("check_of_several_scales", "Scores on other scales were stretched to the sample's commonest.")


async def _send(resolved: ResolvedStudy, tasks: dict[str, list[_FreshTask]], shared: RunState) -> None:
    async def judge(name: str) -> None:
        sender = Sender("checker", name, resolved.backends[name], None, shared)
        await sender.send(lambda: tasks[name], {task.item.id for task in tasks[name]})
        for text in sender.backend.cautions() if sender.used else []:
            shared.outcome.note(caution(name, text))
        if sender.error and not all(_answered(task, shared.ledger) for task in tasks[name]):
            template = "'{name}' was stopped: {error}" if sender.stopped else "'{name}', its last error: {error}"
            shared.outcome.note(Note("call_error", template, name=name, error=sender.error[:400]))

    try:
        async with asyncio.TaskGroup() as group:
            for name in tasks:
                group.create_task(judge(name))
    finally:
        for backend in resolved.backends.values():
            backend.close()


def _answered(task: _FreshTask, ledger: Ledger) -> bool:
    """An unreadable reply counts only once it has had the second try that the stored ones had."""
    return reuse.needed(ledger, task) is None


def _rows(
    name: str, tasks: list[_FreshTask], ledger: Ledger, judges: int, tolerance: float | None, scale: tuple[float, float]
) -> Iterator[Row]:
    done = [task for task in tasks if _answered(task, ledger)]
    models, codes = np.unique([str(task.slot.model) for task in done], return_inverse=True)
    shares = np.array([(task.drawn.stored, task.replies[-1][2], task.drawn.others) for task in done]).reshape(-1, 3)
    point = (scale[1] - scale[0]) / 4  # of a 1-5 scale, in which the method works
    tolerance = TOLERANCE * point if tolerance is None else tolerance
    stored, fresh, others = 4 * shares.T
    left = len(tasks) - len(done)
    for measure, found in compare_with_stored(
        Rejudged(stored, fresh, others, codes), judges, tolerance / point
    ).items():
        row: Row = asdict(found) | {"judge": name, "measure": measure, "n_left": left}
        row["model"] = None if found.model is None else str(models[found.model])
        for column in ("stored", "fresh", "difference", "ci_low", "ci_high") if measure != "failures" else ():
            row[column] = row[column] * point + scale[0] * (measure == "level" and column in ("stored", "fresh"))
        if left and found.verdict == "steady":
            row["verdict"] = "inconclusive"
        yield row | {"tolerance": tolerance, "scale_low": scale[0], "scale_high": scale[1]}
