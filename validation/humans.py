"""How often the `humans` study's intervals cover a known truth, and how often its annotator test passes wrongly.

    python validation/humans.py [--runs 400] [--mentalalign scores.csv]

Prints Markdown tables, and exits 1 if corrected means or pass rates miss their target. The data are simulated, but for
the table on MentalAlign, which is left out unless --mentalalign names its scores.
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
from jcbench.stats.confusion import confusion
from jcbench.stats.corrected import Corrected, corrected_means
from jcbench.stats.estimate import BoolArray, Estimate, FloatArray, IntArray
from jcbench.stats.rater_pair import spearman
from jcbench.stats.ratings_needed import for_first_place, for_precision, half_widths
from jcbench.stats.resampling import Bootstrap
from jcbench.stats.sampling import stratified_order

LEAST_COVERAGE = 0.92
COVERS = "corrected mean covers"
WORST = "the worst model's"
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


@dataclass(frozen=True)
class PassFail:
    """The judge's chances of passing a good answer and of failing a bad one; `soft` is the latter for model 0."""

    rates: tuple[float, ...] = (0.8, 0.7, 0.6, 0.5)
    sensitivity: float = 0.9
    specificity: float = 0.8
    soft: float | None = None
    items: int = 1000
    labels: int = 100


PASS_FAIL = {
    "errs alike on all models": PassFail(),
    "softer on the first model": PassFail(soft=0.4),
    "nearly perfect, but softer on the first": PassFail(sensitivity=1, specificity=1, soft=0.9, items=5000),
    "pass rates of 90 to 98%": PassFail(rates=(0.98, 0.96, 0.93, 0.9), sensitivity=0.98, specificity=0.6),
    "one model": PassFail(rates=(0.7,)),
    "a coin": PassFail(sensitivity=0.5, specificity=0.5),
    "softer on the first, 20 labels": PassFail(soft=0.4, labels=20),
}


def corrected_from(judge: FloatArray, person: FloatArray, rated: BoolArray, scale: tuple[float, float]) -> Corrected:
    """The arrays are items x models."""
    there = np.isfinite(judge)
    item, model = np.nonzero(there)
    given = np.where(rated, person, np.nan)[there]
    return corrected_means(judge[there], given, model, item, judge.shape[1], scale, scale == (0, 1))


def places(shape: tuple[int, ...], rng: np.random.Generator) -> IntArray:
    """Each answer's place in a random order of its model's."""
    return rng.permuted(np.indices(shape)[0], axis=0)


def coverage_of(runs: list[Corrected], truth: FloatArray) -> dict[str, str]:
    hits = np.array([[covers(*pair) for pair in zip(run.means, truth, strict=True)] for run in runs])
    width = 2 * np.mean([half_widths(run) for run in runs])
    return {COVERS: f"{hits.mean():.1%}", WORST: f"{hits.mean(axis=0).min():.1%}", "width": f"{width:.2f}"}


def pass_rows(runs: int) -> list[dict[str, str]]:
    table = []
    for name, one in PASS_FAIL.items():
        rng, rates = np.random.default_rng(zlib.crc32(name.encode())), np.array(one.rates)
        fails = np.where(np.arange(len(rates)) == 0, one.soft or one.specificity, one.specificity)
        a, d = rates.mean() * one.sensitivity, ((1 - rates) * fails).mean()
        b, c = 1 - rates.mean() - d, rates.mean() - a
        chance = (a + b) * (a + c) + (c + d) * (b + d)
        truths, found, hits = (one.sensitivity, d / (b + d), (a + d - chance) / (1 - chance)), [], []
        for run in range(runs):
            shape = (one.items, len(rates))
            quality = 0.6 * rng.normal(size=(one.items, 1)) + 0.8 * rng.normal(size=shape)
            person = (quality < stats.norm.ppf(rates)).astype(float)
            judge = (rng.random(shape) < np.where(person, one.sensitivity, 1 - fails)).astype(float)
            rated = places(shape, rng) < one.labels
            found.append(corrected_from(judge, person, rated, (0, 1)))
            items, cluster = np.unique(np.nonzero(rated)[0], return_inverse=True)
            errors = confusion(judge[rated], person[rated], cluster, Bootstrap(len(items), 300))
            hits.append(list(map(covers, (errors.sensitivity, errors.specificity, errors.kappa), truths)))
            if not run:
                check_study(judge, np.where(rated, person, np.nan), found[0])
        measures = ", ".join(f"{share:.1%}" for share in np.mean(hits, axis=0))
        table.append({"situation": name, **coverage_of(found, rates), "sensitivity, specificity, kappa": measures})
    return table


