"""Each study's result as tables for SQL: `STUDY`, `STUDY_DETAIL` and `STUDY_notes`."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from difflib import get_close_matches
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ..analysis.options import Options
from ..errors import InputError, listing, suggestion
from ..results.result import Result, for_users
from ..store.saved_results import data_state, save_tables
from ..studies import declared
from ..studies.declaration import Study
from ..studies.inputs import Inputs
from .every_study import every_study


def named_results(database: Path, names: set[str]) -> dict[str, pa.Table]:
    """Runs only the studies that are named. A name like no study's is left to SQL, where it may be a column."""
    studies = {_in_sql(name): study for name, study in declared().items()}
    owners: dict[str, str] = {}
    for name in sorted(names):
        if fitting := [study for study in studies if f"{name}_".startswith(f"{study}_")]:
            owners[name] = max(fitting, key=len)
        elif get_close_matches(_in_sql(name), studies, cutoff=0.85):
            raise InputError(f"There is no table results.{name}. {suggestion(_in_sql(name), studies)}")
    if not owners:
        return {}
    inputs = Inputs.read(database, {})
    results = {owner: _result(studies[owner], inputs) for owner in sorted(set(owners.values()))}
    tables = {owner: _tables(result) for owner, result in results.items()}
    for name, owner in owners.items():
        if name not in tables[owner]:
            why = [] if len(results[owner].table) else results[owner].summary
            known = f"Its study gives: {listing(tables[owner], 30)}."
            raise InputError(" ".join([f"These data give no table results.{name}.", *why, known]))
    return {name: tables[owner][name] for name, owner in owners.items()}


def _result(study: Study, inputs: Inputs) -> Result:
    """As the report has it, or else as the study's own function gives it."""
    result = study.in_report(inputs) if set(study.reads) & set(inputs.holds) else None
    if result is None and study.function:
        result = study.function(inputs.path)
    return Result(study.name, pd.DataFrame()) if result is None else replace(result, study=study.name)


def save_every_study(database: Path) -> list[str]:
    state = data_state(database)
    return keep_results(database, every_study(Inputs.read(database, {})).all, state)


def keep_results(database: Path, results: Iterable[Result], state: int) -> list[str]:
    """`results` were computed with no options, when the database was in that `state`."""
    tables = {name: table for result in results for name, table in _tables(result).items()}
    save_tables(database, tables, asdict(Options()), state)
    return list(tables)


def _in_sql(name: str) -> str:
    return name.replace("-", "_")


def _tables(result: Result) -> dict[str, pa.Table]:
    result, study = for_users(result), _in_sql(result.study)
    said = {"kind": result.note_kinds, "note": list(map(str, result.notes))}
    notes = pd.DataFrame(said, dtype="str").assign(finding=pd.array([n in result.summary for n in result.notes], bool))
    frames = {f"{study}_{_in_sql(key)}": table for key, table in (result.details | {"notes": notes}).items()}
    return {name: _arrow(table) for name, table in ({study: result.table} | frames).items()}


def _arrow(table: pd.DataFrame) -> pa.Table:
    """What is undefined is NULL, and a column of mixed or unknown type is text."""

    def column(values: pd.Series) -> pa.Array:
        try:
            found = pa.array(values, from_pandas=True)
        except (pa.ArrowInvalid, pa.ArrowTypeError):
            return pa.array(values.astype("str"), from_pandas=True)
        return found.cast(pa.string()) if pa.types.is_null(found.type) else found

    table = table if len(table.columns) else pd.DataFrame(columns=["no_result"])  # SQL has no table without columns
    return pa.table([column(values) for _, values in table.items()], names=list(map(str, table.columns)))
