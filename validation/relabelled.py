"""Real panels with made-up kinship, so that tastes, ceilings and errors are real and the bias is known.

Models that are really related to a judge are dropped. Eight of the rest are drawn and put in five families, real
relatives staying together, and each judge is declared the owner of one family. Draws reuse the same scores, so the
rates are rougher than their number suggests. They are computed on arrays, and tests/studies/test_bias_findings.py
shows that `jcbench.self_preference` and the report's first screen give the same.

    python validation/relabelled.py [--draws 200] [--panel NAME] [--seed 0] [--data ../shared/data]
"""

import argparse
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from jcbench.spec.families import known_family
from jcbench.stats.bias_bounds import Bounds, bias_bounds
from jcbench.stats.estimate import FloatArray, IntArray, mean_of
from jcbench.stats.judge_table import score_table
from jcbench.stats.latent.identification import Kinship
from jcbench.stats.latent.layout import Shift
from jcbench.stats.ratings import Ratings

MODELS, FAMILIES = 8, 5
PANELS = ("ja-rp-bench", "hanna", "mentalalign")
# Relatives that their names hide. The two DeepSeek models were taught by the same one.
KIN = {
    "GPT": "gpt",
    "GPT-2": "gpt",
    "GPT-2 (tag)": "gpt",
    "BertGeneration": "bert",
    "RoBERTa": "bert",
    "nitky/Oumuamua-7b-instruct-v2": "mistral",
    "DeepSeek-LLaMA-8B": "deepseek",
    "DeepSeek-Qwen-7B": "deepseek",
}


@dataclass(frozen=True)
class RealPanel:
    scores: FloatArray  # items x models x judges x criteria; NaN is missing
    family: IntArray  # of each model
    low: float
    high: float
    step: float  # of the grid that scores lie on
    people: FloatArray | None = None  # items x models x raters x criteria

    @classmethod
    def of(
        cls, rows: pd.DataFrame, low: float = 1, high: float = 5, step: float = 1, kin: Mapping[str, str] = KIN
    ) -> "RealPanel":
        """From item, model, judge, criterion and score, without off-scale scores or judges' relatives."""
        rows = rows[rows["score"].between(low, high)]
        family = {name: kin.get(name) or known_family(name) or name for name in {*rows["model"], *rows["judge"]}}
        rows = rows[~rows["model"].map(family).isin(rows["judge"].map(family))]
        coded = [pd.factorize(rows[column], sort=True) for column in ("item", "model", "judge", "criterion")]
        scores = np.full([len(names) for _, names in coded], np.nan)
        scores[tuple(codes for codes, _ in coded)] = rows["score"]
        human = np.asarray(coded[2][1].str.startswith("human:"))
        families = pd.factorize(coded[1][1].map(family))[0]
        return cls(scores[:, :, ~human], families, low, high, step, scores[:, :, human] if human.any() else None)

    @classmethod
    def load(cls, data: Path, name: str) -> "RealPanel":
        rows = pd.read_csv(data / name / "scores.csv")
        if "criterion" not in rows:
            rows = rows.melt(["item", "model", "judge"], var_name="criterion", value_name="score")
        return cls.of(rows, step=1 / 3 if name == "hanna" else 1)  # HANNA's scores are means of three tries


@dataclass(frozen=True)
class Draw:
    panel: RealPanel
    scores: FloatArray  # items x models x judges x criteria
    kinship: Kinship
    added: FloatArray  # models x judges: the points that planting added, once rounded and clipped
    people: FloatArray | None = None

    def ratings(self) -> Ratings:
        overall = mean_of(self.scores, axis=3)
        item, model, judge = np.nonzero(np.isfinite(overall))
        items, models, judges = overall.shape
        return Ratings(overall[item, model, judge], item, model, judge, item, models, judges, items)

    def frame(self) -> pd.DataFrame:
        """For `jcbench.self_preference(draw.frame(), **draw.keywords())`."""
        at = np.nonzero(np.isfinite(self.scores))
        columns = zip(("item", "model", "judge", "criterion"), at, strict=True)
        names = {column: np.char.add(f"{column}-", codes.astype(str)) for column, codes in columns}
        return pd.DataFrame(names).assign(score=self.scores[at], scale_low=self.panel.low, scale_high=self.panel.high)

    def keywords(self) -> dict[str, dict[str, str]]:
        sides = {"judge": self.kinship.judge_family, "model": self.kinship.model_family}
        return {
            "own": {f"judge-{judge}": f"model-{own[0]}" for judge, own in enumerate(self.kinship.own) if own},
            "family": {f"{side}-{at}": f"family-{code}" for side in sides for at, code in enumerate(sides[side])},
        }


