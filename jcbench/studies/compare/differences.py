"""Is one model better than another, item by item?"""

from itertools import combinations

import numpy as np
import pandas as pd

from ...analysis.grouping import by_group, sample_notes
from ...analysis.sample import Sample
from ...analysis.selection import ALL, Selection
from ...errors import InputError, counted, option, suggestion
from ...language import Caution, Note, phrase
from ...results.result import Result, cells, frame
from ...results.wording import reasons, spoken
from ...spec.dataset import EXACT_MATCH, OVERALL
from ...stats.estimate import Estimate
from ...stats.means import Means, judge_severity
from ...stats.paired import holm, signed_rank
from ...stats.ratings import present
from ...stats.resampling import mean_interval, summing

COLUMNS = ["model_a", "model_b", "axis", "criterion", "difference", "ci_low", "ci_high", "p_value", "p_holm"]
COLUMNS += ["effect_r", "rank_biserial", "n_items"]
_PAIRS_AT_ONCE = 500

Pair = tuple[str, str]


def compare_pairs(selection: Selection, pairs: list[Pair]) -> Result:
    selection = selection.with_exact()
    known = set(selection.scores["model"].unique())
    for name in (name for pair in pairs for name in pair):
        if name not in known:
            raise InputError(f"{option('pairs')}: the scores have no model '{name}'. {suggestion(name, known)}")
    result = by_group("compare", COLUMNS, selection, lambda group: _compare(group, pairs), "never")
    table = result.table
    if table.empty:
        return result
    table["p_holm"] = holm(table["p_value"].to_numpy())
    summary = Note(
        "significant_pairs",
        "{significant:,} of {comparisons} have p below 0.05 after Holm's correction over the whole table.",
        significant=(table["p_holm"] < 0.05).sum(),
        comparisons=counted(table["p_value"].notna().sum(), "comparison"),
    )
    return Result("compare", table, result.details, result.caveats, [*result.summary, summary], ("rank_biserial",))


def tuned_against_base(selection: Selection) -> Result:
    scored = {*selection.scores["model"].unique(), *selection.exact["model"].unique()}
    models = selection.dataset.models.reindex(columns=["name", "base"]).to_numpy()
    if pairs := [(tuned, base) for tuned, base in models if tuned in scored and base in scored]:
        return compare_pairs(selection, pairs)
    needs = Note(
        "needs_data",
        'This needs scores of a tuned model and of its base, with base = "NAME" under the tuned one in the study '
        "file. jcbench study compare takes any two models.",
    )
    return Result("compare", pd.DataFrame(), summary=[needs])


def _compare(selection: Selection, asked: list[Pair]) -> Result:
    sample = selection.sample
    pairs = asked or list(combinations(sample.models, 2))
    axes = selection.parts("axis")
    judged = selection.scores["judge"] != EXACT_MATCH
    panel = selection.only(selection.scores[judged])
    if ALL not in axes and panel.column(panel.scores, "axis").nunique() > 1 and not panel.mixes_scales:
        axes = {ALL: sample.part(judged)} | axes
    rows, estimates, severities = [], [], []
    sentences: dict[Pair, Note] = {}
    for axis, whole in axes.items():
        # With one criterion, its rows would repeat the overall ones and count twice in the correction.
        parts = whole.overall_and_criteria() if whole.rows["criterion"].nunique() > 1 else whole.by_criterion()
        if len(parts) == 1 and not selection.options.criterion and selection.options.by != "criterion":
            parts = {OVERALL: whole}
        for criterion, part in parts.items():
            severities.append(judge_severity(part.ratings))
            for (a, b), estimate, more in _differences(part, pairs, severities[-1]):
                if len(pairs) <= 3:
                    sentences.setdefault((a, b), _sentence(a, b, axis, estimate))
                rows.append(
                    {
                        "model_a": a,
                        "model_b": b,
                        "axis": axis,
                        "criterion": criterion,
                        **cells(estimate, "difference"),
                        **more,
                    }
                )
                estimates.append((phrase("{a} and {b}", a=a, b=b), estimate))
    notes = [
        Note(
            "method",
            "A difference is model_a less model_b, on the items that both have scores for. p_value is Wilcoxon's "
            "signed-rank test; effect_r is its Z over the root of the number of differences that are not zero. "
            "The intervals are not corrected for the number of comparisons.",
        ),
        *reasons(estimates),
    ]
    if not all(severity.complete for severity in severities) and _same_judges(selection):
        notes.append(Note("same_judges", "All models met the same judges on an item, so leniency cancels."))
    elif any(severity.unadjusted for severity in severities):
        notes.append(
            Caution(
                "disconnected_judges",
                "Some judges share no answer with the others, so a difference may be one between judges.",
            )
        )
    elif not all(severity.complete for severity in severities):
        notes.append(
            Note(
                "adjusted_for_gaps",
                "Not every judge scored every answer, so answers' scores are adjusted for their judges' leniency.",
            )
        )
    summary = list(sentences.values())
    if not rows:
        summary = [Note("needs_data", "A comparison needs two models with scores on the same items.")]
    return Result("compare", frame(rows, COLUMNS), {}, notes + sample_notes(selection), summary)


