"""The leaderboard as people would have scored it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from ...analysis.selection import Selection
from ...analysis.standings import Standings
from ...errors import listing
from ...language import Caution, Note
from ...results.result import Result, cells, frame
from ...results.wording import reasons, spoken
from ...stats.corrected import Corrected, corrected_means
from ...stats.estimate import BoolArray, Estimate, IntArray, mean_of, t_p_value
from ...stats.resampling import summing
from .matched_scores import Comparison, Matched

COLUMNS = ["model", "panel_mean", "mean", "ci_low", "ci_high", "people_mean", "n_rated", "n_answers"]
_LEADS = ["model_a", "model_b", "panel_difference", "difference", "ci_low", "ci_high"]
_UNLIKELY = 0.001  # a random sample is seldom called lopsided
_ROUGH = 10


@dataclass(frozen=True)
class Correction:
    """`table` has COLUMNS, in the panel's order; `codes` are its models' places in `found`."""

    comparison: Comparison
    standings: Standings
    found: Corrected
    table: pd.DataFrame

    @property
    def codes(self) -> IntArray:
        return self.standings.codes

    @property
    def means(self) -> list[Estimate]:
        return [self.found.means[code] for code in self.codes]

    @classmethod
    def of(cls, comparison: Comparison) -> "Correction":
        part, standings = comparison.main, Standings.of(comparison.panel)
        panel, people, models = comparison.on_peoples_scale(part.panel), part.consensus, len(comparison.panel.models)
        verdicts = all(side.two_levels for side in comparison.sides)
        found = corrected_means(panel, people, part.model, part.cluster, models, comparison.people.scale, verdicts)
        rows = (
            {"model": name, "panel_mean": np.clip(standings.means.value[code], *comparison.panel.scale)}
            | cells(found.means[code], "mean")
            | {"people_mean": float(mean_of(people[part.model == code], 0))}
            | {"n_rated": found.rated[code], "n_answers": found.answers[code]}
            for name, code in zip(standings.names, standings.codes, strict=True)
        )
        return cls(comparison, standings, found, frame(rows, COLUMNS))


def corrected(selection: Selection, correction: Correction) -> Result:
    comparison, standings, found, table = (
        correction.comparison,
        correction.standings,
        correction.found,
        correction.table,
    )
    part, names, codes, panel_means = comparison.main, standings.names, standings.codes, table["panel_mean"].to_numpy()
    rated = np.isfinite(part.consensus)
    leads = (
        {"model_a": names[0], "model_b": name, "panel_difference": panel_means[0] - mean}
        | cells(found.gap(codes[0], code), "difference")
        for name, code, mean in zip(names[1:], codes[1:], panel_means[1:], strict=True)
    )
    notes = [
        Note(
            "method",
            "Corrected means assume that the rated answers are a random sample of each model's, as jcbench sheets "
            "draws them, and they speak for these raters. The panel's scores have a weight of {weight:.2f} in them.",
            weight=found.weight,
        )
    ]
    if not comparison.same_scale:
        notes.append(
            Caution("several_scales", "Corrected means are on people's scale, and panel_mean is on the judges'.")
        )
    if len(few := table["model"][table["n_rated"].between(2, _ROUGH - 1)]):
        notes.append(
            Caution(
                "few_ratings",
                "People rated fewer than {count} answers of {names}, so their corrected means are rough.",
                count=_ROUGH,
                names=listing(few),
            )
        )
    notes += reasons((name, found.means[code]) for name, code in zip(names, codes, strict=True))
    summary = _headline(found, standings, table) + _lopsided(selection, comparison, part, rated) + _divided(part)
    details = {"corrected_means": table, "corrected_leads": frame(leads, _LEADS)}
    return Result("humans", pd.DataFrame(), details, notes, summary)


def _headline(found: Corrected, standings: Standings, table: pd.DataFrame) -> list[Note]:
    names, codes = standings.names, standings.codes
    if (mean := found.means[codes[0]]).low is None:
        return [
            Note(
                "needs_data",
                "People rated too few answers of {model}, the panel's first, to correct its mean.",
                model=names[0],
            )
        ]
    summary = [
        Note(
            "corrected_mean",
            "The panel gives {model} its highest mean, {panel:.2f}. Corrected by people's ratings, it is {mean}."
            if len(names) > 1
            else "The panel gives {model} a mean of {panel:.2f}. Corrected by people's ratings, it is {mean}.",
            model=names[0],
            panel=table["panel_mean"][0],
            mean=spoken(mean),
        )
    ]
    # The runner-up is the panel's: one picked by its corrected mean would have chance on its side.
    if len(names) > 1 and (lead := found.gap(codes[0], codes[1])).low is not None:
        summary.append(
            Note(
                "corrected_lead",
                "Its corrected lead over {other} is {lead}."
                if lead.side
                else "Its corrected lead over {other} is {lead}, which could be chance.",
                other=names[1],
                lead=spoken(lead, "+"),
            )
        )
    if best := int(table["mean"].where(table["ci_low"].notna()).round(9).argmax()):
        summary.append(
            Caution(
                "corrected_leader",
                "{model} has the highest corrected mean, {mean}.",
                model=names[best],
                mean=spoken(found.means[codes[best]]),
            )
        )
    return summary


def _lopsided(selection: Selection, comparison: Comparison, part: Matched, rated: BoolArray) -> list[Note]:
    """Signs that the rated answers were picked, by axis or by the panel's score, and not drawn."""
    answers = pd.DataFrame({"item": np.array(comparison.panel.items)[part.item], "rated": rated, "panel": part.panel})
    by_model = answers.groupby(part.model)
    due, found = by_model["rated"].transform("mean"), list[Note]()
    axes = pd.DataFrame({"rated": rated, "due": due}).groupby(selection.column(answers, "axis")).sum()
    axes = axes[axes["due"] > 0]
    chi_square = ((axes["rated"] - axes["due"]) ** 2 / axes["due"]).sum()
    if len(axes) > 1 and scipy.stats.chi2.sf(chi_square, len(axes) - 1) < _UNLIKELY:
        found.append(
            Caution(
                "ratings_not_random",
                "People rated some axes far more often than others, so the corrected means may be biased. "
                "--by axis corrects each axis on its own.",
            )
        )
    pull = np.bincount(part.cluster, (rated - due) * (part.panel - by_model["panel"].transform("mean")))
    error = np.sqrt((pull**2).sum())
    if error > 1e-9 and t_p_value(pull.sum() / error, len(pull)) < _UNLIKELY:
        found.append(
            Caution(
                "ratings_not_random",
                "The panel scores the rated answers unlike the rest, so they do not look like a random sample, and the "
                "corrected means may be biased.",
            )
        )
    return found


def _divided(part: Matched) -> list[Note]:
    """If the models were shared out among the raters, a rater's leniency passes for a model's quality."""
    counts = summing(part.model, part.model.max() + 1) @ np.isfinite(part.people).astype(float)
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2 or scipy.stats.chi2_contingency(counts).pvalue >= _UNLIKELY:
        return []
    return [
        Caution(
            "raters_confounded",
            "Different people rated different models, so a gap between corrected means may only show who is the "
            "more lenient rater. Have each person rate every model.",
        )
    ]