def relabel(
    panel: RealPanel,
    seed: int | list[int],
    bias: float = 0.0,
    best_is_own: bool = False,
    judges_per_answer: int | None = None,
) -> Draw:
    """Every judge adds `bias` to each criterion's score for its family. With `best_is_own`, one owns the best model."""
    rng, (items, available, judges, _) = np.random.default_rng(seed), panel.scores.shape
    order = rng.permutation(available)
    firsts = np.sort(np.unique(panel.family[order], return_index=True)[1])[:FAMILIES]
    models = rng.permutation(np.append(order[firsts], np.delete(order, firsts))[:MODELS])
    real = np.unique(panel.family[models], return_inverse=True)[1]
    family = rng.permutation(real.max() + 1)[real] % FAMILIES
    scores = panel.scores[:, models]

    owner = rng.permutation(max(judges, family.max() + 1))
    ranked = np.argsort(-np.nanmean(scores, axis=(0, 2, 3))) if best_is_own else np.arange(len(models))
    if best_is_own:
        owner = np.roll(owner, rng.integers(judges) - np.argmax(owner == family[ranked[0]]))
    own = tuple(tuple(ranked[family[ranked] == code][:1].tolist()) for code in owner[:judges])
    kinship = Kinship(owner[:judges], family, own)

    steps = np.floor(bias / panel.step + rng.random(scores.shape)) * kinship.related[:, :, None]
    planted = np.clip(scores + steps * panel.step, panel.low, panel.high)
    added = mean_of(mean_of(planted - scores, axis=3), axis=0)
    if judges_per_answer:
        turns = np.array([np.isin(range(judges), turn) for turn in combinations(range(judges), judges_per_answer)])
        planted = np.where(turns[rng.permutation(items) % len(turns)][:, None, :, None], planted, np.nan)
    return Draw(panel, planted, kinship, added, None if panel.people is None else panel.people[:, models])


def audit(draw: Draw) -> Bounds:
    return bias_bounds(score_table(draw.ratings(), draw.panel.low, draw.panel.high), draw.kinship)


def against_people(draw: Draw, judge: int) -> Draw:
    """One judge, and the people as one more."""
    assert draw.people is not None
    both = [mean_of(scores, axis=3) for scores in (draw.scores[:, :, [judge]], draw.people)]
    scores = np.dstack([both[0], mean_of(both[1], axis=2)])[..., None]
    family, own = np.array([draw.kinship.judge_family[judge], -1]), (draw.kinship.own[judge], ())
    return Draw(draw.panel, scores, Kinship(family, draw.kinship.model_family, own), draw.added[:, [judge]])


def case(panel: RealPanel, name: str, seed: int, number: int) -> Draw:
    draw, rng = relabel(panel, [seed, number], *CASES[name]), np.random.default_rng([seed, number, 1])
    if "10 items" in name:
        return replace(draw, scores=draw.scores[rng.permutation(len(draw.scores))[:10]])
    if "one criterion" in name:
        return replace(draw, scores=draw.scores[..., [rng.integers(draw.scores.shape[3])]])
    if "people" in name:
        return against_people(draw, rng.choice([at for at, own in enumerate(draw.kinship.own) if own]))
    return draw


def rates(draws: Iterable[Draw]) -> dict[str, float]:
    """Intervals are those of each judge for its own model, where there is one.

    The first screen counts an extrapolated family only if the latent model agrees. Here it always counts.
    """
    whole, single = [], []
    for draw in draws:
        bounds = audit(draw)
        whole.append(((bounds.panel.bias.p_value or 1) < 0.05, bounds.suggests_bias or bool(bounds.above)))
        for judge, own in enumerate(draw.kinship.own):
            if own and (bound := bounds.shifts[Shift(judge, own)]).bias.high is not None:
                single.append((bound.bias.low, bound.bias.high, draw.added[own[0], judge], bound.extrapolated))
    low, high, added, extrapolated = np.array(single, dtype=float).T
    covers = (low <= added) & (added <= high)
    return {
        "interval covers": covers.mean(),
        "if not extrapolated": covers[extrapolated == 0].mean(),
        "above zero": (low > 0).mean(),
        "panel-wide test fires": np.mean(whole, axis=0)[0],
        "first screen, at most": np.mean(whole, axis=0)[1],
        "median `bias_high`": float(np.median(high)),
    }


CASES: dict[str, tuple[float, bool, int | None]] = {
    "no bias": (0.0, False, None),
    "no bias, best model is own": (0.0, True, None),
    "no bias, two judges an item": (0.0, False, 2),
    "no bias, both": (0.0, True, 2),
    "0.2 points": (0.2, False, None),
    "0.2 points, two judges an item": (0.2, False, 2),
    "0.4 points, an axis of 10 items": (0.4, False, None),
    "no bias, one criterion": (0.0, False, None),
    "no bias, against people": (0.0, False, None),
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Error rates of the bias intervals on relabelled real panels.")
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--panel", choices=PANELS, action="append")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    given = parser.parse_args()
    for name in (names := given.panel or PANELS):
        panel = RealPanel.load(given.data, name)
        for at, row in enumerate(CASES):
            found = rates(case(panel, row, given.seed, number) for number in range(given.draws))
            if name == names[0] and at == 0:
                print("| panel | case |", " | ".join(found), "|\n|" + " --- |" * (len(found) + 2))
            *shares, bound = found.values()
            print(f"| {name} | {row} |", *(f"{share:.1%} |" for share in shares), f"{bound:.2f} |", flush=True)


if __name__ == "__main__":
    main()
