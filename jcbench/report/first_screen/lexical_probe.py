"""What the lexical probe found, for a report that has nothing else."""

from ...language import joined, phrase, placed
from ...results.result_set import Record, ResultSet, estimate_in
from ...results.wording import spoken
from ...studies.probe import STUDY
from ...studies.probe.figures import runs
from .answer import Answer, Tone
from .citing import Place


def probed(results: ResultSet) -> list[tuple[str, Answer, Place]]:
    def line(row: Record, column: str, sign: str = "") -> str:
        group = (
            [f"{results.by} {row[results.by]}"] if results.by in row.keys() - {"model", "language", "relation"} else []
        )
        return placed(joined([row["run"], *group], " · "), spoken(estimate_in(row, column), sign))

    levels, trends = runs(results, "overall"), runs(results, "trend")
    level = phrase("Mean reciprocal rank at {k}, where 1 is always right at first try:", k=levels[0]["k"])
    clear = [row for row in trends if estimate_in(row, "rho").side]
    trend = phrase(
        "A trend shows in {clear} of {all} runs, each tested on its own. Spearman's rho:",
        clear=len(clear),
        all=len(trends),
    )
    trends = clear + [row for row in trends if row not in clear]
    return [
        (
            STUDY.question,
            Answer(Tone.PLAIN, level, [line(row, "mrr") for row in levels], 4),
            Place("probe", "probe", "overall"),
        ),
        (
            phrase("Does a word's frequency matter?"),
            Answer(Tone.PLAIN, trend, [line(row, "rho", "+") for row in trends], 4),
            Place("probe", "probe-trend", "trend"),
        ),
    ]
