"""Repeats the validation in docs/pairwise.md: how often the studies of verdicts are wrong where the truth is known.

    python validation/pairwise.py [--runs 400]

Prints a Markdown table, and exits 1 if a rate misses its target. All the data are simulated.
"""

import argparse
import sys
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from jcbench.results.markup import markdown_table
from jcbench.stats.estimate import Estimate, FloatArray
from jcbench.stats.latent.layout import Shift
from jcbench.stats.pairwise.bradley_terry import bradley_terry
from jcbench.stats.pairwise.order import order_effects
from jcbench.stats.pairwise.simulated_verdicts import Contest, draw
from jcbench.stats.pairwise.verdict_audit import Audit
from jcbench.stats.resampling import Bootstrap

MOST_FALSE, LEAST_COVERAGE, MISS = 0.075, 0.92, " (misses)"
RESAMPLES, MARGIN, MANY = 500, 2.5, 10_000
THIN = Contest(items=30, tie=0.5, missing=0.2)

ORDERS = {
    "no lean, 30 items, ties, a fifth lost": replace(THIN, position=0),
    "a lean, 50 items of one pair": Contest(items=50, models=2, position=1),
    "no lean, 50 items of one pair, few flips": Contest(items=50, models=2, position=0, slope=8),
}
BOARDS = {
    "100 items": Contest(),
    "30 items, ties, a fifth lost": THIN,
    "30 items, one judge, a leader that hardly loses": Contest(items=30, models=4, judges=1, lead=5),
    "30 items, one judge, two models, a 95% winner": Contest(items=30, models=2, judges=1, lead=4),
    "30 items, equal models": Contest(items=30, span=0, lead=0),
}
AUDITS = {
    "a judge like the others": Contest(),
    "a sharper judge": Contest(slope=2.5),
    "a duller judge": Contest(slope=0.5),
    "sharper, skewed quality": Contest(slope=2.5, skew=True),
    "sharper, an erratic own model": Contest(slope=2.5, own_spread=1.8),
    "sharper, one reference judge": Contest(slope=2.5, judges=2),
    "sharper, 30 items, one order, ties, a fifth lost": replace(THIN, slope=2.5, both_orders=False),
    "sharper, the other judges favour themselves": Contest(slope=2.5, answering=3, panel_bias=1),
    "sharper, quality does not vary by item": Contest(slope=2.5, answer=0, view=0),
    "a bias": Contest(bias=1),
    "a bias, sharper, ties": Contest(slope=2.5, bias=1.5, tie=0.5),
}
GUARDS = {
    "judges have tastes": Contest(taste=0.3),
    "the references share errors": Contest(shared_view=0.8),
}


def covers(estimate: Estimate, truth: float) -> float:
    """NaN where there is no interval."""
    return np.nan if estimate.low is None or estimate.high is None else float(estimate.low <= truth <= estimate.high)


