"""How often `length` is wrong where longer answers really are better. All the data are simulated.

python validation/length.py [RUNS]
"""

import sys
import zlib
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from jcbench.results.markup import markdown_table
from jcbench.results.result import cells
from jcbench.stats.estimate import FloatArray
from jcbench.stats.length_bias import length_effect
from jcbench.stats.ratings import AnswerTable
from jcbench.stats.resampling import Bootstrap
from jcbench.stats.simulation import Scenario, draw

EFFECT = 0.2
USUAL = {"length_quality": 0.8, "criteria": 2}
SITUATIONS: dict[str, dict[str, Any]] = {
    "four like judges": {},
    "a noisy panel, and a judge that spreads its scores": {"panel_noise": 0.8, "spread": 1.3},
    "a lenient judge at the ceiling, skewed quality": {"leniency": 0.9, "skew": True},
    "tastes, and self-preference for a wordy model": {"taste": 0.2, "bias": 0.4, "own_length": 2},
    "three judges, 30 items, a fifth lost": {"judges": 3, "items": 30, "missing": 0.2},
    "two judges": {"judges": 2},
    "the references share errors": {"shared_error": 0.4},
}


def realised(settings: dict[str, Any]) -> float:
    """The planted effect in score points once scores are rounded and clipped: what the estimate is of."""
    scenario = replace(Scenario(**settings), items=20_000, judges=1, missing=0.0)
    planted, fair = draw(scenario), draw(replace(scenario, length_effect=0.0))
    gain = (planted.scores - fair.scores).mean(axis=(2, 3, 4))
    doublings = np.log2(planted.lengths)
    doublings = doublings - doublings.mean(axis=0) - doublings.mean(axis=1, keepdims=True) + doublings.mean()
    return float((gain * doublings).sum() / (doublings**2).sum())


def regression_alarm(answers: AnswerTable, doublings: FloatArray) -> bool:
    """The usual method: least squares on length and the other judges' mean, with errors clustered by item."""
    panel = pd.DataFrame(answers.scores[:, 1:]).mean(axis=1).to_numpy()
    kept = np.isfinite(panel + answers.scores[:, 0])
    x, y = np.column_stack([doublings, panel, np.ones(len(panel))])[kept], answers.scores[kept, 0]
    weights = np.linalg.pinv(x)
    pull = np.bincount(answers.item[kept], weights[0] * (y - x @ (weights @ y)))
    return bool(abs(weights[0] @ y) > 1.96 * np.sqrt(pull @ pull))


def trial(settings: dict[str, Any], seed: int) -> dict[str, Any]:
    """The study's own estimator on the arrays, which spares reading thousands of tables."""
    scenario = Scenario(**settings)
    panel, (item, model) = draw(scenario, seed), np.indices((scenario.items, scenario.models)).reshape(2, -1)
    answers = AnswerTable(panel.scores.mean(axis=(3, 4)).reshape(len(item), -1), item, model, item)
    doublings, bootstrap = np.log2(panel.lengths).ravel(), Bootstrap(scenario.items, 200)
    found = length_effect(answers, 0, doublings, bootstrap)
    if scenario.length_effect:
        return cells(found.beyond) | {"fair": length_effect(answers, 1, doublings, bootstrap).beyond.side != 0}
    return {
        "alarm": found.beyond.side != 0,
        "bounds": found.bounds.side != 0,
        "usual": regression_alarm(answers, doublings),
    }


def rows(runs: int) -> list[dict[str, str]]:
    found = []
    for name, situation in SITUATIONS.items():
        print(f"length: {name}", file=sys.stderr)
        fair, first = USUAL | situation, zlib.crc32(name.encode())
        planted = fair | {"length_effect": EFFECT}
        null, real = (
            pd.DataFrame(trial(settings, start + run) for run in range(runs))
            for settings, start in ((fair, first), (planted, first + runs))
        )
        truth = realised(planted)
        found.append(
            {
                "situation": name,
                "no effect: regression on the panel's mean": f"{null['usual'].mean():.1%}",
                "no effect: interval excludes 0": f"{null['alarm'].mean():.1%}",
                "no effect: bounds exclude 0": f"{null['bounds'].mean():.1%}",
                "true effect": f"{truth:.3f}",
                "mean estimate": f"{real['estimate'].mean():.3f}",
                "interval covers it": f"{((real['ci_low'] <= truth) & (truth <= real['ci_high'])).mean():.1%}",
                "it excludes 0": f"{(real['ci_low'] > 0).mean():.1%}",
                "a fair judge's excludes 0": f"{real['fair'].mean():.1%}",
            }
        )
    return found


if __name__ == "__main__":
    print(markdown_table(pd.DataFrame(rows(int(sys.argv[1]) if sys.argv[1:] else 300))))
