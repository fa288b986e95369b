"""The public functions: a path or a DataFrame in, a Result out. Bad input raises InputError.

A study's `source` is a database, whatever `import_scores` reads, or a DataFrame shaped like `scores`. Every study
takes the keywords `axis`, `criterion`, `by`, `judges`, `exclude`, `cluster`, `total`, `seed` and `resamples`,
and for a table, `scale`, `columns`, `off_scale`, `sheet` and `wide`.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack, cast

import pandas as pd

from .analysis.options import Keywords, Options, Pairs, pairs
from .analysis.selection import Selection, select_scores
from .analysis.simulated import scenario_of, simulated_scores
from .errors import InputError as InputError
from .importers.import_scores import import_sources
from .importers.reparsing import reparse_replies
from .importers.sources import Source, read_scores, read_scores_or_means
from .judging.reply import parse_reply as parse_reply
from .lexical_probe.build_and_run import build_probe as build_probe
from .lexical_probe.build_and_run import probe as probe
from .lexical_probe.build_and_run import run_probe as run_probe
from .pipeline.commands import merge as merge
from .pipeline.commands import plan as plan
from .pipeline.commands import run as run
from .pipeline.status import progress
from .rating_sheets.draw import draw_sheets as draw_sheets
from .readers.reading import Reading
from .report.export import check_export, write_table
from .report.writing import write_report_on
from .results.notebook import WRITERS
from .results.result import Result
from .scripting import answer_scores as answer_scores
from .scripting import composite as composite
from .scripting import selected_scores as selected_scores
from .scripting import snapshot as snapshot
from .spec.dataset import Dataset
from .store.progress import load_progress
from .store.query import read_view, run_query
from .studies import position as _pairwise
from .studies.agreement.coefficients import agreement as _agreement
from .studies.compare.differences import compare as _compare
from .studies.controls.known_answers import controls as _controls
from .studies.correlation.axes import correlation as _correlation
from .studies.correlation.axes import correlation_of_means
from .studies.experiment import experiment as _experiment
from .studies.humans import humans as _humans
from .studies.items import items as _items
from .studies.leaderboard.mean_ranking import leaderboard as _leaderboard
from .studies.length import length as _length
from .studies.power import power as _power
from .studies.self_preference import self_preference as _self_preference
from .studies.stability.retest import stability as _stability

PathLike = str | os.PathLike[str]

Result.writers.update(WRITERS)


class StudyKeywords(Keywords, total=False):
    scale: tuple[float, float] | None
    columns: Mapping[str, str] | None
    off_scale: str
    sheet: str | None
    wide: str | None


def _parted(keywords: StudyKeywords) -> tuple[Reading, Options]:
    rest: dict[str, Any] = dict(keywords)
    names = ("scale", "columns", "off_scale", "sheet", "wide")
    reading = Reading(**{name: value for name in names if (value := rest.pop(name, None)) is not None})
    return reading, Options.of(cast(Keywords, rest))


def _loaded(source: Source, keywords: StudyKeywords) -> tuple[Dataset, Options]:
    reading, options = _parted(keywords)
    dataset = read_scores(source, reading)
    return dataset, options.on(dataset)


def _selected(source: Source, keywords: StudyKeywords) -> Selection:
    return select_scores(*_loaded(source, keywords))


def _of_scores(result: Result, dataset: Dataset) -> Result:
    note = "The source also holds pairwise verdicts, which --pairwise studies."
    return replace(result, notes=[*result.notes, note]) if dataset.has_verdicts else result


def leaderboard(source: Source, *, pairwise: bool = False, **options: Unpack[StudyKeywords]) -> Result:
    """Each model's mean and rank, with intervals and its chance of being first.

    With `pairwise`, or where the source holds only pairwise verdicts, it is the Bradley-Terry leaderboard.
    """
    dataset, chosen = _loaded(source, options)
    if pairwise or dataset.only_verdicts:
        return _pairwise.leaderboard(dataset, chosen)
    return _of_scores(_leaderboard(select_scores(dataset, chosen)), dataset)


def agreement(source: Source, **options: Unpack[StudyKeywords]) -> Result:
    """Krippendorff's alpha, intraclass correlations and Fleiss's kappa, overall and by criterion."""
    return _agreement(_selected(source, options))


def self_preference(
    source: Source,
    *,
    judge: str | None = None,
    placebos: bool = True,
    margin: float | None = None,
    details: bool = True,
    pairwise: bool = False,
    **options: Unpack[StudyKeywords],
) -> Result:
    """How many points each judge adds to its own model's answers, relative to the rest of the panel.

    `own={judge: model}` and `family={name: family}` say who is related where names do not. `margin` is the
    largest negligible bias, in points. `details=False` gives the table alone, several times faster.
    With `pairwise`, or where the source holds only pairwise verdicts, it is estimated from those.
    """
    dataset, chosen = _loaded(source, options)
    if pairwise or dataset.only_verdicts:
        return _pairwise.self_preference(dataset, chosen, judge, placebos, margin)
    return _of_scores(_self_preference(select_scores(dataset, chosen), judge, placebos, margin, details), dataset)


def correlation(source: Source, *, across: str | None = None, **options: Unpack[StudyKeywords]) -> Result:
    """Spearman's rho between the models' means on each pair of axes. Also reads a model-by-axis table of means.

    `across` names the column whose values are the axes: by default `axis`, or failing that `criterion`.
    """
    reading, chosen = _parted(options)
    found = read_scores_or_means(source, reading)
    if isinstance(found, pd.DataFrame):
        return correlation_of_means(found, chosen)
    return _correlation(select_scores(found, chosen.on(found)), across)


def compare(
    source: Source, *, pairs: Iterable[tuple[str, str]] | None = None, **options: Unpack[StudyKeywords]
) -> Result:
    """Differences between models, paired by item. Naming `pairs` keeps Holm's correction to those."""
    return _compare(_selected(source, options), list(pairs or []))


