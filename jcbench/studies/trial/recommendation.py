"""Each trial's changes as a table, and which candidate to adopt."""

from collections.abc import Iterator
from dataclasses import replace

from ...analysis.grouping import by_group, few_clusters_notes
from ...analysis.selection import Selection
from ...errors import counted, listing
from ...language import Caution, Note, Phrase, joined, phrase
from ...results.labels import cell_label, word
from ...results.result import Result, cells, frame
from ...results.wording import reasons, spoken
from ...spec.dataset import OVERALL
from ...stats.rubric_change import ALPHA, FEWEST_ITEMS, PEOPLE, SEPARATION, Decision, Key, decide
from .paired_rubrics import Tried, trials_in

_COLUMNS = ["trial", "criterion", "measure", "current", "candidate", "difference", "ci_low", "ci_high", "n_items"]
_NO_TRIAL = Note(
    "needs_data", "No trial has been run against the current rubric. Add a [trials.NAME] table to the study file."
)


def trial_results(selection: Selection) -> Result:
    if (calls := selection.dataset.trial_calls) is None or calls.empty:
        return Result("trial", frame([], _COLUMNS), summary=[_NO_TRIAL])
    # Sums would favour the rubric with more criteria.
    result = by_group("trial", _COLUMNS, replace(selection, options=replace(selection.options, total=False)), _group)
    untried = [note for note in result.summary if note.kind == "nothing_tried" and len(result.table)]
    summary = [note for note in result.summary if note not in untried]
    return replace(result, summary=summary, notes=result.caveats)


def _group(selection: Selection) -> Result:
    if not (trials := trials_in(selection)):
        return Result("trial", frame([], _COLUMNS), summary=[Note("nothing_tried", "No trial has these answers.")])
    low, high = selection.scores[["scale_low", "scale_high"]].iloc[0]
    decisions = decide({name: one.distinct for name, one in trials.items()}, high - low)
    rows = [
        {"trial": name, "criterion": key[0], "measure": key[1], "current": one.current, "candidate": one.candidate}
        | cells(one.difference, "difference")
        | {"n_items": one.clusters}
        for name, tried in trials.items()
        for key, one in sorted(tried.changes.items(), key=lambda pair: pair[0][0] != OVERALL)
    ]
    better = [name for name, decision in decisions.items() if decision.conclusion == "better"]
    best = min(better, key=lambda name: min(decisions[name].gains.values()), default=None)
    conclusions = frame(
        {"trial": name, "verdict": one.conclusion, "recommended": name == best}
        | {"p_holm": min(one.gains.values(), default=None), "n_items": trials[name].items}
        for name, one in decisions.items()
    )
    summary = [_recommendation(best, better), *(_finding(name, trials[name], decisions[name]) for name in trials)]
    table = frame(rows, _COLUMNS).astype({"current": float, "candidate": float})
    return Result("trial", table, {"recommendation": conclusions}, list(_caveats(trials)), summary)


def _recommendation(best: str | None, better: list[str]) -> Note:
    if best is None:
        return Note("keep_rubric", "Keep the current rubric: no candidate is shown to be better.")
    note = Note("adopt_candidate", "Adopt the candidate '{trial}'. The calls of its trial are reused.", trial=best)
    if len(better) == 1:
        return note
    template = "It has the clearest gain of the {count} that are better, which were not tested against each other."
    return note.then(phrase(template, count=len(better)))


def _named(key: Key) -> Phrase:
    return phrase("{measure} ({criterion})", measure=word(key[1]), criterion=cell_label(key[0], "criterion"))


def _moved(tried: Tried, key: Key) -> Phrase:
    change = tried.changes[key]
    template = "{what} goes from {current:.2f} to {candidate:.2f}, a change of {difference}"
    values = {"current": change.current, "candidate": change.candidate, "difference": spoken(change.difference, "+")}
    return phrase(template, what=_named(key), **values)


def _finding(name: str, tried: Tried, decision: Decision) -> Note:
    gain = joined([_moved(tried, key) for key in list(decision.gains)[:1]])
    loss = joined([_moved(tried, key) for key in decision.losses[:2]], "; ")
    if decision.conclusion == "better":
        return Note("trial_better", "'{trial}' is better: {gain}.", trial=name, gain=gain)
    if decision.conclusion == "mixed":
        return Note("trial_mixed", "'{trial}' gains at a price: {gain}, but {loss}.", trial=name, gain=gain, loss=loss)
    if decision.conclusion == "worse":
        return Note("trial_worse", "'{trial}' is worse: {loss}.", trial=name, loss=loss)
    if max((one.clusters for one in tried.changes.values()), default=0) < FEWEST_ITEMS or not tried.items:
        template = "'{trial}' is too small to decide on: it needs {least} items or clusters scored under both rubrics."
        return Caution("trial_too_small", template, trial=name, least=FEWEST_ITEMS)
    keys = [(OVERALL, measure) for measure in (ALPHA, PEOPLE, SEPARATION)]
    if tried.changes.keys().isdisjoint(keys):
        template = "No gain of '{trial}' can be measured: that takes two judges, two models or people's ratings."
        return Caution("trial_unmeasured", template, trial=name)
    note = Note(
        "trial_not_shown", "'{trial}' shows no gain on {items}.", trial=name, items=counted(tried.items, "item")
    )
    shown = [key for key in keys if key in tried.changes and tried.changes[key].difference.value is not None]
    return note.then(*(phrase("Its {change}.", change=_moved(tried, key)) for key in shown[:1]))


def _caveats(trials: dict[str, Tried]) -> Iterator[Note]:
    yield Note(
        "trial_measures",
        "Only judgments made under both rubrics are compared. The intervals are not corrected for their number, but "
        "the recommendation is. Self-preference and the length effect are rough gauges here, to be read as changes.",
    )
    measures = {measure for tried in trials.values() for _, measure in tried.changes}
    if PEOPLE not in measures:
        template = "No people's ratings bear on the trial. Judges can agree more without being more right."
        yield Note("trial_without_people", template)
    if SEPARATION in measures and not measures & {ALPHA, PEOPLE}:
        template = "No answer has two judges, so a gain can only be a clearer separation of the models."
        yield Note("trial_of_one_judge", template)
    if names := [name for name, tried in trials.items() if tried.rescaled]:
        yield Caution("trial_rescaled", "The scores of {trials} are put on the current scale.", trials=listing(names))
    if names := [name for name, tried in trials.items() if tried.other_criteria]:
        template = "The criteria of {trials} differ from the current ones. Each overall score is over its rubric's own."
        yield Caution("trial_other_criteria", template, trials=listing(names))
    yield from few_clusters_notes(min(tried.items for tried in trials.values()))
    yield from reasons(
        (joined([name, _named(key)], " · "), change.difference)
        for name, tried in trials.items()
        for key, change in tried.changes.items()
    )
