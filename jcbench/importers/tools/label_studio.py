"""Label Studio's exports, as a plain table with a row for each annotation. Its raters are people."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ...readers.cells import Table, identifier
from ...readers.headers import role_of
from ...readers.nested_cells import parsed
from ...readers.reading import Reading
from ...spec.dataset import HUMAN
from .tool_log import Log, Record

_BOOKKEEPING = ("annotation_id", "created_at", "updated_at", "lead_time", "agreement")


def label_studio_table(table: Table, reading: Reading) -> Table:
    """Any other table is returned as it is."""
    nested = {"annotations", "data"} <= set(table.rows)
    if not nested and not {"annotation_id", "annotator", "lead_time"} <= set(table.rows):
        return table
    log, found = Log(table.name, "Label Studio", table.unit, reading), list[tuple[object, Record]]()
    for line, task in table.plain().records():
        with log.record(line):
            if nested:
                found += [(line, _row(task, one)) for one in task["annotations"] if not one.get("was_cancelled")]
            else:
                found.append((line, {key: _value(cell) for key, cell in task.items() if key not in _BOOKKEEPING}))
    rows = pd.DataFrame([row for _, row in found], dtype=object)
    if not found or not {one for header in reading.columns.values() for one in header.split(",")} <= set(rows):
        return table
    rows["annotator"] = [name and HUMAN + name for name in map(identifier, rows["annotator"])]
    if {"model", "prompt"} <= set(map(role_of, rows.columns)) and "id" not in reading.columns.values():
        rows = rows.drop(columns="id", errors="ignore")  # a task is one model's answer
    lines = pd.Series([line for line, _ in found])
    return replace(table, rows=rows.where(rows.notna(), None), lines=lines, notes=(*table.notes, *log.notes))


def _row(task: Record, annotation: Record) -> Record:
    rater = annotation["completed_by"]
    row = {"id": task.get("id"), **task["data"]}
    row["annotator"] = rater.get("email") or rater["id"] if isinstance(rater, dict) else rater
    for result in annotation["result"]:
        if "from_name" in result:
            row[result["from_name"]] = _value([result["value"]])
    return row


def _value(cell: Any) -> object:
    """What a control holds, such as the 4 of [{"rating": 4}]."""
    value = parsed(cell)
    if not (isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict)):
        return cell
    held = next((value[0][key] for key in ("rating", "number", "choices", "selected", "text") if key in value[0]), None)
    return cell if held is None else ", ".join(map(str, held)) if isinstance(held, list) else held
