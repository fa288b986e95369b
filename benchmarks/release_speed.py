"""The five core studies and the report at the poster's size, against an earlier commit (by default release 0.2.0).

The two take turns in fresh processes, since a machine's speed drifts. Each figure is the median processor time,
without start-up.
"""

import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from report_size import poster_sized
from study_scaling import STUDIES, simulated

RELEASE, TURNS = "1468e9b", 5
WORK = {
    "five studies": ("", f"for study in {STUDIES}: getattr(jcbench, study)(scores)"),
    "report": ("jcbench.import_scores(scores, 'audit.duckdb')", "jcbench.write_report('audit.duckdb', 'report.html')"),
}
TIMED = """
import sys, time, pandas, jcbench.api
scores = pandas.read_parquet(sys.argv[1])
{}
started = time.process_time()
{}
print(time.process_time() - started)
"""


def seconds(checkout: Path, work: str, scores: Path) -> float:
    environment = os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", TIMED.format(*WORK[work]), str(scores)]
        return float(subprocess.check_output(command, cwd=folder, env=environment))


def main() -> None:
    here, commit = Path(__file__).resolve().parents[1], sys.argv[1] if sys.argv[1:] else RELEASE
    with tempfile.TemporaryDirectory() as folder:
        earlier, scores = Path(folder, "earlier"), Path(folder, "scores.parquet")
        with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(["git", "archive", commit], cwd=here))) as files:
            files.extractall(earlier, filter="data")
        for work, table in zip(WORK, (simulated(300), poster_sized()), strict=True):
            table.to_parquet(scores)
            turns = [[seconds(checkout, work, scores) for checkout in (earlier, here)] for _ in range(TURNS)]
            then, now = map(statistics.median, zip(*turns, strict=True))
            print(f"{work}: {now:.1f} s against {then:.1f} s at {commit}, {then / now:.1f} times as quick", flush=True)


if __name__ == "__main__":
    main()
