"""Calls per second of a run, against a bare asyncio loop over litellm and against Inspect, on the same prompts.

    python benchmarks/call_speed.py [--calls 4000] [--inspect PYTHON]

PYTHON is an interpreter that has inspect-ai and openai. Imports and a first few calls are left out of every time;
jcbench's includes checking the study, the synced journal, parsing, and writing the database.
"""

import argparse
import asyncio
import json
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import pandas as pd
from slow_server import serving

import jcbench
from jcbench.backends.api.lazy_litellm import litellm

LATENCY, CONCURRENCY, MODELS = 0.2, 32, 8


def jcbench_seconds(folder: Path, address: str, calls: int) -> tuple[float, list[str]]:
    rows = [
        {"item": f"q{n // MODELS}", "prompt": f"Why is {n // MODELS} so?", "model": f"m{n % MODELS}"}
        | {"answer": f"Answer {n}. " + "It is so, for this reason. " * 20}
        for n in range(calls)
    ]
    database, study = folder / f"{calls}.duckdb", folder / "study.toml"
    jcbench.import_scores(pd.DataFrame(rows), database)
    study.write_text(
        f'judges = ["j"]\nmodels.j = {{ model = "openai/m", api_base = "{address}", concurrency = {CONCURRENCY} }}'
    )
    started = time.perf_counter()
    outcome = jcbench.run(study, database)
    seconds = time.perf_counter() - started
    assert outcome.scored == outcome.sent == calls, outcome
    return seconds, jcbench.sql(database, "SELECT request->>'$.messages[0].content' AS text FROM calls")[
        "text"
    ].tolist()


async def bare_loop(prompts: list[str], address: str) -> None:
    waiting = iter(prompts)

    async def work() -> None:
        for prompt in waiting:
            messages = [{"role": "user", "content": prompt}]
            await litellm().acompletion(model="openai/m", messages=messages, api_base=address, api_key="none")

    await asyncio.gather(*(work() for _ in range(CONCURRENCY)))


def loop_seconds(prompts: list[str], address: str) -> float:
    started = time.perf_counter()
    asyncio.run(bare_loop(prompts, address))
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--calls", type=int, default=4000)
    parser.add_argument("--inspect", metavar="PYTHON")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, serving(LATENCY) as address:
        folder, seconds = Path(name), {}
        _, some = jcbench_seconds(folder, address, CONCURRENCY)
        half = arguments.calls // 2
        # Half of the loop runs before jcbench and half after, since a machine's speed drifts.
        before = loop_seconds(list(islice(cycle(some), half)), address)
        seconds["jcbench"], prompts = jcbench_seconds(folder, address, arguments.calls)
        seconds["a bare loop"] = before + loop_seconds(prompts[half:], address)
        if arguments.inspect:
            (file := folder / "prompts.json").write_text(json.dumps(prompts), encoding="utf-8")
            command = [
                arguments.inspect,
                Path(__file__).with_name("inspect_grading.py"),
                file,
                address,
                str(CONCURRENCY),
            ]
            seconds["Inspect"] = float(subprocess.check_output(command, text=True).split()[-1])
    print(f"{arguments.calls:,} calls of {LATENCY * 1000:.0f} ms, {CONCURRENCY} at once")
    for who, took in seconds.items():
        print(
            f"{who}: {arguments.calls / took:.1f} calls a second; jcbench is at {took / seconds['jcbench']:.0%} of it"
        )
    times = []
    for _ in range(5):
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "jcbench", "--help"], check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    print(f"--help: {sorted(times)[2]:.2f} s, the median of 5")


if __name__ == "__main__":
    main()
