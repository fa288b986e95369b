"""From a source to the report's files."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from ..analysis.options import StudyOptions
from ..analysis.signatures import spelled_out
from ..errors import InputError, listing, option
from ..importers.sources import Source
from ..language import LANGUAGES
from ..results.result import Result, for_users
from ..results.result_set import ResultSet
from ..spec.paths import PathLike
from ..store.output_files import check_writable, write_file
from ..studies.inputs import Inputs
from .assets import INDEX, write_assets
from .contents import contents_of
from .every_study import every_study
from .page import page

# Programs may take the results by position, so a study that a later release adds comes after these.
_RELEASED = (
    *("agreement", "self-preference", "leaderboard", "experiment", "correlation", "controls", "compare", "length"),
    *("stability", "position", "pairwise-self-preference", "pairwise-leaderboard", "humans", "power", "items", "probe"),
)


@spelled_out
def write_report(
    source: Source,
    output: PathLike,
    *,
    lang: str = "en",
    assets: PathLike | None = None,
    pass_at: float | None = None,
    texts: bool = True,
    **options: Unpack[StudyOptions],
) -> list[Result]:
    """Writes every study that the data allow as one HTML file, in English or Japanese, and returns them.

    Into the folder `assets` go the figures as SVG, PNG and PDF, and the tables as LaTeX, Markdown and CSV.
    `pass_at` is as for `humans`. `texts=False` leaves out prompts, references, answers and reasons, for sharing.
    """
    folder = None if assets is None else Path(assets)
    results = report_files(source, Path(output), lang, folder, options, pass_at, texts)
    place = {name: float(at) for at, name in enumerate(_RELEASED)}
    if not results.ran("experiment"):
        place["experiment"] = place["controls"] + 0.5
    ordered = sorted(results.all, key=lambda result: place.get(result.study, len(place)))
    return list(map(for_users, ordered))


def report_files(
    source: Source,
    output: Path,
    lang: str,
    assets: Path | None,
    options: StudyOptions,
    pass_at: float | None = None,
    texts: bool = True,
) -> ResultSet:
    inputs = replace(Inputs.read(source, options, means=True), pass_at=pass_at)
    if lang not in LANGUAGES:
        raise InputError(f"{option('lang')} takes one of {listing(LANGUAGES)}, not '{lang}'.")
    check_writable(output)
    if assets is not None:
        check_writable(assets / INDEX)
    contents = contents_of(results := every_study(inputs), inputs, texts)
    if not texts and contents.explorer and contents.explorer.names_quote_texts:
        warnings.warn(
            "Some items or groups are named by their prompt or reference, which the report still shows.", stacklevel=2
        )
    write_file(output, page(contents, lang))
    if assets is not None:
        write_assets(contents, assets, lang)
    return results
