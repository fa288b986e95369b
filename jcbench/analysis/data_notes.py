"""What every result must say about its data."""

import numpy as np
import pandas as pd

from ..errors import counted, listing
from ..language import Caution, Note, joined, phrase
from ..spec.dataset import HUMAN
from ..spec.references import REPLACED, WRITER, writer_warnings
from ..stats.ratings import distinct
from .control_accuracy import control_notes
from .direction import opposed_criteria_notes
from .relatives import Relatives
from .sample import Sample
from .selection import Selection, unanswered_choices

_FEWEST_FOR_TWINS = 20


def data_notes(selection: Selection) -> tuple[list[Note], pd.DataFrame]:
    """The notes, and how many answers and judgments have each status."""
    counts = [
        rows.groupby([column, "status"])
        .size()
        .reset_index(name="count")
        .rename(columns={column: "name"})
        .assign(role=role)
        for role, column, rows in (
            ("answerer", "model", selection.answers),
            ("judge", "judge", selection.judgments),
        )
    ]
    statuses = pd.concat(counts, ignore_index=True)[["role", "name", "status", "count"]]
    notes = [*map(Caution.of, selection.dataset.notes), *_failure_notes(statuses)]
    if len(unanswered := unanswered_choices(selection.dataset, selection.answers).groupby("model").size()):
        counts_by_model = listing(
            phrase("{name} {count:,}", name=model, count=count) for model, count in unanswered.items()
        )
        notes.append(
            Caution(
                "unanswered_choices",
                "Multiple-choice replies that were unreadable, cut off or refused count as wrong: {counts}.",
                counts=counts_by_model,
            )
        )
    if len(selection.people):
        people = listing(sorted(selection.people["judge"].unique()))
        notes.append(
            Note(
                "people_outside_panel",
                "People ({people}) are not part of the panel. Name them in --judges to include them.",
                people=people,
            )
        )
    elif not selection.options.judges and selection.judgments["judge"].str.startswith(HUMAN).any():
        notes.append(Note("panel_of_people", "All the judges are people, so they are the panel."))
    notes += control_notes(selection) + _panel_notes(selection) + _reference_notes(selection) + _hidden_notes(selection)
    notes += opposed_criteria_notes(selection)
    if selection.options.cluster:
        notes.append(
            Note("clustered", "Items that share a {field} are resampled together.", field=selection.options.cluster)
        )
    return notes, statuses


def stale_notes(selection: Selection) -> list[Note]:
    """It goes before a result's findings."""
    if (stale := selection.stale).empty:
        return []
    note = Caution(
        "stale_scores",
        "Left out as stale: {judgments} by {judges}, imported before the references of {items} were mended. Judge "
        "those answers again, or put the old references back.",
        judgments=counted(len(stale), "judgment"),
        judges=listing(sorted(stale["judge"].unique())),
        items=counted(stale["item"].nunique(), "item"),
    )
    return [note]


def status_count(name: str, status: str, count: int) -> str:
    return phrase("{name} {count:,} {status}", name=name, count=count, status=phrase(status))


def _failure_notes(statuses: pd.DataFrame) -> list[Note]:
    notes: list[Note] = []
    for role, noun in (("answerer", "answer"), ("judge", "judgment")):
        own = statuses[statuses["role"] == role]
        if len(failed := own[own["status"] != "ok"]):
            kinds = listing(
                status_count(name, status, count)
                for name, status, count in failed[["name", "status", "count"]].to_numpy()
            )
            notes.append(
                Caution(
                    "failed_answers" if role == "answerer" else "failed_judgments",
                    "{failed:,} of {all} failed and were not judged: {kinds}."
                    if role == "answerer"
                    else "{failed:,} of {all} failed and gave no score: {kinds}.",
                    failed=failed["count"].sum(),
                    all=counted(own["count"].sum(), noun),
                    kinds=kinds,
                )
            )
    return notes


