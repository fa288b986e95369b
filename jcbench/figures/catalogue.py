"""Which figures each study has."""

from collections.abc import Callable, Iterator
from functools import partial

from ..results.result_set import Studied
from . import OLD_models as models
from . import OLD_panel as panel
from . import OLD_probe as probe
from . import checks
from .figure import Figure

MOST_GROUPS = 16

_FIGURES: dict[str, Callable[[Studied, str], Iterator[Figure]]] = {
    "agreement": panel.agreement,
    "self-preference": panel.self_preference,
    "leaderboard": models.leaderboard,
    "correlation": models.correlation,
    "compare": models.compare,
    "controls": checks.controls,
    "experiment": checks.experiment,
    "length": checks.length,
    "stability": checks.stability,
    "position": checks.position,
    "pairwise-self-preference": partial(panel.self_preference, study="pairwise-self-preference"),
    "pairwise-leaderboard": models.pairwise_leaderboard,
    "probe": probe.probe,
    "power": checks.power,
    "humans": panel.humans,
    "items": panel.items,
}


def figures_of(study: str, studied: Studied) -> dict[str, list[Figure]]:
    """By group, without those that would have nothing in them."""
    drawn = {
        group: [figure for figure in _FIGURES[study](studied, group) if not figure.chart.empty]
        for group in list(studied.groups(study))[:MOST_GROUPS]
    }
    return {group: figures for group, figures in drawn.items() if figures}
