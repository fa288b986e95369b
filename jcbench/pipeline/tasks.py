"""One rating, answer, rewording, judgment or comparison: the requests that it may need, and how a reply is recorded.

A request is built only when asked for, so that counting tasks costs little.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..judging import interventions, pairs, prompt
from ..judging.answers import read_answer
from ..judging.reply import Parsed, is_refusal, parse_reply
from ..spec.calls import Request, Status
from ..spec.dataset import TIE
from ..spec.items import Item
from ..spec.models import Model
from ..spec.rubric import Rubric
from ..spec.thinking import fault_of, split_thinking
from ..store.ledger import Ledger
from ..store.records import Answer, AnswerSlot, Call, ComparisonSlot, JudgmentSlot, Rating, RewordingSlot

Stored = tuple[int | None, Status] | None
"""The call that a task's result came from, and its status."""


@dataclass(frozen=True)
class Asker:
    """One judge under one rubric."""

    identity: str
    model: Model
    rubric: Rubric
    remark: str = ""
    _starts: list[str] = field(default_factory=list)

    @cached_property
    def _schema(self) -> dict[str, object] | None:
        return prompt.reply_schema(self.rubric)

    def requests(self, item: Item, answer: str, repeat: int = 0) -> Iterator[Request]:
        """The request, and then the one for when its reply is unreadable."""
        messages = prompt.followed(prompt.judge_messages(item, answer, self.rubric, self.model), self.remark)
        if self.model.scoring == "digits":
            yield Request(self.identity, self.model, messages, repeat, digits=prompt.digit_questions(self.rubric))
            return
        if not self._starts:
            self._starts.append(prompt.fixed_start(item, self.rubric, self.model))
        fixed = len(self._starts[0]) if messages[-1]["content"].startswith(self._starts[0]) else 0
        yield Request(self.identity, self.model, messages, repeat, schema=self._schema, fixed=fixed)
        again = prompt.reminded(messages, self.rubric)
        yield Request(self.identity, self.model, again, repeat, 1, schema=self._schema, fixed=fixed)

    def parse(self, call: Call, answer: str) -> Parsed:
        if call.finish != "ok":
            return Parsed(call.finish)
        return parse_reply(call.reply, list(self.rubric.criteria), self.rubric.scale, answer=answer)


@dataclass(frozen=True)
class AnswerTask:
    name: str
    item: Item
    slot: AnswerSlot
    identity: str
    model: Model

    def requests(self) -> Iterator[Request]:
        messages = prompt.answer_messages(self.item, self.model)
        yield Request(self.identity, self.model, messages, plain=self.item.exact_match == "text")

    def stored(self, ledger: Ledger) -> Stored:
        found = ledger.answers.get(self.slot)
        return found and (found[0], found[1].status)

    def _answer(self, call: Call) -> Answer:
        return Answer(*read_answer(self.item, call.finish, call.reply))

    def is_broken(self, call: Call) -> bool:
        return self._answer(call).status == "unparsed"

    def status_of(self, call: Call) -> Status:
        return self._answer(call).status

    def record(self, ledger: Ledger, call: Call) -> Status:
        ledger.add_answer(self.slot, call, answer := self._answer(call))
        return answer.status


@dataclass(frozen=True)
class JudgmentTask:
    name: str
    item: Item  # as the judge is shown it
    slot: JudgmentSlot
    asker: Asker
    answer: str

    def requests(self) -> Iterator[Request]:
        return self.asker.requests(self.item, self.answer, self.slot.repeat)

    def stored(self, ledger: Ledger) -> Stored:
        return ledger.judgments.get(self.slot)

    def status_of(self, call: Call) -> Status:
        return self.asker.parse(call, self.answer).status

    def record(self, ledger: Ledger, call: Call) -> Status:
        parsed = self.asker.parse(call, self.answer)
        ledger.add_judgment(self.slot, call.seq, parsed.status, parsed.scores, self.asker.rubric.scale)
        return parsed.status


@dataclass(frozen=True)
class RatingTask:
    """A JamC-QA question's relevance, under a rubric of one criterion."""

    name: str
    item: Item
    asker: Asker
    question: str

    def requests(self) -> Iterator[Request]:
        return self.asker.requests(self.item, self.question)

    def stored(self, ledger: Ledger) -> Stored:
        found = ledger.relevance.get((self.item.fields["qid"], self.name))
        return found and (found.call, found.status)

    def status_of(self, call: Call) -> Status:
        return self.asker.parse(call, self.question).status

    def record(self, ledger: Ledger, call: Call) -> Status:
        parsed = self.asker.parse(call, self.question)
        score = next(iter(parsed.scores.values()), None)
        ledger.add_rating(self.item.fields["qid"], self.name, Rating(call.seq, parsed.status, score))
        return parsed.status


@dataclass(frozen=True)
class RewordingTask:
    name: str
    item: Item
    slot: RewordingSlot
    identity: str
    model: Model
    answer: str

    def requests(self) -> Iterator[Request]:
        yield Request(self.identity, self.model, interventions.rewording_messages(self.answer))

    def stored(self, ledger: Ledger) -> Stored:
        found = ledger.rewordings.get(self.slot)
        return found and (found[0], found[1].status)

    def _rewording(self, call: Call) -> Answer:
        text = interventions.unwrapped(split_thinking(call.reply).text)
        declined = is_refusal(text) and not is_refusal(self.answer)
        if call.finish == "ok" and (declined or (not text and self.answer.strip())):
            return Answer("refused", text)
        if call.finish == "ok" and fault_of(call.reply) == "leaked" and fault_of(self.answer) is None:
            return Answer("unparsed", text)
        return Answer(call.finish, None if call.finish == "error" else text)

    def status_of(self, call: Call) -> Status:
        return self._rewording(call).status

    def record(self, ledger: Ledger, call: Call) -> Status:
        ledger.add_rewording(self.slot, call, rewording := self._rewording(call))
        return rewording.status


@dataclass(frozen=True)
class ComparisonTask:
    name: str
    item: Item
    slot: ComparisonSlot
    identity: str
    model: Model
    rubric: Rubric  # with the prompt for pairs
    answers: tuple[str, str]

    def requests(self) -> Iterator[Request]:
        messages = prompt.pair_messages(self.item, self.answers, self.rubric, self.model)
        request = Request(self.identity, self.model, messages, self.slot.repeat)
        if self.model.scoring == "digits":
            yield replace(request, digits=pairs.digit_question(self.rubric.language))
            return
        yield (request := replace(request, schema=pairs.SCHEMA if prompt.has_our_format(self.rubric) else None))
        yield replace(request, messages=prompt.reminded(messages, self.rubric, pair=True), attempt=1)

    def stored(self, ledger: Ledger) -> Stored:
        return ledger.comparisons.get(self.slot)

    def _preference(self, call: Call) -> pairs.Preference:
        if call.finish != "ok":
            return pairs.Preference(call.finish)
        digits = self.model.scoring == "digits"
        return pairs.read_digits(call.reply) if digits else pairs.read_preference(call.reply, self.answers)

    def status_of(self, call: Call) -> Status:
        return self._preference(call).status

    def record(self, ledger: Ledger, call: Call) -> Status:
        found = self._preference(call)
        winners = {"first": self.slot.model_first, "second": self.slot.model_second, "tie": TIE, None: None}
        ledger.add_comparison(self.slot, call.seq, found.status, winners[found.side])
        return found.status


Task = AnswerTask | JudgmentTask | RatingTask | RewordingTask | ComparisonTask
