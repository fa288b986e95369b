"""Does a judge favour its own model head to head?"""

from collections.abc import Iterator
from functools import partial

from ...language import Phrase, phrase
from ...results.result import Result
from ..declaration import Study, has_values
from ..self_preference.figures import figures
from ..self_preference.sentences import guard_methods
from ..self_preference.verdict_effects import audit_verdicts


def _methods(result: Result) -> Iterator[Phrase]:
    table = result.table
    if not has_values(table, "estimate"):
        yield phrase("Self-preference was not identifiable from the pairwise verdicts.")
        return
    yield phrase(
        "In the pairwise verdicts, self-preference was estimated by a latent-quality model in which each judge has "
        "its own slope, position term, tie threshold and shifts for its own and related models, fitted by composite "
        "likelihood. The effect is given in percentage points of win rate, with a t interval from a cluster-robust "
        "standard error."
    )
    yield from guard_methods(table)


STUDY = Study(
    name="pairwise-self-preference",
    order=110,
    question=phrase("Does a judge favour its own model head to head?"),
    title=phrase("Self-preference, head to head"),
    function=None,
    reads=("verdicts",),
    figures=partial(figures, study="pairwise-self-preference"),
    in_report=lambda inputs: audit_verdicts(inputs.dataset, inputs.options) if inputs.dataset.has_verdicts else None,
    methods=_methods,
    tables={
        "relatives": phrase("Who is related to whom"),
        "families": phrase("The family of each model and judge"),
        "effects": phrase("Own and family effects"),
        "win_rates": phrase("The own model's plain win rate, by its judge and by the others"),
        "placebos": phrase("Placebos: the same estimate for unrelated models"),
        "without_own_family": phrase("Leaderboards without the judges' own families"),
    },
)
