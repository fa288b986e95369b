"""Making a study's items, answerers and judges the ones that the views show."""

from ..judging.interventions import REWORDINGS
from ..spec.calls import settings
from ..spec.experiments import ASSIGNED, CONTROLS, ORDERS, PAIRWISE, WORDING
from ..spec.hashing import digest
from ..store.ledger import Ledger
from ..store.records import Role, Selection
from .experiment_arms import variants
from .judge_rotation import as_stored
from .model_families import family_of
from .resolved_study import ALL_ITEMS, ResolvedStudy


def select(resolved: ResolvedStudy, ledger: Ledger) -> None:
    study = resolved.study
    ledger.select_items(resolved.items)
    for name, identity in resolved.identities.items():
        placed = study.models[name].model_copy(update={"family": family_of(resolved, ledger, name)})
        ledger.describe(name, placed, identity)
    for name in resolved.answerers:
        selection = Selection(resolved.identities[name], setup(resolved, name), 1, {}, [], {}, {})
        ledger.select("answerer", name, selection, study.models[name])
    for name in resolved.named("rewriter"):
        items = {WORDING: sorted(item.id for item in resolved.items if resolved.reworded_by(name, item.id))}
        chosen = _rewriter_setup(resolved, name)
        selection = Selection(resolved.identities[name], chosen, 1, {}, resolved.judged, items, {})
        ledger.select("rewriter", name, selection, study.models[name])
    for name in resolved.judges:
        rewordings = {arm: _rewriter_setup(resolved, other) for arm, other in resolved.rewriters.get(name, {}).items()}
        _select_judge(resolved, ledger, "judge", name, variants(study, name, rewordings))
    for name in resolved.comparers:
        assert study.pairwise is not None
        _select_judge(resolved, ledger, "comparer", name, {"baseline": study.pairwise.baseline or ""})


def _select_judge(resolved: ResolvedStudy, ledger: Ledger, role: Role, name: str, chosen: dict[str, str]) -> None:
    rubrics = resolved.rubrics if role == "judge" else resolved.pair_rubrics(name)
    experiments = resolved.experiments if role == "judge" else {PAIRWISE: resolved.compared}
    model = resolved.models[name]
    versions = {key: rubric.version(model.scoring) for key, rubric in rubrics.items()}
    for key, version in versions.items():
        ledger.keep_rubric(version, rubrics[key])
    # Other items, with rubrics of their own, and other experiments keep the judgments that an earlier study made.
    if earlier := ledger.selections.get((role, name)):
        chosen = earlier.variants | chosen
        if ALL_ITEMS not in versions and ALL_ITEMS not in earlier.rubrics:
            versions = earlier.rubrics | versions
    own = {item.id for item in resolved.items if resolved.sees(name, item.id)}
    items = {key: sorted(items if key == CONTROLS else items & own) for key, items in experiments.items()}
    if resolved.study.rotates and role == "judge":
        items[ASSIGNED] = sorted(own)
    if resolved.orders:
        items[ORDERS] = as_stored(resolved.orders)
    identity, repeats = resolved.identities[name], resolved.study.repeats
    selection = Selection(identity, setup(resolved, name), repeats, versions, resolved.judged, items, chosen)
    ledger.select(role, name, selection, model)


def setup(resolved: ResolvedStudy, name: str) -> str:
    model = resolved.models[name]
    return digest(resolved.identities[name], settings(model), model.system, model.max_tokens)


def _rewriter_setup(resolved: ResolvedStudy, name: str) -> str:
    return digest(name, setup(resolved, name), REWORDINGS)
