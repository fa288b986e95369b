"""A study on a million scores, with 100 changes in the history and with none but the import.

The changes are 20 each of imports, renames and removals, and 40 undos: of the imports and the removals, so that both
databases show the same scores. The two take turns. Loading is the only part of a study that reads the database.
"""

import shutil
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
        started = time.process_time()
        make_changes(changed := shutil.copy(plain, Path(folder, "changed.duckdb")))
        print(f"{len(jcbench.history(changed)) - 1} changes, {(time.process_time() - started) / 100:.1f} s of CPU each")
        for label, work in (("loading", load_dataset), ("leaderboard", jcbench.leaderboard)):
            seconds: dict[Path, list[float]] = {plain: [], changed: []}
            for database in [plain, changed] * ROUNDS:
                started = time.process_time()
                work(database)
                seconds[database].append(time.process_time() - started)
            none, many = map(statistics.median, seconds.values())
            print(f"{label}: {none:.2f} s of CPU with none, {many:.2f} s with them; {many / none:.2f} times")


if __name__ == "__main__":
    main()
