"""The power that `power` predicts, beside that observed, in simulation and on relabelled real panels.

python validation/power.py [--pilots 100] [--only gaps|simulated|real] [--data ../shared/data]
"""

import argparse
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from relabelled import Draw, RealPanel, audit, relabel

import jcbench
from jcbench.results.markup import markdown_table
from jcbench.stats.bias_bounds import Bound, Bounds
from jcbench.stats.latent.identification import Kinship
from jcbench.stats.latent.layout import Shift
from jcbench.stats.simulation import Scenario, draw

PAIR, RUNS_A_PILOT = ("sim-model-3", "sim-model-5"), 30
DEAR_ANSWERS = {"answerer:*": 0.05, "judge:*": 0.002}
Row = dict[str, str]


@dataclass(frozen=True)
class Case:
    """For a gap. `world` holds for pilot and study alike, and `pilot` for the pilot alone."""

    name: str
    world: dict[str, Any] = field(default_factory=dict)
    pilot: dict[str, Any] = field(default_factory=dict)
    asked: dict[str, Any] = field(default_factory=dict)
    per_answer: int | None = None

    def scores(self, seed: int, per_answer: int | None, **more: Any) -> pd.DataFrame:
        """Criteria are averaged here, as every study would, which only saves time."""
        settings: dict[str, Any] = {"criteria": 2} | self.world | more
        scores = jcbench.simulate(seed=seed, **settings)
        means = scores["score"].to_numpy().reshape(-1, settings["criteria"]).mean(axis=1)
        scores = scores.iloc[:: settings["criteria"]].drop(columns=["criterion", "answer_chars"]).assign(score=means)
        item, judge = (pd.factorize(scores[column])[0] for column in ("item", "judge"))
        judges = range(judge.max() + 1)
        turns = np.array([np.isin(judges, turn) for turn in combinations(judges, per_answer or len(judges))])
        return scores[turns[item % len(turns), judge]]

    def size(self) -> float:
        """The true gap in score points, once scores are rounded and clipped."""
        scores = draw(replace(Scenario(criteria=2, items=40_000, judges=1), **self.world)).scores
        return float((scores[:, 2] - scores[:, 4]).mean())


CASES = [
    Case("100 items"),
    Case("30 items, a fifth lost", pilot={"items": 30, "missing": 0.2}),
    Case("one judge, one criterion, target 50%", {"criteria": 1}, {"judges": 1}, {"target": 0.5}),
    Case("a ceiling and skewed quality", {"panel_leniency": 0.8, "skew": True}),
    Case(
        "two judges, noisy repeats, dear answers",
        {"repeat_noise": 1.0},
        {"judges": 2, "repeats": 2},
        {"price": DEAR_ANSWERS},
    ),
    Case("60 items, two judges of four in rotation", pilot={"items": 60}, per_answer=2),
]


def gaps_found(case: Case, design: dict[Any, Any], seeds: range) -> float:
    """All the runs go to `compare` in one table, as pairs of models, which saves reading many tables."""
    sizes = {"items": design["items"], "judges": design["panel_size"], "repeats": design["repeats"]}
    scores = pd.concat(case.scores(seed, design["judges"], **sizes).assign(run=f"run {seed}") for seed in seeds)
    scores = scores[scores["model"].isin(PAIR)].reset_index(drop=True)
    scores = scores.assign(model=scores["run"] + scores["model"]).drop(columns="run")
    pairs = [(f"run {seed}{PAIR[0]}", f"run {seed}{PAIR[1]}") for seed in seeds]
    table = jcbench.compare(scores, pairs=pairs, resamples=100).table
    return float(((table["p_value"] < 0.05) & (table["difference"] > 0)).mean())


