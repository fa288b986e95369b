"""A study checked against a database: its items, rubrics and models resolved before anything is sent."""

import re
from dataclasses import dataclass, field, replace

from ..backends import Backend, backend_for
from ..errors import InputError, counted, listing, option, suggestion
from ..judging.prompt import digit_questions, judge_messages, pair_messages
from ..language import Note
from ..spec.dataset import TIE
from ..spec.experiments import REFERENCE, WORDING
from ..spec.items import Item
from ..spec.models import Model
from ..spec.references import with_references
from ..spec.rubric import Rubric, rubric_key
from ..spec.study import Study
from ..store.ledger import Ledger
from ..store.records import Role
from .experiment_arms import Arm, arms, check_without_reference, mismatches, rewriters, sample, sampled
from .judge_rotation import Orders, judge_orders, stored_orders
from .name_conflicts import amendment_notes, check_identities, check_imports
from .rubric_choice import RubricChoice, choose_rubrics
from .scope import Scope

STAGES: tuple[Role, ...] = ("answerer", "rewriter", "judge", "comparer")  # after any rating


@dataclass(frozen=True)
class ResolvedStudy:
    study: Study
    scope: Scope
    items: list[Item]
    raters: list[str]  # of JamC-QA's questions; at most one
    answerers: list[str]  # those that this run asks
    judges: list[str]  # those that score
    comparers: list[str]  # those that compare pairs
    rewriters: dict[str, dict[str, str]]  # by judge and arm
    judged: list[str]  # the models whose answers the judges see
    choice: RubricChoice
    experiments: dict[str, set[str]]  # with their items
    mismatches: dict[str, str]  # for the controls: by item, another item's reference
    compared: set[str]  # the items whose answers are compared in pairs
    orders: Orders  # of the judges on each item; empty if the panel has never been rotated
    backends: dict[str, Backend]
    identities: dict[str, str]
    notes: list[Note] = field(default_factory=list)

    @property
    def models(self) -> dict[str, Model]:
        return self.study.models

    @property
    def rubrics(self) -> dict[str, Rubric]:
        return self.choice.rubrics

    def named(self, role: Role) -> list[str]:
        if role == "rewriter":
            return _distinct(self.rewriters)
        roles = {"rater": self.raters, "answerer": self.answerers, "judge": self.judges, "comparer": self.comparers}
        return roles[role]

    def sees(self, judge: str, item: str) -> bool:
        """Whether the judge has the answers to this item."""
        return not self.study.rotates or judge in self.orders.get(item, ())[: self.study.judges_per_answer]

    def reworded_by(self, rewriter: str, item: str) -> bool:
        """Whether one of the item's judges is to read this model's rewordings."""
        readers = (judge for judge, by_arm in self.rewriters.items() if rewriter in by_arm.values())
        return item in self.experiments[WORDING] and any(self.sees(judge, item) for judge in readers)

    def rubric_name(self, item: Item) -> str:
        return rubric_key(self.rubrics, item.fields)

    def rubric_of(self, item: Item) -> Rubric:
        return self.rubrics[self.rubric_name(item)]

    def pair_rubrics(self, judge: str) -> dict[str, Rubric]:
        scoring, template = self.study.models[judge].scoring, self.study.pairwise and self.study.pairwise.template
        return {name: rubric.for_pairs(scoring, template or None) for name, rubric in self.rubrics.items()}

    def versions(self, role: Role, judge: str) -> dict[str, str]:
        rubrics = self.rubrics if role == "judge" else self.pair_rubrics(judge)
        return {key: rubric.version(self.models[judge].scoring) for key, rubric in rubrics.items()}


def _distinct(by_judge: dict[str, dict[str, str]]) -> list[str]:
    return list(dict.fromkeys(name for by_arm in by_judge.values() for name in by_arm.values()))


