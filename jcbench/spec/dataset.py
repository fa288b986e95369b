"""Scores with what is known about them: what a file or a database gives, and what a study takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..language import Note
from .rubric import Rubric

HUMAN = "human:"
EXACT_MATCH, CORRECT = "exact_match", "correct"  # the judge and the criterion of multiple-choice results
OVERALL = "overall"
UNNAMED_JUDGE, UNNAMED_MODEL = "unnamed-judge", "unnamed-model"

JUDGMENT = ["item", "model", "judge", "repeat"]
SCORE_COLUMNS = ["item", "model", "judge", "criterion", "repeat", "score", "scale_low", "scale_high"]
COMPARISON = ["item", "judge", "model_first", "model_second", "criterion", "repeat"]
TIE = "tie"
STALE = "stale"  # the status of an imported judgment that was made against a reference since mended
SAME_QUESTION = "same_question"  # a field shared by items that are turns or epochs of one question


@dataclass(frozen=True)
class Dataset:
    """Identifiers are text throughout."""

    scores: pd.DataFrame  # SCORE_COLUMNS; valid scores only
    judgments: pd.DataFrame  # JUDGMENT, status, rubric (a hash, where known); from a file, also reply
    answers: pd.DataFrame  # item, model, text, chars, status
    items: pd.DataFrame  # item, and a column per field
    models: pd.DataFrame  # name, family (where known), identity (equal for one model under two names), base
    name: str = ""
    notes: list[Note] = field(default_factory=list)  # what the reader had to assume or leave out
    experiment_scores: pd.DataFrame | None = None  # experiment, arm, SCORE_COLUMNS
    experiment_judgments: pd.DataFrame | None = None  # experiment, arm, JUDGMENT, status
    rewordings: pd.DataFrame | None = None  # judge, arm, rewriter, item, model, failed, unchanged, length_ratio
    comparisons: pd.DataFrame | None = None  # COMPARISON, status, winner (a model, or TIE); from a file, also reply
    rubrics: dict[str, Rubric] = field(default_factory=dict)  # by which a file's replies can be read again
    costs: pd.DataFrame | None = None  # role, name, calls, cost_usd: of the priced calls behind answers and judgments
    lower_is_better: frozenset[str] = frozenset()  # criteria
    columns: dict[str, str] = field(default_factory=dict)  # a table's header for each role
    read_replies: Callable[[Sequence[str]], pd.DataFrame] | None = None  # a database's; they are too large to load
    read_verdict_replies: Callable[[Sequence[str]], pd.DataFrame] | None = None
    file: dict[str, Any] = field(default_factory=dict)  # what tells one file from another: place, content...
    of_stored_answers: bool = False  # a rating sheet's items, models and answers are the database's
    hidden: pd.DataFrame | None = None  # item, model, judge: judged only under an earlier study file
    trial_calls: pd.DataFrame | None = None  # trial, JUDGMENT; failed, tokens, cost_usd, and each with `_current`

    def replies(self, items: Sequence[str]) -> pd.DataFrame:
        """JUDGMENT and reply, for those judgments of some items that have one."""
        rows = self.read_replies(items) if self.read_replies else self.judgments.reindex(columns=[*JUDGMENT, "reply"])
        return rows[rows["item"].isin(items) & rows["reply"].notna()]

    def verdict_replies(self, items: Sequence[str]) -> pd.DataFrame:
        """COMPARISON and reply, likewise."""
        rows = self.read_verdict_replies(items) if self.read_verdict_replies else pd.DataFrame(self.comparisons)
        rows = rows.reindex(columns=[*COMPARISON, "reply"])
        return rows[rows["item"].isin(items) & rows["reply"].notna()]

    @property
    def has_verdicts(self) -> bool:
        return self.comparisons is not None and not self.comparisons.empty

    @property
    def only_verdicts(self) -> bool:
        return self.has_verdicts and self.judgments.empty

    @property
    def simulated(self) -> bool:
        return "simulated" in self.items and bool(
            self.items["simulated"].astype(str).str.lower().isin(["true", "1"]).any()
        )


def group_codes(rows: pd.DataFrame, *columns: str) -> np.ndarray:
    """A number for each distinct combination, in order of first appearance."""
    codes, size = np.zeros(len(rows), np.int64), 1
    for column in columns:
        own, distinct = pd.factorize(rows[column])
        if size * (len(distinct) + 1) > 2**62:
            codes, size = pd.factorize(codes)[0], len(rows)
        codes, size = codes * (len(distinct) + 1) + own + 1, size * (len(distinct) + 1)
    return pd.factorize(codes)[0]
