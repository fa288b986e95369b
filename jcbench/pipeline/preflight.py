"""A dry pass over a study, so that bad input costs nothing, leaves no file behind and changes no selection."""

from dataclasses import replace

from ..errors import InputError, option
from ..spec.study import Study
from ..store.ledger import Ledger
from ..store.records import Role
from . import reuse, worklist
from .current_setup import select
from .relevance_filter import most_relevant
from .resolved_study import STAGES, ResolvedStudy, resolve_study
from .scope import Scope


def check_run(study: Study, ledger: Ledger, scope: Scope) -> None:
    """Only models that have calls to make need a key, a price or their weights."""
    resolved = resolve_study(study, ledger, scope)
    if study.jamcqa and study.jamcqa.obstacle and resolved.answerers:
        raise InputError(f"{study.path}: {study.jamcqa.obstacle}")
    needed = _with_calls(resolved, ledger, "rater", replace(scope, shard=None))
    if needed and scope.shard:
        raise InputError(
            f"{study.path}: every shard would rate all of JamC-QA, and might choose other questions. "
            f"Run once with {option('only', 'rate')}, and start each shard from a copy of that database."
        )
    if scope.only != "rate":
        resolved = most_relevant(resolved, ledger, stand_in=True)
        select(resolved, ledger)
        for role in STAGES:  # what one stage has yet to write, the next has yet to read
            needed |= set(resolved.named(role)) if needed else _with_calls(resolved, ledger, role, scope)
    backends = {name: backend for name, backend in resolved.backends.items() if name in needed}
    problems = [
        f"[models.{name}]: {text}."
        for name, backend in backends.items()
        for text in backend.obstacles() + (backend.budget_obstacles() if scope.budget is not None else [])
    ]
    try:
        if problems:
            raise InputError("\n  ".join(problems))
        for backend in backends.values():
            backend.verify()
    except InputError as error:
        raise InputError(f"{study.path}: {error}") from None


def _with_calls(resolved: ResolvedStudy, ledger: Ledger, role: Role, scope: Scope) -> set[str]:
    wanted = scope.wanted(resolved.items)
    return {
        name
        for name in resolved.named(role)
        if any(reuse.outstanding(ledger, worklist.tasks(resolved, ledger, role, name), wanted))
    }
