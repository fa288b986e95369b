"""AlpacaEval's annotations.json: a preference between a baseline's answer and a model's."""

from ...language import Note
from ...readers.cells import Table, number
from ...readers.reading import Reading
from ...spec.dataset import TIE, Dataset
from ...spec.hashing import digest
from .tool_log import Log, Record, name_in


def read_alpaca_eval(table: Table, reading: Reading) -> Dataset | None:
    """A preference runs from 1, for the first answer, to 2. Its first release wrote 0 for a draw."""
    if {"instruction", "output", "generator"} == set(table.rows) - {"dataset", "datasplit"}:
        return _outputs(table, reading)
    if not {"instruction", "output_1", "output_2", "preference", "annotator"} <= set(table.rows):
        return None
    log = Log(table.name, "AlpacaEval", table.unit, reading)
    template = (
        "AlpacaEval does not record the order that its judge saw, so the baseline counts as first and position "
        "cannot be studied. Each preference counts as a win, a loss or a tie, as in its discrete win rate."
    )
    log.notes.append(Note("order_unrecorded", template))
    for line, record in table.plain().records():
        with log.record(line):
            item, lean = _item(log, record), number(record["preference"])
            if lean is None or 0 < lean < 1 or lean < 0 or lean > 2:
                raise ValueError(f"the preference is {record['preference']!r}")
            first, second = record.get("generator_1") or "baseline", log.model_name(record.get("generator_2"))
            winner = TIE if lean in (0, 1.5) else "first" if lean < 1.5 else "second" if lean > 1.5 else None
            if first == second:  # the baseline's own file
                log.answer(item, first, record["output_1"])
                continue
            sides = [(first, record["output_1"]), (second, record["output_2"])]
            reply = record.get("raw_completion")
            log.verdict(item, name_in(record, "annotator"), sides, winner, reply if isinstance(reply, str) else None)
    return log.dataset()


def _outputs(table: Table, reading: Reading) -> Dataset:
    """model_outputs.json, which lies beside the annotations."""
    log = Log(table.name, "AlpacaEval", table.unit, reading)
    for line, record in table.plain().records():
        with log.record(line):
            log.answer(_item(log, record), log.model_name(record["generator"]), record["output"])
    return log.dataset()


def _item(log: Log, record: Record) -> str:
    prompt = record["instruction"].strip()
    return log.item(digest(prompt)[:10], prompt, {"dataset": record.get("dataset")})
