"""The answers on which judges differ most, and what each judge said of them."""

import numpy as np
import pandas as pd

from ...analysis.selection import Selection
from ...judging.reasons import reasons_in
from ...spec.dataset import JUDGMENT
from ...stats.estimate import FloatArray

MOST_ANSWERS = 100
_ANSWER, _RATING = ["item", "model"], ["item", "model", "judge"]


def disputed_answers(selection: Selection, items: list[str], scores: FloatArray) -> pd.DataFrame:
    """`spread` is the highest judge's score less the lowest's, after each one's leniency is taken out."""
    spread = (np.fmax.reduce(scores, axis=2) - np.fmin.reduce(scores, axis=2)).round(9)
    item, model = np.nonzero(spread > 0)
    names = {
        "item": np.array(items, dtype=object)[item],
        "model": np.array(selection.sample.models, dtype=object)[model],
    }
    rows = pd.DataFrame(names, dtype="str").assign(spread=spread[item, model])
    # Judges who gave one score do not differ, however their habits do.
    differing = _ratings(selection).groupby(_ANSWER)["score"].nunique().loc[lambda count: count > 1]
    rows = rows[pd.MultiIndex.from_frame(rows[_ANSWER]).isin(differing.index)]
    return with_texts(selection, rows.sort_values("spread", ascending=False, kind="stable").head(MOST_ANSWERS))


def with_texts(selection: Selection, rows: pd.DataFrame) -> pd.DataFrame:
    fields = selection.dataset.items.reindex(columns=["item", "prompt", "reference"]).astype("str")
    texts = selection.answers[[*_ANSWER, "text"]].rename(columns={"text": "answer"}).astype("str")
    return rows.merge(fields, how="left", on="item").merge(texts, how="left", on=_ANSWER)


def judges_reasons(selection: Selection, answers: pd.DataFrame, items: list[str]) -> pd.DataFrame:
    """A row per judge of these answers and of every answer to these items. `score` is as the judge gave it."""
    ratings = _ratings(selection)
    wanted = pd.concat([answers[_ANSWER], ratings.loc[ratings["item"].isin(items), _ANSWER]]).drop_duplicates()
    rows = wanted.merge(ratings, on=_ANSWER)
    if rows.empty:
        return rows.assign(reason=pd.Series(dtype="str"))
    replies = selection.dataset.replies(list(rows["item"].unique())).astype(dict.fromkeys(_RATING, "str"))
    scores = selection.scores.merge(rows[_RATING]).merge(replies.drop_duplicates(JUDGMENT), on=JUDGMENT)
    # Of several repeats, the one nearest their mean speaks for the judge.
    own = scores.groupby(JUDGMENT)["score"].transform("mean")
    scores["distance"] = (own - own.groupby([scores[name] for name in _RATING]).transform("mean")).abs().round(9)
    chosen = scores.sort_values(["distance", "repeat"]).drop_duplicates(_RATING)[JUDGMENT]
    given: dict[tuple[str, ...], dict[str, float]] = {}
    columns = [*_RATING, "reply", "criterion", "score"]
    for *key, criterion, score in scores.merge(chosen).sort_values("criterion")[columns].to_numpy():
        given.setdefault(tuple(key), {})[criterion] = score
    asked = selection.dataset.scores.groupby("judge")["criterion"].unique()
    said = {key[:3]: _reason(key[3], list(asked.get(key[2], by)), by) for key, by in given.items()}
    return rows.assign(reason=pd.Series([said.get(tuple(key)) for key in rows[_RATING].to_numpy()], dtype="str"))


def _reason(reply: str, criteria: list[str], scores: dict[str, float]) -> str | None:
    """All the judge's criteria are read, so that under --criterion the others' reasons are left out."""
    found = {name: text for name, text in reasons_in(reply, criteria).items() if name in scores}
    if len(found) == len(scores) and len(set(found.values())) == 1:
        return next(iter(found.values()))
    return "\n".join(f"{name} ({scores[name]:g}): {found[name]}" for name in scores if name in found) or None


def _ratings(selection: Selection) -> pd.DataFrame:
    sample = selection.sample
    ratings, names = sample.ratings, (sample.items, sample.models, sample.judges)
    codes = (ratings.item, ratings.model, ratings.judge)
    columns = {key: np.array(known, dtype=object)[at] for key, known, at in zip(_RATING, names, codes, strict=True)}
    return pd.DataFrame(columns, dtype="str").assign(score=ratings.score)
