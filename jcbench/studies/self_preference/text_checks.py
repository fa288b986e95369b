"""Two checks on the answers' texts, for what a panel cannot see: overlap with the references, and broken answers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...analysis.overlap import overlap
from ...analysis.panel import Panel, Target
from ...analysis.sample import Sample
from ...analysis.selection import Selection
from ...analysis.standings import Standings
from ...errors import counted, listing
from ...language import Caution, Note, phrase
from ...results.result import cells, frame
from ...spec.thinking import has_thinking
from ...stats.alpha import alpha
from ...stats.estimate import Estimate

NEAR_COPY = 0.8
SHORTEST_COPY = 20  # characters of a reference; a shorter one is simply the right answer
NOTABLE_GAP = 0.05  # with many items, even the small gaps in overlap that length and style make are clear of chance
KINDS = ["empty", "cut_off", "leaked_thinking", "refused"]

Findings = tuple[dict[str, pd.DataFrame], list[Note]]


def checks(
    selection: Selection, panel: Panel, targets: list[Target], estimates: dict[Target, Estimate]
) -> tuple[dict[str, pd.DataFrame], list[Note], list[Note]]:
    """Tables, sentences for the summary, and notes."""
    overlaps, warnings = reference_overlap(selection, targets)
    broken, notes = broken_answers(selection, panel, estimates)
    return overlaps | broken, warnings, notes


def reference_overlap(selection: Selection, targets: list[Target]) -> Findings:
    items = selection.dataset.items
    if "reference" not in items:
        return {}, []
    rows = selection.answers.merge(selection.scores[["item", "model", "cluster"]].drop_duplicates())
    rows = rows.merge(items[["item", "reference"]]).dropna(subset=["text", "reference"]).sort_values("item")
    if rows.empty:
        return {}, []
    rows["score"] = [
        overlap(text, str(reference)) for text, reference in zip(rows["text"], rows["reference"], strict=True)
    ]
    as_scores = rows.assign(judge="", criterion="", repeat=0, scale_low=0.0, scale_high=1.0)
    standings = Standings.of(Sample.of(as_scores, selection.options))
    table = standings.table()[["model", "mean", "ci_low", "ci_high", "n_items"]].rename(columns={"mean": "overlap"})
    copied = (rows["score"] >= NEAR_COPY) & (rows["reference"].astype("str").str.len() >= SHORTEST_COPY)
    table["near_copies"] = table["model"].map(copied.groupby(rows["model"]).sum())
    notes = _closest(standings, targets)
    if len(copies := table[table["near_copies"] > 0]):
        counts = listing(
            phrase("{name} {count}", name=name, count=count)
            for name, count in copies[["model", "near_copies"]].to_numpy()
        )
        notes.append(
            Caution("near_copies", "Some answers are nearly copies of their reference: {counts}.", counts=counts)
        )
    return {"reference_overlap": table}, notes


def _closest(overlaps: Standings, targets: list[Target]) -> list[Note]:
    """A warning if a judge's own or related model is clearly closer to the references than every unrelated one."""
    top = overlaps.names[0]
    judges = {target.judge for target in targets if top in target.models}
    kin = {model for target in targets if target.judge in judges for model in target.models}
    rival = next((place for place, name in enumerate(overlaps.names) if name not in kin), None)
    if not kin or rival is None:
        return []
    lead = overlaps.lead(0, rival)
    if lead.side <= 0 or (lead.value or 0) < NOTABLE_GAP:
        return []
    return [
        Caution(
            "reference_overlap",
            "The answers of {model} overlap the references most ({overlap:.2f}, against {other:.2f} for {rival}). "
            "Better answers do; so do those of a model that drafted the references, and every judge would then "
            "favour it unseen.",
            model=top,
            overlap=overlaps.mean(0).value,
            other=overlaps.mean(rival).value,
            rival=overlaps.names[rival],
        )
    ]


def _breakage(answers: pd.DataFrame) -> pd.Series:
    def kind(text: object, status: str) -> str | None:
        if status not in ("ok", "unparsed"):
            return {"truncated": "cut_off", "refused": "refused"}.get(status)
        if not isinstance(text, str):
            return None
        return "empty" if not text.strip() else "leaked_thinking" if has_thinking(text) else None

    return pd.Series(map(kind, answers["text"], answers["status"]), index=answers.index, dtype="str")


def broken_answers(selection: Selection, panel: Panel, estimates: dict[Target, Estimate]) -> Findings:
    unscored = set(selection.exact["item"].unique()) - set(selection.scores["item"].unique())
    answers = selection.answers[~selection.answers["item"].isin(unscored)]
    kinds = _breakage(answers)
    kinds = kinds.mask(kinds.isna() & (answers["chars"] == 0) & (answers["status"] == "ok"), "empty")
    if answers["text"].isna().all() and kinds.isna().all():
        return {}, [
            Note(
                "texts_unchecked",
                "The scores come without the answers' texts, so reference overlap and broken answers are unchecked.",
            )
        ]
    counts = pd.DataFrame({kind: kinds == kind for kind in KINDS}).assign(answers=1).groupby(answers["model"]).sum()
    details = {"broken_answers": counts[["answers", *KINDS]].reset_index()}
    if kinds.isna().all():
        return details, []
    keys = pd.MultiIndex.from_frame(answers.loc[kinds.notna(), ["item", "model"]])
    broken = pd.MultiIndex.from_frame(selection.scores[["item", "model"]]).isin(keys)
    if not broken.any() or broken.all():
        return details, []

    sound = Panel(replace(selection, scores=selection.scores[~broken]).sample, panel.relatives)
    rows = []
    for label, version in (("with", panel), ("without", sound)):
        found = {
            ("self_preference", target.judge): estimate if version is panel else version.finding(target).estimate
            for target, estimate in estimates.items()
            if target.judge in version.sample.judges
        }
        if version.same_scale(version.sample.judges[0]) is version.sample:
            table, standings = version.table, Standings.of(version.sample)
            found["alpha_ordinal", "panel"] = alpha(table.scores, table.cluster, version.sample.bootstrap, "ordinal")
            found |= {("mean", name): standings.mean(place) for place, name in enumerate(standings.names)}
        rows += [
            {"statistic": key, "name": name, "broken": label, **cells(value)} for (key, name), value in found.items()
        ]
    details["with_and_without_broken"] = frame(rows).sort_values(
        ["statistic", "name"], kind="stable", ignore_index=True
    )
    scored = len(np.unique(selection.scores.loc[broken].groupby(["item", "model"]).ngroup()))
    note = Caution(
        "broken_answers",
        "{answers} (empty, or with leaked thinking) got scores. They are easy to agree on, which inflates "
        "agreement; with_and_without_broken shows the results both ways.",
        answers=counted(scored, "broken answer"),
    )
    return details, [note]
