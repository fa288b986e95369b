"""The rubrics that a database holds."""

import json
from typing import NamedTuple

from ..spec.rubric import Rubric
from .schema import Connection


class PastChoice(NamedTuple):
    """The rubrics that a run set a judge on, by `rubric_key`."""

    role: str
    identity: str
    rubrics: dict[str, str]
    partial: bool | None  # None before format 4, which did not record a choice's origin
    panel: str | None  # where the study file left its rubrics to the database: a hash of its judges,
    inherited: dict[str, str]  # and what it took


def past_choices(connection: Connection) -> list[PastChoice]:
    """Oldest first. They go by the judge's model and not its name, which may have changed."""
    rows = connection.execute(
        """SELECT role, identity, rubrics, (origin ->> 'partial')::BOOLEAN, origin ->> 'panel', origin -> 'inherited'
           FROM stored_selections WHERE role IN ('judge', 'comparer') ORDER BY seq"""
    ).fetchall()
    return [
        PastChoice(role, identity, json.loads(rubrics), partial, panel, json.loads(inherited or "{}"))
        for role, identity, rubrics, partial, panel, inherited in rows
    ]


def stored_rubrics(connection: Connection) -> dict[str, Rubric]:
    """By version, oldest first."""
    rows = connection.execute("SELECT version, rubric FROM stored_rubrics ORDER BY seq").fetchall()
    return {version: Rubric.model_validate_json(text) for version, text in rows}


def lower_is_better(connection: Connection) -> frozenset[str]:
    return frozenset(criterion for (criterion,) in connection.execute("FROM lower_is_better").fetchall())
