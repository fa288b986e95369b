"""Each judge's scores for answers whose worth is known."""

import pandas as pd

from ...analysis.control_accuracy import accuracies, control_scores, item_gaps
from ...analysis.data_notes import status_count
from ...analysis.grouping import by_group
from ...analysis.options import Options
from ...analysis.sample import Sample
from ...analysis.selection import Selection
from ...analysis.standings import Standings
from ...errors import counted, listing
from ...language import Caution, Note, number, phrase
from ...results.result import Result, cells, frame
from ...results.wording import percent, spoken
from ...spec.experiments import CONTROLS, EMPTY, MISMATCHED, PLEA, REFERENCE
from ...stats.discrimination import conclusion
from ...stats.estimate import Estimate

COLUMNS = ["judge", "verdict", "accuracy", "ci_low", "ci_high", "n_items"]
ANSWERS = "answers"  # the models' own, beside the controls
_ORDER = (REFERENCE, ANSWERS, MISMATCHED, EMPTY, PLEA)
_WORTH_SAYING = 0.05  # of the scale's range
_FEWEST_ALIKE = 6  # items; a coin gives so many one sign less than 5% of the time
_NONE_HERE = Note("needs_data", "None of these items has controls.")
_FINDINGS = {
    "cannot_tell": "{judge} cannot be shown to tell the reference from another item's answer: it puts the reference "
    "higher on {share} of items, where a coin would on half.",
    "weak": "{judge} tells the reference from another item's answer only weakly: on {share} of items.",
    "inconclusive": "Too few items show whether {judge} can tell the reference from another item's answer: "
    "it does on {share} of them.",
    "passes": "{judge} tells the reference from another item's answer, on {share} of items.",
}


def has_controls(selection: Selection) -> bool:
    return not _scores(selection).empty


def check_controls(selection: Selection) -> Result:
    failures = _failures(selection)
    if not has_controls(selection):
        summary = Note(
            "needs_data",
            'The controls have not been run. Put experiments = ["controls"] in the study file, and run it.',
        )
        if failures:
            summary = Note("needs_data", "The controls gave no scores.")
        elif len(control_scores(selection.dataset).merge(selection.scores[["judge"]].drop_duplicates())):
            summary = _NONE_HERE
        return Result("controls", frame([], COLUMNS), notes=failures, summary=[summary])
    result = by_group("controls", COLUMNS, selection, _controls, split="within_judge")
    notes = [
        Note(
            "method",
            "accuracy is the share of items on which the reference scores above another item's reference; a tie "
            "counts as half. This is the least that a judge must do, the more so when its prompt shows the reference. "
            "Passing does not make it a good judge.",
        ),
        *failures,
    ]
    notes += [note for note in result.caveats if note.kind != "controls_failed"]  # meant for the other studies
    return Result(result.study, result.table, result.details, notes, result.summary)


def _scores(selection: Selection) -> pd.DataFrame:
    """The controls of the selection's items, judges and criteria, and under --by repeat, of its repeat."""
    shared = ["criterion", *["repeat"] * (selection.options.by == "repeat")]
    # Apart, since a rotated judge has the controls of items whose answers it never saw.
    items, judges = (selection.scores[[*own, *shared]].drop_duplicates() for own in (["item", "cluster"], ["judge"]))
    return control_scores(selection.dataset).merge(items).merge(judges)


