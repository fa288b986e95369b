"""Another tool's records, gathered into the rows of a long table."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pandas as pd

from ...errors import InputError, counted, listing
from ...language import Note
from ...readers.cells import Table, identifier
from ...readers.headers import ROLES
from ...readers.reading import Reading
from ...spec.calls import Status
from ...spec.dataset import EXACT_MATCH, OVERALL, SAME_QUESTION, UNNAMED_JUDGE, UNNAMED_MODEL, Dataset
from ..dataset_builder import Records
from ..missing_roles import unnamed_note
from ..pairwise import read_pairwise
from ..scales import Scale
from ..tidy import read_tidy

Record = dict[str, Any]


def name_in(record: Record, *keys: str) -> str:
    """The first of the keys that holds a name."""
    for key in keys:
        if not isinstance(record.get(key), list | dict) and (name := identifier(record.get(key))):
            return name
    raise KeyError(keys[0])


class Log:
    def __init__(self, name: str, tool: str, unit: str, reading: Reading) -> None:
        self.name, self.tool, self.unit, self.reading = name, tool, unit, reading
        self.notes = [Note("tool_recognised", "Recognised as the output of {tool}.", tool=tool)]
        self._rows: list[Record] = []
        self._lines: list[object] = []
        self._line: object = None
        self._items: dict[str, Record] = {}
        self._versions = defaultdict[tuple[str, ...], list[str]](list)
        self._renamed = {"item": set[str](), "model": set[str]()}
        self._repeats = Counter[tuple[object, ...]]()

    @contextmanager
    def record(self, line: object) -> Iterator[None]:
        """The reading of one record. One of another shape than the tool writes is refused by its place."""
        self._line, place = line, f"{self.name}, {self.unit} {line}"
        try:
            yield
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"{place}: it lacks '{error.args[0]}', which {self.tool} always writes.") from None
        except (TypeError, AttributeError, IndexError, ValueError) as error:
            raise InputError(f"{place}: it is not laid out as {self.tool} writes it ({error}).") from None

    def _version(self, kind: str, name: str, text: str | None, *within: str) -> str:
        """The name, or for a second text under one name, `name#2`."""
        known = self._versions[kind, name, *within]
        if text is not None and text.strip() not in known:
            known.append(text.strip())
        if text is None or (at := known.index(text.strip())) == 0:
            return name
        self._renamed[kind].add(renamed := f"{name}#{at + 1}")
        return renamed

    def item(self, name: str, prompt: str | None, fields: Mapping[str, object], question: str | None = None) -> str:
        """Returns the item's id. Items of one `question`, such as its turns or epochs, are resampled together."""
        item = self._version("item", name, prompt)
        kept = {key: value for key, value in fields.items() if value not in (None, "")}
        own = {key: value for key, value in kept.items() if key not in ROLES or key in ("reference", "axis", "theme")}
        own |= {SAME_QUESTION: self.reading.prefix + (question or name)} | ({"prompt": prompt} if prompt else {})
        self._items[item] = own | self._items.get(item, {})
        return item

    def model_name(self, recorded: object) -> str:
        return identifier(recorded) or self.reading.model or UNNAMED_MODEL

    def model(self, item: str, name: str, text: str | None) -> str:
        """Returns the name under which this text is the model's answer."""
        return self._version("model", name, text, item)

    def answer(self, item: str, model: str, text: str | None, status: Status = "ok") -> None:
        self._add({"item": item, "model": model, "answer": text, "status": status})

    def score(
        self,
        item: str,
        model: str,
        judge: str,
        score: object,
        scale: Scale | None,
        *,
        status: Status = "ok",
        reply: str | None = None,
        criterion: str = OVERALL,
    ) -> None:
        """A score that a judge gives once more is a repeat. --scale overrides a judge's `scale`."""
        low, high = (None if judge == EXACT_MATCH else self.reading.scale) or scale or (None, None)
        row: Record = {"item": item, "model": model, "judge": judge, "criterion": criterion}
        row |= {"repeat": self._repeat(*row.values()), "score": score if status == "ok" else None}
        self._add(row | {"status": status, "reply": reply, "scale_low": low, "scale_high": high})

    def verdict(
        self, item: str, judge: str, sides: Sequence[tuple[str, str | None]], winner: object, reply: str | None
    ) -> None:
        """`sides` are the models with their answers, in the order shown."""
        (first, first_text), (second, second_text) = ((self.model(item, *side), side[1]) for side in sides)
        row: Record = {"item": item, "judge": judge, "model_first": first, "model_second": second}
        row |= {"repeat": self._repeat(*row.values()), "winner": winner, "reply": reply}
        self._add(row | {"answer_first": first_text, "answer_second": second_text})

    def _repeat(self, *key: object) -> int:
        self._repeats[key] += 1
        return self._repeats[key] - 1

    def _add(self, row: Record) -> None:
        self._rows.append(row)
        self._lines.append(self._line)

    def items_alone(self) -> Dataset:
        items = {self.reading.prefix + item: fields for item, fields in self._items.items()}
        return Records(items, notes=self.notes).dataset(self.name)

    def dataset(self, parsed: bool = False, usual: Scale | None = None) -> Dataset:
        """With `parsed`, the tool read each score out of the reply. Scores without a scale are on the
        `usual` one if they all fit it.
        """
        if not self._rows:
            raise InputError(f"{self.name}: it is the output of {self.tool}, but holds no answers or scores.")
        rows = pd.DataFrame([self._items[row["item"]] | row for row in self._rows], dtype=object)
        pairwise = "winner" in rows
        rows = rows.assign(**{role: None for role in ([] if pairwise else ["judge", "score"]) if role not in rows})
        if usual and "scale_low" in rows:
            unscaled = rows["judge"].notna() & rows["scale_low"].isna()
            if pd.to_numeric(rows.loc[unscaled, "score"], errors="coerce").dropna().between(*usual).all():
                rows.loc[unscaled, ["scale_low", "scale_high"]] = usual
        self._name_the_judge(rows)
        if not self.reading.model and UNNAMED_MODEL in set(rows.get("model", ())):
            self.notes.append(unnamed_note("model", UNNAMED_MODEL))
        self._explain_names()
        table = Table(self.name, rows, self.unit, lines=pd.Series(self._lines), notes=tuple(self.notes))
        roles = {name: name for name in rows if name in ROLES}
        reading = replace(self.reading, judge=None, off_scale="missing")
        if pairwise:
            return read_pairwise(table, roles, reading)
        return read_tidy(table, roles, reading, typed_by_hand=False, parsed=parsed)

    def _name_the_judge(self, rows: pd.DataFrame) -> None:
        judges = set(rows["judge"].dropna()) - {EXACT_MATCH}
        meant = judges & {UNNAMED_JUDGE} or judges
        self.reading.check_names(self.name, "judge", len(meant))
        if self.reading.judge:
            rows.loc[rows["judge"].isin(meant), "judge"] = self.reading.judge
        elif UNNAMED_JUDGE in judges:
            template = "It does not name its judge, which is called '{name}'. Import with --judge NAME."
            self.notes.append(Note("judge_unnamed", template, name=UNNAMED_JUDGE))

    def _explain_names(self) -> None:
        if names := sorted(self._renamed["item"]):
            template = "One id stands for different questions, so the later ones are {items}."
            self.notes.append(Note("items_renamed", template, items=listing(names)))
        if names := sorted(self._renamed["model"]):
            self.notes.append(
                Note(
                    "models_renamed",
                    "One model has different answers to one item. Scores of different texts are not scores of one "
                    "answer, so the later ones are by {models}. --exclude leaves them out.",
                    models=listing(names),
                )
            )
        if again := sum(count - 1 for count in self._repeats.values()):
            template = "{records} judged the same answer again, and became a further repeat."
            self.notes.append(Note("judged_again", template, records=counted(again, "record")))
