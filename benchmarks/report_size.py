"""Time and size of the report on a simulated panel as large as the poster's, or on the source that is given.

That is 320 items on three axes, 8 models, 5 judges who all answer, and 4 criteria, with Japanese answers and reasons.
Processor time stands beside the clock's, which other work on the machine would lengthen. With Chromium on
the PATH, it also times the page from the start of loading until its answers are listed.
"""

import json
import runpy
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import jcbench

_KANA = np.array([chr(code) for code in range(ord("あ"), ord("ん"))])


def poster_sized() -> pd.DataFrame:
    scores, rng = jcbench.simulate(items=320, judges=5, answering_judges=5, bias=0.3), np.random.default_rng(0)

    def texts(length: int, *key: str) -> np.typing.NDArray[np.str_]:
        """One for each value of the key."""
        codes = scores.groupby(list(key)).ngroup().to_numpy()
        return np.array(["".join(rng.choice(_KANA, length)) for _ in range(codes.max() + 1)], dtype=object)[codes]

    judgment = ["item", "model", "judge"]
    parts = [
        f'"{criterion}": {json.dumps({"reason": reason, "score": score}, ensure_ascii=False)}'
        for criterion, reason, score in zip(scores["criterion"], texts(80, *judgment), scores["score"], strict=True)
    ]
    replies = pd.Series(parts).groupby([scores[name] for name in judgment]).transform(", ".join)
    return scores.drop(columns="answer_chars").assign(
        axis=(scores["item"].str[4:].astype(int) % 3).map(dict(enumerate("ABC"))),
        prompt=texts(80, "item"),
        reference=texts(150, "item"),
        answer=[
            text[:chars]
            for text, chars in zip(texts(600, "item", "model"), scores["answer_chars"].astype(int), strict=True)
        ],
        reply="{" + replies + "}",
    )


def opening(report: Path) -> str:
    chromium = runpy.run_path(str(Path(__file__).parents[1] / "tests/chromium.py"))
    if chromium["PROGRAM"] is None:
        return "not measured, for want of Chromium"
    times = []
    for _ in range(5):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile, chromium["tab"](profile) as tab:
            tab.call("Performance.enable", timeDomain="threadTicks")
            tab.open(report)
            tab.wait_for(".entry")
            spent = {one["name"]: one["value"] for one in tab.call("Performance.getMetrics")["metrics"]}
            times.append((spent["ThreadTime"], tab.value("performance.now()") / 1000))
    processor, clock = np.median(times, axis=0)
    return f"{processor:.1f} s of the page's processor time, {clock:.1f} s by the clock (medians of {len(times)})"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, report = (
            Path(sys.argv[1] if sys.argv[1:] else Path(folder, "audit.duckdb")),
            Path(folder, "report.html"),
        )
        if not sys.argv[1:]:
            jcbench.import_scores(poster_sized(), source)
        for label, lang, assets in (("English", "en", None), ("Japanese, with assets", "ja", Path(folder, "assets"))):
            clock, processor = time.perf_counter(), time.process_time()
            jcbench.write_report(source, report, lang=lang, assets=assets)
            print(
                f"{label}: {time.process_time() - processor:.1f} s of processor time, "
                f"{time.perf_counter() - clock:.1f} s by the clock, {report.stat().st_size / 1e6:.2f} MB",
                flush=True,
            )
        print(f"Opening it: {opening(report)}")


if __name__ == "__main__":
    main()
