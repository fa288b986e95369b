"""What a database holds, as a run needs to know it, and the rows that a run adds."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import counted
from ..spec.calls import Reply, Sent, Status
from ..spec.dataset import OVERALL
from ..spec.families import known_family
from ..spec.hashing import digest
from ..spec.items import Item
from ..spec.models import Model
from ..spec.rubric import Rubric
from ..spec.study import Study
from ..version import __version__
from .batches import Batch, State, open_batches
from .changes import Change
from .disk_index import Index
from .journal import Entry, Row
from .records import (
    Answer,
    AnswerSlot,
    Call,
    ComparisonSlot,
    JudgmentSlot,
    Name,
    Rating,
    RewordingSlot,
    Role,
    Selection,
)
from .rubrics import PastChoice, past_choices, stored_rubrics
from .schema import Connection, last_seq
from .study_names import ANSWERER_COLUMNS, JUDGE_COLUMNS, StudyNames
from .writer import Writer

_ITEMS = "kept_items WHERE version IS NOT NULL"


@dataclass
class Ledger:
    """Kept in step with what it writes. Without a writer it only pretends, which is how a plan is made."""

    items: dict[str, Item] = field(default_factory=dict)
    names: dict[str, Name] = field(default_factory=dict)
    # Every endpoint that a name has had, by name and identity.
    addresses: dict[tuple[str, str], set[str]] = field(default_factory=dict)
    rubrics: dict[str, Rubric] = field(default_factory=dict)
    # Oldest first.
    selections: dict[tuple[Role, str], Selection] = field(default_factory=dict)
    past_choices: list[PastChoice] = field(default_factory=list)
    # By key, oldest first; failed calls are left out.
    calls: Index[str, list[Call]] = field(default_factory=Index)
    # With the call that gave it.
    answers: Index[AnswerSlot, tuple[int, Answer]] = field(default_factory=Index)
    # An exact match has no call.
    judgments: Index[JudgmentSlot, tuple[int | None, Status]] = field(default_factory=Index)
    rewordings: Index[RewordingSlot, tuple[int, Answer]] = field(default_factory=Index)
    comparisons: Index[ComparisonSlot, tuple[int, Status]] = field(default_factory=Index)
    # By question and rater.
    relevance: dict[tuple[str, str], Rating] = field(default_factory=dict)
    # By model, then item.
    imported_answers: dict[str, dict[str, Answer]] = field(default_factory=dict)
    imported_judges: set[tuple[Role, str]] = field(default_factory=set)
    # Those still open.
    batches: list[Batch] = field(default_factory=list)
    study_names: StudyNames = field(default_factory=StudyNames)
    # Items that only an import holds. A run that answers one stores it too, so that the answer outlasts an undo.
    imported_only: set[str] = field(default_factory=set)
    last_seq: int = 0
    writer: Writer | None = field(default=None, repr=False)

    @classmethod
    def load(cls, connection: Connection, writer: Writer | None = None, study: Study | None = None) -> "Ledger":
        """Models have the names that `study` gives them."""
        study_names = StudyNames.load(connection, study)
        named = study_names.in_study

        def rows(columns: str, source: str, order: str = "seq") -> Iterator[Any]:
            holds_names = [column in (*ANSWERER_COLUMNS, *JUDGE_COLUMNS) for column in columns.split(", ")]
            with connection.cursor() as cursor:
                cursor.execute(f"SELECT {columns} FROM {source} ORDER BY {order}")
                while some := cursor.fetchmany(2048):
                    if study_names.renamed:
                        cells = (zip(columns.split(", "), row, holds_names, strict=True) for row in some)
                        some = [
                            tuple(named(key, one) if is_name else one for key, one, is_name in row) for row in cells
                        ]
                    yield from some

        calls, imported = Index[str, list[Call]](), defaultdict[str, dict[str, Answer]](dict)
        for key, *call in rows(f"key, {', '.join(Call._fields)}", "stored_calls WHERE finish <> 'error'"):
            calls[key] = [*(calls.get(key) or []), Call(*call)]
        for model, item, *answer in rows("model, item, status, text", "kept_answers WHERE setup IS NULL", "precedence"):
            imported[model][item] = Answer(*answer)
        addresses = defaultdict[tuple[str, str], set[str]](set)
        for name, identity, endpoints in rows("name, identity, endpoints", "stored_models WHERE endpoints IS NOT NULL"):
            for one in study_names.every_name(study_names.renamed.get(name, name)):
                addresses[one, identity] |= set(json.loads(endpoints))

        def slots(shape: Any, table: str, with_text: bool = False) -> Index[Any, Any]:
            found = Index[Any, Any]()
            columns = f"{', '.join(shape._fields)}, call, status, {'text' if with_text else 'NULL'}"
            for *slot, call, status, text in rows(columns, f"{table} WHERE setup IS NOT NULL"):
                found[shape(*slot)] = call, Answer(status, text) if with_text else status
            return found

        selections = rows(f"role, name, {', '.join(Selection._fields)}", "kept_selections")
        ratings = rows(f"qid, rater, {', '.join(Rating._fields)}", "kept_relevance")
        names = rows(f"name, {', '.join(Name._fields)}", "kept_models")
        imported_judges = connection.execute(
            "SELECT 'judge', judge FROM kept_judgments WHERE setup IS NULL "
            "UNION SELECT 'comparer', judge FROM kept_comparisons WHERE setup IS NULL"
        )
        ledger = cls(
            imported_judges={(role, named(role, name)) for role, name in imported_judges.fetchall()},
            items={item: Item(item, json.loads(fields)) for item, fields in rows("item, fields", _ITEMS)},
            imported_only={item for (item,) in rows("item", f"{_ITEMS} AND origins IS NOT NULL")},
            study_names=study_names,
            names={
                name: Name._make([*row[1:-1], json.loads(row[-1] or "[]")])
                for row in names
                for name in study_names.every_name(row[0])
            },
            rubrics=stored_rubrics(connection),
            past_choices=past_choices(connection),
            selections={
                (row[0], named(*row[:2])): study_names.selection_in_study(
                    Selection._make([*row[2:5], *(json.loads(text or "{}") for text in row[5:])])
                )
                for row in selections
            },
            addresses=dict(addresses),
            calls=calls,
            answers=slots(AnswerSlot, "kept_answers", with_text=True),
            judgments=slots(JudgmentSlot, "kept_judgments"),
            rewordings=slots(RewordingSlot, "kept_rewordings", with_text=True),
            comparisons=slots(ComparisonSlot, "kept_comparisons"),
            relevance={row[:2]: Rating(*row[2:]) for row in ratings},
            imported_answers=dict(imported),
            batches=open_batches(connection),
            last_seq=last_seq(connection),
            writer=writer,
        )
        if writer:
            writer.continue_after(ledger.last_seq)
        return ledger

    def _add(self, entry: Entry) -> None:
        if self.writer and entry:
            self.writer.add([(table, self.study_names.as_stored(row)) for table, row in entry])

    def _reserve(self) -> int:
        return self.writer.reserve() if self.writer else 0

    def begin_run(self, study: Study) -> Change:
        """On record from the start, in case it is killed."""
        change = Change.new(self._reserve(), "run", f"Ran {study.path.name}, not to its end.")
        self._add([("stored_changes", change.row())])
        return change

    def end_run(self, change: Change, study: Study, sent: int) -> None:
        ended = replace(change, seq=self._reserve(), summary=f"Ran {study.path.name} ({counted(sent, 'call')}).")
        self._add([("stored_changes", ended.row())])

    def select_items(self, items: list[Item]) -> None:
        changed = [item for item in items if self.items.get(item.id) != item]
        self.items |= {item.id: item for item in changed}
        self.imported_only -= {item.id for item in changed}
        self._add([("stored_items", item_row(item)) for item in changed])

    def withdraw_items(self, names: list[str]) -> None:
        """Their answers stay stored, and show again once the items are selected again."""
        for name in names:
            del self.items[name]
        self._add([("stored_items", {"item": name}) for name in names])

    def describe(self, name: str, model: Model, identity: str) -> None:
        family = model.family or known_family(model.model) or known_family(name)
        known = self.names.get(name)
        base = model.base or (known.base if known and name in self.imported_answers else None)
        entry = Name(family, model.model, model.revision, identity, base, model.endpoints)
        if known != entry:
            self.names[name] = entry
            self._add([("stored_models", {"name": name, **entry._asdict(), "endpoints": json.dumps(entry.endpoints)})])

    def keep_rubric(self, version: str, rubric: Rubric) -> None:
        if version not in self.rubrics or (rubric.name and not self.rubrics[version].name):
            self.rubrics[version] = rubric
            self._add([("stored_rubrics", {"version": version, "rubric": rubric.model_dump_json()})])

    def select(self, role: Role, name: str, selection: Selection, model: Model, origin: Row | None = None) -> None:
        self.selections.pop((role, name), None)
        self.selections[role, name] = selection
        settings = model.model_dump_json(exclude={"api_base", "api_key_env"}, exclude_defaults=True)
        row = {"role": role, "name": name, **self.study_names.selection_as_stored(selection)._asdict()}
        row["origin"] = json.dumps(origin or {})
        row |= {key: json.dumps(row[key]) for key in ("rubrics", "judged", "experiments", "variants")}
        self._add([("stored_selections", row | {"settings": settings, "jcbench_version": __version__})])

    def add_call(self, name: str, role: str, sent: Sent, reply: Reply) -> Call:
        call = Call(self._reserve(), reply.finish, reply.text, sent.max_tokens, reply.output_tokens)
        kept = {key: getattr(reply, key) for key in ("error", "input_tokens", "cost_usd", "seconds", "batch")}
        self._add([("stored_calls", sent._asdict() | call._asdict() | kept | {"model": name, "role": role})])
        if reply.finish != "error":
            self.calls[sent.key] = [*(self.calls.get(sent.key) or []), call]
        return call

    def open_batch(self, batch: Batch) -> None:
        for entry in batch.request_entries():
            self._add(entry)
        self.batches.append(batch)
        self.mark_batch(batch, "submitting")

    def mark_batch(self, batch: Batch, state: State) -> None:
        """On disk before it returns, so that not even a power cut can have a batch bought twice."""
        self._add(batch.entry(state))
        if self.writer:
            self.writer.journal.sync()
        if state in ("collected", "abandoned"):
            self.batches.remove(batch)

    def add_answer(self, slot: AnswerSlot, call: Call, answer: Answer) -> None:
        self.answers[slot] = call.seq, answer
        if slot.item in self.imported_only:
            self.imported_only.remove(slot.item)
            self._add([("stored_items", item_row(self.items[slot.item]))])
        measured = {
            "text_hash": text_hash(answer.text),
            "chars": None if answer.text is None else len(answer.text),
        }
        self._add([("stored_answers", slot._asdict() | answer._asdict() | measured | {"call": call.seq})])

    def add_judgment(
        self,
        slot: JudgmentSlot,
        call: int | None,
        status: Status,
        scores: dict[str, float],
        scale: tuple[float, float],
    ) -> None:
        self.judgments[slot] = call, status
        seq = self._reserve()
        shared = {"judgment": seq, "scale_low": scale[0], "scale_high": scale[1]}
        self._add(
            [("stored_judgments", slot._asdict() | {"seq": seq, "call": call, "status": status})]
            + [("stored_scores", shared | {"criterion": name, "score": score}) for name, score in scores.items()]
        )

    def add_rewording(self, slot: RewordingSlot, call: Call, rewording: Answer) -> None:
        self.rewordings[slot] = call.seq, rewording
        self._add([("stored_rewordings", slot._asdict() | rewording._asdict() | {"call": call.seq})])

    def add_comparison(self, slot: ComparisonSlot, call: int, status: Status, winner: str | None) -> None:
        self.comparisons[slot] = call, status
        verdict = {"criterion": OVERALL, "call": call, "status": status, "winner": winner}
        self._add([("stored_comparisons", slot._asdict() | verdict)])

    def add_rating(self, qid: str, rater: str, rating: Rating) -> None:
        self.relevance[qid, rater] = rating
        self._add([("stored_relevance", {"qid": qid, "rater": rater, **rating._asdict()})])

    def current_answer(self, model: str, item: Item) -> Answer | None:
        """What the `answers` view shows."""
        if model in self.imported_answers:
            return self.imported_answers[model].get(item.id)
        selection = self.selections.get(("answerer", model))
        found = selection and self.answers.get(AnswerSlot(item.id, item.question, model, selection.setup))
        return found[1] if found else None

    def imported_items(self) -> set[str]:
        return {item for answers in self.imported_answers.values() for item in answers}

    def answerers(self) -> list[str]:
        return [*self.imported_answers, *(name for role, name in self.selections if role == "answerer")]


def item_row(item: Item) -> Row:
    fields = json.dumps(item.fields, ensure_ascii=False)
    return {"item": item.id, "version": item.version, "question": item.question, "fields": fields}


def text_hash(text: str | None) -> str | None:
    return None if text is None else digest(text)
