"""How often the `humans` study's intervals cover a known truth, and how often its annotator test passes wrongly.

    python validation/humans.py [--runs 400]

Prints Markdown tables, and exits 1 if corrected means miss their target. All the data are simulated.
"""

import argparse
import sys
import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

import jcbench
from jcbench.results.markup import markdown_table
from jcbench.stats.annotators import annotator_test
from jcbench.stats.corrected import corrected_means
from jcbench.stats.estimate import Estimate, FloatArray
from jcbench.stats.rater_pair import spearman
from jcbench.stats.resampling import Bootstrap
from jcbench.stats.sampling import stratified_order

LEAST_COVERAGE = 0.92
COVERS = "corrected mean covers"
POPULATION = 100_000


@dataclass(frozen=True)
class Situation:
    """Sizes are in points of a 1-5 scale, before scores are rounded and clipped. Model 0 is the best."""

    models: int = 6
    items: int = 100
    rated: int = 15  # answers per model
    level: float = 3.4  # of the best model; the worst is 0.9 below
    signal: float = 1.0  # how much of an answer's quality the judge sees
    leniency: float = 0.0
    favour: float = 0.0  # what the judge adds to model 0
    spread: float = 1.0  # of model 0's quality, relative to the others'
    failures: float = 0.0  # the share of model 0's answers that people give a 1, and the judge sees nothing wrong with
    cluster: int = 1  # items that share their difficulty and the judge's error


SITUATIONS = {
    "a fair judge": Situation(),
    "a lenient judge that favours one model": Situation(leniency=0.4, favour=0.5),
    "a ceiling": Situation(level=5.3, leniency=0.3),
    "a useless judge": Situation(signal=0.0),
    "5 ratings a model": Situation(rated=5, favour=0.5),
    "3 ratings a model, a ceiling": Situation(rated=3, level=5.0),
    "one model, a ceiling": Situation(models=1, level=4.8),
    "one erratic model, 8 ratings each": Situation(rated=8, spread=2.0),
    "items in clusters of 5": Situation(cluster=5, favour=0.5),
    "a tenth of one model's answers fail unseen": Situation(level=4.2, failures=0.1),
}


def scores_of(situation: Situation, items: int, rng: np.random.Generator) -> tuple[FloatArray, FloatArray]:
    """The judge's and a person's scores, items x models. Every other cluster is on an easier axis."""
    shape, first = (items, situation.models), np.arange(situation.models) == 0
    cluster = np.arange(items) // situation.cluster
    means = situation.level - np.linspace(0, 0.9, situation.models)
    shared = (rng.normal(0, 0.35, items)[cluster] + 0.4 * (cluster % 2 - 0.5))[:, None]
    quality = means + shared + rng.normal(0, 0.6, shape) * np.where(first, situation.spread, 1)
    seen = means.mean() + situation.signal * (quality - means.mean()) + situation.leniency + situation.favour * first
    judge = seen + rng.normal(0, 0.3, shape)[cluster] + rng.normal(0, 0.3, shape)
    person = np.where(first & (rng.random(shape) < situation.failures), 1, quality + rng.normal(0, 0.4, shape))
    return np.clip((4 * judge).round() / 4, 1, 5), np.clip(person.round(), 1, 5)


