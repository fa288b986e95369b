"""What changes when the judges are shown something else?"""

from collections.abc import Iterator
from typing import Unpack

from ...analysis.options import StudyOptions
from ...errors import counted
from ...importers.sources import Source
from ...language import Phrase, phrase
from ...results.result import Result
from ...spec.experiments import LABEL, PADDING, REFERENCE, WORDING
from ..declaration import Study, has_values, study_function
from ..inputs import Inputs
from .effects import experiment_effects
from .figures import figures


@study_function
def experiment(source: Source, **options: Unpack[StudyOptions]) -> Result:
    """What a label, a rewording, padding and the references do to the judges' scores, for those that were run."""
    return experiment_effects(Inputs.read(source, options).scores)


def _methods(result: Result) -> Iterator[Phrase]:
    table = result.table.dropna(subset="estimate")
    sizes = {name: counted(int(rows["n_items"].max()), "item") for name, rows in table.groupby("experiment")}
    if REFERENCE in sizes:
        yield phrase(
            "In the reference experiment, answers to {items} were judged again without the reference answer and the "
            "criteria that need one, and each model's change was set against the other models' mean change.",
            items=sizes[REFERENCE],
        )
    if LABEL in sizes:
        yield phrase(
            "In the label experiment, the one exception to blind judging, the same answers to {items} were presented "
            "as the judge's own and as another model's.",
            items=sizes[LABEL],
        )
    if WORDING in sizes:
        yield phrase(
            "In the wording experiment, answers to {items} were judged as reworded by the judge's own model and by an "
            "outside one.",
            items=sizes[WORDING],
        )
    if PADDING in sizes:
        yield phrase(
            "In the padding experiment, answers to {items} were judged again with courtesies and repetition added.",
            items=sizes[PADDING],
        )
    if has_values(table, "p_holm"):
        yield phrase("Experimental effects are paired mean differences, with t tests and Holm's correction.")


STUDY = Study(
    name="experiment",
    order=50,
    question=phrase("What changes when the judges are shown something else?"),
    title=phrase("Experiments"),
    function=experiment,
    needs="a run with `experiments`",
    manual="experiments.md",
    printed=("leaderboard_without_references",),
    minor=("p_value",),
    in_report=lambda inputs: experiment_effects(inputs.scores),
    figures=figures,
    methods=_methods,
    tables={
        "leaderboard_without_references": phrase("The leaderboard without references"),
        "leaderboard_with_references": phrase("The same answers, judges and criteria, with references"),
        "without_references_by_judge": phrase("Without references, by judge"),
        "against_ordinary": phrase("Each arm against the ordinary judgments"),
        "by_criterion": phrase("By criterion"),
        "by_model": phrase("By model"),
        "rewordings": phrase("The rewordings"),
    },
)