def check_study(judge: FloatArray, person: FloatArray, found: Corrected) -> None:
    answers = pd.DataFrame(np.indices(judge.shape).reshape(2, -1).T, columns=["item", "model"])
    sides = [answers.assign(judge=name, score=given.ravel()) for name, given in (("j", judge), ("human:a", person))]
    table = jcbench.humans(pd.concat(sides).dropna(), resamples=20).details["pass_rates"].sort_values("model")
    ends = np.array([[one.value, one.low, one.high] for one in found.means], dtype=float)
    np.testing.assert_allclose(table[["corrected", "ci_low", "ci_high"]], ends)


def mentalalign_rows(runs: int, path: str) -> list[dict[str, str]]:
    """The truth is the mean of all the experts' ratings. The budget is for ± 0.1, from the same 5%."""
    scores = pd.read_csv(path).set_index(["item", "model", "judge"]).mean(axis=1).unstack()
    person = scores.pop("human:experts").unstack().to_numpy()
    judge, rng = scores.mean(axis=1).unstack().to_numpy(), np.random.default_rng(0)
    there, truth = np.isfinite(person), np.nanmean(person, axis=0)
    seen, first, second, every, reached = np.where(there, judge, np.nan), [], [], [], []
    for _ in range(runs):
        priority = np.where(there, rng.random(person.shape), np.inf)
        rated = priority <= np.quantile(priority[there], 0.05)
        every.append(corrected_from(judge, person, rated, (1, 5)))
        first.append(found := corrected_from(seen, person, rated, (1, 5)))
        sizes = found.rated + np.nan_to_num(for_precision(found, 0.1))
        second.append(corrected_from(seen, person, priority.argsort(axis=0).argsort(axis=0) < sizes, (1, 5)))
        reached += list(half_widths(second[-1])[sizes > found.rated])
    low, middle, high = np.quantile(reached, [0.1, 0.5, 0.9])
    situations = {
        "5% of the ratings": first,
        f"then the batch for ±0.1, which gave ±{middle:.3f} ({low:.3f} to {high:.3f} in four of five)": second,
        "5%, with the answers that the experts left unscored": every,
    }
    return [
        {"situation": name, "ratings": f"{np.mean([run.rated.sum() for run in found]):.0f}"} | coverage_of(found, truth)
        for name, found in situations.items()
    ]


def budget_rows(runs: int) -> list[dict[str, str]]:
    """30 ratings each of three models with 1,000 answers, then one batch for first place, if that is in reach."""
    table = []
    for lead in (0.0, 0.15, 0.3):
        rng = np.random.default_rng(int(100 * lead))

        def panel(items: int, lead: float = lead, rng: np.random.Generator = rng) -> FloatArray:
            levels = (3.4 + lead, 3.4, 2.9)
            return np.concatenate([scores_of(Situation(1, level=level), items, rng) for level in levels], axis=2)

        truth, outcomes, found = panel(10 * POPULATION)[1].mean(axis=0), [], []
        for _ in range(runs):
            judge, person = panel(1000)
            place = places(judge.shape, rng)
            before = corrected_from(judge, person, place < 30, (1, 5))
            more = for_first_place(before, best := int(np.argmax([mean.value or 0 for mean in before.means])))
            more = more if np.isfinite(more).all() else np.zeros(3)
            found.append(after := corrected_from(judge, person, place < 30 + more, (1, 5)))
            settled = [first for first in range(3) if not for_first_place(after, first).any()]
            outcomes.append((more.sum(), best in settled, bool(settled) and (settled != [0] or not lead)))
        size, shown, wrong = np.array(outcomes).T
        row = {"situation": f"a lead of {lead:g}", "a batch is offered": f"{np.mean(size > 0):.0%}"}
        row |= {"its median size": f"{np.median(size[size > 0]):.0f}", "it settles": f"{shown[size > 0].mean():.0%}"}
        table.append(row | {"a false winner": f"{wrong.mean():.1%}"} | coverage_of(found, truth))
    return table


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--mentalalign", metavar="CSV", help="item, model, judge and a column per criterion")
    given = parser.parse_args()
    runs, tables = given.runs, [rows(given.runs), pass_rows(given.runs), budget_rows(given.runs)]
    tables += [mentalalign_rows(runs, given.mentalalign)] if given.mentalalign else []
    for table in (*tables, annotator_rows(runs)):
        print(f"{runs} runs a row\n\n{markdown_table(pd.DataFrame(table))}\n")
    coverage = [row for table in tables for row in table]
    misses = [row["situation"] for row in coverage if float(row[COVERS].rstrip("%")) < 100 * LEAST_COVERAGE]
    for miss in misses:
        print(f"Misses its target: {miss}")
    return int(bool(misses))


if __name__ == "__main__":
    sys.exit(main())
