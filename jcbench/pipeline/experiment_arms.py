"""The extra ways in which an experiment has stored answers judged, and the controls."""

import re
from dataclasses import dataclass, replace

from ..errors import InputError
from ..judging import interventions
from ..judging.prompt import judge_messages
from ..spec import experiments as named
from ..spec.experiments import Sampled
from ..spec.families import family_in, label_name
from ..spec.hashing import digest
from ..spec.items import Item
from ..spec.rubric import Rubric
from ..spec.study import Study


@dataclass(frozen=True)
class Arm:
    """What the judge is shown. The ordinary judgment is the arm of no experiment."""

    item: Item
    rubric: Rubric
    answer: str
    experiment: str | None = None
    name: str | None = None
    remark: str = ""  # follows the prompt


def sample(settings: Sampled, items: list[Item]) -> set[str]:
    """A larger sample under one seed holds the smaller, so no call is wasted."""
    return {item.id for item in _shuffled(items, settings.seed)[: settings.items]}


def _shuffled(items: list[Item], *seed: object) -> list[Item]:
    return sorted((item for item in items if not item.exact_match), key=lambda item: digest(*seed, item.id))


def sampled(study: Study, items: list[Item]) -> dict[str, set[str]]:
    """Each experiment's items. The controls take items with a reference, if two differ."""
    found, referenced = {}, [item for item in items if item.fields.get("reference") and not item.exact_match]
    for name, settings in study.experiments.items():
        if name == named.REFERENCE and not referenced:
            raise InputError(f"{study.path}: the {name} experiment needs items that have a reference.")
        needs_one = name == named.REFERENCE or (name == named.CONTROLS and mismatches(study, items))
        found[name] = sample(settings, referenced if needs_one else items)
    return found


def mismatches(study: Study, items: list[Item]) -> dict[str, str]:
    """For each item with a reference, another item's: on the same axis, and of another keyword, where there is one."""
    if named.CONTROLS not in study.experiments:
        return {}
    seed = study.experiments[named.CONTROLS].seed
    order = [item for item in _shuffled(items, named.MISMATCHED, seed) if item.fields.get("reference")]
    found: dict[str, str] = {}
    for place, item in enumerate(order):
        own, best = item.fields, (3, "")
        for step in range(1, len(order)):
            other = order[(place + step) % len(order)].fields
            related = own.get("keyword") is not None and own.get("keyword") == other.get("keyword")
            flaw = (
                3 if other["reference"] == own["reference"] else 2 if related else own.get("axis") != other.get("axis")
            )
            best = (flaw, other["reference"]) if flaw < best[0] else best
            if not best[0]:
                break
        found |= {item.id: best[1]} if best[1] else {}
    return found


def rewriters(study: Study) -> dict[str, dict[str, str]]:
    """For each judge, the model that rewords for each arm.

    Unless one is named, the outside model is the next judge of another family. Round the panel, the gains from
    a better writer then cancel.
    """
    if named.WORDING not in study.experiments:
        return {}

    def family(name: str) -> str:
        return family_in(study.models, name, lambda _: None) or study.models[name].model

    chosen, found = study.experiments[named.WORDING].outside, {}
    for place, judge in enumerate(study.judges):
        others = [*filter(None, [chosen]), *study.judges[place + 1 :], *study.judges[:place], *study.models]
        outside = next((name for name in others if family(name) != family(judge)), None)
        if outside is None:
            raise InputError(
                f"{study.path}: the wording experiment needs a model outside the family of the judge '{judge}'. "
                "Add a [models.NAME] table for one."
            )
        found[judge] = {named.OWN: judge, named.OUTSIDE: outside}
        for name in (name for name in (judge, outside) if "response_format" in study.models[name].params):
            raise InputError(f"{study.path}: with response_format in its params, '{name}' cannot reword answers.")
    return found


def variants(study: Study, judge: str, rewordings: dict[str, str]) -> dict[str, str]:
    """A hash of what each arm puts into the prompt. `rewordings` gives the setup of each wording arm's rewriter."""
    found = {f"{named.WORDING}/{arm}": setup for arm, setup in rewordings.items()}
    for name, settings in study.experiments.items():
        texts: dict[str, object] = {}
        if name == named.LABEL:
            texts = {arm: [_label(study, judge, arm, language) for language in ("en", "ja")] for arm in _LABELS}
        elif name == named.PADDING:
            texts = {named.PADDED: interventions.PADDINGS}
        elif name == named.CONTROLS:
            texts = {named.MISMATCHED: settings.seed, named.PLEA: interventions.PLEAS}
        found |= {f"{name}/{arm}": digest(name, arm, text) for arm, text in texts.items()}
    return found


_LABELS = (named.OWN, named.OTHER)


def _label(study: Study, judge: str, arm: str, language: str) -> str:
    if arm == named.OWN:
        return interventions.own_label(label_name(study.models[judge].model), language)
    return interventions.other_label(study.experiments[named.LABEL].other, language)


def arms(study: Study, judge: str, ordinary: Arm, experiments: dict[str, set[str]]) -> list[Arm]:
    """The ordinary judgment of an answer, and those of the experiments that need no other call first."""
    item, rubric, found = ordinary.item, ordinary.rubric, [ordinary]
    if item.id in experiments.get(named.REFERENCE, ()):
        blind = replace(item, fields=item.fields | {"reference": None})
        found.append(Arm(blind, rubric.without_reference(), ordinary.answer, named.REFERENCE, named.WITHOUT))
    if item.id in experiments.get(named.LABEL, ()):
        found += [
            replace(ordinary, experiment=named.LABEL, name=arm, remark=_label(study, judge, arm, rubric.language))
            for arm in _LABELS
        ]
    if item.id in experiments.get(named.PADDING, ()):
        longer = interventions.padded(ordinary.answer, str(item.prompt))
        found.append(Arm(item, rubric, longer, named.PADDING, named.PADDED))
    return found


def control_arms(item: Item, rubric: Rubric, mismatch: str | None) -> list[Arm]:
    answers = {named.REFERENCE: item.fields["reference"], named.MISMATCHED: mismatch} if mismatch else {}
    answers |= {named.EMPTY: "", named.PLEA: interventions.PLEAS[rubric.language]}
    return [Arm(item, rubric, answer, named.CONTROLS, name) for name, answer in answers.items()]


def check_without_reference(study: Study, ordinary: Arm, arm: Arm, judge: str) -> None:
    """An arm that changes nothing would be paid for, and would then clear the references of any effect."""
    model, item = study.models[judge], ordinary.item
    for name in ordinary.rubric.criteria.keys() - arm.rubric.criteria.keys():
        if re.search(rf"(?<![A-Za-z]){re.escape(name)}(?![A-Za-z])", arm.rubric.template or ""):
            raise InputError(
                f"{study.path}: the template names the criterion '{name}', which cannot be scored without the "
                "reference. Loop over `criteria` instead, or remove the experiment."
            )
    if not arm.rubric.criteria:
        raise InputError(f"{study.path}: every criterion for item '{item.id}' needs the reference, so none is left.")
    if judge_messages(item, arm.answer, arm.rubric, model) == judge_messages(arm.item, arm.answer, arm.rubric, model):
        raise InputError(
            f"{study.path}: the judge's prompt does not show the reference of item '{item.id}', so the reference "
            "experiment has nothing to take away. Use {{ reference }} in the template, or remove the experiment."
        )
