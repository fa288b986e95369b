"""Making a study's items, answerers and judges the ones that the views show."""

from ..judging.interventions import REWORDINGS
from ..spec.calls import settings
from ..spec.experiments import ASSIGNED, CONTROLS, ORDERS, PAIRWISE, WORDING
from ..spec.hashing import digest
from ..spec.items import Item
from ..spec.rubric import ALL_ITEMS, axis_key, rubric_key
from ..store.ledger import Ledger
from ..store.records import Role, Selection
from .experiment_arms import variants
from .judge_rotation import as_stored
from .model_families import family_of
from .resolved_study import ResolvedStudy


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
    versions = resolved.versions(role, name)
    for key, version in versions.items():
        ledger.keep_rubric(version, rubrics[key])
    # Other items, with rubrics of their own, and other experiments keep the judgments that an earlier study made.
    if earlier := ledger.selections.get((role, name)):
        chosen = earlier.variants | chosen
        versions = _over(earlier.rubrics, versions, resolved)
    own = {item.id for item in resolved.items if resolved.sees(name, item.id)}
    items = {key: sorted(items if key == CONTROLS else items & own) for key, items in experiments.items()}
    if resolved.study.rotates and role == "judge":
        items[ASSIGNED] = sorted(own)
    if resolved.orders:
        items[ORDERS] = as_stored(resolved.orders)
    identity, repeats = resolved.identities[name], resolved.study.repeats
    selection = Selection(identity, setup(resolved, name), repeats, versions, resolved.judged, items, chosen)
    ledger.select(role, name, selection, model, _origin(resolved, ledger))


def _over(earlier: dict[str, str], versions: dict[str, str], resolved: ResolvedStudy) -> dict[str, str]:
    """The rubrics that the views go by. A run on some axes leaves the others under those that they had."""
    items = [item for item in resolved.items if not item.exact_match]
    ours = {axis_key(item.fields.get("axis")) for item in items}
    whole = {key: version for key, version in earlier.items() if key not in ours} | versions
    whole = versions if ALL_ITEMS in earlier or ALL_ITEMS in versions else whole
    if not resolved.scope.axes:
        return whole

    def under(chosen: dict[str, str], item: Item) -> str | None:
        return chosen.get(rubric_key(chosen, item.fields))

    if all(under(earlier, item) in (None, under(whole, item)) for item in items if not resolved.scope.on_axes([item])):
        return whole
    asked = resolved.scope.on_axes(items)
    changed = [item for item in asked if under(earlier, item) != under(versions, item)]
    part = earlier | {axis_key(item.fields["axis"]): str(under(versions, item)) for item in changed}
    return part if all(under(part, item) == under(versions, item) for item in asked) else whole


def _origin(resolved: ResolvedStudy, ledger: Ledger) -> dict[str, object]:
    """What a later file that names no rubric goes by."""
    choice, origin = resolved.choice, dict[str, object](partial=resolved.scope.partial)
    if choice.inherited is None:
        return origin
    for rubric in choice.inherited.values():
        ledger.keep_rubric(rubric.version("text"), rubric)
    inherited = {key: rubric.version("text") for key, rubric in choice.inherited.items()}
    return origin | {"panel": choice.panel, "inherited": inherited}


def setup(resolved: ResolvedStudy, name: str) -> str:
    model = resolved.models[name]
    return digest(resolved.identities[name], settings(model), model.system, model.max_tokens)


def _rewriter_setup(resolved: ResolvedStudy, name: str) -> str:
    return digest(name, setup(resolved, name), REWORDINGS)
