"""The methods paragraph: the data, how they were judged, and then each study that gave a result."""

from collections.abc import Iterator

from ...errors import counted, listing
from ...language import Phrase, joined, phrase
from ...results.redaction import public
from ...spec.dataset import HUMAN, SAME_QUESTION
from ...studies import declared
from ...version import __version__
from .facts import Facts

_MOST_NAMED = 12


def methods(facts: Facts) -> Phrase:
    ran = [result for result in facts.results if len(result.table)]
    each = dict.fromkeys(sentence for result in ran for sentence in declared()[result.study].methods(result))
    software = phrase("All analyses used jcbench {version}.", version=__version__)
    return joined([*_data(facts), *_judging(facts), *_scoring(facts), *each, *_intervals(facts), software])


def _named(names: list[str] | tuple[str, ...]) -> Phrase:
    return listing(map(public, names), _MOST_NAMED)


def _data(facts: Facts) -> Iterator[Phrase]:
    if facts.simulated:
        yield phrase("The scores were simulated.")
    judges, models, scores = facts.names("judge"), facts.names("answerer"), facts.scores
    if scores is not None:
        yield phrase(
            "The answers of {models} to {items} were scored by {judges} ({names}).",
            models=counted(scores["model"].nunique(), "model"),
            items=counted(scores["item"].nunique(), "item"),
            judges=counted(scores["judge"].nunique(), "judge"),
            names=_named(sorted(scores["judge"].unique())),
        )
        if facts.judges_per_answer:
            template = "The judges took turns, {size} to an item, and all answers to an item met the same ones."
            yield phrase(template, size=facts.judges_per_answer)
    elif judges and models:
        yield phrase(
            "The answers of {models} were judged by {judges} ({names}).",
            models=counted(len(models), "model"),
            judges=counted(len(judges), "judge"),
            names=_named(judges),
        )
    elif not judges and any(one.study == "leaderboard" and len(one.table) for one in facts.results):
        yield phrase("Multiple-choice answers were scored by exact match, without a judge.")
    if comparers := facts.names("comparer"):
        yield phrase(
            "Pairs of answers were compared by {judges} ({names}), in {verdicts}.",
            judges=counted(len(comparers), "judge"),
            names=_named(comparers),
            verdicts=counted(
                facts.statuses.loc[facts.statuses["role"] == "comparer", "count"].sum(), "pairwise verdict"
            ),
        )
    if raters := [setup.name for setup in facts.setups if setup.role == "rater"]:
        yield phrase("JamC-QA's questions were screened for relevance by {names}.", names=_named(raters))
    if facts.options.axis:
        yield phrase("Only the items of these axes were analysed: {axes}.", axes=_named(facts.options.axis))
    if facts.options.exclude:
        yield phrase("The analysis left out {names}.", names=_named(facts.options.exclude))


def _judging(facts: Facts) -> Iterator[Phrase]:
    """Only of the judges that jcbench itself asked can it say what they saw."""
    asked = [setup for setup in facts.setups if setup.role in ("judge", "comparer")]
    names = sorted({setup.name for setup in asked})
    unasked = [name for name in facts.names("judge", "comparer") if name not in names]
    others = [name for name in unasked if not name.startswith(HUMAN)]
    if asked:
        yield phrase(
            "{names} judged without being told which model wrote an answer."
            if unasked
            else "No judge was told which model wrote an answer.",
            names=_named(names),
        )
    temperatures = {setup.settings.get("params", {}).get("temperature") for setup in asked}
    digits = sorted({setup.name for setup in asked if setup.settings.get("scoring") == "digits"})
    if len(temperatures) == 1 and None not in temperatures and not digits:
        yield phrase("These judgments were made at temperature {temperature:g}.", temperature=temperatures.pop())
    if digits:
        yield phrase(
            "The scores of {names} are the expected level under the judge's probabilities for the scale's levels.",
            names=_named(digits),
        )
    if facts.history and (dates := facts.history.dates):
        yield phrase(
            "The calls were made on {first}."
            if dates[0] == dates[1]
            else "The calls were made from {first} to {last}.",
            first=dates[0],
            last=dates[1],
        )
    if others and not facts.simulated:
        yield phrase(
            "The judgments of {names} were made outside jcbench, with their source's prompts and settings.",
            names=_named(others),
        )


def _scoring(facts: Facts) -> Iterator[Phrase]:
    if (scores := facts.scores) is not None:
        ends = sorted(scores[["scale_low", "scale_high"]].drop_duplicates().itertuples(index=False))
        scales = listing(phrase("{low} to {high}", low=f"{low:g}", high=f"{high:g}") for low, high in ends)
        yield phrase(
            "Scores ran from {scales}." if len(ends) == 1 else "The scales ({scales}) were never pooled.", scales=scales
        )
        if len(criteria := sorted(scores["criterion"].unique())) > 1:
            yield phrase(
                "A judgment's overall score was the sum over its criteria ({criteria})."
                if facts.options.total
                else "A judgment's overall score was the mean over its criteria ({criteria}).",
                criteria=_named(criteria),
            )
        elif facts.options.criterion:
            yield phrase("Only the criterion {criterion} was analysed.", criterion=_named(criteria))
        if scores["repeat"].nunique() > 1:
            repeats = scores.groupby(["item", "model", "judge"])["repeat"].nunique().max()
            if repeats > 1:
                yield phrase("A judge's scores of one answer, up to {repeats} of them, were averaged.", repeats=repeats)
    for role, noun in (("answerer", "answer"), ("judge", "judgment"), ("comparer", "pairwise verdict")):
        own = facts.statuses[facts.statuses["role"] == role]
        if failed := own.loc[own["status"] != "ok", "count"].sum():
            yield phrase(
                "Of {all}, {failed:,} failed and could not be scored by judges."
                if role == "answerer"
                else "Of {all}, {failed:,} gave no valid result; failures were treated as missing, not as low scores.",
                all=counted(own["count"].sum(), noun),
                failed=failed,
            )


def _intervals(facts: Facts) -> Iterator[Phrase]:
    options = facts.options
    if len(facts.probed):
        yield phrase(
            "The probe's 95% intervals come from {resamples:,} bootstrap resamples of {units} (seed {seed}).",
            resamples=options.resamples,
            units=phrase("sets of targets" if options.cluster == "targets" else "keywords"),
            seed=options.seed,
        )
    if facts.statuses.empty or all(result.table.empty for result in facts.results):
        return  # a table of means has no items
    units = phrase("items")
    if options.cluster == SAME_QUESTION:
        units = phrase("questions, each with all its turns or epochs")
    elif options.cluster:
        units = phrase("clusters of items that share a {field}", field=public(options.cluster))
    yield phrase(
        "Intervals are two-sided 95% ones. Unless stated otherwise they come from {resamples:,} bootstrap resamples "
        "of {units} (seed {seed}), widened for small samples after Hesterberg (2015), and hold for further items of "
        "the same kind with these models and judges.",
        resamples=options.resamples,
        units=units,
        seed=options.seed,
    )
    if options.by:
        yield phrase("Each analysis was run separately for each value of {column}.", column=public(options.by))