def trial(situation: Situation, truth: FloatArray, rho: float, seed: int, whole: bool) -> dict[str, float]:
    """With `whole`, the public function must give the same means. It takes fifty times as long as the methods alone."""
    rng = np.random.default_rng(seed)
    judge, person = scores_of(situation, situation.items, rng)
    item, model = np.meshgrid(np.arange(situation.items), np.arange(situation.models), indexing="ij")
    cluster, drawn = item // situation.cluster, np.zeros(judge.shape, dtype=bool)
    for code in range(situation.models):
        order = stratified_order(cluster[:, 0] % 2, rng.random(situation.items), rng.random())
        drawn[order[: situation.rated], code] = True
    rated = np.where(drawn, person, np.nan)
    found = corrected_means(judge.ravel(), rated.ravel(), model.ravel(), cluster.ravel(), situation.models, (1, 5))
    value, low, high = ends = np.array([[one.value, one.low, one.high] for one in found.means], dtype=float).T
    if whole:
        answers = pd.DataFrame({"item": item.ravel(), "model": model.ravel(), "topic": cluster.ravel()})
        sides = [answers.assign(judge=name, score=given.ravel()) for name, given in (("j", judge), ("human:a", rated))]
        table = jcbench.humans(pd.concat(sides).dropna(), scale=(1, 5), cluster="topic").details["corrected_means"]
        np.testing.assert_allclose(table.sort_values("model")[["mean", "ci_low", "ci_high"]].T, ends)
    clusters, codes = np.unique(cluster[drawn], return_inverse=True)
    means = {"corrected": value, "people": np.nanmean(rated, axis=0), "panel": judge.mean(axis=0)}
    leads = [covers(found.gap(0, other), truth[0] - truth[other]) for other in range(1, situation.models)]
    return {
        "all": np.mean((low <= truth) & (truth <= high)),
        "best": covers(found.means[0], truth[0]),
        "leads": sum(leads) / max(len(leads), 1),
        "rho": covers(spearman(judge[drawn], person[drawn], codes, Bootstrap(len(clusters))), rho),
        "width": np.mean(high - low),
        "bias": value[0] - truth[0],
        **{name: np.mean((mean - truth) ** 2) for name, mean in means.items()},
    }


def covers(estimate: Estimate, truth: float) -> bool:
    return estimate.low is not None and estimate.high is not None and bool(estimate.low <= truth <= estimate.high)


def rows(runs: int) -> list[dict[str, str]]:
    """An interval that is not given counts as a miss."""
    table = []
    for name, situation in SITUATIONS.items():
        print(f"humans: {name}", file=sys.stderr)
        first = zlib.crc32(name.encode())
        judge, person = scores_of(situation, POPULATION, np.random.default_rng(first - 1))
        truth, rho = person.mean(axis=0), stats.spearmanr(judge.ravel(), person.ravel()).statistic
        found = pd.DataFrame(trial(situation, truth, rho, first + run, not run) for run in range(runs)).mean()
        errors = (f"{np.sqrt(found[key]):.2f}" for key in ("corrected", "people", "panel"))
        table.append(
            {
                "situation": name,
                COVERS: f"{found['all']:.1%}",
                "the best model's": f"{found['best']:.1%}",
                "its bias": f"{found['bias']:+.2f}",
                "width": f"{found['width']:.2f}",
                "error: corrected, people, panel": ", ".join(errors),
                "leads cover": f"{found['leads']:.1%}" if situation.models > 1 else "",
                "Spearman covers": f"{found['rho']:.1%}",
            }
        )
    return table


def annotator_rows(runs: int) -> list[dict[str, str]]:
    """A judge that is one more of three like people, with no handicap, is on the very edge of the null hypothesis."""
    table = []
    for items, each, epsilon in ((30, 1, 0.0), (100, 1, 0.0), (20, 5, 0.0), (100, 1, 0.1), (100, 1, 0.2)):
        rng, passed = np.random.default_rng([items, each, int(100 * epsilon)]), 0
        cluster = np.repeat(np.arange(items), each)
        for _ in range(runs):
            noise = rng.normal(0, 0.5, (items, 4))[cluster] + rng.normal(0, 0.4, (len(cluster), 4))
            scores = np.clip((rng.normal(3, 0.8, (len(cluster), 1)) + noise).round(), 1, 5)
            test = annotator_test(scores[:, 0], scores[:, 1:], cluster, Bootstrap(items, 20), epsilon)
            passed += bool(test and test.passes)
        row = {"answers": str(len(cluster)), "items": str(items), "epsilon": f"{epsilon:g}"}
        table.append(row | {"a judge as good as a person passes": f"{passed / runs:.1%}"})
    return table


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=400)
    runs = parser.parse_args().runs
    coverage = rows(runs)
    for table in (coverage, annotator_rows(runs)):
        print(f"{runs} simulated runs a row\n\n{markdown_table(pd.DataFrame(table))}\n")
    misses = [row["situation"] for row in coverage if float(row[COVERS].rstrip("%")) < 100 * LEAST_COVERAGE]
    for miss in misses:
        print(f"Misses its target: {miss}")
    return int(bool(misses))


if __name__ == "__main__":
    sys.exit(main())
