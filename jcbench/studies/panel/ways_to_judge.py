"""Subsets and rotations of the panel: what each costs, and how much of the ranking it keeps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from ...analysis.grouping import by_group, sample_notes
from ...analysis.options import Pairs, pairs
from ...analysis.rotated_design import rotation_size
from ...analysis.sample import Sample
from ...analysis.selection import Selection
from ...errors import counted, listing
from ...language import Note, phrase
from ...results.result import Result, cells, frame
from ...results.wording import reasons, spoken
from ...stats.estimate import BoolArray, Estimate, FloatArray
from ...stats.smaller_panels import FullPanel, effective_judges, error_correlation
from ..power.call_prices import Prices

COLUMNS = ["way", "judges", "judges_per_answer", "cost_share", "tau", "ci_low", "ci_high", "tau_rest"]
COLUMNS += ["keeps_ranking", "rotated"]
KEEPS = 0.9
_MOST_FOR_EVERY_SUBSET = 6  # judges
_MOST_OF_A_KIND = 12  # with more judges: single ones, and larger sets
_MOST_PER_ANSWER = 6  # in a rotation
_FEWEST_DRAWS, _MOST_DRAWS, _SCORES_DRAWN = 30, 100, 3_000_000


@dataclass(frozen=True)
class _Way:
    judges: list[str]
    per_answer: int
    cost_share: float
    tau: Estimate
    tau_rest: float
    rotated: bool = False

    @property
    def keeps(self) -> bool:
        """The best of many subsets is partly luck. A rotation's tau is a mean over assignments, and is not picked."""
        return self.tau.low is not None and round((self.tau.value or 0) if self.rotated else self.tau.low, 9) >= KEEPS

    @property
    def name(self) -> str:
        if self.rotated:
            return phrase("{some} of {all} in rotation", some=self.per_answer, all=len(self.judges))
        return listing(self.judges, 3)

    def row(self) -> dict[str, object]:
        design = {"way": self.name, "judges": ", ".join(self.judges), "judges_per_answer": self.per_answer}
        found = {"cost_share": round(self.cost_share, 12), **cells(self.tau, "tau"), "tau_rest": self.tau_rest}
        return design | found | {"keeps_ranking": self.keeps, "rotated": self.rotated}


def needs_scores() -> Result:
    return _needs(Note("needs_data", "This study needs two judges' scores, and there are only pairwise verdicts."))


def _needs(note: Note) -> Result:
    return Result("panel", frame([], COLUMNS), summary=[note])


def ways_to_judge(selection: Selection, price: Pairs = None) -> Result:
    prices = Prices.of(selection.dataset, pairs(price, "price", "NAME", "USD")).judge
    result = by_group("panel", COLUMNS, selection, partial(_study, prices))
    return replace(result, omitted=("judges", "rotated"))


def _study(prices: dict[str, float], selection: Selection) -> Result:
    sample = selection.sample
    if len(sample.judges) == 1:
        only = sample.judges[0]
        return _needs(Note("needs_data", "This study needs two judges, and {judge} is the only one.", judge=only))
    full = FullPanel(sample.ratings, sample.bootstrap)
    if not full.ranks:
        return _needs(Note("needs_data", "This study needs two models whose scores differ on the same items."))
    worth, effective = _worth(sample)
    priced = set(sample.judges) <= prices.keys() and any(prices[name] for name in sample.judges)
    calls = sample.rows.drop_duplicates(["item", "model", "judge", "repeat"]).groupby(["item", "model", "judge"]).size()
    cost = calls.to_numpy() * np.array([prices[name] if priced else 1 for name in sample.judges])[sample.ratings.judge]
    cost = cost / cost.sum()

    tried = list(_subsets(sample, cost))
    ways = [way for judges in tried if (way := _subset(sample, full, cost, judges))]
    notes = _subset_notes(len(sample.judges), len(tried), len(ways))
    ways += _rotations(selection, full, cost)
    ways.sort(key=lambda way: (round(way.cost_share, 2), -(way.tau.value or 0)))
    whole = _Way(sample.judges, _per_answer(sample, cost >= 0), 1.0, Estimate(1.0, 1.0, 1.0), np.nan)
    table = frame([*(way.row() for way in ways), whole.row() | {"way": phrase("the full panel")}], COLUMNS)
    notes += _notes(selection, full, prices, priced) + reasons((way.name, way.tau) for way in ways)
    summary = [worth, _cheapest(ways, priced)]
    return Result("panel", table, {"effective_judges": effective}, notes + sample_notes(selection), summary)


def _worth(sample: Sample) -> tuple[Note, pd.DataFrame]:
    rho, judges = error_correlation(sample.ratings.by_answer(), sample.bootstrap)
    found = effective_judges(rho, judges)
    table = frame([{"n_judges": judges, **cells(found), "error_correlation": rho.value, "reason": found.reason}])
    table = table.astype({"error_correlation": float})
    if found.value is None:
        return Note("undefined", "The number of independent judges is unknown: {reason}.", reason=found.reason), table
    note = Note(
        "effective_judges",
        "The {judges} judges are worth at least {number:.1f} independent ones (95% interval {low:.1f} to {high:.1f})."
        if found.low is not None
        else "The {judges} judges are worth at least {number:.1f} independent ones (no interval).",
        judges=len(sample.judges),
        number=found.value,
        low=found.low,
        high=found.high,
    )
    return note, table


