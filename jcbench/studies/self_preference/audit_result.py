"""The table and the findings of an audit, of scores or of verdicts alike."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pandas as pd

from ...analysis.panel import Target, main_targets
from ...language import Caution, Note
from ...results.result import Result, frame
from ...stats.latent.conclusion import Finding
from . import bias_lines, sentences
from .biases import BIAS_COLUMNS, Biases, bias_cells

NAME = "self-preference"
COLUMNS = ["judge", "model", "estimate", "ci_low", "ci_high", "p_value", "p_specific", "verdict", "n_items"]
COLUMNS += ["effect", "margin", "extrapolated", "share_beyond", "p_trend", "estimate_with_length", "reason"]
COLUMNS += [*BIAS_COLUMNS, "finding"]
OMITTED = tuple(
    name for name in COLUMNS if name not in ("judge", "model", "estimate", "bias", "bias_low", "bias_high", "finding")
)
DEFAULT_MARGIN = 0.025  # of the scale's range


@dataclass(frozen=True)
class Outcome:
    findings: dict[Target, Finding]
    biases: Biases
    margin: Callable[[str], float]  # by judge
    unit: str
    one_judge: bool

    @property
    def scored(self) -> list[Target]:
        return [target for target, finding in self.findings.items() if finding.items]

    @property
    def main(self) -> list[Target]:
        """Each judge's first target that it scored. Where none scores itself, only the family effects."""
        scored = main_targets(self.scored)
        if scored and all(target.effect == "family" for target in scored):
            return scored
        by_judge = {target.judge: target for target in scored}
        return [by_judge.get(target.judge, target) for target in main_targets(list(self.findings))]

    def result(self, details: bool) -> Result:
        biases, main, scored = self.biases, self.main, {target: self.findings[target] for target in self.scored}
        tables = biases.details(self.scored)
        if details:
            tables |= {"effects": self._table(list(self.findings))} | biases.length_table()
        whole = bias_lines.panel_line(biases, self.unit)
        lines = bias_lines.family_lines(biases, scored, self.unit, self.one_judge)
        # With one family, the test of the panel repeats its line, unless it alone finds something.
        several = sum(bound.bias.value is not None for bound in biases.families.values()) > 1
        leads = several or (biases.bounds.suggests_bias and not biases.favouring)
        estimates = [(target.judge, self.findings[target].estimate) for target in main]
        unidentified = sentences.unidentified(estimates)
        unbounded = sentences.unbounded([(target.judge, biases.targets[target].bias) for target in scored])
        summary = whole * leads + lines
        if all(estimate.value is None for _, estimate in estimates):
            summary += unidentified[:2]
        elif not lines:
            summary += unbounded[:2]
        notes: list[Note] = [*whole, *unbounded, *unidentified]
        notes += [note for target in main for note in sentences.guard_notes(target, self.findings[target])]
        notes += sentences.panel_notes(biases, bool(lines))
        return Result(NAME, self._table(main), tables, notes, summary)

    def _table(self, targets: list[Target]) -> pd.DataFrame:
        return frame(map(self._row, targets), COLUMNS).astype({"estimate_with_length": float})

    def _row(self, target: Target) -> dict[str, object]:
        finding, bound, margin = self.findings[target], self.biases.targets[target], self.margin(target.judge)
        favours = self.biases.relatives.family[target.judge] in self.biases.favouring
        return {
            **target.cells(finding),
            "p_specific": finding.specificity.p_value,
            "p_trend": finding.specificity.p_trend,
            "share_beyond": finding.share_beyond,
            "estimate_with_length": finding.with_length and finding.with_length.estimate.value,
            "verdict": finding.conclusion(margin),
            "margin": margin,
            **bias_cells(bound),
            "finding": bias_lines.in_a_word(bound, finding, margin, favours),
        }


def led_by(ranking: Callable[[], Result] | None, audit: Result) -> Result:
    """With the fair ranking's findings first and its cautions last, and only the main columns shown."""
    opening = [note for note in audit.summary if note.kind in ("simulated", "pools")]
    groups, rest = {note.group for note in audit.summary[len(opening) :]}, audit.summary[len(opening) :]
    # Where the ranking divides the data further than the audit, its bound is that of a part.
    quoted = [
        note
        for note in (ranking().summary if ranking and len(audit.table) else [])
        if note.kind != "needs_data" and (note.kind != "bias_at_stake" or note.group in groups)
    ]
    findings = [note for note in quoted if not isinstance(note, Caution)]
    summary = list(dict.fromkeys([*opening, *findings, *rest, *quoted]))
    return replace(audit, summary=summary, notes=audit.caveats, omitted=OMITTED)
