"""How well judges in rotation keep the full panel's ranking, on three public panels.

Each draw takes 8 models and 4 judges, and shares the items out as a run would. It has new names for the items and
judges, and so another assignment. Draws reuse the same scores, so the figures are rougher than their number suggests.

    python validation/rotation.py [--draws 200] [--seed 0] [--data ../shared/data]
"""

import argparse
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import kendalltau, sem

from jcbench.pipeline.judge_rotation import judge_orders
from jcbench.spec.items import Item
from jcbench.stats.estimate import BoolArray
from jcbench.stats.means import model_means
from jcbench.stats.ratings import Ratings
from jcbench.studies.inputs import Inputs

MODELS, JUDGES = 8, 4
PANELS = ("ja-rp-bench", "hanna", "mentalalign")


def tau(ratings: Ratings, keep: BoolArray) -> float:
    """Between the leaderboard's means from the kept scores and from all."""
    models = np.unique(ratings.model)
    return float(kendalltau(*(model_means(one).value[models].round(9) for one in (ratings.where(keep), ratings)))[0])


def draw(everything: Ratings, rng: np.random.Generator) -> dict[str, float]:
    models, judges = rng.permutation(everything.models)[:MODELS], rng.permutation(everything.judges)[:JUDGES]
    ratings = everything.where(np.isin(everything.model, models) & np.isin(everything.judge, judges))
    salt, codes = rng.integers(2**32), {str(name): judge for name, judge in enumerate(judges)}
    items = [Item(f"{salt}-{item}") for item in range(ratings.item.max() + 1)]
    orders = judge_orders(list(codes), items, {})
    seated = np.array([[codes[name] for name in orders[item.id]] for item in items])
    seat = (seated[ratings.item] == ratings.judge[:, None]).argmax(axis=1)
    fixed = [tau(ratings, np.isin(ratings.judge, two)) for two in combinations(judges, 2)]
    rotated = {f"{size} in rotation": tau(ratings, seat < size) for size in range(1, JUDGES)}
    return rotated | {"a fixed 2": float(np.mean(fixed))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    given, rows = parser.parse_args(), {}
    for name in PANELS:
        sample = Inputs.read(given.data / name / "scores.csv", {"scale": (1, 5), "off_scale": "missing"}).scores.sample
        rng = np.random.default_rng(given.seed)
        taus = pd.DataFrame([draw(sample.ratings, rng) for _ in range(given.draws)])
        rows[name] = {"items": len(sample.items)} | {
            way: f"{taus[way].to_numpy().mean():.3f} ({sem(taus[way]):.3f})" for way in taus
        }
    print("Mean Kendall's tau against the full panel (its standard error over the draws)")
    print(pd.DataFrame(rows).T.to_string())


if __name__ == "__main__":
    main()