def _subsets(sample: Sample, cost: FloatArray) -> Iterator[tuple[int, ...]]:
    """Of a large panel, those that scored most, alone and together. Their taus play no part in the choice."""
    judge, judges = sample.ratings.judge, len(sample.judges)
    if judges <= _MOST_FOR_EVERY_SUBSET:
        yield from (some for size in range(1, judges) for some in combinations(range(judges), size))
        return
    keys = [np.bincount(judge, sample.ratings.score), np.bincount(judge, cost).round(12), -np.bincount(judge)]
    order = np.lexsort(keys).tolist()
    yield from ((one,) for one in order[:_MOST_OF_A_KIND])
    yield from (tuple(sorted(order[:size])) for size in range(2, min(judges, 2 + _MOST_OF_A_KIND)))


def _per_answer(sample: Sample, keep: BoolArray) -> int:
    """The usual number."""
    ratings = sample.ratings
    sizes = np.unique((ratings.item * ratings.models + ratings.model)[keep], return_counts=True)[1]
    return int(np.bincount(sizes).argmax())


def _subset(sample: Sample, full: FullPanel, cost: FloatArray, judges: tuple[int, ...]) -> _Way | None:
    keep = np.isin(sample.ratings.judge, judges)
    if (found := full.subset(keep)) is None:
        return None
    return _Way([sample.judges[at] for at in judges], _per_answer(sample, keep), float(cost[keep].sum()), *found)


def _rotations(selection: Selection, full: FullPanel, cost: FloatArray) -> Iterator[_Way]:
    sample = selection.sample
    if not (sizes := range(1, min(_per_answer(sample, cost >= 0), _MOST_PER_ANSWER + 1))):
        return
    axis = pd.factorize(selection.column(pd.DataFrame({"item": sample.items}), "axis"), sort=True)[0]
    seats = list(full.seats(axis, int(np.clip(_SCORES_DRAWN / len(cost) / len(sizes), _FEWEST_DRAWS, _MOST_DRAWS))))
    # Where every judge scored every item, each has the same chance of a seat, and the share is exact.
    crossed = len(np.unique(sample.ratings.item * len(sample.judges) + sample.ratings.judge))
    for size in sizes:
        draws, share = [seat < size for seat in seats], size / len(sample.judges)
        if crossed < len(sample.items) * len(sample.judges):
            share = float(np.mean([cost[keep].sum() for keep in draws]))
        yield _Way(sample.judges, size, share, *full.rotation(draws), rotated=True)


def _cheapest(ways: list[_Way], priced: bool) -> Note:
    if (way := next((way for way in ways if way.keeps), None)) is None:
        return Note("no_cheaper_way", "No cheaper way is shown to keep the ranking (tau {bar} or more).", bar=KEEPS)
    return Note(
        "cheapest_way",
        "The cheapest way to keep the ranking (tau {bar} or more) is {way}: {share}, with tau {tau}.",
        bar=KEEPS,
        way=f"judges_per_answer = {way.per_answer}" if way.rotated else way.name,
        share=phrase("{share:.0%} of the cost" if priced else "{share:.0%} of the calls", share=way.cost_share),
        tau=spoken(way.tau),
    )


def _subset_notes(judges: int, tried: int, shown: int) -> list[Note]:
    notes = []
    if judges > _MOST_FOR_EVERY_SUBSET:
        notes.append(
            Note(
                "some_subsets",
                "Only {tried} subsets were tried, of the judges that scored most, and rotations of up to {most} "
                "judges an answer.",
                tried=tried,
                most=_MOST_PER_ANSWER,
            )
        )
    if shown < tried:
        notes.append(
            Note(
                "subsets_left_out",
                "{count} of {tried} subsets have no row, since their scores cannot rank all the models.",
                count=tried - shown,
                tried=tried,
            )
        )
    return notes


def _notes(selection: Selection, full: FullPanel, prices: dict[str, float], priced: bool) -> list[Note]:
    sample = selection.sample
    notes = [
        Note(
            "method",
            "A rotation keeps the ranking if its tau is {bar} or more. A subset needs its whole interval to be, "
            "since the best of many is partly luck. Intervals hold 95% of the resamples of items and assignments.",
            bar=KEEPS,
        ),
        Note(
            "method",
            "The full panel contains each row's scores, which raises tau; tau_rest is against the other scores only. "
            "Keeping the ranking does not make it right, and the audit needs two families to judge one answer.",
        ),
        Note(
            "errors_not_identified",
            "Without true scores, judges that share an error look like judges that see the same quality. The number "
            "of independent judges counts both as error, and cannot see a taste for a model that all of them share.",
        ),
    ]
    if priced:
        notes.append(Note("cost_by_price", "cost_share is a share of the judges' cost, at their prices per call."))
    else:
        note = Note("cost_by_calls", "cost_share is a share of the judges' calls.")
        if unpriced := [name for name in sample.judges if name not in prices]:
            note = note.then(phrase("No price is known for {judges}; --price gives one.", judges=listing(unpriced, 4)))
        notes.append(note)
    if size := selection.once(rotation_size):
        notes.append(
            Note(
                "already_rotated",
                "The panel already rotates, with {judges} an item. Each row keeps a part of those scores, so a judge "
                "has only its own items.",
                judges=counted(size, "judge"),
            )
        )
    if (pools := len(np.unique(full.levels.pool))) > 1:
        notes.append(
            Note("several_pools", "The models fall into {count} pools, and tau counts pairs within one.", count=pools)
        )
    return notes
