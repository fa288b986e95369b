"""Is one model better than another, item by item? The report asks it of each tuned model and its base."""

from collections.abc import Iterator
from typing import Annotated, Unpack

from ...analysis.options import Help, Pairs, StudyOptions
from ...analysis.options import pairs as pairs_of
from ...errors import counted
from ...importers.sources import Source
from ...language import Phrase, phrase
from ...results.result import Result
from ..declaration import Study, has_values, study_function
from ..inputs import Inputs
from .differences import compare_pairs, tuned_against_base
from .figures import figures


@study_function
def compare(
    source: Source,
    *,
    pairs: Annotated[Pairs, Help("Only this pair.", "A=B", True)] = None,
    **options: Unpack[StudyOptions],
) -> Result:
    """Differences between models, paired by item. Naming `pairs` keeps Holm's correction to those."""
    return compare_pairs(Inputs.read(source, options).scores, pairs_of(pairs, "pairs", "A", "B"))


def _methods(result: Result) -> Iterator[Phrase]:
    if has_values(result.table, "p_value"):
        yield phrase(
            "Models were compared on paired items by Wilcoxon's signed-rank test, with Holm's correction over {tests}.",
            tests=counted(result.table["p_value"].notna().sum(), "comparison"),
        )


STUDY = Study(
    name="compare",
    order=70,
    question=phrase("Did tuning help?"),
    title=phrase("Base and tuned"),
    function=compare,
    needs="any two models; the report takes each tuned one and its base",
    manual="#compare",
    minor=("p_value", "effect_r"),
    in_report=lambda inputs: tuned_against_base(inputs.scores),
    figures=figures,
    methods=_methods,
)
