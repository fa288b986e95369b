"""How often a trial recommends a candidate that is no better, and one that halves the judges' noise.

A run draws 100 items and one criterion of a public panel, with 8 models and up to 4 judges. An answer's quality is
the judges' mean. A rubric's scores are that, plus each judge's leniency, plus the real residuals of another answer of
like quality, rounded to the scale. People's ratings and the lengths are the real ones. Judge n is taken to be model n.

    python validation/trials.py [--runs 400] [--seed 0] [--data ../shared/data]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from jcbench.stats.estimate import FloatArray
from jcbench.stats.ratings import AnswerTable
from jcbench.stats.resampling import Bootstrap
from jcbench.stats.rubric_change import ALPHA, Change, Key, Paired, changes, decide
from jcbench.studies.inputs import Inputs

ITEMS, MODELS, JUDGES, LEVELS, RESAMPLES = 100, 8, 4, 8, 200
PANELS = ("ja-rp-bench", "hanna", "mentalalign")


def criteria(path: Path) -> list[pd.DataFrame]:
    """For each, a row per answer that all the judges scored: their scores, then people's mean and the length."""
    selection = Inputs.read(path, {"scale": (1, 5), "off_scale": "missing"}).scores
    chars, found = selection.answers.set_index(["item", "model"])["chars"], []
    judges, models = (
        selection.scores.groupby(column).size().nlargest(most).index
        for column, most in (("judge", JUDGES), ("model", MODELS))
    )
    scores = selection.scores[selection.scores["judge"].isin(judges) & selection.scores["model"].isin(models)]
    for name, rows in scores.groupby("criterion"):
        people = selection.people[selection.people["criterion"] == name].groupby(["item", "model"])["score"].mean()
        table = rows.pivot_table(index=["item", "model"], columns="judge", values="score").dropna()
        found.append(table.assign(people=people.reindex(table.index), chars=chars.reindex(table.index)))
    return found


def run(table: pd.DataFrame, rng: np.random.Generator) -> dict[str, float]:
    values = table.to_numpy(float)
    real, (item, model) = values[:, :-2], (pd.factorize(table.index.get_level_values(at))[0] for at in (0, 1))
    expected = real.mean(axis=1, keepdims=True) + real.mean(axis=0) - real.mean()
    residuals = (real - expected) * np.sqrt(real.shape[1] / (real.shape[1] - 1))
    order = np.lexsort((rng.random(len(real)), real.mean(axis=1)))
    size = len(real) // LEVELS
    level = np.minimum(np.argsort(order) // size, LEVELS - 1)
    drawn, rows = np.nonzero(rng.integers(item.max() + 1, size=(ITEMS, 1)) == item)

    def scores(noise: float = 1) -> FloatArray:
        donors = order[level[rows] * size + rng.integers(size, size=len(rows))]
        return np.clip(np.rint(expected[rows] + noise * residuals[donors]), 1, 5)

    answers, judges = AnswerTable(scores(), drawn, model[rows], drawn), real.shape[1]
    kin = np.eye(judges, MODELS, dtype=bool), ~np.eye(judges, dtype=bool)
    bootstrap = Bootstrap(ITEMS, RESAMPLES, int(rng.integers(2**32)))

    def tried(candidate: FloatArray) -> dict[Key, Change]:
        found = changes(Paired(answers, candidate, values[rows, -2], values[rows, -1], *kin), bootstrap)
        return {("overall", measure): change for measure, change in found.items()}

    def adopted(*found: dict[Key, Change]) -> bool:
        named = {str(at): one for at, one in enumerate(found)}
        return any(one.conclusion == "better" for one in decide(named, 4).values())

    equal = [tried(scores()) for _ in range(5)]
    worst = expected[rows].mean(axis=1) + rng.normal(0, 1e-6, len(rows))
    fives = np.where(worst < np.quantile(worst, 0.03), 1.0, 5.0)[:, None].repeat(judges, axis=1)
    return {
        "equal": adopted(equal[0]),
        "five equal": adopted(*equal),
        "half the noise": adopted(tried(scores(0.5))),
        "nearly all 5": adopted(tried(fives)),
        "alpha's interval covers 0": float(np.mean([one["overall", ALPHA].difference.side == 0 for one in equal])),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    given = parser.parse_args()
    print("The share of runs in which a change is recommended")
    for name in PANELS:
        tables, rng = criteria(given.data / name / "scores.csv"), np.random.default_rng(given.seed)
        shares = pd.DataFrame([run(tables[at % len(tables)], rng) for at in range(given.runs)]).mean()
        print(name, *(f"{case}: {share:.1%}" for case, share in shares.items()), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
