"""A request to a model, its reply, and what makes two requests the same call."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from .hashing import digest
from .models import Model

Status = Literal["ok", "refused", "truncated", "unparsed", "out_of_scale", "error"]
Finish = Literal["ok", "refused", "truncated", "error"]
Message = dict[str, str]


@dataclass(frozen=True)
class DigitQuestions:
    """Asks a local model for its probability of each level, after each criterion's closing question."""

    questions: dict[str, str]
    levels: tuple[int, ...]
    yes_no: bool = False  # the questions say so too, and so it is no part of a request's key

    @property
    def spellings(self) -> dict[str, int]:
        """The level that each reply stands for."""
        if self.yes_no:
            low, high = self.levels
            return {"No": low, "no": low, "Yes": high, "yes": high}
        return {str(level): level for level in self.levels}


class Sent(NamedTuple):
    """A request as the database keeps it."""

    key: str
    identity: str
    max_tokens: int | None
    request: str


@dataclass(frozen=True)
class Request:
    """`identity` stands for the weights: the resolved model id, its revision and its adapter."""

    identity: str
    model: Model
    messages: tuple[Message, ...]
    repeat: int = 0
    attempt: int = 0
    digits: DigitQuestions | None = None
    plain: bool = False  # continue the one message as it stands, without a chat template, to the end of the line
    # Hints for a provider. They ask for nothing that the messages do not, and so are no part of the key.
    schema: dict[str, Any] | None = None  # of the JSON that the prompt asks for
    fixed: int = 0  # how many characters at the start of the last message other requests share

    @cached_property
    def key(self) -> str:
        """Addresses are left out, so replicas share calls. So is max_tokens: raising it keeps complete replies."""
        digits = self.digits and (list(self.digits.questions.items()), self.digits.levels)
        how = settings(self.model) | ({"plain": True} if self.plain else {})
        return digest(self.identity, self.messages, how, digits, self.repeat, self.attempt)

    def sent(self, structured: bool = False) -> Sent:
        record = {"model": self.model.model, "messages": list(self.messages), **self.model.params}
        record |= {"plain": True} if self.plain else {}
        record |= {"questions": self.digits.questions} if self.digits else {}
        record |= {"schema": self.schema} if structured else {}
        return Sent(self.key, self.identity, self.model.max_tokens, json.dumps(record, ensure_ascii=False, default=str))


def tokens_in(text: str) -> int:
    """About four characters a token in English, and one in Japanese. Tokenizers differ, and some need a download."""
    narrow = len(text.encode("ascii", "ignore"))
    return round(narrow / 4 + len(text) - narrow)


def api_identity(model_id: str, revision: str | None = None) -> str:
    """What stands for the weights of `provider/model`."""
    return digest(model_id, revision, None)


def settings(model: Model) -> dict[str, Any]:
    """What changes a reply, apart from the weights, the messages and the token limit."""
    found = {name: value for name, value in model.params.items() if name != "max_tokens"}
    return found | ({"dtype": model.dtype} if model.dtype else {})


@dataclass(frozen=True)
class Reply:
    """`text` is raw, thinking included. An unknown count or cost is None, not zero."""

    finish: Finish
    text: str = ""
    error: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    seconds: float | None = None
    structured: bool = False  # whether the request's schema was sent
    batch: str | None = None
