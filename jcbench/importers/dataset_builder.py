"""A Dataset built up one answer and one judgment at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from ..language import Note
from ..spec.calls import Status
from ..spec.dataset import JUDGMENT, SCORE_COLUMNS, Dataset
from .scales import Scale

_NUMBERS = {"repeat": int, "score": float, "scale_low": float, "scale_high": float, "chars": float}


@dataclass
class Records:
    items: dict[str, dict[str, object]] = field(default_factory=dict)  # each one's fields
    answers: dict[tuple[str, str], str | None] = field(default_factory=dict)  # texts, by item and model
    models: dict[str, dict[str, str]] = field(default_factory=dict)  # what is known: family, identity, base
    notes: list[Note] = field(default_factory=list)
    _judgments: list[tuple[object, ...]] = field(default_factory=list)
    _scores: list[tuple[object, ...]] = field(default_factory=list)

    def judge(
        self, item: str, model: str, judge: str, scores: Mapping[str, float | None], scale: Scale, reply: str | None
    ) -> None:
        """One criterion without a valid score fails the judgment, as in a run."""
        given = [score for score in scores.values() if score is not None]
        status: Status = "unparsed" if not given or len(given) < len(scores) else "ok"
        if status == "ok" and not all(scale[0] <= score <= scale[1] for score in given):
            status = "out_of_scale"
        self._judgments.append((item, model, judge, 0, status, None, reply))
        if status == "ok":
            self._scores += [(item, model, judge, name, 0, score, *scale) for name, score in scores.items()]

    def dataset(self, name: str) -> Dataset:
        answers = [(*key, text, None if text is None else len(text), "ok") for key, text in self.answers.items()]
        names = sorted({model for _, model in self.answers} | {str(row[2]) for row in self._judgments})
        models = [{"name": name, **self.models.get(name, {})} for name in names]
        return Dataset(
            _frame(self._scores, SCORE_COLUMNS),
            _frame(self._judgments, [*JUDGMENT, "status", "rubric", "reply"]),
            _frame(answers, ["item", "model", "text", "chars", "status"]),
            pd.DataFrame([{**fields, "item": item} for item, fields in self.items.items()], dtype=object),
            _frame(models, ["name", "family", "identity", "model_id", "base"]),
            name,
            self.notes,
        )


def _frame(rows: Sequence[object], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=columns).astype({name: _NUMBERS.get(name, "str") for name in columns})