def resolve_study(study: Study, ledger: Ledger, scope: Scope) -> ResolvedStudy:
    only = scope.only
    if only == "rate" and not (study.jamcqa and study.jamcqa.rater):
        raise InputError(f"{study.path}: {option('only', 'rate')} needs a 'rater' in [jamcqa].")
    items = list(ledger.items.values()) if study.items is None else _with_imported_fields(study.items, ledger)
    if not items:
        raise InputError(
            f"{study.path}: it names no 'items', and the database holds none. Check {option('db')}, or import "
            "some first."
        )
    scope.check_axes(items)
    items, stored = with_references(items, study.references, study.items is None), ledger.answerers()
    for name, model in study.models.items():
        if model.base is not None and model.base not in {*study.models, *stored} - {name}:
            raise study.unknown_model(model.base, f"base of '{name}',", stored)
    for name in study.answerers or []:
        if name not in study.models and name not in stored:
            raise study.unknown_model(name, "answerer", stored)
    answerers = [] if only == "judge" else [name for name in study.answerers or [] if name in study.models]
    judges = [] if only in ("answer", "rate") else study.judges
    if not answerers and not judges:
        raise InputError(f"{study.path}: it has no {'judges' if only == 'judge' else 'answerers'} to run.")
    comparers, rewording = judges if study.pairwise else [], rewriters(study) if judges else {}
    judges = judges if study.pairwise is None or study.pairwise.scores else []
    check_imports(study, ledger, items, answerers, {"judge": judges, "comparer": comparers})

    raters = [study.jamcqa.rater] if study.jamcqa and study.jamcqa.rater and answerers else []

    asked = raters + answerers + judges + comparers + _distinct(rewording)
    backends = {name: backend_for(name, study.models[name]) for name in dict.fromkeys(asked)}
    try:
        identities = {name: backend.identity() for name, backend in backends.items()}
    except InputError as error:
        raise InputError(f"{study.path}: {error}") from None
    check_identities(study, ledger, identities)

    notes = list(study.jamcqa.notes) if study.jamcqa and answerers else []
    notes += amendment_notes(study, ledger, items)
    if not answerers:
        items = [item for item in items if not item.exact_match]
    if unasked := [item for item in items if item.prompt is None]:
        if len(unasked) == len(items):
            raise InputError(f"{study.path}: the database's items have no prompts. Name an items file with 'items'.")
        template = "{items} in the database had no prompt, and so were left out."
        notes.append(Note("items_without_prompt", template, items=counted(len(unasked), "item")))
        items = [item for item in items if item.prompt is not None]
    judged = list(dict.fromkeys(study.answerers or stored))
    kinds = {"answerer": "model", "judge": "judge", "comparer": "judge"}
    earlier = {
        name
        for role, name in ledger.selections
        if role in kinds and not ledger.study_names.is_removed(kinds[role], name)
    }
    if others := sorted(earlier - {*judged, *study.judges, *study.models}):
        template = "The database also holds {names}, from other studies; --exclude leaves them out."
        notes.append(Note("models_of_other_studies", template, names=listing(others)))
    if any(item.exact_match == "text" for item in items) and (
        chat_only := [name for name in answerers if not backends[name].continues_text()]
    ):
        template = "Plain completion is not offered for {names}, so such prompts go as chat messages."
        notes.append(Note("no_plain_completion", template, names=listing(chat_only)))
    panel = {identities[name] for name in study.judges if name in identities}
    choice = RubricChoice()
    if study.judges:
        choice = choose_rubrics(study, ledger, [item for item in items if not item.exact_match], panel)
    notes += choice.notes if panel else []
    experiments = sampled(study, items)
    if REFERENCE in experiments and not all(
        re.search(r"\{%.*\breference\b", rubric.prompt("text")) for rubric in choice.rubrics.values()
    ):
        template = "Without {% if reference %} round it, the reference's heading stays in the experiment's prompt."
        notes.append(Note("reference_heading_stays", template))
    orders = stored_orders(ledger, study.judges)
    if study.rotates and (judges or comparers):
        orders = judge_orders(study.judges, items, orders)
        template = "The panel rotates: each item's answers go to {some} of the {judges} judges."
        notes.append(Note("panel_rotates", template, some=study.judges_per_answer, judges=len(study.judges)))
    resolved = ResolvedStudy(
        study=study,
        scope=scope,
        items=items,
        raters=raters,
        answerers=answerers,
        judges=judges,
        comparers=comparers,
        rewriters=rewording,
        judged=judged,
        choice=choice,
        experiments=experiments,
        mismatches=mismatches(study, items),
        compared=sample(study.pairwise, items) if study.pairwise else set(),
        orders=orders,
        backends=backends,
        identities=identities,
        notes=notes,
    )
    _check_pairs(resolved)
    _check_prompts(resolved)
    if not answerers and not any(
        (answer := ledger.current_answer(model, item)) and answer.text is not None for model in judged for item in items
    ):
        raise InputError(f"{study.path}: the database holds no answer texts to judge. Run or import some first.")
    return resolved


def _check_pairs(resolved: ResolvedStudy) -> None:
    study, judged = resolved.study, resolved.judged
    if study.pairwise is None:
        return
    if len(judged) < 2:
        raise InputError(f"{study.path}: pairwise judging needs the answers of two models or more.")
    if TIE in judged:
        raise InputError(f"{study.path}: in a verdict, '{TIE}' is no model's name. Give the answerer another.")
    if (baseline := study.pairwise.baseline) not in (None, *judged):
        raise InputError(f"{study.path}: the baseline '{baseline}' is no answerer. {suggestion(str(baseline), judged)}")


def _check_prompts(resolved: ResolvedStudy) -> None:
    """A template that fails must fail now, not once the answers are paid for."""
    study = resolved.study
    for name in {study.models[name].scoring: name for name in study.judges}.values():
        model, pair_rubrics = study.models[name], resolved.pair_rubrics(name) if study.pairwise else {}
        for item in (item for item in resolved.items if not item.exact_match):
            if item.id in resolved.compared:
                pair_messages(item, ("An answer.", "Another."), pair_rubrics[resolved.rubric_name(item)], model)
            if study.pairwise and not study.pairwise.scores:
                continue
            ordinary, *others = arms(
                study, name, Arm(item, resolved.rubric_of(item), "An answer."), resolved.experiments
            )
            judge_messages(item, ordinary.answer, ordinary.rubric, model)
            if model.scoring == "digits":
                digit_questions(ordinary.rubric)
            for arm in (arm for arm in others if arm.experiment == REFERENCE):
                check_without_reference(study, ordinary, arm, name)


def _with_imported_fields(items: list[Item], ledger: Ledger) -> list[Item]:
    """An items file that says nothing of axes or themes does not erase those that came with imported answers."""
    imported = ledger.imported_items()

    def merged(item: Item) -> Item:
        known = ledger.items[item.id].fields if item.id in imported else {}
        return replace(item, fields={key: known[key] for key in ("axis", "theme") if key in known} | item.fields)

    return [merged(item) for item in items]