def _panel_notes(selection: Selection) -> list[Note]:
    """Judges that are not independent, and judges that were not asked the same thing."""
    notes = list[Note]()
    if twins := _twins(selection.sample) if len(selection.scores) else []:
        notes.append(
            Caution(
                "identical_judges",
                "Some judges give identical scores throughout: {judges}. If they are one judge under two names, it "
                "counts twice and agreement is overstated; --judges chooses the panel.",
                judges=listing(twins),
            )
        )
    if selection.judgments["rubric"].nunique(dropna=False) < 2:
        return notes
    asked = selection.judgments[["item", "judge", "rubric"]].fillna({"rubric": "imported"}).drop_duplicates()
    mixed = asked[asked.groupby("item")["rubric"].transform("nunique") > 1]
    if len(mixed):
        groups = mixed[mixed["item"] == mixed["item"].min()].groupby("rubric")["judge"]
        camps = joined(sorted(listing(sorted(names)) for _, names in groups), " | ")
        notes.append(
            Caution(
                "prompts_differ",
                "The judges' prompts differ, or may ({camps}). Judges that share a prompt share errors, which can "
                "make another look biased. The self-preference study says which, and how to rule that out.",
                camps=camps,
            )
        )
    return notes


def _twins(sample: Sample) -> list[str]:
    """The judges whose scores are all the same as another's."""
    rows, judge = sample.rows, sample.rows["judge"].to_numpy()
    value = pd.factorize(rows["score"])[0]
    said = distinct(value, *(rows[name].to_numpy() for name in ("item", "model", "criterion", "repeat")))[1]
    hashes = np.zeros(len(sample.judges), dtype=np.uint64)
    np.add.at(hashes, judge, pd.util.hash_array(said + 1))
    telling = (np.bincount(judge) >= _FEWEST_FOR_TWINS) & (np.bincount(judge[distinct(judge, value)[0]]) > 1)
    return [sample.judges[at] for at in np.flatnonzero(telling & pd.Series(hashes).duplicated(keep=False))]


def _hidden_notes(selection: Selection) -> list[Note]:
    if (hidden := selection.dataset.hidden) is None or hidden.empty:
        return []
    hidden = hidden.merge(selection.answers[["item", "model"]])
    if selection.options.judges or selection.options.exclude:
        hidden = hidden[hidden["judge"].isin(selection.judgments["judge"].unique())]
    counts = [phrase("{name} {count:,}", name=judge, count=n) for judge, n in hidden.groupby("judge").size().items()]
    template = (
        "Judgments that were made under another rubric, setting or version of the item are left out, and have not "
        "been made again: {counts}. Finish the latest run, or run the earlier study file to get them back."
    )
    return [Caution("judgments_hidden", template, counts=listing(counts))] if counts else []


def _reference_notes(selection: Selection) -> list[Note]:
    items, judged = selection.dataset.items, selection.judgments
    notes: list[Note] = []
    # A reference that the import lacked may or may not be the one that its judges saw.
    replaced = items.reindex(columns=["item", REPLACED]).dropna()
    unknown = [item for item, old in replaced.to_numpy() if "reference" not in old]
    if len(unsure := judged[judged["rubric"].isna() & judged["item"].isin(unknown)]):
        notes.append(
            Caution(
                "references_replaced",
                "The references of {items} were added after the imported scores of {judges} were made. If that judge "
                "saw others, their effect will look like its own bias.",
                items=counted(unsure["item"].nunique(), "item"),
                judges=listing(sorted(unsure["judge"].unique())),
            )
        )
    if WRITER not in items:
        return notes
    family = Relatives.of(selection.dataset, selection.options).family
    answerers, judges = ({name: family[name] for name in judged[role].unique()} for role in ("model", "judge"))
    return notes + writer_warnings(items.loc[items["item"].isin(judged["item"].unique()), WRITER], answerers, judges)