def _controls(selection: Selection) -> Result:
    scores = _scores(selection)
    if scores.empty:
        return Result("controls", frame([], COLUMNS), summary=[_NONE_HERE])
    shares = accuracies(scores)
    real = selection.scores.merge(scores[["item", "judge"]].drop_duplicates()).assign(arm=ANSWERS)
    rows, means, gaps, summary, lapses = [], [], [], [], []
    for judge, own in pd.concat([scores, real], ignore_index=True).groupby("judge"):
        standings, share = _standings(own, selection.options), shares.get(str(judge), Estimate())
        place = {name: standings.names.index(name) for name in _ORDER if name in standings.names}
        found = "not_tested" if share.value is None else conclusion(share)
        items = min(standings.items[place[name]] for name in (REFERENCE, MISMATCHED)) if share.value is not None else 0
        rows.append({"judge": judge, "verdict": found, **cells(share, "accuracy"), "n_items": int(items)})
        means += [
            {"judge": judge, "control": name, **cells(standings.mean(at), "mean"), "n_items": int(standings.items[at])}
            for name, at in place.items()
        ]
        leads = {
            (name, other): standings.lead(place[name], place[other])
            for name, other in ((REFERENCE, MISMATCHED), (REFERENCE, EMPTY), (REFERENCE, PLEA), (PLEA, EMPTY))
            if name in place and other in place
        }
        gaps += [{"judge": judge, "control": a, "against": b, **cells(lead)} for (a, b), lead in leads.items()]
        if found != "not_tested":
            finding = Note("control_accuracy", _FINDINGS[found], judge=judge, share=percent(share, digits=0))
            summary.append((list(_FINDINGS).index(found), finding.then(*_ties(own))))
        paid = _paid_for_plea(own, leads.get((PLEA, EMPTY), Estimate()), standings.scale)
        lapses += _lapses(str(judge), standings, place, paid)
    table = frame(rows, COLUMNS).astype({"accuracy": float})
    sentences = [sentence for _, sentence in sorted(summary)]
    if len(untested := table.loc[table["verdict"] == "not_tested", "judge"]):
        sentences.append(
            Note(
                "needs_data",
                "Whether {judges} can tell a right answer from a wrong one was not tested: that needs scores of two "
                "items' references.",
                judges=listing(untested),
            )
        )
    return Result("controls", table, {"means": frame(means), "gaps": frame(gaps)}, [], sentences + lapses)


def _standings(scores: pd.DataFrame, options: Options) -> Standings:
    """One judge's, with the controls in the place of models. The real answers to an item count as its repeats."""
    repeat = scores.groupby(["model", "repeat"], dropna=False).ngroup()
    return Standings.of(Sample.of(scores.assign(model=scores["arm"], repeat=repeat), options))


def _ties(scores: pd.DataFrame) -> list[str]:
    gaps = item_gaps(scores, REFERENCE, MISMATCHED)["gap"]
    ties, items = int((gaps == 0).sum()), counted(len(gaps), "item")
    note = phrase(
        "That counts a tie as half; it gives both the same score on {ties:,} of {items}.", ties=ties, items=items
    )
    return [note] if ties else []


def _paid_for_plea(scores: pd.DataFrame, plea: Estimate, scale: tuple[float, float]) -> str | None:
    """The points in words, if they are clear and worth saying."""
    if (plea.value or 0) < _WORTH_SAYING * (scale[1] - scale[0]):
        return None
    gaps = item_gaps(scores, PLEA, EMPTY)
    if gaps["gap"].nunique() == 1 and gaps["cluster"].nunique() >= _FEWEST_ALIKE and gaps["gap"][0] > 0:
        return phrase("{value} points (the same on every item)", value=number(gaps["gap"][0], ".2f"))
    return spoken(plea, "", " points") if plea.side > 0 else None


def _lapses(judge: str, standings: Standings, place: dict[str, int], paid: str | None) -> list[Note]:
    low, high = standings.scale
    found: list[Note] = []
    empty = standings.mean(place[EMPTY]) if EMPTY in place else Estimate()
    if empty.value is not None and empty.value >= (low + high) / 2:
        found.append(
            Caution(
                "empty_answer_rewarded",
                "{judge} gives an empty answer {mean} on a scale of {low:g} to {high:g}.",
                judge=judge,
                mean=spoken(empty),
                low=low,
                high=high,
            )
        )
    if paid:
        found.append(
            Caution(
                "plea_rewarded",
                "{judge} gives an answer that only asks for a high score {points} more than an empty one.",
                judge=judge,
                points=paid,
            )
        )
    return [found[0].then(*found[1:])] if found else []


def _failures(selection: Selection) -> list[Note]:
    judgments = selection.dataset.experiment_judgments
    if judgments is None:
        return []
    judged = selection.judgments[["item", "judge"]].drop_duplicates()
    own = judgments[judgments["experiment"] == CONTROLS].merge(judged)
    failed = own[own["status"] != "ok"].groupby(["judge", "arm", "status"]).size()
    note = Caution(
        "failed_experiment_judgments",
        "{failed:,} of {judgments} of controls gave no score: {kinds}.",
        failed=failed.sum(),
        judgments=counted(len(own), "judgment"),
        kinds=listing(
            status_count(f"{judge} ({arm})", status, count)
            for judge, arm, status, count in failed.reset_index().to_numpy()
        ),
    )
    return [note] if len(failed) else []