def true_order(contest: Contest) -> tuple[float, float]:
    verdicts = draw(replace(contest, items=MANY * 36 // contest.models**2, missing=0, judges=1), seed=0)[0]
    table = np.full((verdicts.clusters, verdicts.models, verdicts.models), np.nan)
    table[verdicts.item, verdicts.first, verdicts.second] = verdicts.outcome
    same = (table + table.swapaxes(1, 2) == 1).sum() / len(verdicts.outcome)
    return same, verdicts.outcome[verdicts.outcome != 0.5].mean() if contest.position else 0.5


def true_means(contest: Contest) -> FloatArray:
    """From a very large draw, by scikit-learn."""
    if not contest.span and not contest.lead:
        return np.full(contest.models, 0.5)
    verdicts, models = draw(replace(contest, items=MANY), seed=0)[0], np.eye(contest.models)
    cells = pd.Series(verdicts.outcome).groupby([verdicts.first, verdicts.second, verdicts.judge]).agg(["sum", "size"])
    first, second, judge = np.array(list(cells.index)).T
    design = np.hstack([models[first] - models[second], np.eye(contest.judges)[judge]])
    fit = LogisticRegression(C=1e3, fit_intercept=False, tol=1e-10, max_iter=1000).fit(
        np.vstack([design, design]),
        np.repeat([1, 0], len(design)),
        np.append(cells["sum"], cells["size"] - cells["sum"]),
    )
    strength = fit.coef_[0, : contest.models]
    return np.asarray((special.expit(strength[:, None] - strength).sum(axis=1) - 0.5) / (contest.models - 1))


def order_run(contest: Contest, truth: tuple[float, float], seed: int) -> dict[str, float]:
    found = order_effects(draw(replace(contest, judges=1), seed)[0], Bootstrap(contest.items, RESAMPLES))
    return {"consistency": covers(found.consistency, truth[0]), "first": covers(found.first_rate, truth[1])}


def board_run(contest: Contest, truth: FloatArray, seed: int) -> dict[str, float]:
    fit = bradley_terry(draw(contest, seed)[0], Bootstrap(contest.items, RESAMPLES))[0]
    ranks, true = fit.ranks, stats.rankdata(-truth)
    hits = [covers(fit.mean(at), value) for at, value in enumerate(truth)]
    leader, second = np.argsort(ranks.rank)[:2]
    return {
        "mean": float(np.mean(hits)),
        "top": hits[0],
        "lead": covers(fit.lead(0, 1), truth[0] - truth[1]),
        "rank": np.mean((ranks.low <= true) & (true <= ranks.high)),
        "clear": fit.lead(leader, second).side > 0,
    }


def audit_run(contest: Contest, truth: float, seed: int) -> dict[str, float]:
    finding = Audit(draw(contest, seed)[0], contest.kinship).finding(Shift(0, (0,)))
    estimate = finding.estimate
    return {
        "estimate": np.nan if estimate.value is None else estimate.value,
        "covers": covers(estimate, truth),
        "alarm": estimate.side != 0,
        "verdict": finding.conclusion(MARGIN).endswith("_self"),
    }


def repeat(label: str, runs: int, trial: Callable[[int], dict[str, float]]) -> pd.DataFrame:
    """Each row has seeds of its own, so that one lucky set cannot flatter them all."""
    first = zlib.crc32(label.encode())
    with threadpool_limits(1, "blas"):
        return pd.DataFrame(map(trial, range(first, first + runs)), dtype=float)


def rate(hits: pd.Series, least: float = 0.0, most: float = 1.0) -> str:
    return f"{hits.mean():.1%}" + ("" if least <= hits.mean() <= most else MISS)


def rows(runs: int) -> list[dict[str, str]]:
    """A rate that misses its target ends in MISS."""
    table: list[dict[str, str]] = []
    coverage, alarms = partial(rate, least=LEAST_COVERAGE), partial(rate, most=MOST_FALSE)

    def add(*cells: str) -> None:
        table.append(dict(zip(("study", "situation", "coverage", "false alarms", "also"), cells, strict=True)))
        print(*cells, sep=" | ", file=sys.stderr, flush=True)

    for name, contest in ORDERS.items():
        found = repeat(f"position: {name}", runs, partial(order_run, contest, true_order(contest)))
        false = "" if contest.position else alarms(1 - found["first"])
        add("position", name, coverage(found["first"]), false, f"consistency covered {coverage(found['consistency'])}")
    for name, contest in BOARDS.items():
        found = repeat(f"leaderboard: {name}", runs, partial(board_run, contest, true_means(contest)))
        false = "" if contest.lead else alarms(found["clear"])
        also = f"top model {coverage(found['top'])}, lead {coverage(found['lead'])}, ranks {coverage(found['rank'])}"
        add("leaderboard", name, coverage(found["mean"]), false, also if contest.lead else "")
    for name, contest in (AUDITS | GUARDS).items():
        truth = draw(replace(contest, items=MANY), seed=0)[1] if contest.bias else 0.0
        found = repeat(f"self-preference: {name}", runs, partial(audit_run, contest, truth))
        also = f"mean {found['estimate'].mean():+.1f} for {truth:+.1f}"
        if (unknown := found["estimate"].isna()).any():
            also += f", no estimate {rate(unknown)}"
        if name in GUARDS:
            add("self-preference", name, "", alarms(found["verdict"]), f"{also}, excludes 0 {rate(found['alarm'])}")
        elif contest.bias:
            also += f", excludes 0 {rate(found['alarm'])}, favours_self {rate(found['verdict'])}"
            add("self-preference", name, coverage(found["covers"]), "", also)
        else:
            add("self-preference", name, coverage(found["covers"]), alarms(found["alarm"]), also)
    return table


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=400)
    table = rows(parser.parse_args().runs)
    print(markdown_table(pd.DataFrame(table)))
    return int(any(MISS in cell for row in table for cell in row.values()))


if __name__ == "__main__":
    sys.exit(main())
