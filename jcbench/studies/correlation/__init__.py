"""Do different measures rank the models alike?"""

from collections.abc import Iterator
from typing import Annotated, Unpack

import pandas as pd

from ...analysis.options import Help, StudyOptions
from ...errors import listing
from ...importers.sources import Source
from ...language import Phrase, phrase
from ...results.redaction import public
from ...results.result import Result
from ...stats.correlation import MOST_EXACT, RANDOM_PERMUTATIONS
from ..declaration import Study, has_values, study_function
from ..inputs import Inputs
from .axes import correlation_of_means, correlation_of_scores
from .figures import figures


@study_function
def correlation(
    source: Source,
    *,
    across: Annotated[str | None, Help("The column that holds the axes.", "COLUMN")] = None,
    **options: Unpack[StudyOptions],
) -> Result:
    """Spearman's rho between the models' means on each pair of axes. Also reads a model-by-axis table of means.

    `across` names the column whose values are the axes: by default `axis`, or failing that `criterion`.
    """
    return _correlation(Inputs.read(source, options, means=True), across)


def _correlation(inputs: Inputs, across: str | None = None) -> Result:
    if isinstance(inputs.contents, pd.DataFrame):
        return correlation_of_means(inputs.contents, inputs.options)
    return correlation_of_scores(inputs.scores, across)


def _methods(result: Result) -> Iterator[Phrase]:
    table = result.table.dropna(subset="rho")
    if table.empty:
        return
    axes = dict.fromkeys(table[["axis_a", "axis_b"]].to_numpy().ravel())
    yield phrase("The models' means on {axes} were correlated by Spearman's rho.", axes=listing(map(public, axes)))
    if table["n_models"].max() <= MOST_EXACT:
        yield phrase("Its p-values are exact permutation ones.")
    else:
        yield phrase(
            "Its p-values are exact up to {exact} models, and from {permutations:,} random permutations above.",
            exact=MOST_EXACT,
            permutations=RANDOM_PERMUTATIONS,
        )
    if (table["resampled"] == "models").all() and has_values(table, "ci_low"):
        yield phrase("Its 95% intervals use Fisher's z with the standard error of Bonett and Wright (2000).")
    elif has_values(table, "ci_low"):
        yield phrase(
            "Its intervals over items take the longer bootstrap percentile arm for both sides, and are extended "
            "against the resamples' drift."
        )


STUDY = Study(
    name="correlation",
    order=60,
    question=phrase("Do different measures rank the models alike?"),
    title=phrase("Correlations"),
    function=correlation,
    needs="two axes",
    manual="#correlation",
    reads=("scores", "means"),
    user_columns=("means",),
    minor=("p_value_t", "ci_models_low", "ci_models_high"),
    in_report=_correlation,
    figures=figures,
    methods=_methods,
    tables={
        "means": phrase("The means"),
        "reliability": phrase("Each axis's reliability"),
    },
)
