"""The ratings, answers, rewordings, judgments and comparisons that a study asks for."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse, groupby, permutations
from typing import NamedTuple

from ..judging import choices
from ..readers.rubric_files import load_rubric
from ..spec import shipped
from ..spec.dataset import CORRECT, EXACT_MATCH
from ..spec.experiments import CONTROLS, WORDING
from ..spec.items import Item
from ..store.ledger import Ledger, text_hash
from ..store.records import AnswerSlot, ComparisonSlot, JudgmentSlot, RewordingSlot, Role
from .current_setup import setup
from .experiment_arms import Arm, arms, control_arms
from .resolved_study import ResolvedStudy
from .tasks import AnswerTask, Asker, ComparisonTask, JudgmentTask, RatingTask, RewordingTask, Task

LAST = None
"""In place of an answerer: the part of a judge's work that waits for all of them, or belongs to none."""


class Written(NamedTuple):
    item: Item
    model: str
    text: str


def tasks(
    resolved: ResolvedStudy, ledger: Ledger, role: Role, name: str, parts: Sequence[str | None] | None = None
) -> Iterator[Task]:
    """One model's, on the complete answers that the ledger holds by now. A judge's may be kept to some `parts`."""
    return _not_removed(ledger, _tasks(resolved, ledger, role, name, parts))


def _not_removed(ledger: Ledger, found: Iterator[Task]) -> Iterator[Task]:
    """A study file may still name what the database has removed. Samples and rotations then stay as they were."""
    kinds = {"item": "item", "model": "model", "model_first": "model", "model_second": "model", "judge": "judge"}

    def removed(task: Task) -> bool:
        slot = getattr(task, "slot", None)
        return any(ledger.study_names.is_removed(kind, getattr(slot, key, None)) for key, kind in kinds.items())

    return filterfalse(removed, found) if ledger.study_names.removed else found


def _tasks(
    resolved: ResolvedStudy, ledger: Ledger, role: Role, name: str, parts: Sequence[str | None] | None
) -> Iterator[Task]:
    if role == "rater":
        yield from _rating_tasks(resolved, name)
    elif role == "answerer":
        model, chosen, identity = resolved.models[name], setup(resolved, name), resolved.identities[name]
        for item in resolved.items:
            yield AnswerTask(name, item, AnswerSlot(item.id, item.question, name, chosen), identity, model)
    elif role == "rewriter":
        yield from _rewording_tasks(resolved, ledger, name, _answers(resolved, ledger, resolved.judged))
    elif role == "comparer":
        yield from _comparison_tasks(resolved, ledger, name, _answers(resolved, ledger, resolved.judged))
    else:
        judge = _Judge(resolved, ledger, name)
        yield from judge.of_answers(
            _answers(resolved, ledger, [one for one in resolved.judged if parts is None or one in parts])
        )
        if parts is None or LAST in parts:
            yield from judge.of_rewordings(_answers(resolved, ledger, resolved.judged), _stored_rewording)
            yield from judge.of_controls()


def foreseen_tasks(
    resolved: ResolvedStudy, ledger: Ledger, role: Role, name: str, future: Mapping[tuple[str, str], str]
) -> Iterator[Task]:
    """Those that wait for replies still to come. `future` holds stand-ins for answers, by item and model."""
    return _not_removed(ledger, _foreseen(resolved, ledger, role, name, future))


def _foreseen(
    resolved: ResolvedStudy, ledger: Ledger, role: Role, name: str, future: Mapping[tuple[str, str], str]
) -> Iterator[Task]:
    everything = list(_answers(resolved, ledger, resolved.judged, future))
    new = [answer for answer in everything if (answer.item.id, answer.model) in future]
    if role == "rewriter":
        yield from _rewording_tasks(resolved, ledger, name, new)
    elif role == "comparer":
        for task in _comparison_tasks(resolved, ledger, name, everything):
            if any((task.item.id, model) in future for model in (task.slot.model_first, task.slot.model_second)):
                yield task
    elif role == "judge":
        judge = _Judge(resolved, ledger, name)
        yield from judge.of_answers(new)
        yield from judge.of_rewordings(everything, _awaited_rewording)


