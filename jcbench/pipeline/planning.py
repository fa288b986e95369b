"""What a run would send and cost. Nothing is sent, and nothing is written."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..backends.batch import has_batch_api
from ..backends.batch.batch_api import DISCOUNT
from ..errors import counted, listing
from ..language import Note
from ..results.result import Result
from ..results.wording import dollars
from ..spec.calls import Request, tokens_in
from ..spec.experiments import CONTROLS, TRIAL
from ..spec.references import WRITER, writer_warnings
from ..spec.study import Study
from ..store import reader
from ..store.ledger import Ledger
from ..store.records import Role
from . import reuse, worklist
from .current_setup import select
from .hidden_work import would_hide
from .model_families import planned_families
from .outcome import caution
from .relevance_filter import most_relevant
from .resolved_study import STAGES, ResolvedStudy, resolve_study
from .scope import Scope
from .tasks import AnswerTask, ComparisonTask, RewordingTask, Task

ANSWER_TOKENS = 300  # assumed where an item has no max_chars and the model has not replied yet
TOKENS_PER_CRITERION = 80
_COLUMNS = ["role", "name", "model", "done", "calls", "input_tokens", "output_tokens", "cost_usd"]


def load_ledger(database: Path | None, study: Study) -> Ledger:
    if database is None or not database.exists():
        return Ledger()
    with reader.reading(database) as connection:
        return Ledger.load(connection, study=study)


def plan_study(study: Study, database: Path | None, scope: Scope) -> Result:
    ledger = load_ledger(database, study)
    resolved = resolve_study(study, ledger, scope)
    rating = replace(scope, shard=None)
    rows = [_row(resolved, ledger, "rater", name, rating, {}) for name in resolved.raters]
    if scope.only != "rate":
        resolved = most_relevant(resolved, ledger, stand_in=scope.limit is None)
        select(resolved, ledger)
        future = _future_answers(resolved, ledger, scope.wanted(resolved.items))
        rows += [_row(resolved, ledger, role, name, scope, future) for role in STAGES for name in resolved.named(role)]
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"cost_usd": float})
    summary = _total(table)
    if study.jamcqa and study.jamcqa.obstacle and resolved.answerers:
        summary = summary.then("JamC-QA is not counted, and the study cannot run yet.", study.jamcqa.obstacle)
    warnings = would_hide(resolved, ledger, database) if database and database.exists() and scope.only != "rate" else []
    families, notes = planned_families(resolved, ledger)
    notes = [*_notes(resolved, ledger, database), *notes]
    return Result("plan", table, {"families": families}, notes, [summary, *warnings])


def _total(table: pd.DataFrame) -> Note:
    calls, cost, unpriced = table["calls"].sum(), table["cost_usd"].sum(), table["name"][table["cost_usd"].isna()]
    if unpriced.empty:
        price = f"for about ${dollars(cost)}" if cost else "at no cost"
        return Note("calls_to_come", "{calls:,} calls to come, {price}.", calls=calls, cost=cost, price=price)
    return Note(
        "calls_to_come_unpriced",
        "{calls:,} calls to come. The price of {names} is unknown (give input_price and output_price){others}.",
        calls=calls,
        names=listing(unpriced.unique()),
        others=f"; about ${dollars(cost)} for the others" if cost else "",
    )


def _notes(resolved: ResolvedStudy, ledger: Ledger, database: Path | None) -> Iterator[Note]:
    for name, backend in resolved.backends.items():
        for text in backend.obstacles():
            yield Note("model_cannot_run", "'{name}' cannot run: {text}.", name=name, text=text)
    yield from (caution(name, text) for name, backend in resolved.backends.items() for text in backend.cautions())
    yield from resolved.notes
    for batch in ledger.batches:
        template = "{calls} of '{name}' are in an open batch. They are not counted, and a run collects them."
        yield Note("calls_in_open_batch", template, calls=counted(len(batch.requests), "call"), name=batch.model)
    for name, items in resolved.experiments.items() if resolved.judges else ():
        what, size = name if name == CONTROLS else f"{name} experiment", counted(len(items), "item")
        what = f"trial '{name.removeprefix(TRIAL)}'" if name.startswith(TRIAL) else what
        yield Note("experiment_included", "The judges' calls include the {what}, on {items}.", what=what, items=size)
    answerers, judges = (
        {name: ledger.names[name].family or name for name in names if name in ledger.names}
        for names in (resolved.judged, resolved.judges or resolved.comparers)
    )
    yield from writer_warnings((item.fields.get(WRITER) for item in resolved.items), answerers, judges)
    if database and not database.exists():
        yield Note("no_database_yet", "{db} does not exist yet, so nothing counts as done.", db=database)
    yield Note(
        "tokens_estimated",
        "Tokens are estimated from characters. Replies are taken to be as long as the model's stored ones, if it "
        "has any; a model that thinks can write many times more than is assumed otherwise.",
    )


def _stand_in(task: AnswerTask) -> str:
    """An answer of the likely length and script."""
    if task.item.exact_match:
        return str(task.item.fields["choices"][0])
    prompt = str(task.item.prompt)
    chars = task.item.fields.get("max_chars") or ANSWER_TOKENS * len(prompt) // max(tokens_in(prompt), 1)
    if limit := task.model.max_tokens:
        chars = min(chars, limit * len(prompt) // max(tokens_in(prompt), 1))
    return (prompt * (chars // len(prompt) + 1))[:chars]


def _input_tokens(request: Request) -> int:
    shared = sum(tokens_in(message["content"]) for message in request.messages)
    return sum(shared + tokens_in(text) for text in request.digits.questions.values()) if request.digits else shared


def _future_answers(resolved: ResolvedStudy, ledger: Ledger, wanted: set[str]) -> dict[tuple[str, str], str]:
    return {
        (task.item.id, name): _stand_in(task)
        for name in resolved.answerers
        for task, _ in reuse.outstanding(ledger, worklist.tasks(resolved, ledger, "answerer", name), wanted)
        if isinstance(task, AnswerTask)
    }


def _row(
    resolved: ResolvedStudy, ledger: Ledger, role: Role, name: str, scope: Scope, future: dict[tuple[str, str], str]
) -> tuple[object, ...]:
    model, wanted = resolved.models[name], scope.wanted(resolved.items)
    seen = {sent.key for batch in ledger.batches for sent in batch.requests}

    def assumed(task: Task) -> int:
        if isinstance(task, AnswerTask):
            return tokens_in(_stand_in(task))
        if isinstance(task, RewordingTask):
            return tokens_in(task.answer)
        criteria = 1 if isinstance(task, ComparisonTask) else len(task.asker.rubric.criteria)
        return 0 if model.scoring == "digits" else TOKENS_PER_CRITERION * criteria

    done, written, to_come = 0, [], []
    for task in worklist.tasks(resolved, ledger, role, name):
        if (request := reuse.needed(ledger, task)) is None:
            call, done = reuse.reusable(ledger, next(task.requests())), done + 1
            written += [call.output_tokens] if call and call.output_tokens is not None else []
        elif task.item.id in wanted and request.key not in seen:
            seen.add(request.key)
            to_come.append((_input_tokens(request), assumed(task)))
    foreseen = worklist.foreseen_tasks(resolved, ledger, role, name, future)
    to_come += [(_input_tokens(next(task.requests())), assumed(task)) for task in foreseen if task.item.id in wanted]

    usual = sum(written) / len(written) if written else None
    sizes = [
        (read, min(guess if usual is None else usual, model.max_tokens or float("inf"))) for read, guess in to_come
    ]
    backend = resolved.backends[name]
    costs = [backend.cost(read, round(output)) for read, output in sizes]  # call by call: long prompts cost more
    rate = DISCOUNT if scope.batch and has_batch_api(backend) else 1
    cost = None if None in costs else sum(filter(None, costs)) * rate
    tokens = sum(read for read, _ in sizes), round(sum(output for _, output in sizes))
    return role, name, model.model, done, len(sizes), *tokens, cost
