"""Everything that the report holds, in no language and no format yet."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ..analysis.options import Options
from ..analysis.selection import Selection
from ..errors import counted
from ..figures.catalogue import MOST_GROUPS, figures_of
from ..figures.figure import Figure
from ..language import phrase
from ..results.cell_text import compact
from ..results.result import Result
from ..results.result_set import PAIRWISE, Studied
from . import cases as evidence
from .first_screen import Finding, findings, warning
from .page_tables import Table
from .provenance import provenance
from .titles import STUDIES, detail_title


@dataclass(frozen=True)
class Section:
    study: str
    question: str
    name: str
    summary: list[str]
    figures: dict[str, list[Figure]]  # by group
    tables: list[Table]  # the study's own first, then its details
    notes: list[str]


@dataclass(frozen=True)
class Contents:
    source: str
    sizes: list[str]
    simulated: bool
    warning: str
    findings: list[Finding]
    sections: list[Section]
    cases: list[evidence.Case]
    not_run: list[Section]
    data_notes: list[str]
    records: list[Table]
    methods: str


def contents_of(studied: Studied, source: object, selection: Selection | None, options: Options) -> Contents:
    sections = [_section(result, studied) for result in studied.results]
    results = [replace(result, study=result.study.removeprefix(PAIRWISE)) for result in studied.results]
    record = provenance(source, results, options, selection.dataset if selection else None)
    return Contents(
        source="DataFrame" if isinstance(source, pd.DataFrame) else Path(str(source)).resolve().name,
        sizes=_sizes(selection) if selection else [],
        simulated=selection is not None and selection.dataset.simulated,
        warning=warning(studied),
        findings=findings(studied),
        sections=[section for section in sections if section.tables],
        cases=evidence.cases(studied),
        not_run=[section for section in sections if not section.tables],
        data_notes=studied.shared_notes,
        records=[Table("", title, table) for title, table in record.tables.items()],
        methods=record.methods,
    )


def _sizes(selection: Selection) -> list[str]:
    scores = selection.scores if len(selection.scores) else selection.exact
    sizes = {noun: scores[noun].nunique() for noun in ("item", "model", "judge")}
    if selection.scores.empty:
        sizes["judge"] = 0  # exact match is none
    if selection.dataset.only_verdicts:
        sizes |= {"model": len({*scores["model_first"], *scores["model_second"]}), "pairwise verdict": len(scores)}
    else:
        sizes["score"] = len(scores)
    return [counted(size, noun) for noun, size in sizes.items() if size]


def _section(result: Result, studied: Studied) -> Section:
    study, (question, name), tables = result.study, STUDIES[result.study], []
    if len(result.table):
        tables = [Table("", name, compact(result.table, study.removeprefix(PAIRWISE)))] + [
            Table(key, detail_title(key), compact(table, key), own_columns=(study, key) == ("correlation", "means"))
            for key, table in result.details.items()
            if len(table) and key != "statuses" and not (study == "items" and key in evidence.DETAILS)
        ]
    notes = [note for note in result.caveats if note not in studied.shared_notes]
    if len(studied.groups(study)) > MOST_GROUPS:
        notes.append(phrase("Figures are drawn for the first {count} groups only.", count=MOST_GROUPS))
    return Section(study, question, name, studied.summary(study), figures_of(study, studied), tables, notes)
