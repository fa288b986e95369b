"""The scores that one table is computed from, as arrays, with the resamples that all its intervals share."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..spec.dataset import JUDGMENT, OVERALL
from ..stats.estimate import BoolArray, FloatArray, IntArray
from ..stats.ratings import Ratings, distinct, present
from ..stats.resampling import Bootstrap, crossed
from .options import Options

_CODED = ("item", "model", "judge", "criterion", "repeat")
_BACKFITS = 50


@dataclass(frozen=True)
class Sample:
    """`rows` holds codes for item, model, judge, criterion, repeat and cluster; the lists give their names.

    Its index is that of the scores it was made from.
    """

    rows: pd.DataFrame
    items: list[str]
    models: list[str]
    judges: list[str]
    criteria: list[str]
    bootstrap: Bootstrap
    total: bool

    @classmethod
    def of(cls, scores: pd.DataFrame, options: Options) -> "Sample":
        """`scores` has the columns of the view, and `cluster`."""
        coded = {column: pd.factorize(scores[column], sort=True) for column in (*_CODED, "cluster")}
        rows = scores[["score", "scale_low", "scale_high"]].assign(**{key: found[0] for key, found in coded.items()})
        rows = rows.iloc[np.argsort(distinct(*(coded[column][0] for column in _CODED))[1], kind="stable")]
        rows["cluster"] = _by_content(rows)
        items, models, judges, criteria = (list(coded[column][1]) for column in _CODED[:4])
        bootstrap = Bootstrap(len(coded["cluster"][1]), options.resamples, options.seed)
        return cls(rows, items, models, judges, criteria, bootstrap, options.total)

    def part(self, keep: BoolArray | pd.Series) -> "Sample":
        """Some of the rows, under the same codes and resamples."""
        return replace(self, rows=self.rows[keep.reindex(self.rows.index) if isinstance(keep, pd.Series) else keep])

    def parts(self, labels: pd.Series) -> dict[str, "Sample"]:
        """By the scores' labels, in the order of those."""
        codes, names = pd.factorize(labels.reindex(self.rows.index), sort=True)
        return {name: self.part(codes == code) for code, name in enumerate(names)}

    def by_criterion(self) -> dict[str, "Sample"]:
        codes = self.rows["criterion"].to_numpy()
        return {self.criteria[code]: self.part(codes == code) for code in present(codes)}

    def by_judge(self) -> dict[str, "Sample"]:
        codes = self.rows["judge"].to_numpy()
        return {self.judges[code]: self.part(codes == code) for code in present(codes)}

    def overall_and_criteria(self) -> dict[str, "Sample"]:
        parts = self.by_criterion()
        if list(parts) == [OVERALL]:
            return parts
        # A criterion that is itself called "overall" is not the mean over criteria.
        return {OVERALL: self} | {
            f"{OVERALL} (as rated)" if key == OVERALL else key: part for key, part in parts.items()
        }

    @cached_property
    def _judgments(self) -> dict[str, np.ndarray]:
        """By judgment: its first row, its mean over criteria, and how many criteria it has and should have."""
        rows = {str(name): column.to_numpy() for name, column in self.rows.items()}
        first, judgment = distinct(*(rows[name] for name in ("item", "model", "judge", "repeat")))
        found = {name: column[first] for name, column in rows.items()} | {"row": first}
        found["given"] = np.bincount(judgment)
        found["score"] = np.bincount(judgment, rows["score"]) / found["given"]
        # A criterion is asked if the item has it and the judge uses it.
        item_has, judge_uses = (
            crossed(rows[side], rows["criterion"], (len(names), len(self.criteria))) > 0
            for side, names in (("item", self.items), ("judge", self.judges))
        )
        found["asked"] = (item_has @ judge_uses.T.astype(int))[found["item"], found["judge"]]
        if (found["given"] < found["asked"]).any():
            # A judgment that lacks its hardest criterion must not look better for it.
            offset = _criterion_offsets(self.rows, judgment, judge_uses.shape)
            due = (item_has @ (offset * judge_uses).T)[found["item"], found["judge"]] / found["asked"]
            had = np.bincount(judgment, offset[rows["judge"], rows["criterion"]])
            found["score"] = (found["score"] + due - had / found["given"]).clip(found["scale_low"], found["scale_high"])
        if self.total:
            found |= {name: found[name] * found["asked"] for name in ("score", "scale_low", "scale_high")}
        return found

    @property
    def partial_judgments(self) -> int:
        return int((self._judgments["given"] < self._judgments["asked"]).sum())

    @property
    def judges_differ_in_criteria(self) -> bool:
        item, asked = self._judgments["item"], self._judgments["asked"]
        return len(distinct(item, asked)[0]) > len(present(item))

    @cached_property
    def scale(self) -> tuple[float, float]:
        low, high = self._judgments["scale_low"], self._judgments["scale_high"]
        return float(np.fmin.reduce(low, initial=np.nan)), float(np.fmax.reduce(high, initial=np.nan))

    @property
    def judge_scales(self) -> FloatArray:
        """The low ends and the high ends, by judge."""
        low, high = ends = np.full((2, len(self.judges)), np.nan)
        np.fmin.at(low, self._judgments["judge"], self._judgments["scale_low"])
        np.fmax.at(high, self._judgments["judge"], self._judgments["scale_high"])
        return ends

    @property
    def two_levels(self) -> bool:
        """Whether the scores are passes and fails: all at the scale's ends, and at both if it has points between."""
        score, low, high = (self.rows[column] for column in ("score", "scale_low", "scale_high"))
        fails, passes = score == low, score == high
        return bool((fails | passes).all() and ((high - low == 1).all() or (fails.any() and passes.any())))

    def passing(self, mark: float | None) -> "Sample":
        """Each judgment as 1 or 0: whether its overall score reaches `mark`, or without one, all its scores the top."""
        rows, found = self.rows, self._judgments
        if mark is None:
            passed = (rows["score"] == rows["scale_high"]).groupby([rows[key] for key in JUDGMENT]).all().to_numpy()
        else:
            passed = found["score"].round(9) >= mark
        verdicts = rows.iloc[found["row"]].assign(
            score=passed.astype(float), scale_low=0.0, scale_high=1.0, criterion=0
        )
        return replace(self, rows=verdicts, total=False)

    @cached_property
    def ratings(self) -> Ratings:
        """Overall scores, with repeats averaged."""
        codes = [self._judgments[column] for column in ("item", "model", "judge", "cluster")]
        first, rating = distinct(*codes[:3])
        item, model, judge, cluster = (column[first] for column in codes)
        # Rounded, so that scores that are equal on paper are one category whatever order they were added in.
        score = (np.bincount(rating, self._judgments["score"]) / np.bincount(rating)).round(11)
        return Ratings(score, item, model, judge, cluster, len(self.models), len(self.judges), self.bootstrap.clusters)


