"""Do the judges agree?"""

from collections.abc import Iterator
from typing import Unpack

from ...analysis.options import StudyOptions
from ...importers.sources import Source
from ...language import Phrase, phrase
from ...results.result import Result
from ..declaration import Study, has_values, study_function
from ..inputs import Inputs
from .coefficients import coefficients_of
from .figures import figures


@study_function
def agreement(source: Source, **options: Unpack[StudyOptions]) -> Result:
    """Krippendorff's alpha, intraclass correlations and Fleiss's kappa, overall and by criterion."""
    return coefficients_of(Inputs.read(source, options).scores)


def _methods(result: Result) -> Iterator[Phrase]:
    table = result.table
    if has_values(table[table["statistic"] == "alpha_ordinal"], "estimate"):
        yield phrase(
            "Agreement between judges was measured by Krippendorff's alpha and Fleiss's kappa, with the answer as the "
            "unit."
        )
    if result.says("rotated_iccs"):
        yield phrase("Intraclass correlations came from variance components, since the judges took turns by item.")
    elif has_values(table[table["statistic"].str.startswith("icc")], "estimate"):
        yield phrase("Intraclass correlations (Shrout and Fleiss, 1979) used the answers that every judge scored.")


STUDY = Study(
    name="agreement",
    order=10,
    question=phrase("Do the judges agree?"),
    title=phrase("Agreement"),
    function=agreement,
    needs="two judges",
    manual="#agreement",
    in_report=lambda inputs: coefficients_of(inputs.scores),
    figures=figures,
    methods=_methods,
    tables={
        "pairs": phrase("Each pair of judges"),
        "judges": phrase("Each judge's leniency, and agreement without it"),
        "within_models": phrase("Agreement within models"),
    },
)
