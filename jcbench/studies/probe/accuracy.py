"""The probe's study: choosing the entries, scoring each group, and saying what was left out."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ...analysis.options import Options
from ...errors import InputError, listing, option, suggestion
from ...language import Caution, Note, joined, phrase
from ...lexical_probe.entries import counted_entries
from ...results.result import Result, frame
from ...stats.threads import one_thread
from ...store.probing import Probed, load_probe
from .group import Group, Rows
from .reciprocal_rank import score

_RUN = ["model", "language", "relation"]
_ENTRY = [*_RUN, "keyword", "pos"]
_COLUMNS = [*_RUN, "band", "mrr", "ci_low", "ci_high", "n_entries"]
_FIELDS = {"by": (*_RUN, "band", "pos", "source", "contains_target", "n_subwords"), "cluster": ("keyword", "targets")}
_ORDER = {"hypernym": 0, "antonym": 1, "cohyponym": 2}


def probe_of(path: Path, options: Options, k: int = 5, strict: bool = False) -> Result:
    """Unless `strict`, options that name nothing in the probe are taken to be meant for the other studies."""
    probed = load_probe(Path(path))
    options = _applicable(options, probed.runs, strict)
    runs = probed.runs[~probed.runs["model"].isin(options.exclude)]
    runs = runs[runs["relation"].isin(options.axis)] if options.axis else runs
    runs = runs.assign(place=runs["relation"].map(_ORDER)).sort_values(["model", "language", "place", "relation"])
    tables: dict[str, Rows] = defaultdict(list)
    summary: list[Note] = []
    notes: dict[Note, list[str]] = defaultdict(list)
    with one_thread():
        for labels, group in _groups(probed, runs, options, k):
            scored = score(group)
            for name, rows in scored.tables.items():
                tables[name] += [labels | row for row in rows]
            summary.append(_placed([_where(labels)], scored.summary))
            for note in scored.notes:
                notes[note].append(_where(labels))
    caveats = [note if len(places) == len(summary) else _placed(places, note) for note, places in notes.items()]
    caveats += _data_notes(probed, runs, options)
    details = {"coverage": runs.drop(columns=["templates", "place"]).reset_index(drop=True)}
    if not summary:
        nothing = Note("needs_data", "There are no probe predictions to study. Make them with jcbench probe run.")
        return Result("probe", frame([], _COLUMNS), details, caveats, [nothing])
    table = frame(tables.pop("bands"))
    return Result("probe", table, {name: frame(rows) for name, rows in tables.items()} | details, caveats, summary)


def _applicable(options: Options, runs: pd.DataFrame, strict: bool) -> Options:
    known = {"axis": set(runs["relation"]), "exclude": set(runs["model"])} | _FIELDS
    kept: dict[str, list[str]] = {}
    for keyword, choices in known.items():
        value = getattr(options, keyword) or ()
        given = [value] if isinstance(value, str) else value
        given = [part for name in given for part in ([name] if name in choices else name.split(","))]
        kept[keyword] = [name for name in given if name in choices]
        for name in given:
            if strict and len(runs) and name not in choices:
                raise InputError(f"{option(keyword)}: the probe has no '{name}'. {suggestion(name, choices)}")
    by, cluster = (next(iter(kept[keyword]), None) for keyword in _FIELDS)
    by = None if by in (*_RUN, "band") else by  # every table has those already
    return replace(options, axis=tuple(kept["axis"]), exclude=tuple(kept["exclude"]), by=by, cluster=cluster)


def _groups(probed: Probed, runs: pd.DataFrame, options: Options, k: int) -> Iterator[tuple[dict[str, object], Group]]:
    complete = dict(list(probed.entries[probed.entries["status"] == "ok"].groupby(_RUN)))
    predictions = dict(list(probed.predictions.groupby(_RUN)))
    for run in runs.to_dict("records"):
        labels = {name: run[name] for name in _RUN}
        if (key := tuple(labels.values())) not in complete:
            continue
        own, made = complete[key].set_index(_ENTRY, drop=False), predictions[key]
        ranks = made.pivot(index=_ENTRY, columns="template", values="rank").loc[own.index, json.loads(run["templates"])]
        best = made.sort_values("rank", kind="stable").drop_duplicates(_ENTRY).set_index(_ENTRY)
        own = own.join(best[["sentence", "predictions", "answer"]]).assign(
            unknown_rank=made.groupby(_ENTRY)["unknown_rank"].min().astype(float),
            cluster=pd.factorize(_clusters(own, options.cluster), sort=True)[0],
        )
        group = Group(own.reset_index(drop=True), ranks.reset_index(drop=True), k, options)
        if options.by is None:
            yield labels, group
        for value in sorted(set(own[options.by])) if options.by else ():
            yield labels | {str(options.by): value}, group.where(group.entries[options.by] == value)


def _clusters(own: pd.DataFrame, column: str | None) -> pd.Series:
    if column == "targets":
        return own["targets"].map(lambda text: "\t".join(sorted(json.loads(text))))
    return own["keyword"]  # as a noun and as an adjective, it makes the same sentences


def _where(labels: dict[str, object]) -> str:
    names = {"hypernym": phrase("hypernyms"), "antonym": phrase("antonyms"), "cohyponym": phrase("co-hyponyms")}
    languages = {"en": phrase("in English"), "ja": phrase("in Japanese")}
    model, language, relation = (str(labels[name]) for name in _RUN)
    what = phrase(
        "{relation} {language}",
        relation=names.get(relation, relation),
        language=languages.get(language, f"({language})"),
    )
    return joined([model, what, *(f"{name} {value}" for name, value in labels.items() if name not in _RUN)], ", ")


def _placed(places: list[str], note: Note) -> Note:
    return note.within(joined(places, "; "))


def _data_notes(probed: Probed, runs: pd.DataFrame, options: Options) -> list[Note]:
    notes: list[Note] = []
    shown = probed.entries.merge(runs[_RUN])
    sources = shown.groupby(_RUN)["source"].unique()
    for run in runs.to_dict("records"):
        found: list[Note] = []
        if run["missing"]:
            template = "Left out, for want of predictions: {entries}."
            text = Caution("missing_predictions", template, entries=counted_entries(run["missing"]))
            found.append(text.then(phrase("Run them with jcbench probe run.")))
        if run["unanswerable"]:
            template = "Left out, since no target is one token for the model: {entries} of {total:,}."
            left, total = counted_entries(run["unanswerable"]), run["ok"] + run["missing"] + run["unanswerable"]
            found.append(Note("unanswerable_entries", template, entries=left, total=total))
        files = sources.get(tuple(run[name] for name in _RUN), [])
        if len(files) > 1 and options.by != "source":
            template = "The entries of {files} are pooled; --by source parts them."
            found.append(Note("sources_pooled", template, files=listing(sorted(files))))
        notes += [_placed([_where({name: run[name] for name in _RUN})], text) for text in found]
    scored = shown[shown["status"] == "ok"]
    if len(scored):
        template = "A keyword's band is high if its count is 100 or more, mid from 10 to 99, and low below 10."
        notes.append(Note("method", template))
    if (scored["band"] == "unknown").any():
        template = "Unknown keywords have no count. They need not be rare, and the trend leaves them out."
        notes.append(Note("unknown_frequency", template))
    if _models_differ(scored, runs):
        template = "The models were not scored on the same entries and templates, so compare them with care."
        notes.append(Caution("entries_differ", template))
    if options.cluster == "targets":
        notes.append(Note("clustered", "Entries that have the same targets are resampled together."))
    return notes


def _models_differ(scored: pd.DataFrame, runs: pd.DataFrame) -> bool:
    asked = scored.merge(runs[[*_RUN, "templates"]])
    hashes = pd.util.hash_pandas_object(asked[["keyword", "targets", "templates"]], index=False)
    sums = hashes.groupby([asked[name] for name in _RUN]).sum()
    return bool((sums.groupby(level=["language", "relation"]).nunique() > 1).any())
