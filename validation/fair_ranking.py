"""The fair ranking on relabelled real panels: its intervals for pairs, and whether a bias moves it.

The panel's items stand for all items, so a pair's truth is its difference on the whole panel, and a run draws as many
items again with replacement.

    python validation/fair_ranking.py [--draws 200] [--seed 0] [--data ../shared/data]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from relabelled import PANELS, Draw, RealPanel, relabel

from jcbench.results.markup import markdown_table
from jcbench.stats.recusal import Recusal, recusal
from jcbench.stats.resampling import Bootstrap

MOST_ITEMS, RESAMPLES, BIAS = 200, 400, 0.4


def _recused(draw: Draw) -> Recusal:
    ratings = draw.ratings()
    bootstrap, span = Bootstrap(ratings.clusters, RESAMPLES), draw.panel.high - draw.panel.low
    return recusal(ratings, draw.kinship.related, bootstrap, span)


def _one(panel: RealPanel, seed: list[int]) -> dict[str, float]:
    fair, rng = relabel(panel, seed), np.random.default_rng([*seed, 1])
    truth, row = _recused(fair), {}
    items = rng.integers(len(fair.scores), size=min(len(fair.scores), MOST_ITEMS))
    for name, judges in (("covers", None), ("covers in rotation", 2)):
        draw = relabel(replace(panel, scores=panel.scores[items]), seed, BIAS, judges_per_answer=judges)
        found = [(truth.pairs[pair].difference.value, one.difference) for pair, one in _recused(draw).pairs.items()]
        row[name] = float(
            np.mean([(one.low or 0) - 1e-9 <= (true or 0) <= (one.high or 0) + 1e-9 for true, one in found])
        )
    biased = _recused(relabel(panel, seed, BIAS))
    return row | {"moved by a bias": biased.pairs != truth.pairs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    given, rows = parser.parse_args(), []
    for name in PANELS:
        panel = RealPanel.load(given.data, name)
        rates = pd.DataFrame([_one(panel, [given.seed, draw]) for draw in range(given.draws)]).mean()
        rows.append({"panel": name, **rates.map("{:.1%}".format).to_dict()})
    print(markdown_table(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
