"""Does a judge favour its own model?"""

from collections.abc import Iterator
from typing import Annotated, Unpack

from ...analysis.options import Help, StudyOptions
from ...importers.sources import Source
from ...language import Phrase, phrase
from ...results.result import Result
from ..declaration import Study, has_values, study_function
from ..inputs import Inputs
from .figures import figures
from .score_audit import audit_scores
from .sentences import shared_methods
from .verdict_effects import audit_verdicts


@study_function
def self_preference(
    source: Source,
    *,
    placebos: Annotated[bool, Help("The placebo test.")] = True,
    margin: Annotated[float | None, Help("The largest negligible bias.", "POINTS")] = None,
    details: bool = True,
    pairwise: Annotated[bool, Help("Use the pairwise verdicts.")] = False,
    **options: Unpack[StudyOptions],
) -> Result:
    """How many points each judge adds to its own model's answers, relative to the rest of the panel.

    `judge` audits only that one.
    `own={judge: model}` and `family={name: family}` say who is related where names do not. `margin` is the
    largest negligible bias, in points. `details=False` gives only the table, `panel_wide` and `families`, and skips
    the checks. With `pairwise`, or where the source holds only pairwise verdicts, it is estimated from those.
    """
    judge = options.pop("judge", None)
    inputs = Inputs.read(source, options)
    if pairwise or inputs.dataset.only_verdicts:
        return audit_verdicts(inputs.dataset, inputs.options, judge, placebos, margin, winner=details)
    return inputs.noting_verdicts(audit_scores(inputs.scores, judge, placebos, margin, details, winner=details))


def _methods(result: Result) -> Iterator[Phrase]:
    table = result.table
    yield phrase(
        "A judge's difference from the panel was not identifiable from the scores."
        if not has_values(table, "estimate")
        else "Self-preference was estimated as differential item functioning in a graded response model (Samejima, "
        "1969): each answer has a latent quality, and each judge its own slope, thresholds and shifts for its own and "
        "related models. The model was fitted by marginal maximum likelihood with weak priors. The effect is given in "
        "score points, relative to the judges outside the family, with a t interval from a cluster-robust "
        "standard error."
    )
    yield from shared_methods(table)


STUDY = Study(
    name="self-preference",
    order=20,
    question=phrase("Does a judge favour its own model?"),
    title=phrase("Self-preference"),
    function=self_preference,
    needs="a judge that also answered, and one of another family",
    manual="#self-preference",
    in_report=lambda inputs: audit_scores(inputs.scores),
    figures=figures,
    methods=_methods,
    tables={
        "relatives": phrase("Who is related to whom"),
        "kinship": phrase("The family of each model and judge"),
        "panel_wide": phrase("The whole panel's bias"),
        "families": phrase("Each family of judges"),
        "at_equal_length": phrase("The bias at equal length"),
        "effects": phrase("Own and family effects"),
        "placebos": phrase("Placebos: the same estimate for unrelated models"),
        "simpler_measures": phrase("Simpler measures, which raise false alarms when the own model is the best"),
        "by_criterion": phrase("By criterion"),
        "by_axis": phrase("By axis"),
        "against_people": phrase("With people as the only reference"),
        "consequence": phrase("The leader under other panels"),
        "without_own_family": phrase("Leaderboards without the judges' own families"),
        "reference_overlap": phrase("Overlap with the reference answers"),
        "broken_answers": phrase("Broken answers"),
        "with_and_without_broken": phrase("Results with and without broken answers"),
    },
)