def _answers(
    resolved: ResolvedStudy, ledger: Ledger, judged: list[str], future: Mapping[tuple[str, str], str] | None = None
) -> Iterator[Written]:
    for item in (item for item in resolved.items if not item.exact_match):
        for model in judged:
            answer = ledger.current_answer(model, item)
            if future and (item.id, model) in future:
                yield Written(item, model, future[item.id, model])
            elif answer and answer.status == "ok" and answer.text is not None:
                yield Written(item, model, answer.text)


def _rating_tasks(resolved: ResolvedStudy, name: str) -> Iterator[RatingTask]:
    jamcqa = resolved.study.jamcqa
    assert jamcqa is not None
    asker = Asker(resolved.identities[name], resolved.models[name], load_rubric("relevance", shipped.ROOT, "JamC-QA"))
    items = {item.fields["qid"]: item for item in reversed(jamcqa.items)}
    return (RatingTask(name, items[question.qid], asker, question.lettered()) for question in jamcqa.questions)


def _rewording_tasks(
    resolved: ResolvedStudy, ledger: Ledger, name: str, answers: Iterable[Written]
) -> Iterator[RewordingTask]:
    chosen = ledger.selections["rewriter", name].setup
    for item, model, text in answers:
        if resolved.reworded_by(name, item.id):
            slot = RewordingSlot(item.id, model, str(text_hash(text)), name, chosen)
            yield RewordingTask(name, item, slot, resolved.identities[name], resolved.models[name], text)


def _stored_rewording(ledger: Ledger, task: RewordingTask) -> str | None:
    found = ledger.rewordings.get(task.slot)
    return found[1].text if found and found[1].status == "ok" else None


def _awaited_rewording(ledger: Ledger, task: RewordingTask) -> str | None:
    """The original stands in for a rewording that is still to come."""
    stored = task.stored(ledger)
    return task.answer if stored is None or stored[1] == "error" else None


def _comparison_tasks(
    resolved: ResolvedStudy, ledger: Ledger, name: str, answers: Iterable[Written]
) -> Iterator[ComparisonTask]:
    assert resolved.study.pairwise is not None
    selection, baseline = ledger.selections["comparer", name], resolved.study.pairwise.baseline
    model, rubrics, versions = resolved.models[name], resolved.pair_rubrics(name), resolved.versions("comparer", name)
    compared = {item for item in resolved.compared if resolved.sees(name, item)}
    for _, group in groupby((one for one in answers if one.item.id in compared), lambda one: one.item.id):
        for first, second in permutations(list(group), 2):
            if baseline in (None, first.model, second.model):
                item, rubric = first.item, resolved.rubric_name(first.item)
                pair = first.model, second.model, str(text_hash(first.text)), str(text_hash(second.text))
                for repeat in range(resolved.study.repeats):
                    asked = name, selection.setup, versions[rubric], repeat
                    slot = ComparisonSlot(item.id, item.version, *pair, *asked)
                    texts = first.text, second.text
                    yield ComparisonTask(name, item, slot, resolved.identities[name], model, rubrics[rubric], texts)


