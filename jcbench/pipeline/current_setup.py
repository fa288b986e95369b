"""Making a study's items, answerers and judges the ones that the views show."""

from ..judging.interventions import REWORDINGS
from ..spec.calls import settings
from ..spec.experiments import PAIRWISE, WORDING
from ..spec.hashing import digest
from ..spec.rubric import Rubric
from ..store.ledger import Ledger
from ..store.records import Role, Selection
from .experiment_arms import variants
from .resolved_study import ALL_ITEMS, Cast


def select(cast: Cast, ledger: Ledger) -> None:
    study = cast.study
    ledger.select_items(cast.items)
    for name, identity in cast.identities.items():
        ledger.describe(name, study.models[name], identity)
    for name in cast.answerers:
        selection = Selection(cast.identities[name], setup(cast, name), 1, {}, [], {}, {})
        ledger.select("answerer", name, selection, study.models[name])
    for name in cast.named("rewriter"):
        items = {WORDING: sorted(cast.experiments[WORDING])}
        selection = Selection(cast.identities[name], _rewriter_setup(cast, name), 1, {}, cast.judged, items, {})
        ledger.select("rewriter", name, selection, study.models[name])
    for name in cast.judges:
        rewordings = {arm: _rewriter_setup(cast, other) for arm, other in cast.rewriters.get(name, {}).items()}
        _select_judge(cast, ledger, "judge", name, cast.rubrics, cast.experiments, variants(study, name, rewordings))
    for name in cast.comparers:
        assert study.pairwise is not None
        baseline = {"baseline": study.pairwise.baseline or ""}
        _select_judge(cast, ledger, "comparer", name, cast.pair_rubrics(name), {PAIRWISE: cast.compared}, baseline)


def _select_judge(
    cast: Cast,
    ledger: Ledger,
    role: Role,
    name: str,
    rubrics: dict[str, Rubric],
    experiments: dict[str, set[str]],
    chosen: dict[str, str],
) -> None:
    model = cast.study.models[name]
    versions = {key: rubric.version(model.scoring) for key, rubric in rubrics.items()}
    for key, version in versions.items():
        ledger.keep_rubric(version, rubrics[key])
    # Other items, with rubrics of their own, and other experiments keep the judgments that an earlier study made.
    if earlier := ledger.selections.get((role, name)):
        chosen = earlier.variants | chosen
        if ALL_ITEMS not in versions and ALL_ITEMS not in earlier.rubrics:
            versions = earlier.rubrics | versions
    items = {key: sorted(items) for key, items in experiments.items()}
    selection = Selection(
        cast.identities[name], setup(cast, name), cast.study.repeats, versions, cast.judged, items, chosen
    )
    ledger.select(role, name, selection, model)


def setup(cast: Cast, name: str) -> str:
    model = cast.study.models[name]
    return digest(cast.identities[name], settings(model), model.system, model.max_tokens)


def _rewriter_setup(cast: Cast, name: str) -> str:
    return digest(name, setup(cast, name), REWORDINGS)