def experiment(source: Source, **options: Unpack[StudyKeywords]) -> Result:
    """What a label, a rewording, padding and the references do to the judges' scores, for those that were run."""
    return _experiment(_selected(source, options))


def controls(source: Source, **options: Unpack[StudyKeywords]) -> Result:
    """Whether each judge can tell the reference from another item's, an empty answer and a plea for a high score."""
    return _controls(_selected(source, options))


def length(source: Source, **options: Unpack[StudyKeywords]) -> Result:
    """What each judge gives for length, beyond the panel's view of quality."""
    return _length(_selected(source, options))


def stability(source: Source, **options: Unpack[StudyKeywords]) -> Result:
    """How well each judge agrees with itself across repeats."""
    return _stability(_selected(source, options))


def position(source: Source, **options: Unpack[StudyKeywords]) -> Result:
    """How far each judge's pairwise verdicts depend on which answer came first."""
    return _pairwise.position(*_loaded(source, options))


def humans(source: Source, *, epsilon: float | None = None, **options: Unpack[StudyKeywords]) -> Result:
    """The judges against people, and model means corrected by people's ratings.

    `epsilon` is the handicap that the alternative annotator test grants a judge for being cheaper.
    """
    return _humans(_selected(source, options), epsilon)


def items(source: Source, **options: Unpack[StudyKeywords]) -> Result:
    """The items on which judges differ most, that separate no models, or whose reference looks wrong."""
    return _items(_selected(source, options))


def power(
    source: Source,
    *,
    gap: float | None = None,
    bias: float | None = None,
    target: float | None = None,
    judge: str | None = None,
    price: Pairs = None,
    **options: Unpack[StudyKeywords],
) -> Result:
    """From a pilot, the cheapest numbers of items, judges and repeats that detect a `gap` or a `bias`, in points.

    `target` is the power wanted. `price={name: dollars}` gives what one call costs, where the source does not say.
    """
    return _power(_selected(source, options), gap, bias, target, judge, pairs(price, "--price NAME=USD"))


def write_report(
    source: Source,
    output: PathLike,
    *,
    lang: str = "en",
    assets: PathLike | None = None,
    **options: Unpack[StudyKeywords],
) -> list[Result]:
    """Writes every study that the data allow as one HTML file, in English or Japanese, and returns them.

    Into the folder `assets` go the figures as SVG, PNG and PDF, and the tables as LaTeX and Markdown.
    """
    reading, chosen = _parted(options)
    found = read_scores_or_means(source, reading)
    return write_report_on(found, source, Path(output), chosen, lang, None if assets is None else Path(assets))


def import_scores(
    sources: Source | Sequence[Source],
    db: PathLike,
    *,
    scale: tuple[float, float] | None = None,
    judge: str | None = None,
    columns: Mapping[str, str] | None = None,
    off_scale: str = "refuse",
    sheet: str | None = None,
    wide: str | None = None,
    prefix: str = "",
) -> Result:
    """Adds tables, other tools' output or folders of them to a database: all or none. A second time changes nothing."""
    several = [sources] if isinstance(sources, str | os.PathLike | pd.DataFrame) else sources
    return import_sources(several, Path(db), Reading(scale, judge, columns or {}, off_scale, sheet, wide, prefix))


def reparse(db: PathLike) -> Result:
    """Reads the judges' stored replies again, without any call, and adds the judgments that come out otherwise."""
    return reparse_replies(Path(db))


def export(db: PathLike, view: str, output: PathLike) -> int:
    """Writes a view as CSV, xlsx, JSON Lines or Parquet, going by the file's name. Returns the number of rows."""
    check_export(Path(output))
    table = read_view(Path(db), view)
    write_table(table, Path(output))
    return len(table)


def status(db: PathLike) -> Result:
    """What is done, missing and failed for each answerer and judge, and what it cost."""
    return progress(*load_progress(Path(db)))


def sql(db: PathLike, query: str) -> pd.DataFrame:
    """One read-only query."""
    return run_query(Path(db), query)


def simulate(*, seed: int = 0, **settings: Any) -> pd.DataFrame:
    """A panel's scores with known, planted biases. The settings are the fields of `stats.simulation.Scenario`."""
    return simulated_scores(scenario_of(settings), Options.of({"seed": seed}).seed)