class _Judge:
    def __init__(self, resolved: ResolvedStudy, ledger: Ledger, name: str) -> None:
        self.resolved, self.ledger, self.name, self.selection = resolved, ledger, name, ledger.selections["judge", name]
        self._versions = resolved.versions("judge", name)
        self._askers: dict[tuple[str, str | None, str | None], Asker] = {}

    def _own(self, answers: Iterable[Written]) -> Iterator[Written]:
        return (answer for answer in answers if self.resolved.sees(self.name, answer.item.id))

    def of_answers(self, answers: Iterable[Written]) -> Iterator[JudgmentTask]:
        resolved = self.resolved
        for item, model, text in self._own(answers):
            for arm in arms(resolved.study, self.name, Arm(item, resolved.rubric_of(item), text), resolved.experiments):
                yield from self._repeated(item, model, text_hash(text), arm)

    def of_rewordings(
        self, answers: Iterable[Written], reworded: Callable[[Ledger, RewordingTask], str | None]
    ) -> Iterator[JudgmentTask]:
        resolved = self.resolved
        for answer in self._own(answers) if resolved.rewriters else ():
            for arm, rewriter in resolved.rewriters[self.name].items():
                for task in _rewording_tasks(resolved, self.ledger, rewriter, [answer]):
                    if (text := reworded(self.ledger, task)) is not None:
                        shown = Arm(answer.item, resolved.rubric_of(answer.item), text, WORDING, arm)
                        yield from self._repeated(answer.item, answer.model, task.slot.text_hash, shown)

    def of_controls(self) -> Iterator[JudgmentTask]:
        """They test the judge and not a model, so a rotation leaves every judge all of them."""
        resolved = self.resolved
        for item in (item for item in resolved.items if item.id in resolved.experiments.get(CONTROLS, ())):
            for arm in control_arms(item, resolved.rubric_of(item), resolved.mismatches.get(item.id)):
                yield from self._repeated(item, None, None, arm)

    def _repeated(self, item: Item, model: str | None, written: str | None, arm: Arm) -> Iterator[JudgmentTask]:
        resolved, name, selection, rubric = self.resolved, self.name, self.selection, self.resolved.rubric_name(item)
        if (kind := (rubric, arm.experiment, arm.name)) not in self._askers:
            self._askers[kind] = Asker(resolved.identities[name], resolved.models[name], arm.rubric, arm.remark)
        varied = arm.experiment, arm.name, selection.variants.get(f"{arm.experiment}/{arm.name}")
        for repeat in range(resolved.study.repeats):
            asked = name, selection.setup, self._versions[rubric], repeat
            slot = JudgmentSlot(item.id, item.version, model, written, *asked, *varied)
            yield JudgmentTask(name, arm.item, slot, self._askers[kind], arm.answer)


def expected_judgments(resolved: ResolvedStudy, ledger: Ledger, name: str, wanted: set[str]) -> dict[str | None, int]:
    """How many each part of a judge's work will bring, if every answer and rewording is complete."""
    judge, items = _Judge(resolved, ledger, name), [item for item in resolved.items if item.id in wanted]
    each = sum(1 for _ in judge.of_answers(Written(item, "", "") for item in items if not item.exact_match))
    sampled = sum(resolved.sees(name, item) for item in resolved.experiments.get(WORDING, set()) & wanted)
    reworded = sampled * len(resolved.judged) * 2 * resolved.study.repeats
    last = reworded + sum(task.item.id in wanted for task in judge.of_controls())
    return {**dict.fromkeys(resolved.judged, each), **({LAST: last} if last else {})}


def score_choices(resolved: ResolvedStudy, ledger: Ledger) -> dict[str, list[set[int]]]:
    """Scores the multiple-choice answers, which takes no call. Returns the choices that each model named."""
    named: dict[str, list[set[int]]] = {}
    for name in (name for name in ledger.answerers() if name not in ledger.imported_answers):
        for item in (item for item in resolved.items if item.exact_match):
            answer = ledger.current_answer(name, item)
            if answer is None or answer.status != "ok" or answer.text is None:
                continue
            named.setdefault(name, []).append(choices.named(item, answer.text))
            written = str(text_hash(answer.text))
            slot = JudgmentSlot(item.id, item.version, name, written, EXACT_MATCH, EXACT_MATCH, EXACT_MATCH, 0)
            if ledger.judgments.get(slot) is None:
                score = {CORRECT: choices.choice_score(item, answer.text)}
                ledger.add_judgment(slot, None, "ok", score, choices.SCALE)
    return named
