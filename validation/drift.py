"""How often `jcbench check` fails a steady panel, and catches a change: python validation/drift.py [RUNS]

Real noise is GPT-4's, from three scores of each of 320 answers (../shared/data/vicuna-repeats). A simulated answer
takes one of those answers, and each of its judges two of the three scores, without replacement: one stored, one fresh.
"""

import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from jcbench.stats.rejudging import NOISE, Rejudged, compare_with_stored, default_size

REPEATS = Path(__file__).parents[2] / "shared/data/vicuna-repeats/scores.csv"
Drawn = tuple[np.ndarray, np.ndarray, np.ndarray]  # stored and fresh scores, by judge and answer; the models
Panel = Callable[[Generator, int, int], Drawn]
Change = Callable[[Generator, np.ndarray, np.ndarray], np.ndarray]


def real_panel(repeats: np.ndarray, models: np.ndarray) -> Panel:
    def draw(rng: Generator, judges: int, size: int) -> Drawn:
        answers = rng.integers(len(repeats), size=size)
        scores = rng.permuted(np.tile(repeats[answers], (judges, 1, 1)), axis=2)
        return scores[..., 0], scores[..., 1], models[answers]

    return draw


def noisy_panel(rng: Generator, judges: int, size: int) -> Drawn:
    """Continuous scores, with as much noise as the default size allows for."""
    model = rng.integers(8, size=size)
    quality = rng.normal(2.6 + 0.1 * model, 0.7)
    stored, fresh = quality + rng.normal(0, NOISE, (2, judges, size))
    return stored, fresh, model


def lowered(rng: Generator, fresh: np.ndarray, model: np.ndarray, by: float = 0.3) -> np.ndarray:
    """Whole points off random answers that can lose one, so that the mean falls by `by`."""
    able = fresh >= 2
    return fresh - able * (rng.random(len(fresh)) < by / able.mean())


CHANGES: dict[str, Change] = {
    "none": lambda rng, fresh, model: fresh,
    "0.3 lower, in whole points": lowered,
    "0.3 higher, on every answer": lambda rng, fresh, model: fresh + 0.3,
    "spread halved": lambda rng, fresh, model: (fresh + fresh.mean()) / 2,
    "order shuffled": lambda rng, fresh, model: rng.permutation(fresh),
    "one model 1 lower": lambda rng, fresh, model: fresh - (model == 0),
    "10% refused": lambda rng, fresh, model: np.where(rng.random(len(fresh)) < 0.1, np.nan, fresh),
}


def exit_code(rng: Generator, panel: Panel, judges: int, change: Change) -> int:
    """3 only if it names the changed judge, where there is one. Each judgment fails in 2% of calls."""
    stored, fresh, model = panel(rng, judges, default_size(judges))
    fresh[0] = change(rng, fresh[0], model)
    others = (stored.sum(axis=0) - stored) / (judges - 1) if judges > 1 else np.full_like(stored, np.nan)
    stored, fresh = (np.where(rng.random(one.shape) < 0.02, np.nan, one) for one in (stored, fresh))
    verdicts = {
        found.verdict
        for judge in range(judges if change is CHANGES["none"] else 1)
        for found in compare_with_stored(Rejudged(stored[judge], fresh[judge], others[judge], model), judges).values()
    }
    return 3 if "changed" in verdicts else int("inconclusive" in verdicts)


def main(runs: int = 400) -> None:
    panels: dict[str, Panel] = {}
    if REPEATS.exists():
        table = pd.read_csv(REPEATS).pivot(index=["item", "model"], columns="repeat", values="score").dropna()
        print(f"GPT-4's scores of one answer have a standard deviation of {table.var(axis=1).mean() ** 0.5:.2f}.\n")
        panels["GPT-4"] = real_panel(table.to_numpy(float), pd.factorize(table.index.get_level_values("model"))[0])
    panels[f"normal, sd {NOISE}"] = noisy_panel
    print("| noise | judges | size | change in one judge | exit 3 | exit 1 | exit 0 |\n" + "|---" * 7 + "|")
    for noise, panel in panels.items():
        for judges in (1, 3, 6):
            for place, (name, change) in enumerate(CHANGES.items()):
                rng = np.random.default_rng([judges, place])
                codes = Counter(exit_code(rng, panel, judges, change) for _ in range(runs))
                shares = " | ".join(f"{codes[code] / runs:.1%}" for code in (3, 1, 0))
                print(f"| {noise} | {judges} | {default_size(judges)} | {name} | {shares} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
