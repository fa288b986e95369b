"""How often an experiment's interval covers a planted effect, on whole-number scores with a ceiling.

python validation/experiments.py [RUNS]
"""

import sys
import zlib

import numpy as np
import pandas as pd

from jcbench.analysis.options import Options
from jcbench.results.markup import markdown_table
from jcbench.studies.experiment.contrasts import effect
from jcbench.studies.experiment.pairing import differences

MODELS = 4


def paired(items: int, shift: float, seed: int) -> pd.DataFrame:
    """The shift varies from item to item, as a real one would."""
    rng, shape = np.random.default_rng(seed), (items, MODELS)
    quality = 3.6 + rng.normal(0, 0.4, (items, 1)) + rng.normal(0, 0.6, shape)
    shifts = {"own": shift + rng.normal(0, 0.2, (items, 1)), "other": rng.normal(0, 0.2, (items, 1))}
    arms = {arm: (quality + by + rng.normal(0, 0.3, shape)).round().clip(1, 5).ravel() for arm, by in shifts.items()}
    item, model = np.divmod(np.arange(items * MODELS), MODELS)
    fixed = {"judge": "j", "criterion": "overall", "repeat": 0, "scale_low": 1.0, "scale_high": 5.0}
    return pd.DataFrame({"item": item, "cluster": item, "model": model, **fixed, **arms})


def rows(runs: int) -> list[dict[str, str]]:
    found = []
    for items, shift in ((15, 0.0), (50, 0.0), (15, 0.3), (50, 0.3)):
        large, first = paired(200_000, shift, 0), zlib.crc32(f"{items} {shift}".encode())
        truth, covered = float((large["own"] - large["other"]).mean()) if shift else 0.0, 0
        for seed in range(first, first + runs):
            sample = differences(paired(items, shift, seed), "own", "other", Options())
            assert sample is not None
            estimate = effect(sample).estimate
            covered += estimate.low is not None and estimate.high is not None and estimate.low <= truth <= estimate.high
        found.append({"items": str(items), "true effect": f"{truth:.2f}", "covers it": f"{covered / runs:.1%}"})
    return found


if __name__ == "__main__":
    print(markdown_table(pd.DataFrame(rows(int(sys.argv[1]) if sys.argv[1:] else 400))))
