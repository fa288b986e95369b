"""The probe's public functions: build entries, and put them to a model."""

import importlib.util
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from ..analysis.options import Names, names
from ..errors import InputError, counted, listing, option, suggestion, whole_number
from ..language import Note
from ..results.result import Result, frame
from ..spec.keywords import Help, Seed
from ..spec.paths import PathLike, Paths, as_paths
from . import entry_files
from . import templates as wording
from .entries import BANDS, DEFAULT_MODELS, RELATIONS, Entry, counted_entries, language_name, relation_name
from .entries import sample as drawn
from .prediction import Job, Progress, run_job

if TYPE_CHECKING:
    from .masked_model import MaskedModel

Model = Annotated[
    PathLike | None, Help("A masked model's Hugging Face id or folder; by default the language's BERT.", "ID")
]
Relation = Annotated[Names, Help("Only this relation, such as antonym.", "NAME", True)]
Sample = Annotated[int | None, Help("A seeded sample of N entries per relation and band.", "N", least=1)]
Revision = Annotated[str | None, Help("The model's branch, tag or commit on the hub.", "REF")]
Trust = Annotated[bool, Help("Let the model run code of its own.")]


def build_probe(
    output: PathLike,
    *,
    language: Annotated[str, Help("The entries' language.", "en|ja", alias="--lang")] = "en",
    model: Model = None,
    relation: Relation = None,
    wordnet: Annotated[Paths, Help("WordNet's folder or archive; else downloaded.", "PATH", True, kind=Path)] = None,
    counts: Annotated[PathLike | None, Help("A list of words and how often each occurs.", "FILE", kind=Path)] = None,
    corpus: Annotated[Paths, Help("Text, or a folder of it, to count keywords in.", "PATH", True, kind=Path)] = None,
    recipe: Annotated[
        str | None, Help("How far targets may lie; wnlampro in English, direct in Japanese.", "wnlampro|direct")
    ] = None,
    sample: Sample = None,
    seed: Seed = 0,
    revision: Revision = None,
    trust_remote_code: Trust = False,
) -> Result:
    """Writes entries from WordNet whose targets are one token for `model`. The table counts them by band.

    Keywords get their bands from `counts`, a list of words and counts, or from `corpus`, text that is counted here.
    `wordnet` names folders or archives; left out, WordNet is downloaded.
    """
    path, language, seed = Path(output), language_name(language), whole_number("seed", seed, 0)
    entry_files.check_output(path)
    if language not in DEFAULT_MODELS:
        raise InputError(f"{option('language')} takes {listing(DEFAULT_MODELS)}, not '{language}'.")
    if counts is not None and as_paths(corpus):
        raise InputError(f"Give {option('counts')} or {option('corpus')}, not both.")
    if any(path.resolve() == given.resolve() for given in as_paths(counts) + as_paths(corpus)):
        raise InputError(f"{path}: the entries would overwrite it. Name another file with {option('output')}.")
    relations = _relations(relation, RELATIONS)
    sample = None if sample is None else whole_number("sample", sample, 1)
    _require("nltk")
    from .wordnet_entries import build

    masked = _model(model or DEFAULT_MODELS[language], revision, trust_remote_code)
    listed = None if counts is None else Path(counts)
    entries = build(language, relations, recipe, masked, as_paths(wordnet), listed, as_paths(corpus))
    entries = entries if sample is None else drawn(entries, sample, seed)
    if not entries:
        raise InputError(f"No entry has enough targets that are one token for {masked.name}. Choose another model.")
    entry_files.write_entries(sorted(entries, key=lambda entry: entry.key), path)
    sizes = Counter((entry.relation, entry.band) for entry in entries)
    table = frame({"relation": name} | {band: sizes[name, band] for band in BANDS} for name in relations)
    notes = []
    if counts is None and not as_paths(corpus):
        notes.append(Note("no_counts", "Without --counts or --corpus, every keyword's band is unknown."))
    elif unknown := table["unknown"].sum():
        template = "{keywords} had no count. Their band is unknown, which does not mean rare."
        notes.append(Note("uncounted_keywords", template, keywords=counted(unknown, "keyword")))
    summary = Note("entries_written", "Wrote {entries} to {path}.", entries=counted_entries(len(entries)), path=path)
    return Result("probe build", table, notes=notes, summary=[summary])


