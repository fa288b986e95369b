"""Processor time of ten times the judges or raters, as a ratio.

Judges: five studies on 100 items, 8 models and 4 criteria, where every judge scores every answer and five also answer.
Raters: `agreement` on 4 models and one criterion. In a full panel every rater scores the answers to 100 items. In a
crowd there are ten items to a rater, and each item is dealt to three of them.
"""

import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from study_scaling import STUDIES
from threadpoolctl import threadpool_limits

import jcbench


def judges(count: int) -> pd.DataFrame:
    return jcbench.simulate(items=100, judges=count, answering_judges=5, bias=0.3)


def raters(count: int, items: int, per_item: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    dealt = rng.permuted(np.tile(np.arange(count), (items, 1)), axis=1)[:, :per_item]
    item, model, seat = np.indices((items, 4, per_item)).reshape(3, -1)
    rater = dealt[item, seat]
    quality = rng.normal(3, 0.8, (items, 4))[item, model] + rng.normal(0, 0.3, count)[rater]
    score = (quality + rng.normal(0, 0.6, len(item))).round().clip(1, 5)
    return pd.DataFrame({"item": item, "model": model, "judge": [f"human:{one}" for one in rater], "score": score})


def seconds(study: str, scores: pd.DataFrame) -> float:
    started = time.process_time()
    getattr(jcbench, study)(scores)
    return time.process_time() - started


def show(label: str, few: int, scores: Callable[[int], pd.DataFrame], studies: tuple[str, ...]) -> None:
    small, large = ([seconds(study, table) for study in studies] for table in (scores(few), scores(10 * few)))
    each = ", ".join(f"{study} {b / a:.1f}" for study, a, b in zip(studies, small, large, strict=True))
    print(f"{few} and {10 * few} {label}: {sum(small):.2f} s and {sum(large):.2f} s, ", end="")
    print(f"ratio {sum(large) / sum(small):.1f} ({each})", flush=True)


def main() -> None:
    jcbench.agreement(raters(3, 10, 3))  # what a first call loads would flatter a ratio
    with threadpool_limits(1):
        show("judges", 5, judges, STUDIES)
        show("raters in a full panel", 30, lambda count: raters(count, 100, count), ("agreement",))
        show("raters in a crowd", 30, lambda count: raters(count, 10 * count, 3), ("agreement",))


if __name__ == "__main__":
    main()
