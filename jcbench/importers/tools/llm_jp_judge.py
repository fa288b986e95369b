"""llm-jp-judge's BENCHMARK_raw_output_table.json. Only score_table.json beside it names the model and the judge."""

from collections import Counter
from pathlib import Path

from ...readers.cells import Table, number
from ...readers.reading import Reading
from ...readers.tables import read_table
from ...spec.calls import Status
from ...spec.dataset import OVERALL, UNNAMED_JUDGE, Dataset
from ..score_columns import label, numbers_in
from .fastchat_prompts import shown_in
from .tool_log import Log, Record, name_in

_SCALES = {"mt_bench": (1.0, 10.0), "quality": (1.0, 5.0)}


def read_llm_jp_judge(table: Table, reading: Reading) -> Dataset | None:
    if not {"id", "evaluation prompt", "evaluation response"} <= set(table.rows):
        return None
    path, log, seen = Path(table.name), Log(table.name, "llm-jp-judge", table.unit, reading), Counter[str]()
    names: Record = {}
    if (summary := path.with_name("score_table.json")).is_file():
        names = next((row for _, row in read_table(summary, len).records()), {})
    benchmark = path.name.partition("_raw_output")[0] if "_raw_output" in path.name else None
    scale = next((ends for word, ends in _SCALES.items() if word in (benchmark or "")), None)
    columns = [name for name in table.headers if name.startswith("score")] or [
        name for name in table.headers if name not in ("id", "turn") and numbers_in(table, name, reading) is not None
    ]
    for line, record in table.plain().records():
        with log.record(line):
            question = "/".join(filter(None, [benchmark, name_in(record, "id")]))
            seen[question] += 1
            shown, reply = shown_in(record["evaluation prompt"]), record["evaluation response"]
            name = question if seen[question] == 1 else f"{question}-turn{seen[question]}"
            item = log.item(name, shown.prompt, {"axis": benchmark, "reference": shown.reference}, question)
            model, judge = log.model_name(names.get("generation_model")), names.get("evaluation_model") or UNNAMED_JUDGE
            log.answer(item, model, next(iter(shown.answers), None))
            for column in columns:
                score = number(record[column])
                status: Status = "error" if reply is None else "unparsed" if score is None or score != score else "ok"
                criterion = OVERALL if column == "score" else label(column)
                log.score(item, model, judge, score, scale, status=status, reply=reply, criterion=criterion)
    return log.dataset()
