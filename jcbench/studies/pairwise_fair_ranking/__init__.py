"""The report's section for the fair ranking of pairwise verdicts."""

from dataclasses import replace
from functools import partial

from ...language import phrase
from .. import fair_ranking
from ..fair_ranking.figures import figures

STUDY = replace(
    fair_ranking.STUDY,
    name="pairwise-fair-ranking",
    order=6,
    question=phrase("Who wins head to head, whatever the bias?"),
    title=phrase("Fair ranking, head to head"),
    function=None,
    reads=("verdicts",),
    in_report=fair_ranking.of_verdicts,
    figures=partial(figures, study="pairwise-fair-ranking"),
)
