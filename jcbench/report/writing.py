"""Running every study that the data allow, and writing the report on them."""

from pathlib import Path

import pandas as pd

from ..analyses.agreement import agreement
from ..analyses.correlation import correlation, correlation_of_means
from ..analyses.experiment import experiment, has_experiments
from ..analyses.leaderboard import leaderboard
from ..analyses.options import Options
from ..analyses.result import Result
from ..analyses.selection import select_scores
from ..analyses.self_preference import self_preference
from ..spec.dataset import Dataset
from .html import write_html


def write_report_on(
    found: Dataset | pd.DataFrame, source: object, output: Path, options: Options, lang: str, assets: Path | None
) -> list[Result]:
    name = "a DataFrame" if isinstance(source, pd.DataFrame) else Path(str(source)).name
    if isinstance(found, pd.DataFrame):
        results, selection = [correlation_of_means(found, options)], None
    else:
        selection = select_scores(found, options.on(found))
        audit = self_preference(selection, judge=None, placebos=True, margin=None, details=True)
        results = [agreement(selection), audit, leaderboard(selection)]
        results += [experiment(selection)] if has_experiments(selection) else []
        results.append(correlation(selection, None))
    write_html(output, name, results, selection, selection.options if selection else options)
    return results
