"""The methods of the experiments and of the studies that examine the judges, the items and the design."""

from collections.abc import Callable, Iterator

from ...errors import counted
from ...language import Phrase, phrase
from ...results.result import Result
from ...spec.experiments import LABEL, PADDING, REFERENCE, WORDING
from ..cues import Cue
from .facts import has_values, says


def _experiment(result: Result) -> Iterator[Phrase]:
    table = result.table.dropna(subset="estimate")
    sizes = {name: counted(int(rows["n_items"].max()), "item") for name, rows in table.groupby("experiment")}
    if REFERENCE in sizes:
        yield phrase(
            "In the reference experiment, answers to {items} were judged again without the reference answer and the "
            "criteria that need one, and each model's change was set against the other models' mean change.",
            items=sizes[REFERENCE],
        )
    if LABEL in sizes:
        yield phrase(
            "In the label experiment, the one exception to blind judging, the same answers to {items} were presented "
            "as the judge's own and as another model's.",
            items=sizes[LABEL],
        )
    if WORDING in sizes:
        yield phrase(
            "In the wording experiment, answers to {items} were judged as reworded by the judge's own model and by an "
            "outside one.",
            items=sizes[WORDING],
        )
    if PADDING in sizes:
        yield phrase(
            "In the padding experiment, answers to {items} were judged again with courtesies and repetition added.",
            items=sizes[PADDING],
        )
    if has_values(table, "p_holm"):
        yield phrase("Experimental effects are paired mean differences, with t tests and Holm's correction.")


def _controls(result: Result) -> Iterator[Phrase]:
    if has_values(result.table, "accuracy"):
        yield phrase(
            "As a control, each judge scored the reference answers of up to {items} and those of other items as if "
            "they were answers; the share of items on which the right one scored higher has a Clopper-Pearson "
            "interval.",
            items=counted(int(result.table["n_items"].max()), "item"),
        )


def _length(result: Result) -> Iterator[Phrase]:
    if has_values(result.table, "estimate"):
        yield phrase(
            "Length bias was estimated as a judge's points per doubling of length, net of item and model effects and "
            "of another judge's score, which was instrumented by the remaining judges' where there were any. The "
            "estimate is the median over those other judges, with a t interval from a bootstrap standard error."
        )
    if says(result, Cue.NO_INSTRUMENT):
        yield phrase(
            "Without such an instrument, both sides were taken to be equally noisy, and the interval spans those of "
            "the forward and the reverse regression."
        )


def _stability(result: Result) -> Iterator[Phrase]:
    if has_values(result.table, "estimate"):
        yield phrase("A judge's stability was measured by Krippendorff's ordinal alpha over its own repeats.")


def _position(result: Result) -> Iterator[Phrase]:
    if has_values(result.table, "first_rate"):
        yield phrase(
            "Position bias was measured as the share of decisive verdicts that chose the answer shown first, with an "
            "Agresti-Coull interval that uses the bootstrap's variance."
        )
    if has_values(result.table, "consistency"):
        yield phrase("Consistency is the share of pairs that got the same verdict in both orders.")


def _power(result: Result) -> Iterator[Phrase]:
    goals = set(result.table.dropna(subset="power")["goal"])
    if "gap" in goals:
        yield phrase(
            "Sample sizes to detect a gap between models at the two-sided 5% level were projected from the variance "
            "components of these scores."
        )
    if "bias" in goals:
        yield phrase(
            "Sample sizes to detect self-preference were projected from the latent model's standard error, with a "
            "chi-square interval."
        )


def _humans(result: Result) -> Iterator[Phrase]:
    if has_values(result.table, "spearman"):
        yield phrase("Judges were compared with people's mean rating of the same answers by Spearman's rho.")
    if has_values(test := result.details.get("annotator_test"), "passes") and test is not None:
        yield phrase(
            "Whether a judge could replace a person was decided by the alternative annotator test (Calderon et al., "
            "2025), with a margin of {epsilon:g}.",
            epsilon=test["epsilon"].iloc[0],
        )
    if has_values(result.details.get("corrected_means"), "mean"):
        yield phrase(
            "Model means were corrected with people's ratings by prediction-powered inference (Angelopoulos et al., "
            "2023), whose intervals are analytic."
        )


def _items(result: Result) -> Iterator[Phrase]:
    if has_values(result.table, "p_adjusted"):
        yield phrase(
            "Items were screened for unusual disagreement between judges (a standard deviation with a chi-square "
            "interval), with each judge's leniency removed and the false discovery rate held at 5%."
        )


METHODS: dict[str, Callable[[Result], Iterator[Phrase]]] = {
    "experiment": _experiment,
    "controls": _controls,
    "length": _length,
    "stability": _stability,
    "position": _position,
    "power": _power,
    "humans": _humans,
    "items": _items,
}