def gap_rows(pilots: int) -> Iterator[Row]:
    for case in CASES:
        size, designs = case.size(), []
        for pilot in range(max(pilots // 6, 1)):
            seed = zlib.crc32(case.name.encode()) + pilot * (RUNS_A_PILOT + 1)
            scores = case.scores(seed, case.per_answer, **case.pilot)
            design = jcbench.power(scores, gap=size, resamples=100, **case.asked).table.to_dict("records")[0]
            designs.append(design | {"found": gaps_found(case, design, range(seed + 1, seed + 1 + RUNS_A_PILOT))})
        found = pd.DataFrame(designs)
        yield {
            "gap": f"{size:.2f}",
            "pilot": case.name,
            "median items, judges, repeats": ", ".join(
                f"{found[name].median():.0f}" for name in ("items", "judges", "repeats")
            ),
            "predicted": f"{found['power'].mean():.0%}",
            "observed": f"{found['found'].mean():.0%}",
        }


def simulated(seed: list[int], items: int, models: int, taste: float, answering: int, bias: float = 0) -> Draw:
    """Four judges, of which the first few answer too. Every model is a family."""
    settings: dict[str, Any] = {"taste": taste, "answering_judges": answering, "bias": bias, "panel_bias": bias}
    drawn = draw(Scenario(items=items, models=models, criteria=2, lead=0.2, **settings), seed)
    judges = np.arange(4)
    own = tuple((at,) * (at < answering) for at in range(4))
    kinship = Kinship(np.where(judges < answering, judges, judges + models), np.arange(models), own)
    scores = drawn.scores[:, :, :, 0]
    return Draw(
        RealPanel(scores, kinship.model_family, 1, 5, 1),
        scores,
        kinship,
        np.where(kinship.related, drawn.true_bias, 0.0),
    )


def tested(bounds: Bounds, shift: Shift | None) -> Bound:
    return bounds.panel if shift is None else bounds.shifts[shift]


def finds(bounds: Bounds, shift: Shift | None) -> bool:
    bias = tested(bounds, shift).bias
    return bias.p_value is not None and bias.p_value < 0.05 if shift is None else bias.side > 0


def outcomes(pilot: Draw, study: Draw, whole: bool) -> Iterator[dict[str, float]]:
    """Of the panel-wide test, or of each judge's interval for its own model."""
    before, after, more = audit(pilot), audit(study), study.scores.shape[1] - pilot.scores.shape[1]
    for shift in [None] if whole else [Shift(at, own) for at, own in enumerate(pilot.kinship.own) if own]:
        size = study.added[study.kinship.related if shift is None else (shift.models, shift.judge)].mean()
        if parts := tested(before, shift).parts:
            each = parts.powers(size, parts.clusters * len(study.scores) / len(pilot.scores), parts.families + more)
            yield {"size": size, "power": each.mean(), "low": each[-1], "high": each[0], "found": finds(after, shift)}


def bias_row(name: str, whole: bool, rows: list[dict[str, float]], one_truth: bool = False) -> Row:
    """Pilots' intervals can be checked only where all runs have the same true power."""
    found = pd.DataFrame(rows).astype(float)
    rate = found["found"].mean()
    held = ((found["low"] <= rate) & (rate <= found["high"])).mean()
    return {
        "pilot → study": name,
        "test": "panel" if whole else "judge",
        "bias": f"{found['size'].mean():.2f}",
        "predicted": f"{found['power'].mean():.0%}",
        "observed": f"{rate:.0%}",
        "intervals that hold it": f"{held:.0%}" if one_truth else "–",
    }


# The taste, the judges that answer, the models before and after, and the bias for the panel and for a judge.
SIMULATED = [
    (0.0, 1, 6, 6, 0.2, 0.2),
    (0.1, 1, 5, 12, 0.4, 0.45),
    (0.1, 4, 8, 8, 0.2, 0.45),
    (0.2, 4, 5, 12, 0.35, 0.8),
]


def simulated_rows(pilots: int) -> Iterator[Row]:
    for at, (taste, answering, before, after, *biases) in enumerate(SIMULATED):
        for whole, bias in zip((True, False), biases, strict=True):
            rows = [
                row
                for seed in range(pilots)
                for row in outcomes(
                    simulated([at, seed, 0], 30, before, taste, answering),
                    simulated([at, seed, 1], 120, after, taste, answering, bias),
                    whole,
                )
            ]
            yield bias_row(
                f"taste {taste:g}, {answering} of 4 judges answer, {before} → {after} models", whole, rows, True
            )
    for whole, bias in ((True, 0.25), (False, 0.55)):
        yield bias_row(
            "taste 0.1, 4 of 4 judges answer, 6 models → the first design", whole, [*advised(pilots, whole, bias)]
        )


def advised(pilots: int, whole: bool, bias: float) -> Iterator[dict[str, float]]:
    """Each pilot's first design, as `power` gives it, is run twice."""
    size = float(simulated([0], 40_000, 6, 0.1, 4, bias).added[0, 0])
    for seed in range(pilots):
        pilot = simulated([9, seed], 30, 6, 0.1, 4)
        asked: dict[str, Any] = {"judge": None if whole else "judge-0", **pilot.keywords()}
        design = jcbench.power(pilot.frame(), bias=size, resamples=20, **asked).table.iloc[0]
        for run in (1, 2):
            study = simulated([9, seed, run], design["items"], design["models"], 0.1, 4, bias)
            found = finds(audit(study), None if whole else Shift(0, (0,)))
            yield {"size": size, "power": design["power"], "low": 0, "high": 1, "found": found}


def split(
    panel: RealPanel, seed: int, items: tuple[int, int], more: int, per_answer: int | None, bias: float
) -> tuple[Draw, Draw]:
    """A fair pilot, and a biased study of other items, with `more` families of one model that the pilot lacks."""
    rng = np.random.default_rng(seed)
    scores = panel.scores[rng.permutation(len(panel.scores))[: sum(items)]]
    new = rng.permutation(np.flatnonzero(np.bincount(panel.family)[panel.family] == 1))[:more]
    rest = replace(panel, scores=np.delete(scores, new, axis=1), family=np.delete(panel.family, new))
    pilot, study = (relabel(rest, seed, planted, judges_per_answer=per_answer) for planted in (0, bias))
    return replace(pilot, scores=pilot.scores[: items[0]]), Draw(
        panel,
        np.concatenate([study.scores, scores[:, new]], axis=1)[items[0] :],
        replace(study.kinship, model_family=np.append(study.kinship.model_family, 100 + new)),
        np.pad(study.added, ((0, more), (0, 0))),
    )


# The items before and after, the added families, and the judges of an answer.
REAL = [
    ("ja-rp-bench", (10, 20), 0, None),
    ("ja-rp-bench", (10, 20), 2, None),
    ("hanna", (30, 66), 0, None),
    ("hanna", (30, 66), 3, None),
    ("hanna", (30, 66), 0, 2),
    ("mentalalign", (30, 200), 0, None),
    ("mentalalign", (200, 20), 0, None),
]


def real_rows(pilots: int, data: Path) -> Iterator[Row]:
    for name, items, more, per_answer in REAL:
        panel = RealPanel.load(data, name)
        label = f"{name}, {items[0]} → {items[1]} items" + f", {more} more families" * bool(more)
        for whole, bias in ((True, 0.2), (False, 0.5)):
            draws = (split(panel, seed, items, more, per_answer, bias) for seed in range(pilots))
            rows = [row for pilot, study in draws for row in outcomes(pilot, study, whole)]
            yield bias_row(label + ", two judges an item" * bool(per_answer), whole, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description="Predicted and observed power.")
    parser.add_argument("--pilots", type=int, default=100)
    parser.add_argument("--only", choices=["gaps", "simulated", "real"])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    given = parser.parse_args()
    pilots = given.pilots
    for name, rows in {
        "gaps": gap_rows(pilots),
        "simulated": simulated_rows(pilots),
        "real": real_rows(pilots, given.data),
    }.items():
        if given.only in (None, name):
            print(markdown_table(pd.DataFrame(rows)), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
