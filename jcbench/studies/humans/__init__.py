"""Do the judges score as people do?"""

from collections.abc import Iterator
from typing import Annotated, Unpack

from ...analysis.options import Help, StudyOptions
from ...importers.sources import Source
from ...language import Phrase, phrase
from ...results.result import Result
from ..declaration import Study, has_values, study_function
from ..inputs import Inputs
from .figures import figures
from .validity import against_humans


@study_function
def humans(
    source: Source,
    *,
    epsilon: Annotated[float | None, Help("The annotator test's handicap.", "E")] = None,
    pass_at: Annotated[float | None, Help("The lowest score that passes.", "SCORE")] = None,
    precision: Annotated[float | None, Help("The half-width of interval to budget ratings for.", "POINTS")] = None,
    **options: Unpack[StudyOptions],
) -> Result:
    """The judges against people, and model means corrected by people's ratings.

    `epsilon` is the handicap that the alternative annotator test grants a judge for being cheaper. `pass_at` turns a
    graded scale into passes and fails. `details["budget"]` has the further ratings that would give intervals of
    ± `precision`, a twentieth of the scale if left out, or settle first place.
    """
    return against_humans(Inputs.read(source, options).scores, epsilon, pass_at, precision)


def _methods(result: Result) -> Iterator[Phrase]:
    if has_values(result.table, "spearman"):
        yield phrase("Judges were compared with people's mean rating of the same answers by Spearman's rho.")
    if has_values(test := result.details.get("annotator_test"), "passes") and test is not None:
        yield phrase(
            "Whether a judge could replace a person was decided by the alternative annotator test (Calderon et al., "
            "2025), with a margin of {epsilon:g}.",
            epsilon=test["epsilon"].iloc[0],
        )
    if has_values(result.details.get("corrected_means"), "mean"):
        yield phrase(
            "Model means were corrected with people's ratings by prediction-powered inference (Angelopoulos et al., "
            "2023), whose intervals are analytic."
        )
    if "confusion" in result.details:
        for mark in {note.values.get("mark") for note in result.notes if note.kind == "pass_mark"}:
            yield (
                phrase("An answer passed if it passed on every criterion.")
                if mark is None
                else phrase("A graded score of {mark:g} or more was taken for a pass.", mark=mark)
            )
        yield phrase(
            "Passes and fails were compared with people's majority verdict by sensitivity and specificity, with "
            "intervals after Korn and Graubard (1998), and by Cohen's kappa."
        )
    if has_values(result.details.get("pass_rates"), "corrected"):
        yield phrase(
            "Pass rates were corrected in the same way, model by model, without assuming that the judges err alike "
            "on all models."
        )
    if any(has_values(result.details.get("budget"), f"more_for_{goal}") for goal in ("precision", "first")):
        yield phrase(
            "Further ratings were budgeted by scaling the part of each variance that is due to the rated sample, with "
            "80% power for first place."
        )


STUDY = Study(
    name="humans",
    order=130,
    question=phrase("Do the judges score as people do?"),
    title=phrase("People"),
    function=humans,
    needs="some ratings by people",
    manual="humans.md",
    in_report=lambda inputs: against_humans(inputs.scores, pass_at=inputs.pass_at),
    figures=figures,
    methods=_methods,
    tables={
        "confusion": phrase("Each judge's passes and fails against people's"),
        "pass_rates": phrase("Pass rates corrected for the judges' errors"),
        "budget": phrase("How many more answers people should rate"),
        "leniency": phrase("How far above people each judge scores"),
        "between_people": phrase("People against each other"),
        "beside_people": phrase("Each judge in a person's place"),
        "annotator_test": phrase("The alternative annotator test"),
        "annotator_test_by_person": phrase("The alternative annotator test, by person"),
        "corrected_means": phrase("Means corrected by people's ratings"),
        "corrected_leads": phrase("The leader's corrected leads"),
    },
)
