"""Inspect's side of call_speed.py: grades stored prompts, and prints the seconds it took.

python inspect_grading.py PROMPTS.json ADDRESS CONCURRENCY
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import solver


def main(file: Path, address: str, concurrency: int) -> None:
    @solver
    def stored() -> Any:
        async def solve(state: Any, generate: Any) -> Any:
            return state

        return solve

    @scorer(metrics=[mean()])
    def graded() -> Any:
        async def score(state: Any, target: Any) -> Any:
            scores = json.loads((await get_model().generate(state.input_text)).completion)
            return Score(value=sum(part["score"] for part in scores.values()) / len(scores))

        return score

    def grade(prompts: list[str]) -> float:
        config = GenerateConfig(max_connections=concurrency)
        model = get_model("openai-api/bench/m", base_url=address, api_key="none", config=config, memoize=False)
        started = time.perf_counter()
        task = Task([Sample(prompt) for prompt in prompts], solver=stored(), scorer=graded())
        [log] = eval(task, model=model, max_connections=concurrency, display="none", log_dir=str(file.parent / "logs"))
        assert log.results and log.results.completed_samples == len(prompts), log.error
        return time.perf_counter() - started

    prompts = json.loads(file.read_text(encoding="utf-8"))
    grade(prompts[:concurrency])
    print(grade(prompts))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
