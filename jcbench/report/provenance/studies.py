"""The methods of the main studies, in a sentence or two. A part that gave no number is not claimed."""

from collections.abc import Callable, Iterator

from ...errors import counted, listing
from ...language import Phrase, phrase
from ...results.redaction import public
from ...results.result import Result
from ...stats.correlation import MOST_EXACT, RANDOM_PERMUTATIONS
from ..cues import Cue
from .facts import has_values, on_verdicts, says


def _leaderboard(result: Result) -> Iterator[Phrase]:
    yield phrase(
        "From the pairwise verdicts, models were ranked by a Bradley-Terry (1952) model with a position term for each "
        "judge, a tie counting as half a win; a model's mean is its chance of beating an opponent drawn at random."
        if on_verdicts(result)
        else "Models were ranked by least-squares means with additive model, judge and item effects, which are the "
        "plain means where no judgment is missing."
    )
    if says(result, Cue.NOTHING_SHARED):
        yield phrase("Where some models shared no judge or no item with the rest, that effect was left out.")
    if has_values(result.table, "p_best") and result.table["rank_high"].max() > 1:
        yield phrase("Rank intervals and each model's chance of being first come from the same resamples.")
    if "against_exact_match" in result.details:
        yield phrase("Multiple-choice items were scored by exact match and kept apart from the judged scores.")


def _agreement(result: Result) -> Iterator[Phrase]:
    table = result.table
    if has_values(table[table["statistic"] == "alpha_ordinal"], "estimate"):
        yield phrase(
            "Agreement between judges was measured by Krippendorff's alpha and Fleiss's kappa, with the answer as the "
            "unit."
        )
    if has_values(table[table["statistic"].str.startswith("icc")], "estimate"):
        yield phrase("Intraclass correlations (Shrout and Fleiss, 1979) used the answers that every judge scored.")


def _self_preference(result: Result) -> Iterator[Phrase]:
    table = result.table
    if not has_values(table, "estimate"):
        yield phrase(
            "Self-preference was not identifiable from the pairwise verdicts."
            if on_verdicts(result)
            else "Self-preference was not identifiable from the scores."
        )
        return
    yield phrase(
        "In the pairwise verdicts, self-preference was estimated by a latent-quality model in which each judge has "
        "its own slope, position term, tie threshold and shifts for its own and related models, fitted by composite "
        "likelihood. The effect is given in percentage points of win rate, with a t interval from a cluster-robust "
        "standard error."
        if on_verdicts(result)
        else "Self-preference was estimated as differential item functioning in a graded response model (Samejima, "
        "1969): each answer has a latent quality, and each judge its own slope, thresholds and shifts for its own and "
        "related models. The model was fitted by marginal maximum likelihood with weak priors. The effect is given in "
        "score points, relative to the judges outside the family, with a t interval from a cluster-robust "
        "standard error."
    )
    if has_values(table, "p_specific"):
        yield phrase(
            "To tell self-preference from a judge's ordinary tastes, the effect was tested against the same estimate "
            "for each unrelated model family, in a random-effects regression on model quality."
        )
    if has_values(table, "estimate_with_length"):
        yield phrase("An effect had to survive terms for the answers' length to count as self-preference.")
    if table["estimate"].notna().sum() > 1:
        yield phrase("These tests were not corrected for the number of judges.")


def _correlation(result: Result) -> Iterator[Phrase]:
    table = result.table.dropna(subset="rho")
    if table.empty:
        return
    axes = dict.fromkeys(table[["axis_a", "axis_b"]].to_numpy().ravel())
    yield phrase("The models' means on {axes} were correlated by Spearman's rho.", axes=listing(map(public, axes)))
    if table["n_models"].max() <= MOST_EXACT:
        yield phrase("Its p-values are exact permutation ones.")
    else:
        yield phrase(
            "Its p-values are exact up to {exact} models, and from {permutations:,} random permutations above.",
            exact=MOST_EXACT,
            permutations=RANDOM_PERMUTATIONS,
        )
    if (table["resampled"] == "models").all() and has_values(table, "ci_low"):
        yield phrase("Its 95% intervals use Fisher's z with the standard error of Bonett and Wright (2000).")
    elif has_values(table, "ci_low"):
        yield phrase(
            "Its intervals over items take the longer bootstrap percentile arm for both sides, and are extended "
            "against the resamples' drift."
        )


def _compare(result: Result) -> Iterator[Phrase]:
    if has_values(result.table, "p_value"):
        yield phrase(
            "Models were compared on paired items by Wilcoxon's signed-rank test, with Holm's correction over {tests}.",
            tests=counted(result.table["p_value"].notna().sum(), "comparison"),
        )


def _probe(result: Result) -> Iterator[Phrase]:
    table = result.table
    yield phrase(
        "In the lexical probe, masked language models ({models}) filled in a related word for a keyword in cloze "
        "templates. Accuracy is the mean reciprocal rank at {k}, with the best template for each entry, by relation "
        "and by the keyword's frequency band.",
        models=listing(map(public, table["model"].unique())),
        k=result.details["overall"]["k"].iloc[0],
    )
    if has_values(result.details.get("trend"), "rho"):
        yield phrase("The trend with frequency is Spearman's rho between a keyword's count and its reciprocal rank.")


METHODS: dict[str, Callable[[Result], Iterator[Phrase]]] = {
    "leaderboard": _leaderboard,
    "agreement": _agreement,
    "self-preference": _self_preference,
    "correlation": _correlation,
    "compare": _compare,
    "probe": _probe,
}
