"""JamC-QA, SB Intuitions' multiple-choice questions on Japan, as items that need no judge."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from ..language import Note
from .items import Item
from .section import Names, Section, as_list

NAME = "jamcqa"
LETTERS = "ABCD"
SHOTS = 4

Protocol = Literal["poster", "official"]
AXES: dict[Protocol, str] = {"poster": "JamC-QA", "official": "JamC-QA (official)"}
_INSTRUCTIONS: dict[Protocol, str] = {
    "poster": "例にならい、最後の問題の正解をA、B、C、Dの記号一つで答えてください。",
    "official": "質問の答えを選択肢から一つ選び、その選択肢の文言だけを書いてください。",
}


class Settings(Section):
    """A study file's [jamcqa] table."""

    source: str | None = None
    shots: str | None = None
    protocol: Annotated[list[Protocol], BeforeValidator(as_list)] = Field(default=["poster"], min_length=1)
    categories: Names | None = Field(default=None, min_length=1)
    instruction: str | None = None
    rater: str | None = None
    keep: int = Field(default=100, ge=1, strict=True)


@dataclass(frozen=True)
class Question:
    qid: str
    category: str
    text: str
    choices: tuple[str, ...]
    answer_index: int

    def lettered(self) -> str:
        return "\n".join(
            [f"問題: {self.text}", *(f"{letter}. {text}" for letter, text in zip(LETTERS, self.choices, strict=True))]
        )


@dataclass(frozen=True)
class JamcQa:
    """Every question that may be asked. With a `rater`, only the `keep` most relevant are."""

    questions: list[Question]
    items: list[Item]
    rater: str | None
    keep: int
    notes: list[Note]
    obstacle: str | None = None  # why it could not be downloaded; the rest of a study can still be planned


def item_for(question: Question, dev: list[Question], protocol: Protocol, instruction: str | None = None) -> Item:
    """Without enough examples in `dev` the item has no prompt: it can hold results, but cannot be asked."""
    fields = {
        "axis": AXES[protocol],
        "qid": question.qid,
        "category": question.category,
        "question": question.text,
        "choices": list(question.choices),
        "answer_index": question.answer_index,
        "exact_match": "letter" if protocol == "poster" else "text",
    }
    category = "culture" if protocol == "poster" else question.category
    # A question must never be its own example; one of another category then takes its place.
    others = [shot for shot in dev if (shot.text, shot.choices) != (question.text, question.choices)]
    shots = sorted(others, key=lambda shot: shot.category != category)[:SHOTS]
    if len(shots) == SHOTS:
        fields["prompt"] = _prompt(question, shots, protocol, instruction or _INSTRUCTIONS[protocol])
    return Item(question.qid if protocol == "poster" else f"{question.qid}/official", fields)


def _prompt(question: Question, shots: list[Question], protocol: Protocol, instruction: str) -> str:
    def block(asked: Question, solved: bool) -> str:
        if protocol == "poster":
            return f"{asked.lettered()}\n正解:" + f" {LETTERS[asked.answer_index]}" * solved
        choices = "".join(f" {choice}\n" for choice in asked.choices)
        return f"質問:: {asked.text}\n選択肢::\n{choices}回答::" + f" {asked.choices[asked.answer_index]}" * solved

    opening = instruction if protocol == "poster" else f"指示:: {instruction}"
    return "\n\n".join([opening, *(block(shot, True) for shot in shots), block(question, False)])