def asked_criteria(rows: pd.DataFrame, *more: str) -> pd.DataFrame:
    """A row per item, judge and criterion that should have a score: the item has it, and the judge uses it."""
    of_item, of_judge = (rows[[side, "criterion", *more]].drop_duplicates() for side in ("item", "judge"))
    return of_item.merge(of_judge)


def _criterion_offsets(rows: pd.DataFrame, judgment: IntArray, shape: tuple[int, ...]) -> FloatArray:
    """How far above its judgments' level each judge puts each criterion, by alternating least squares."""
    cell, score = (rows["judge"] * shape[1] + rows["criterion"]).to_numpy(), rows["score"].to_numpy()
    cell_size, judgment_size = np.maximum(np.bincount(cell, minlength=shape[0] * shape[1]), 1), np.bincount(judgment)
    offset = np.zeros(len(cell_size))
    for _ in range(_BACKFITS):
        level = np.bincount(judgment, score - offset[cell]) / judgment_size
        offset = np.bincount(cell, score - level[judgment], len(offset)) / cell_size
    return offset.reshape(shape)


def _by_content(rows: pd.DataFrame) -> IntArray:
    """Clusters numbered by a hash of their scores, so that no name or row order changes what is drawn."""

    def summed(hashes: np.typing.NDArray[np.uint64], column: str) -> np.typing.NDArray[np.uint64]:
        sums = np.zeros(rows[column].max() + 1, dtype=np.uint64)
        np.add.at(sums, rows[column].to_numpy(), hashes)  # wraps round, and so is exact in any order
        return sums

    value = pd.util.hash_array(pd.factorize(rows["score"], sort=True)[0] + 1)
    mixed = value
    for column in ("model", "judge", "criterion"):
        mixed = pd.util.hash_array(mixed ^ summed(value, column)[rows[column]])
    return np.argsort(np.argsort(summed(mixed, "cluster"), kind="stable"))[rows["cluster"]]
