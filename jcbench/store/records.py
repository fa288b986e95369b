"""What a run reads from a database and writes to it. A slot is all that fixes the call behind one result."""

from typing import Literal, NamedTuple

from ..spec.calls import Finish, Status

Role = Literal["rater", "answerer", "rewriter", "judge", "comparer", "checker"]


class Call(NamedTuple):
    seq: int
    finish: Finish
    reply: str
    max_tokens: int | None
    output_tokens: int | None


class AnswerSlot(NamedTuple):
    item: str
    question: str
    model: str
    setup: str


class JudgmentSlot(NamedTuple):
    item: str
    item_version: str
    model: str | None  # a control is no model's answer
    text_hash: str | None
    judge: str
    setup: str
    rubric: str
    repeat: int
    experiment: str | None = None
    arm: str | None = None
    variant: str | None = None


class RewordingSlot(NamedTuple):
    item: str
    model: str
    text_hash: str
    rewriter: str
    setup: str


class ComparisonSlot(NamedTuple):
    item: str
    item_version: str
    model_first: str
    model_second: str
    first_hash: str
    second_hash: str
    judge: str
    setup: str
    rubric: str
    repeat: int


class Rating(NamedTuple):
    call: int
    status: Status
    score: float | None


class Answer(NamedTuple):
    status: Status
    text: str | None


class Selection(NamedTuple):
    identity: str
    setup: str
    repeats: int
    rubrics: dict[str, str]
    judged: list[str]
    experiments: dict[str, list[str]]
    variants: dict[str, str]


class Name(NamedTuple):
    family: str | None
    model_id: str | None
    revision: str | None
    identity: str | None
    base: str | None
    endpoints: list[str]