def _same_judges(selection: Selection) -> bool:
    scored = selection.scores[["item", "model", "judge"]].drop_duplicates()
    return bool(len(scored) == scored.groupby("item").nunique().prod(axis=1).sum())


def _sentence(a: str, b: str, axis: str, estimate: Estimate) -> Note:
    difference = spoken(estimate, "+", " points")
    if axis == ALL:
        return Note("difference", "{a} less {b} is {difference}.", a=a, b=b, difference=difference)
    return Note("difference", "{a} less {b} is {difference} on {axis}.", a=a, b=b, difference=difference, axis=axis)


def _differences(sample: Sample, pairs: list[Pair], severity: Means) -> list[tuple[Pair, Estimate, dict[str, object]]]:
    """Each pair's mean difference, with the cells of its test."""
    ratings, bootstrap = sample.ratings, sample.bootstrap
    answers = ratings.by_answer()
    adjust = not severity.complete and not severity.unadjusted
    leniency = np.nan_to_num(severity.value) * adjust
    scored = np.isfinite(answers.scores)
    score = np.full((ratings.models, len(sample.items)), np.nan)
    score[answers.model, answers.item] = np.nanmean(answers.scores - leniency, axis=1)
    share = np.zeros((*score.shape, ratings.judges * adjust))  # each judge's weight in each answer's score
    if adjust:
        share[answers.model, answers.item] = scored / scored.sum(axis=1, keepdims=True)
    cluster = np.zeros(len(sample.items), dtype=np.int64)
    cluster[answers.item] = answers.cluster
    by_cluster, span = summing(cluster, bootstrap.clusters), sample.scale[1] - sample.scale[0]

    code = {name: at for at, name in enumerate(sample.models)}
    usable = [
        (a, b) for a, b in pairs if a in code and b in code and np.isfinite(score[code[a]] - score[code[b]]).any()
    ]
    found = []
    for start in range(0, len(usable), _PAIRS_AT_ONCE):
        block = usable[start : start + _PAIRS_AT_ONCE]
        gaps = np.array([score[code[a]] - score[code[b]] for a, b in block])
        paired = np.isfinite(gaps)
        means, items = np.nanmean(gaps, axis=1), paired.sum(axis=1)
        influence = by_cluster @ np.nan_to_num((gaps - means[:, None]) / items[:, None]).T
        for at, (a, b) in enumerate(block if adjust else []):
            influence[:, at] -= severity.influence @ (share[code[a]] - share[code[b]])[paired[at]].mean(axis=0)
        deviations = bootstrap.deviations(influence)
        for at, pair in enumerate(block):
            clusters = len(present(cluster[paired[at]]))
            test = vars(signed_rank(gaps[at, paired[at]], cluster[paired[at]])) if clusters > 1 else {}
            estimate = mean_interval(means[at], deviations[at], clusters, (-span, span))
            found.append((pair, estimate, {**test, "n_items": int(items[at])}))
    return found
