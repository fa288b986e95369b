"""Do the judges score as people do?"""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...analysis.grouping import by_group, sample_notes
from ...analysis.rotated_design import rotation_size
from ...analysis.selection import Selection
from ...errors import InputError, counted, option
from ...language import Caution, Note, phrase
from ...results.result import Result, cells, frame
from ...results.wording import reasons, spoken
from ...stats import rater_pair
from ...stats.estimate import Estimate, FloatArray
from ...stats.resampling import clustered_mean
from .annotator_test import COLUMNS, Rated, annotator_tests, between_people
from .corrected_means import Correction, corrected
from .disagreements import disagreements
from .matched_scores import Comparison, Matched
from .pass_fail import as_verdicts, judges_errors, pass_rates
from .rating_budget import budget

PANEL = "panel"
EPSILON = 0.1  # the strictest that the test's authors suggest, since who the raters are is not known
_FEW_ITEMS = 20
# Beside the findings on passes and fails, all others become notes.
_KEPT = {"annotator_test", "annotator_test_weak", "ratings_not_random", "raters_confounded"}


def against_humans(
    selection: Selection, epsilon: float | None = None, pass_at: float | None = None, precision: float | None = None
) -> Result:
    handicap = EPSILON if epsilon is None else epsilon
    if not 0 <= handicap < 1:
        raise InputError(
            f"{option('epsilon')} is a share of the answers, from 0 to below 1, such as 0.15; not {handicap}."
        )
    if precision is not None and not 0 < precision < np.inf:
        raise InputError(f"{option('precision')} is half an interval's width, above 0, such as 0.1; not {precision:g}.")

    def study(group: Selection) -> Result:
        # A judge's second repeat is held against people's only one.
        group = replace(group, people=selection.people) if group.options.by == "repeat" else group
        return _humans(group, handicap, pass_at, precision)

    result = by_group("humans", COLUMNS, selection, study)
    # Other studies advise naming people in --judges, which here would leave nobody to hold the judges against.
    return replace(result, notes=[note for note in result.notes if note.kind != "people_outside_panel"])


def _humans(selection: Selection, epsilon: float, pass_at: float | None, precision: float | None) -> Result:
    if (comparison := Comparison.of(selection)) is None:
        needs = Note(
            "needs_data",
            "This study needs answers that both a judge and people scored. jcbench sheets draws answers for people "
            "to rate, and jcbench import reads the filled sheets.",
        )
        return Result("humans", frame([], COLUMNS), summary=[needs])
    panel = f"{PANEL} (mean)" if PANEL in comparison.panel.judges else PANEL
    parts = {name: part.rated(comparison.clusters) for name, part in comparison.parts.items()}
    rated = Rated(comparison, parts, None if selection.options.by == "judge" else panel)
    results = [_against_people(rated), between_people(rated), annotator_tests(rated, epsilon)]
    table, verdicts, notes = results[0].table, None, list(comparison.notes)
    if len(rated.main[1].panel):
        results.append(corrected(selection, correction := Correction.of(comparison)))
        verdicts, marks = as_verdicts(comparison, pass_at)
        notes += marks
        if verdicts:
            if precision is not None and precision >= 0.5:
                raise InputError(f"For pass rates {option('precision')} is a share, such as 0.05; not {precision:g}.")
            correction = Correction.of(verdicts)
            rest = [replace(one, summary=[note for note in one.summary if note.kind in _KEPT]) for one in results]
            results = [judges_errors(verdicts, rated.panel), pass_rates(correction), *rest]
        results.insert(0 if precision else len(results), budget(correction, precision))
    results.append(disagreements(selection, comparison, verdicts))
    if size := selection.once(rotation_size):
        notes.append(
            Note(
                "rotated_judges",
                "The panel rotates: its score of an answer rests on {judges}, and single judges are measured on "
                "different answers, so small gaps between them mean little.",
                judges=counted(size, "judge"),
            )
        )
    return Result(
        "humans",
        table,
        {name: detail for result in results for name, detail in result.details.items()},
        [*notes, *(note for result in results for note in result.caveats), *sample_notes(selection)],
        [sentence for result in results for sentence in result.summary],
    )


def _against_people(rated: Rated) -> Result:
    found = {
        (name, criterion): _correlation(scores, part)
        for criterion, part in rated.parts.items()
        for name, scores in rated.raters(part).items()
    }
    table = frame(
        (
            {"judge": name, "criterion": criterion, **cells(estimate, "spearman"), "n_units": units}
            for (name, criterion), (estimate, units) in found.items()
        ),
        COLUMNS,
    ).astype({"spearman": float})
    main, part = rated.main
    notes = reasons((f"{name} ({criterion})", estimate) for (name, criterion), (estimate, _) in found.items())
    if 1 < part.bootstrap.clusters < _FEW_ITEMS <= rated.comparison.panel.bootstrap.clusters:
        items = counted(part.bootstrap.clusters, "item")
        notes.append(
            Caution("few_ratings", "People's ratings cover only {items}, so intervals are rough.", items=items)
        )
    if any(np.isnan(scores).any() for scores in part.judges.values()):
        notes.append(
            Note(
                "adjusted_for_gaps",
                "Where some judges gave no score, the panel's mean allows for how lenient the rest are.",
            )
        )
    estimate, units = found[next(iter(rated.raters(part))), main]
    summary = [
        Note(
            "agreement_with_people",
            "On {answers} that people rated, the panel's rank correlation with them (Spearman) is {rho}.",
            answers=counted(units, "answer"),
            rho=spoken(estimate),
        )
        if estimate.value is not None
        else Note(
            "undefined", "The panel's rank correlation with people is undefined: {reason}.", reason=estimate.reason
        )
    ]
    judges = sorted((rho, name) for name in part.judges if (rho := found[name, main][0].value) is not None)
    if len(judges) > 1:
        (low, worst), (high, best) = judges[0], judges[-1]
        text = Note(
            "judges_against_people",
            "Single judges range from {low:.2f} ({worst}) to {high:.2f} ({best}).",
            low=low,
            worst=worst,
            high=high,
            best=best,
        )
        summary.append(text)
    return Result("humans", table, {"leniency": _leniency(rated)}, notes, summary)


def _correlation(scores: FloatArray, part: Matched) -> tuple[Estimate, int]:
    both = np.isfinite(scores)
    x, y = scores[both], part.consensus[both]
    if len(x) < 3:
        return Estimate(reason=phrase("it needs three answers that both sides scored")), len(x)
    if not np.ptp(x) or not np.ptp(y):
        return Estimate(reason=phrase("one side gave the same score throughout")), len(x)
    return rater_pair.spearman(x, y, part.cluster[both], part.bootstrap), len(x)


def _leniency(rated: Rated) -> pd.DataFrame:
    """How many points above people each judge scores, which no correlation shows."""
    part, (low, high), rows = rated.main[1], rated.comparison.panel.scale, []
    for name, scores in rated.raters(part).items():
        if rated.comparison.same_scale and (both := np.isfinite(scores)).any():
            gap = (scores - part.consensus)[both]
            found = clustered_mean(gap, part.cluster[both], part.bootstrap, (low - high, high - low))
            rows.append({"judge": name, **cells(found, "difference"), "n_units": len(gap)})
    return frame(rows, ["judge", "difference", "ci_low", "ci_high", "n_units"])
