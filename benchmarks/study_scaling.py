"""Processor time and peak memory of five studies on 300 and 3,000 items (8 models, 5 judges, 4 criteria, 3 axes).

Every judge also answers, and each size runs in a fresh process. The time is the studies' alone, without the
details that are computed when read; reading them all is timed apart.
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor

import pandas as pd

import jcbench

STUDIES = ("leaderboard", "agreement", "self_preference", "correlation", "compare")


def simulated(items: int, continuous: bool = False) -> pd.DataFrame:
    scores = jcbench.simulate(items=items, judges=5, answering_judges=5, bias=0.3, continuous=continuous)
    return scores.assign(axis=scores["item"].str[4:].astype(int) % 3)


def measure(items: int, continuous: bool) -> tuple[dict[str, float], float, float]:
    scores, seconds, results = simulated(items, continuous), {}, []
    for name in STUDIES:
        started = time.process_time()
        results.append(getattr(jcbench, name)(scores))
        seconds[name] = time.process_time() - started
    started = time.process_time()
    for result in results:
        dict(result.details)
    return (
        seconds,
        time.process_time() - started,
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
    )  # kilobytes, on Linux


def main() -> None:
    for continuous in (False, True):
        totals = []
        for items in (300, 3000):
            with ProcessPoolExecutor(1) as pool:
                seconds, details, gigabytes = pool.submit(measure, items, continuous).result()
            totals.append(sum(seconds.values()))
            each = ", ".join(f"{name} {value:.1f}" for name, value in seconds.items())
            kind = "continuous" if continuous else "whole-number"
            print(f"{kind} scores, {items:,} items: {totals[-1]:.1f} s ({each}), ", end="")
            print(f"{details:.1f} s for the details, {gigabytes:.2f} GB", flush=True)
        print(f"ten times the items: {totals[1] / totals[0]:.1f} times the time")


if __name__ == "__main__":
    main()
