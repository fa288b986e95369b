"""Do the judges agree with each other?"""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...analysis.grouping import by_group, sample_notes
from ...analysis.rotated_design import rotation_size
from ...analysis.sample import Sample
from ...analysis.selection import Selection
from ...errors import counted
from ...language import Caution, Note, phrase
from ...results.details import Details
from ...results.labels import cell_label, word
from ...results.result import Result, cells, frame
from ...results.wording import reasons, spoken
from ...stats import alpha, rater_pair
from ...stats.correlation import resampled_correlation, rho
from ...stats.estimate import Estimate, FloatArray, IntArray
from ...stats.icc import intraclass, rotated_intraclass
from ...stats.means import Means, judge_severity, model_means
from ...stats.ratings import AnswerTable, Ratings
from ...stats.resampling import Bootstrap, mean_interval

COLUMNS = ["criterion", "statistic", "estimate", "ci_low", "ci_high", "n_units"]
RELIABLE, TENTATIVE = 0.8, 0.667  # Krippendorff's own bars for alpha
_NEARLY_ALL = 0.9
MOST_PAIRS = 1225  # those of 50 judges

Found = dict[str, tuple[Estimate, int]]


def coefficients_of(selection: Selection) -> Result:
    return by_group("agreement", COLUMNS, selection, _agreement)


def _agreement(selection: Selection) -> Result:
    sample, rotation = selection.sample, selection.once(rotation_size)
    parts = sample.overall_and_criteria()
    if selection.options.by == "criterion" or (selection.options.criterion and len(sample.criteria) == 1):
        parts = sample.by_criterion()
    tables = {name: _scored(part) for name, part in parts.items()}
    found = {name: _coefficients(table, sample.bootstrap, bool(rotation)) for name, table in tables.items()}
    first = next(iter(parts))
    details, notes = Details(), sample_notes(selection)
    if len(sample.judges) > 1:
        details = Details(
            {
                "pairs": lambda: _pairs(sample, bool(rotation)),
                "judges": lambda: _judges(sample),
                "within_models": lambda: _rows({name: _within(one, sample.bootstrap) for name, one in tables.items()}),
            }
        )
        if (met := len(_met(sample.ratings.by_answer()))) > MOST_PAIRS:
            template = "Of {all:,} pairs of judges, only the {most:,} that share most answers are listed one by one."
            notes.append(Note("pairs_cut", template, all=met, most=MOST_PAIRS))
    notes += reasons(
        (
            word(statistic)
            if all(other.get(statistic, (None,))[0] == value for other in found.values())
            else phrase(
                "{statistic} of {criterion}", statistic=word(statistic), criterion=cell_label(name, "criterion")
            ),
            value,
        )
        for name, own in found.items()
        for statistic, (value, _) in own.items()
    )
    pairable, complete = found[first]["alpha_ordinal"][1], found[first]["icc1_1"][1]
    if 1 < complete < pairable:
        notes.append(
            Note(
                "complete_answers_only",
                "The ICCs use the {complete:,} answers that every judge scored; alpha and kappa use {pairable:,}.",
                complete=complete,
                pairable=pairable,
            )
        )
    counts = sample.rows["score"].value_counts()
    if len(counts) > 1 and counts.iloc[0] >= _NEARLY_ALL * counts.sum():
        template = (
            "{same:,} of {all:,} scores are equal. Alpha, kappa and the ICCs measure agreement beyond chance, so they "
            "rest on the other few, and can be zero although the judges nearly always agree."
        )
        notes.append(Caution("nearly_constant", template, same=counts.iloc[0], all=counts.sum()))
    if rotation and pairable:
        notes.append(
            Note(
                "rotated_iccs",
                "The panel rotates, so the ICCs use every answer that two judges scored. Those ending in k are for "
                "the mean of one answer's judges, not of the whole panel.",
            )
        )
    if pairable and (sample.ratings.score % 1 != 0).any():
        notes.append(
            Note(
                "method",
                "Nominal alpha and Fleiss's kappa count only identical scores as agreement, which says little about "
                "averaged or continuous ones.",
            )
        )
    if (
        len(sample.models) > 1
        and (inside := _within(tables[first], sample.bootstrap)["alpha_interval"][0]).value is not None
    ):
        notes.append(
            Note(
                "agreement_within_models",
                "Gaps between models are easy to agree on. Within models, interval alpha is {alpha}.",
                alpha=spoken(inside),
            )
        )
    consistency = found[first]["icc3_1"][0] if complete > pairable / 2 else Estimate()
    summary = _headline(sample, found[first]["alpha_ordinal"], consistency)
    if rotation == 1 and not pairable:
        summary = summary.then(phrase("It needs judges_per_answer = 2 or more."))
    return Result("agreement", _rows(found), details, notes, [summary])


