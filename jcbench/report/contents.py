"""Everything that the report holds, in no language and no format yet."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ..analysis.selection import Selection
from ..errors import counted
from ..figures.figure import Figure
from ..language import phrase
from ..results.cell_text import compact
from ..results.result import Result
from ..results.result_set import ResultSet
from ..studies import declared
from ..studies.inputs import Inputs
from .explorer import Explorer, explorer_of
from .first_screen import Finding, findings, warning
from .page_tables import Table
from .provenance import provenance

MOST_GROUPS = 16


@dataclass(frozen=True)
class Section:
    study: str
    question: str
    name: str
    summary: Sequence[str]
    figures: dict[str, list[Figure]]  # by group
    tables: list[Table]  # the study's own first, then its details
    notes: Sequence[str]


@dataclass(frozen=True)
class Contents:
    source: str
    sizes: list[str]
    simulated: bool
    warning: str
    findings: list[Finding]
    sections: list[Section]
    explorer: Explorer | None
    not_run: list[Section]
    data_notes: Sequence[str]
    records: list[Table]
    methods: str


def contents_of(results: ResultSet, inputs: Inputs, texts: bool = True) -> Contents:
    sections = [_section(result, results, texts) for result in results.all]
    record, selection = provenance(inputs, results.all), inputs.selection
    return Contents(
        source=inputs.path.resolve().name if inputs.path else "DataFrame",
        sizes=_sizes(selection) if selection else [],
        simulated=selection is not None and selection.dataset.simulated,
        warning=warning(results),
        findings=findings(results),
        sections=[section for section in sections if section.tables],
        explorer=explorer_of(inputs, results, texts),
        not_run=[section for section in sections if not section.tables],
        data_notes=results.shared_notes,
        records=[Table("", title, table) for title, table in record.tables.items()],
        methods=record.methods,
    )


def _sizes(selection: Selection) -> list[str]:
    scores = selection.scores if len(selection.scores) else selection.exact
    sizes = {noun: scores[noun].nunique() for noun in ("item", "model", "judge")}
    if selection.scores.empty:
        sizes["judge"] = 0  # exact match is none
    if "model_second" in scores:
        sizes |= {"model": len({*scores["model_first"], *scores["model_second"]}), "pairwise verdict": len(scores)}
    else:
        sizes["score"] = len(scores)
    return [counted(size, noun) for noun, size in sizes.items() if size]


def _section(result: Result, results: ResultSet, texts: bool) -> Section:
    study, tables = declared()[result.study], []
    if len(result.table):
        shown = [key for key in result.details if key in study.tables and (texts or key not in study.quoting)]
        tables = [Table("", study.title, _bias_first(compact(result.table, result.omitted)))] + [
            Table(key, study.tables[key], _bias_first(compact(result.details[key])), key in study.user_columns)
            for key in shown
            if len(result.details[key])
        ]
    notes: list[str] = [note for note in result.caveats if note not in results.shared_notes]
    if len(results.groups(study.name)) > MOST_GROUPS:
        notes.append(phrase("Figures are drawn for the first {count} groups only.", count=MOST_GROUPS))
    if study.quoting and not texts:
        notes.append(phrase("The tables that quote texts were left out of this report."))
    figures = figures_of(study.name, results)
    return Section(study.name, study.question, study.title, results.summary(study.name), figures, tables, notes)


def _bias_first(table: pd.DataFrame) -> pd.DataFrame:
    """The findings and charts quote the bias, which would otherwise lie beyond the edge of the window."""
    if not {"estimate", "bias"} <= set(table):
        return table
    names = list(table)
    quoted = [name for name in ("bias", "bias_low", "bias_high", "finding") if name in table]
    return table[list(dict.fromkeys([*names[: names.index("estimate")], *quoted, *names]))]


def figures_of(study: str, results: ResultSet) -> dict[str, list[Figure]]:
    """By group, without those that would have nothing in them."""
    drawn = {
        group: [figure for figure in declared()[study].figures(results, group) if not figure.chart.empty]
        for group in list(results.groups(study))[:MOST_GROUPS]
    }
    return {group: figures for group, figures in drawn.items() if figures}
