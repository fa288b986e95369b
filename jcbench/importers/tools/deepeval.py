"""DeepEval's test runs."""

from dataclasses import replace

from ...readers.cells import Table
from ...readers.reading import Reading
from ...spec.calls import Status
from ...spec.dataset import UNNAMED_JUDGE, Dataset
from .tool_log import Log, name_in


def read_deepeval(table: Table, reading: Reading) -> Dataset | None:
    if len(table.rows) != 1 or not {"testRunData", "testCases"} & set(table.rows):
        return None
    [(_, whole)] = table.records()
    log, lower = Log(table.name, "DeepEval", "test case", reading), set[str]()
    with log.record("list"):
        run = whole.get("testRunData") or whole
        cases = [*run["testCases"], *(run.get("conversationalTestCases") or [])]
        name = log.model_name((run.get("hyperparameters") or {}).get("model"))
    for line, case in enumerate(cases, 1):
        with log.record(line):
            item = log.item(name_in(case, "name"), case.get("input"), {"reference": case.get("expectedOutput")})
            log.answer(item, model := log.model(item, name, case.get("actualOutput")), case.get("actualOutput"))
            for metric in case.get("metricsData") or []:
                score, bar = metric.get("score"), metric.get("threshold")
                status: Status = "error" if metric.get("error") or score is None else "ok"
                if status == "ok" and bar not in (None, score) and metric.get("success") == (score < bar):
                    lower.add(metric["name"])  # it passes below its threshold
                judge, reply = metric.get("evaluationModel") or UNNAMED_JUDGE, metric.get("reason")
                log.score(item, model, judge, score, None, status=status, reply=reply, criterion=metric["name"])
    return replace(log.dataset(usual=(0.0, 1.0)), lower_is_better=frozenset(lower))
