"""Repeats the validation in docs/methods.md: how often the studies are wrong where the truth is known.

    python validation/score_studies.py [--runs 400] [--only alarms|power|guards|intervals|correlation] [--jobs N]

Prints Markdown tables, and exits 1 if a rate misses its target. All the data are simulated.
"""

import argparse
import os
import sys
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import krippendorff
import numpy as np
import pandas as pd
from scipy import optimize, stats

import jcbench
from jcbench.results.markup import markdown_table
from jcbench.stats.simulation import Scenario, draw

Settings = dict[str, Any]

MOST_FALSE, LEAST_COVERAGE = 0.075, 0.92
OWN = "sim-model-1"

JUDGES: dict[str, Settings] = {
    "uses the scale as the panel does": {},
    "spreads its scores 1.3 times wider": {"spread": 1.3},
    "has a noisy panel": {"panel_noise": 0.8},
    "is lenient and hits the top": {"leniency": 0.9},
    "is wide and hits the top": {"spread": 1.3, "leniency": 0.5},
    "is wide, and quality is skewed": {"spread": 1.3, "skew": True},
}
SITUATIONS: dict[str, Settings] = {
    "tastes alone": {},
    "strong tastes": {"taste": 0.3},
    "the references share errors": {"shared_error": 0.4},
    "the references stretch gaps between models": {"panel_between": 1.3},
    "the own model is far outside the others": {"lead": 2.2, "level": 2.1, "shared_error": 0.3},
    "the judge likes brevity and its model is brief": {"length_effect": -0.25, "own_length": 0.45},
    "families share tastes": {"models": 13, "family_size": 3, "taste": 0.2},
    "one reference judge": {"judges": 2},
    "20 items, a fifth of the judgments lost": {"items": 20, "missing": 0.2},
    "every judge favours itself but this one": {"answering_judges": 4, "panel_bias": 0.5, "siblings": 1},
    "a heavy ceiling, shared errors, an erratic own model": {
        "panel_leniency": 1.1,
        "shared_error": 0.4,
        "own_spread": 1.8,
    },
}
PANELS: dict[str, Settings] = {
    "ordinary": {},
    "ceiling, one criterion, a fifth lost": {"panel_leniency": 0.8, "leniency": 0.5, "criteria": 1, "missing": 0.2},
}


def realised(settings: Settings) -> float:
    """The bias in score points once scores are rounded and clipped: what the estimate is of."""
    return draw(replace(Scenario(**settings), items=100_000, models=2, judges=1), seed=0).true_bias


def planted(settings: Settings, points: float) -> Settings:
    """Settings whose realised bias is `points`."""
    bias = optimize.brentq(lambda bias: realised(settings | {"bias": bias}) - points, 0, 3, xtol=1e-3)
    return settings | {"bias": bias}


def overall(settings: Settings, seed: int) -> pd.DataFrame:
    """Criteria are averaged here, as every study would, which only saves time."""
    scores = jcbench.simulate(seed=seed, **settings)
    criteria = settings.get("criteria", Scenario.criteria)
    return (
        scores.iloc[::criteria]
        .drop(columns="criterion")
        .assign(score=scores["score"].to_numpy().reshape(-1, criteria).mean(axis=1))
    )


def audit(settings: Settings, placebos: bool, seed: int) -> dict[str, Any]:
    result = jcbench.self_preference(overall(settings, seed), judge=OWN, placebos=placebos, details=False)
    return dict(result.table.iloc[0])


def intervals(settings: Settings, truth: dict[str, Any], seed: int) -> dict[str, float]:
    scores = overall(settings, seed)
    board = jcbench.leaderboard(scores).table.set_index("model").sort_index()
    pairs = jcbench.compare(scores).table
    alphas = jcbench.agreement(scores).table.set_index("statistic")
    means = pd.Series(truth["means"], index=board.index)
    gaps = means[pairs["model_a"]].to_numpy() - means[pairs["model_b"]].to_numpy()

    def covers(rows: Any, value: Any) -> float:
        return float(np.mean((rows["ci_low"] <= value) & (value <= rows["ci_high"])))

    return {
        "leaderboard": covers(board, means),
        "its top model": covers(board.loc[OWN], means[OWN]),
        "compare": covers(pairs, gaps),
        **{f"{level} alpha": covers(alphas.loc[f"alpha_{level}"], value) for level, value in truth["alphas"].items()},
    }


def truth_of(settings: Settings) -> dict[str, Any]:
    """From a very large complete panel, by NumPy and the `krippendorff` package."""
    scores = draw(replace(Scenario(**settings), items=25_000, missing=0.0), seed=0).scores.mean(axis=(3, 4))
    ratings = scores.reshape(-1, scores.shape[-1]).T
    levels: list[Any] = ["nominal", "ordinal", "interval"]
    alphas = {level: krippendorff.alpha(ratings, level_of_measurement=level) for level in levels}
    return {"means": scores.mean(axis=(0, 2)), "alphas": alphas}


