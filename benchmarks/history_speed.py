"""A study on a million scores, with 100 changes in the history and with none but the import.

The changes are 20 each of imports, renames and removals, and 40 undos: of the imports and the removals, so that both
databases show the same scores. They are made on the first 20 items, which is quicker, and then the whole file is
imported. The two databases take turns. Loading is the only part of a study that reads the database.
"""

import statistics
import tempfile
import time
from pathlib import Path

import pandas as pd
from import_speed import SHAPES, write_scores

import jcbench
from jcbench.store.loading import load_dataset

ROUNDS = 3


def make_changes(database: Path) -> None:
    for turn in range(20):
        first = 2 + 5 * turn
        extra = pd.DataFrame({"item": [f"q{n}" for n in range(500)], "model": "model-9", "judge": f"new-{turn}"})
        jcbench.import_scores(extra.assign(score=1 + extra.index % 5), database)
        name = f"{'model' if turn % 2 else 'judge'}-{turn // 2 % 5}"
        jcbench.rename(database, name + "x" * (turn // 10), name + "x" * (turn // 10 + 1))
        jcbench.remove(database, item=f"q{turn}")
        jcbench.undo(database, first)
        jcbench.undo(database, first + 2)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_scores(source := Path(folder, "scores.csv"), *SHAPES["4 criteria"])
        jcbench.import_scores(source, plain := Path(folder, "plain.duckdb"))
        write_scores(start := Path(folder, "start.csv"), 20, *SHAPES["4 criteria"][1:])
        jcbench.import_scores(start, changed := Path(folder, "changed.duckdb"))
        make_changes(changed)
        jcbench.import_scores(source, changed)
        sizes = [len(load_dataset(database).scores) for database in (plain, changed)]
        print(f"{sizes[0]:,} and {sizes[1]:,} scores; {len(jcbench.history(changed)) - 2} changes")
        for label, work in (("loading", load_dataset), ("leaderboard", jcbench.leaderboard)):
            seconds: dict[Path, list[float]] = {plain: [], changed: []}
            for database in [plain, changed] * ROUNDS:
                started = time.process_time()
                work(database)
                seconds[database].append(time.process_time() - started)
            none, many = map(statistics.median, seconds.values())
            print(f"{label}: {none:.2f} s of CPU with none, {many:.2f} s with them; {many / none:.2f} times")
        started = time.process_time()
        jcbench.rename(changed, "model-9", "last")
        print(f"one more rename: {time.process_time() - started:.1f} s of CPU")


if __name__ == "__main__":
    main()
