"""The answers on which the panel and people differ most, with what each side said."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...analysis.sample import Sample
from ...analysis.selection import Selection
from ...language import Note
from ...results.result import Result
from ...stats.estimate import FloatArray, mean_of
from ..items.disputed_answers import MOST_ANSWERS, judges_reasons, with_texts
from .matched_scores import Comparison

_ANSWER = ["item", "model"]


def disagreements(selection: Selection, comparison: Comparison, verdicts: Comparison | None) -> Result:
    """With `verdicts`, only the answers on which those differ, and the clearest first."""
    part, (judges, people) = comparison.main, comparison.sides
    panel = _given(comparison)
    difference = (comparison.on_peoples_scale(panel) - part.consensus).round(9)
    gap = (_given(verdicts) - verdicts.main.consensus).round(9) if verdicts else difference
    names = {"item": np.array(judges.items)[part.item], "model": np.array(judges.models)[part.model]}
    rows = pd.DataFrame(names, dtype="str").assign(panel=panel, people=part.consensus, difference=difference)
    rows = rows.assign(gap=-abs(gap), size=-abs(difference))[abs(gap) > 0]
    # Of passes and fails most are tied, so the models and the two kinds of error take turns.
    rows["turn"] = rows.groupby(["gap", "difference", "model"]).cumcount()
    shown = rows.sort_values(["gap", "size", "turn"], kind="stable").head(MOST_ANSWERS)
    table = with_texts(selection, shown.drop(columns=["gap", "size", "turn"]))
    table["panel_reasons"] = _said(selection, selection.scores, judges, table)
    table["people_reasons"] = _said(selection, selection.people, people, table)
    cut = Note(
        "disagreements_cut",
        "The panel and people differ on {count:,} answers; disagreements has the {shown} widest gaps.",
        count=len(rows),
        shown=MOST_ANSWERS,
    )
    return Result("humans", pd.DataFrame(), {"disagreements": table}, [cut] * (len(rows) > MOST_ANSWERS))


def _given(comparison: Comparison) -> FloatArray:
    """The plain mean of the judges whose scores stand beside it."""
    return mean_of(np.column_stack(list(comparison.main.judges.values())), 1)


def _said(selection: Selection, scores: pd.DataFrame, side: Sample, answers: pd.DataFrame) -> pd.Series:
    """For each answer, a paragraph per rater: the name, the score and the reason."""
    if answers.empty:
        return pd.Series(dtype="str")
    scores = scores[scores["criterion"].isin(side.criteria)].merge(answers[_ANSWER])
    said: dict[tuple[str, str], list[str]] = {}
    rows = judges_reasons(replace(selection, scores=scores), answers, [])
    for item, model, judge, score, reason in rows[[*_ANSWER, "judge", "score", "reason"]].fillna("").to_numpy():
        said.setdefault((item, model), []).append(f"{judge} ({score:.3g})" + f": {reason}" * bool(reason))
    return pd.Series(["\n\n".join(said[item, model]) for item, model in answers[_ANSWER].to_numpy()], dtype="str")
