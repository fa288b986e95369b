"""The power that `power` predicts, beside that observed when its cheapest design is run. All the data are simulated.

python validation/power.py [RUNS]
"""

import sys
import zlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

import jcbench
from jcbench.results.markup import markdown_table
from jcbench.stats.simulation import Scenario, draw

JUDGE, PAIR = "sim-model-1", ("sim-model-3", "sim-model-5")
RUNS_A_PILOT, BIAS = 10, 0.3
DEAR_ANSWERS = {"answerer:*": 0.05, "judge:*": 0.002}


@dataclass(frozen=True)
class Case:
    """`world` holds for pilot and study alike, and `pilot` for the pilot alone, which has no bias."""

    goal: str
    name: str
    world: dict[str, Any] = field(default_factory=dict)
    pilot: dict[str, Any] = field(default_factory=dict)
    asked: dict[str, Any] = field(default_factory=dict)

    def scores(self, seed: int, **more: Any) -> pd.DataFrame:
        """Criteria are averaged here, as every study would, which only saves time."""
        settings: dict[str, Any] = {"criteria": 2} | self.world | more
        scores = jcbench.simulate(seed=seed, **settings)
        means = scores["score"].to_numpy().reshape(-1, settings["criteria"]).mean(axis=1)
        return scores.iloc[:: settings["criteria"]].drop(columns=["criterion", "answer_chars"]).assign(score=means)

    def size(self) -> float:
        """The true gap or bias in score points, once scores are rounded and clipped."""
        panel = draw(replace(Scenario(criteria=2, items=40_000, judges=1, bias=BIAS), **self.world))
        return panel.true_bias if self.goal == "bias" else float((panel.scores[:, 2] - panel.scores[:, 4]).mean())


CASES = [
    Case("gap", "100 items"),
    Case("gap", "30 items, a fifth lost", pilot={"items": 30, "missing": 0.2}),
    Case("gap", "one judge, one criterion, target 50%", {"criteria": 1}, {"judges": 1}, {"target": 0.5}),
    Case("gap", "a ceiling and skewed quality", {"panel_leniency": 0.8, "skew": True}),
    Case(
        "gap",
        "two judges, noisy repeats, dear answers",
        {"repeat_noise": 1.0},
        {"judges": 2, "repeats": 2},
        {"price": DEAR_ANSWERS},
    ),
    Case("bias", "100 items"),
    Case("bias", "30 items, a fifth lost", pilot={"items": 30, "missing": 0.2}),
    Case("bias", "two judges, target 60%", pilot={"judges": 2}, asked={"target": 0.6}),
    Case("bias", "a lenient judge at the ceiling", {"leniency": 0.6}),
    Case(
        "bias",
        "three judges, noisy repeats, dear answers",
        {"repeat_noise": 1.0},
        {"judges": 3, "repeats": 2},
        {"price": DEAR_ANSWERS},
    ),
]


def outcomes(case: Case, design: dict[Any, Any], seeds: range) -> pd.DataFrame:
    """Whether each run finds the effect, and its estimate in half-widths of its interval.

    A study is given several runs in one table, as pairs of models or as axes, which saves reading many tables.
    """
    sizes = {name: design[name] for name in ("items", "judges", "repeats")}
    runs = [case.scores(seed, bias=BIAS * (case.goal == "bias"), **sizes).assign(axis=f"run {seed}") for seed in seeds]
    scores = pd.concat(runs, ignore_index=True)
    if case.goal == "gap":
        scores = scores[scores["model"].isin(PAIR)]
        scores = scores.assign(model=scores["axis"] + scores["model"]).drop(columns="axis")
        pairs = [(f"run {seed}{PAIR[0]}", f"run {seed}{PAIR[1]}") for seed in seeds]
        table = jcbench.compare(scores, pairs=pairs, resamples=400).table
        value, found = table["difference"], (table["p_value"] < 0.05) & (table["difference"] > 0)
    else:
        scores = scores.assign(item=scores["axis"] + scores["item"])
        table = jcbench.self_preference(scores, judge=JUDGE, by="axis", placebos=False, details=False).table
        value, found = table["estimate"], table["ci_low"] > 0
    assert len(table) == len(seeds)
    return pd.DataFrame({"found": found, "strength": 2 * value / (table["ci_high"] - table["ci_low"])}).assign(**design)


def trials(case: Case, runs: int) -> pd.DataFrame:
    """A fresh pilot for every ten runs. Runs for a gap are cheap, so it gets three times as many from each pilot."""
    size, first, found = case.size(), zlib.crc32(f"{case.goal} {case.name}".encode()), []
    asked: dict[str, Any] = {case.goal: size, "resamples": 400} | case.asked
    each = RUNS_A_PILOT * (3 if case.goal == "gap" else 1)
    for pilot in range(max(runs // RUNS_A_PILOT, 1)):
        seed = first + pilot * (each + 1)
        design = jcbench.power(case.scores(seed, **case.pilot), **asked).table.to_dict("records")[0]
        found.append(outcomes(case, design, range(seed + 1, seed + 1 + each)))
    return pd.concat(found, ignore_index=True)


def own_power(found: pd.DataFrame) -> pd.Series:
    """Each design's own power. Its few runs cannot give that, so all runs with its judges and repeats are pooled."""
    root = np.sqrt(found["items"])
    strength = root * (found["strength"] / root).groupby([found["judges"], found["repeats"]]).transform("mean")
    return special.ndtr(1.96 * (strength - 1))


def rows(runs: int) -> list[dict[str, str]]:
    table = []
    for case in CASES:
        print(f"power: {case.goal}, {case.name}", file=sys.stderr)
        found = trials(case, runs)
        own = own_power(found)
        # A gap's interval is hardly wider than the error of `own`, so these runs cannot check it.
        covered = own.between(found["ci_low"], found["ci_high"]).mean()
        table.append(
            {
                "goal": f"{case.goal} of {found['size'].iloc[0]:.2f}",
                "pilot": case.name,
                "median items, judges, repeats": ", ".join(
                    f"{found[name].median():.0f}" for name in ("items", "judges", "repeats")
                ),
                "runs": str(len(found)),
                "predicted": f"{found['power'].mean():.1%}",
                "observed": f"{found['found'].mean():.1%}",
                "pilots within 10 points": f"{((own - found['power']).abs() <= 0.1).mean():.0%}",
                "pilots whose interval covers": f"{covered:.0%}" if case.goal == "bias" else "–",
            }
        )
    return table


if __name__ == "__main__":
    print(markdown_table(pd.DataFrame(rows(int(sys.argv[1]) if sys.argv[1:] else 160))))