def _scored(sample: Sample) -> AnswerTable:
    """Without the judges that never scored this criterion, who would leave no answer complete."""
    table = sample.ratings.by_answer()
    return AnswerTable(table.scores[:, np.isfinite(table.scores).any(axis=0)], table.item, table.model, table.cluster)


def _pairable(table: AnswerTable) -> int:
    return int((np.isfinite(table.scores).sum(axis=1) > 1).sum())


def _coefficients(table: AnswerTable, bootstrap: Bootstrap, rotated: bool) -> Found:
    levels: list[alpha.Level] = ["nominal", "ordinal", "interval"]
    if alpha.has_ratio_level(table.scores):
        levels.append("ratio")
    units = _pairable(table)
    used = units if rotated or not units else int(np.isfinite(table.scores).all(axis=1).sum())
    iccs = (rotated_intraclass if rotated else intraclass)(table.scores, table.cluster, bootstrap)
    return {
        **{f"alpha_{level}": (alpha.alpha(table.scores, table.cluster, bootstrap, level), units) for level in levels},
        **{name: (icc, used) for name, icc in iccs.items()},
        "fleiss_kappa": (alpha.fleiss_kappa(table.scores, table.cluster, bootstrap), units),
    }


def _within(table: AnswerTable, bootstrap: Bootstrap) -> Found:
    return {
        "alpha_interval": (
            alpha.alpha_within(table.scores, table.cluster, table.model, bootstrap),
            _pairable(table),
        )
    }


def _rows(found: dict[str, Found]) -> pd.DataFrame:
    return frame(
        {"criterion": criterion, "statistic": statistic, **cells(estimate), "n_units": units}
        for criterion, own in found.items()
        for statistic, (estimate, units) in own.items()
    )


def _resampled_means(ratings: Ratings, bootstrap: Bootstrap) -> tuple[Means, FloatArray]:
    means = model_means(ratings)
    return means, means.value[:, None] + bootstrap.deviations(means.influence)


def _met(table: AnswerTable) -> IntArray:
    """The pairs of judges who scored an answer in common, those with the most first."""
    given = np.isfinite(table.scores).astype(float)
    shared = np.triu(given.T @ given, 1)
    return np.argwhere(shared)[np.argsort(-shared[shared > 0], kind="stable")]