def run_probe(
    entries: PathLike,
    db: PathLike,
    *,
    model: Model = None,
    templates: Annotated[
        PathLike | None, Help("By default wnlampro for a WNLaMPro file, otherwise slides.", "slides|wnlampro|FILE")
    ] = None,
    relation: Relation = None,
    language: Annotated[
        str | None, Help("The entries' language, if the file is silent.", "CODE", alias="--lang")
    ] = None,
    split: Annotated[str | None, Help("Of a WNLaMPro file; test if left out.", "test|dev|all")] = None,
    sample: Sample = None,
    seed: Seed = 0,
    name: Annotated[str | None, Help("What the results call the model.", "NAME")] = None,
    device: Annotated[str | None, Help("Such as cpu or cuda:1; by default a GPU if any.", "NAME")] = None,
    revision: Revision = None,
    trust_remote_code: Trust = False,
    progress: Progress | None = None,
) -> Result:
    """Has a masked model fill each template for each entry, and stores what `db` does not hold yet.

    `templates` is "slides", "wnlampro" or a file. `sample` is the most entries of each relation and band to run.
    """
    path, seed = Path(entries), whole_number("seed", seed, 0)
    sample = None if sample is None else whole_number("sample", sample, 1)
    found = entry_files.read_entries(path, language_name(language) if language else None, split)
    relations = _relations(relation, list(dict.fromkeys(entry.relation for entry in found.entries)))
    chosen = [entry for entry in found.entries if entry.relation in relations]
    languages = sorted({entry.language for entry in chosen})
    sentences = _templates(templates or ("wnlampro" if found.is_wnlampro and languages == ["en"] else "slides"), chosen)
    if model is None and (len(languages) > 1 or languages[0] not in DEFAULT_MODELS):
        raise InputError(
            f"{path}: there is no default model for entries in {listing(languages)}. Give {option('model')}."
        )
    masked = _model(model or DEFAULT_MODELS[languages[0]], revision, trust_remote_code)
    job = Job(path.name, found.entries, chosen if sample is None else drawn(chosen, sample, seed), sentences)
    done = run_job(job, masked, name or masked.name, Path(db), device, progress)
    row = {"model": name or masked.name, "n_entries": len(job.entries)}
    reused = f" and found {done.reused:,} done already" if done.reused else ""
    summary = Note(
        "sentences_filled",
        "Filled {sentences}{reused}, for {entries}. Database: {db}",
        sentences=counted(done.predicted, "sentence"),
        reused=reused,
        entries=counted_entries(len(job.entries)),
        db=db,
    )
    table = frame([row | {"predicted": done.predicted, "reused": done.reused}])
    return Result("probe run", table, notes=found.notes + done.notes, summary=[summary])


def _require(*modules: str) -> None:
    if lacking := [module for module in modules if importlib.util.find_spec(module) is None]:
        raise InputError(f"The probe needs {listing(lacking)}. Install jcbench with its extra: jcbench[probe].")


def _model(name: PathLike, revision: str | None, trust_remote_code: bool) -> "MaskedModel":
    _require("torch", "transformers")
    from .masked_model import MaskedModel

    return MaskedModel(os.fspath(name), revision, trust_remote_code)


def _relations(given: Names, known: Sequence[str]) -> list[str]:
    chosen = list(dict.fromkeys(relation_name(part) for text in names(given) for part in text.split(",")))
    for name in chosen:
        if name not in known:
            raise InputError(f"{option('relation')}: there is no '{name}'. {suggestion(name, known)}")
    return chosen or list(known)


def _templates(choice: PathLike, entries: Sequence[Entry]) -> Mapping[tuple[str, str], list[str]]:
    wanted = sorted({(entry.language, entry.relation) for entry in entries})
    own = None
    if choice not in wording.SETS:
        if not Path(choice).exists():
            raise InputError(
                f"{option('templates')}: '{choice}' is neither a file nor a set ({listing(wording.SETS)})."
            )
        own = wording.read_templates(Path(choice), sorted({relation for _, relation in wanted}))
    found = {}
    for language, relation in wanted:
        texts = (wording.shipped(str(choice), language) if own is None else own).get(relation)
        if not texts:
            raise InputError(
                f"'{choice}' has no templates for {relation} in {language}. Give a file that has with "
                f"{option('templates')}, or choose other relations with {option('relation')}."
            )
        found[language, relation] = list(dict.fromkeys(texts))
    return found