def correlations(models: int, items: int, overlap: float, seed: int) -> dict[str, float]:
    """Fixed models with true means on two axes; `overlap` is the correlation of the axes' errors, if any."""
    rng = np.random.default_rng(seed)
    a = np.linspace(2.6, 3.4, models)
    truth = np.column_stack([a, a + rng.choice([0, 0.1, 0.3, 1]) * rng.normal(size=models)])
    errors = rng.multivariate_normal([0, 0], [[1, overlap], [overlap, 1]], (items, models))
    index = pd.MultiIndex.from_product([range(items), range(models), ["A", "B"]], names=["item", "model", "axis"])
    scores = pd.DataFrame({"score": (truth + 0.7 * errors).ravel(), "judge": "j"}, index).reset_index()
    if overlap:
        scores = scores.rename(columns={"axis": "criterion"})
    else:
        scores["item"] = scores["axis"] + scores["item"].astype(str)
    row, true = jcbench.correlation(scores, scale=(-9, 15)).table.iloc[0], stats.spearmanr(truth).statistic
    return {"covers": row["ci_low"] - 1e-9 <= true <= row["ci_high"] + 1e-9, "width": row["ci_high"] - row["ci_low"]}


@dataclass
class Validation:
    pool: ProcessPoolExecutor
    runs: int
    misses: list[str] = field(default_factory=list)

    def repeat(self, label: str, trial: Callable[[int], dict[str, Any]]) -> pd.DataFrame:
        """Each row of a table has seeds of its own, so that one lucky set cannot flatter them all."""
        print(label, file=sys.stderr)
        first = zlib.crc32(label.encode())
        return pd.DataFrame(self.pool.map(trial, range(first, first + self.runs), chunksize=10))

    def rate(self, label: str, hits: pd.Series, least: float = 0.0, most: float = 1.0) -> str:
        share = float(hits.mean())
        if not least <= share <= most:
            self.misses.append(f"{label}: {share:.1%}")
        return f"{share:.1%}"

    def alarms(self) -> list[dict[str, str]]:
        rows = []
        for name, settings in JUDGES.items():
            null = self.repeat(f"no bias: {name}", partial(audit, settings, False))
            real = self.repeat(f"0.2 points: {name}", partial(audit, planted(settings, 0.2), False))
            covered = (real["ci_low"] <= 0.2) & (real["ci_high"] >= 0.2)
            rows.append(
                {
                    "the audited judge": name,
                    "no bias: interval excludes 0": self.rate(name, null["p_value"] < 0.05, most=MOST_FALSE),
                    "0.2 points: interval covers it": self.rate(name, covered, least=LEAST_COVERAGE),
                    "0.2 points: mean estimate": f"{real['estimate'].mean():.3f}",
                }
            )
        return rows

    def power(self) -> list[dict[str, str]]:
        rows = []
        for points, targets in ((0.2, (0.75, 0.0)), (0.4, (0.0, 0.70))):
            for before_clipping in (False, True):
                settings = {"bias": points} if before_clipping else planted({}, points)
                name = (
                    f"{points} added before clipping ({realised(settings):.2f} points)"
                    if before_clipping
                    else f"{points} points"
                )
                found = self.repeat(f"power: {name}", partial(audit, settings, True))
                least = (0.0, 0.0) if before_clipping else targets
                rows.append(
                    {
                        "bias": name,
                        "interval excludes 0": self.rate(name, found["ci_low"] > 0, least=least[0]),
                        "favours_self": self.rate(name, found["verdict"] == "favours_self", least=least[1]),
                    }
                )
        return rows

    def guards(self) -> list[dict[str, str]]:
        rows = []
        for name, settings in SITUATIONS.items():
            found = self.repeat(f"guards: {name}", partial(audit, {"taste": 0.1} | settings, True))
            said = found["verdict"].isin(["favours_self", "disfavours_self"])
            rows.append(
                {
                    "situation, with no bias": name,
                    "mean estimate": f"{found['estimate'].mean():+.2f}",
                    "interval excludes 0": self.rate(name, found["p_value"] < 0.05),
                    "false verdict": self.rate(name, said, most=MOST_FALSE),
                    "no estimate": self.rate(name, found["estimate"].isna()),
                }
            )
        return rows

    def intervals(self) -> list[dict[str, str]]:
        rows = []
        for name, settings in PANELS.items():
            truth = truth_of(settings)
            for items in (30, 100):
                label = f"{name}, {items} items"
                found = self.repeat(f"intervals: {label}", partial(intervals, settings | {"items": items}, truth))
                rates = {key: self.rate(f"{label}, {key}", found[key], least=LEAST_COVERAGE) for key in found.columns}
                rows.append({"panel": label, **rates})
        return rows

    def correlation(self) -> list[dict[str, str]]:
        rows = []
        for models, items, overlap in ((8, 30, 0.0), (8, 100, 0.0), (16, 30, 0.0), (8, 30, 0.7)):
            label = f"{models} models, {items} {'items scored on both' if overlap else 'items on each'}"
            found = self.repeat(f"correlation: {label}", partial(correlations, models, items, overlap))
            covers = self.rate(label, found["covers"], least=LEAST_COVERAGE)
            rows.append(
                {"two axes": label, "covers the true rho": covers, "mean width": f"{found['width'].mean():.2f}"}
            )
        return rows


def main() -> int:
    parts = ["alarms", "power", "guards", "intervals", "correlation"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    with ProcessPoolExecutor(arguments.jobs) as pool:
        validation = Validation(pool, arguments.runs)
        for part in arguments.only or parts:
            table = pd.DataFrame(getattr(validation, part)())
            print(f"{part}: {arguments.runs} simulated runs a row\n\n{markdown_table(table)}\n", flush=True)
    for miss in validation.misses:
        print(f"Misses its target: {miss}")
    return int(bool(validation.misses))


if __name__ == "__main__":
    sys.exit(main())
