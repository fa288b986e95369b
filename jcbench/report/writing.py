"""From a source's contents to the report's files."""

from pathlib import Path

import pandas as pd

from ..analysis.options import Options
from ..errors import InputError, listing
from ..language import LANGUAGES
from ..results.result import Result
from ..results.result_set import Studied
from ..spec.dataset import Dataset
from ..store.output_files import check_writable, write_file
from .assets import INDEX, write_assets
from .contents import contents_of
from .every_study import every_study
from .page import page

_FIRST = ("agreement", "self-preference", "leaderboard", "experiment", "correlation")


def write_report_on(
    found: Dataset | pd.DataFrame, source: object, output: Path, options: Options, lang: str, assets: Path | None
) -> list[Result]:
    if lang not in LANGUAGES:
        raise InputError(f"--lang takes one of {listing(LANGUAGES)}, not '{lang}'.")
    check_writable(output)
    if assets is not None:
        check_writable(assets / INDEX)
    options = options.on(found) if isinstance(found, Dataset) else options
    results, selection = every_study(found, source, options)
    contents = contents_of(Studied(results, options.by), source, selection, options)
    write_file(output, page(contents, lang))
    if assets is not None:
        write_assets(contents, assets, lang)
    # Programs may take the results by position, so those that every release has given come first.
    ran = {result.study for result in results if len(result.table)}
    first = [name for name in _FIRST if name != "experiment" or name in ran]
    return sorted(results, key=lambda result: first.index(result.study) if result.study in first else len(first))