def _pairs(sample: Sample, rotated: bool) -> pd.DataFrame:
    ratings, bootstrap, rows = sample.ratings, sample.bootstrap, []
    table = ratings.by_answer()
    own = [ratings.where(ratings.judge == judge) for judge in range(ratings.judges)]
    alone = [] if rotated else [_resampled_means(one, bootstrap) for one in own]
    given = np.isfinite(table.scores)
    for a, b in sorted(_met(table)[:MOST_PAIRS].tolist()):
        both = replace(table, scores=table.scores[:, [a, b]]).where(given[:, a] & given[:, b])
        # Rankings from different items would differ for that reason too.
        (first, first_resampled), (second, second_resampled) = (
            _resampled_means(own[at].where(np.isin(own[at].item, both.item)), bootstrap) if rotated else alone[at]
            for at in (a, b)
        )
        x, y, shared = both.scores[:, 0], both.scores[:, 1], (first.clusters > 0) & (second.clusters > 0)
        found = {
            "weighted_kappa": rater_pair.weighted_kappa(x, y, both.cluster, bootstrap),
            "spearman": rater_pair.spearman(x, y, both.cluster, bootstrap),
            "exact_agreement": rater_pair.exact_agreement(x, y, both.cluster, bootstrap),
            "model_ranking": Estimate(reason=phrase("it needs three models that differ")),
        }
        value = rho(first.value[shared, None], second.value[shared, None])[0]
        if shared.sum() > 2 and np.isfinite(value):
            clusters = min(first.clusters[shared].min(), second.clusters[shared].min())
            found["model_ranking"] = resampled_correlation(
                value, first_resampled[shared], second_resampled[shared], clusters
            )
        names = {"judge_a": sample.judges[a], "judge_b": sample.judges[b]}
        for statistic, estimate in found.items():
            units = int(shared.sum()) if statistic == "model_ranking" else len(x)
            rows.append(
                {
                    **names,
                    "statistic": statistic,
                    **cells(estimate),
                    "n_units": units,
                    "reason": estimate.reason,
                }
            )
    return frame(rows, ["judge_a", "judge_b", *COLUMNS[1:], "reason"])


def _judges(sample: Sample) -> pd.DataFrame:
    """How much each judge scores above the average one, and how well the others agree without it."""
    table, bootstrap, rows = sample.ratings.by_answer(), sample.bootstrap, []
    severity = judge_severity(sample.ratings)
    deviations, span = bootstrap.deviations(severity.influence), sample.scale[1] - sample.scale[0]
    for judge, name in enumerate(sample.judges):
        leniency = mean_interval(severity.value[judge], deviations[judge], severity.clusters[judge], (-span, span))
        if severity.unadjusted:
            leniency = Estimate(reason=phrase("some judges share no answer with the others"))
        without = alpha.alpha(np.delete(table.scores, judge, axis=1), table.cluster, bootstrap, "ordinal")
        for statistic, estimate in (("leniency", leniency), ("alpha_ordinal_without", without)):
            rows.append({"judge": name, "statistic": statistic, **cells(estimate), "reason": estimate.reason})
    return frame(rows)


def _headline(sample: Sample, ordinal: tuple[Estimate, int], consistency: Estimate) -> Note:
    estimate, units = ordinal
    if len(sample.judges) == 1:
        return Note("needs_data", "Agreement needs two judges, and {judge} is the only one.", judge=sample.judges[0])
    if estimate.value is None:
        return Note("undefined", "Agreement is undefined: {reason}.", reason=estimate.reason)
    if estimate.low is None or estimate.high is None:
        meaning = phrase("there is no interval to judge it by")
    elif estimate.low <= 0:
        meaning = (
            phrase("that is not clearly better than chance")
            if estimate.high >= 0
            else phrase("that is worse than chance")
        )
    elif estimate.high < TENTATIVE:
        meaning = phrase("too little to trust a single score ({bar} is the usual minimum)", bar=TENTATIVE)
    elif estimate.low >= RELIABLE:
        meaning = phrase("above {bar}, which counts as firm", bar=RELIABLE)
    else:
        meaning = phrase(
            "{tentative} is the usual minimum, and {reliable} firm",
            tentative=TENTATIVE,
            reliable=RELIABLE,
        )
    text = Note(
        "agreement",
        "On {answers}, the {judges} judges' ordinal alpha is {alpha}; {meaning}.",
        answers=counted(units, "answer"),
        judges=len(sample.judges),
        alpha=spoken(estimate),
        meaning=meaning,
    )
    if consistency.value is None:
        return text
    aside = phrase("With leniency set aside, ICC(3,1) is {icc}.", icc=spoken(consistency))
    return text.then(aside)
