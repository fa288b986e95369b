"""The scale of scores that come without one."""

import math

import pandas as pd

from ..errors import counted, listing
from ..language import Note, Phrase, phrase
from ..readers.reading import Scale
from ..spec.dataset import EXACT_MATCH

_TOPS = (1, 3, 5, 10, 20, 100)
_ENOUGH = 30  # scores, before their range says anything about a scale
_RARE = 0.01


def failure_codes(score: pd.Series) -> pd.Series:
    """Harnesses write -1 or -999 for a failed judgment. Such codes are uncommon, and no end of a scale around 0."""
    negative = score < 0
    codes, rest = score[negative].unique(), score[~negative]
    lone = len(codes) == 1 and codes[0] in (-1, -9, -99, -999) and (rest.max() > 2 or rest.nunique() > 3)
    far = 0 < len(codes) <= 2 and codes.max() <= min(-7, -1.5 * rest.max())
    return negative & bool((lone or far) and negative.mean() < 0.3)


def _only_codes_above(score: pd.Series, top: int) -> bool:
    """One or two values, such as 99 for 'missing', far above many others, and not the end of the next scale."""
    above, gap = score[score > top], 1.8 if len(score) >= _ENOUGH else 3
    if not 0 < len(above) <= 0.3 * len(score) or above.nunique() > 2 or above.isin([max(2 * top, 10)]).any():
        return False
    if top == 1:
        return bool(above.min() >= 9 and set(score[score <= 1]) == {0, 1} and len(score) >= _ENOUGH / 2)
    return bool(
        above.min() >= gap * top and score.nunique() - above.nunique() > 2 and score[score <= top].max() > top / 2
    )


def covering_scale(score: pd.Series) -> Scale:
    """The smallest usual scale that holds the scores. A stray few far above the rest do not widen it."""
    low, high = score.min(), score.max()
    if len(score) >= _ENOUGH and (score.round() == score).all():
        strays = max(1, int(_RARE * len(score)))
        high = next(
            (top for top in (5, 10, 100) if 0 < (score > top).sum() <= strays and (score == top).sum() > strays), high
        )
    high = next((top for top in (1, 5, 10, 100) if _only_codes_above(score, top)), high)
    if len(score) >= _ENOUGH and low == 0 and high in (2, 4) and (score.round() == score).all():
        return 0, high
    tops = [top for top in _TOPS if high <= top and (top != 1 or low < 1) and (top != 3 or len(score) >= 100)]
    if low < 0 or not tops:
        return math.floor(low), max(math.ceil(high), math.floor(low) + 1)
    return int(low >= 1 and tops[0] <= 10), tops[0]


def guess_scales(rows: pd.DataFrame, known: Scale | None) -> tuple[pd.DataFrame, list[Note]]:
    """`scale_low` and `scale_high` for each row, and notes that own up to the guess.

    `known` is a database's scale, which new scores are taken to be on if they fit it.
    """
    is_judged = rows["judge"] != EXACT_MATCH
    judged = rows[is_judged]
    ends = pd.DataFrame({"scale_low": 0.0, "scale_high": 1.0}, index=rows.index)
    if judged.empty:
        return ends, []
    score, scale = judged["score"], covering_scale(judged["score"])
    if known and score.between(*known).all() and (scale[1] >= known[1] / 2 + 1 or len(score) < _ENOUGH):
        scale = known
    ends[is_judged] = [float(end) for end in scale]
    text = _in_words(scale)
    for column in ("judge", "criterion"):
        # A much narrower range is another scale only if the rest often score above it.
        high = (score > scale[1] / 2).groupby(judged[column]).mean()
        low = judged[judged[column].isin(high.index[high < 0.05])] if high.min() < 0.05 else judged[:0]
        rest = score.drop(low.index)
        narrow = {
            name: own
            for name, part in low["score"].groupby(low[column])
            if (len(part) >= _ENOUGH or (len(part) >= 8 and part.max() <= min(max(1, scale[1] / 10), rest.min())))
            and low["score"].nunique() > 1
            and (own := covering_scale(part if part.nunique() > 1 else low["score"]))[1] <= scale[1] / 2
            and (rest > own[1]).mean() > 0.25 / judged[column].nunique() + 0.1
        }
        for name, own in narrow.items():
            ends[is_judged & (rows[column] == name)] = [float(end) for end in own]
        if narrow:
            if scale != known:  # a 0 among yes and no says nothing of where the ratings start
                wide = judged.index[~judged[column].isin(narrow)]
                scale = covering_scale(score[wide])[0], scale[1]
                ends.loc[wide, "scale_low"], text = float(scale[0]), _in_words(scale)
            own_scales = (phrase("{scale} for {name}", scale=_in_words(own), name=name) for name, own in narrow.items())
            text = phrase("{scale}, but {others}", scale=text, others=listing(own_scales))
            break
    template = "No scale was given, so it was taken from the scores: {scale}. If that is wrong, pass --scale LOW HIGH."
    notes = [Note("scale_guessed", template, scale=text)]
    if (ends.loc[judged.index, "scale_high"][score == 0] > 1).any() and scale[1] <= 10 and not (score == 1).any():
        template = "Some scores are 0, and none is 1. If 0 means no score, pass --scale 1 {top:g} --off-scale missing."
        notes.append(Note("lone_zeros", template, top=scale[1]))
    if 0 < (negative := int((score < 0).sum())) < (0.3 if score[score < 0].nunique() == 1 else 0.05) * len(score):
        notes.append(
            Note(
                "negative_scores",
                "{scores} below zero were kept. If they stand for failures, pass --scale LOW HIGH with --off-scale "
                "missing.",
                scores=counted(negative, "score"),
            )
        )
    return ends, notes


def _in_words(scale: Scale) -> Phrase:
    return phrase("{low} to {high}", low=f"{scale[0]:g}", high=f"{scale[1]:g}")
