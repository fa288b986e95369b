"""What a study may not do to the names and imports that a database holds."""

from ..errors import InputError, listing
from ..language import Note
from ..spec.items import Item
from ..spec.study import Study
from ..store.ledger import Ledger
from ..store.records import Role

_HOW_TO_REPLACE = {
    "judge": "remove `scores = false` from [pairwise], to replace that one's scores too",
    "comparer": "write `pairwise = true`, to replace that one's pairwise verdicts too",
}


def check_imports(
    study: Study, ledger: Ledger, items: list[Item], answerers: list[str], judges: dict[Role, list[str]]
) -> None:
    for name in answerers:
        if name in ledger.imported_answers:
            raise InputError(
                f"{study.path}: the answers of '{name}' were imported, and are never replaced. Give the fresh "
                "ones another name, or take it out of 'answerers' to judge the imported ones."
            )
    for role, name in ((role, name) for role, names in judges.items() for name in names):
        if (role, name) in ledger.imported_judges:
            made = "scores" if role == "judge" else "verdicts"
            raise InputError(
                f"{study.path}: the {made} of the judge '{name}' were imported, and one judge's {made} must not "
                "mix prompts. Give the new judge another name."
            )
    for item in items:
        known = ledger.items.get(item.id)
        changed = known is not None and known.prompt is not None and known.prompt.strip() != item.prompt
        if study.items and changed and any(item.id in answers for answers in ledger.imported_answers.values()):
            raise InputError(
                f"{study.path}: item '{item.id}' has another prompt than the one that its imported answers "
                "were written for. Give the new question another id."
            )


def amendment_notes(study: Study, ledger: Ledger, items: list[Item]) -> list[Note]:
    """Where the study file has not kept up with the database's renames and removals."""
    names, answerers, notes = ledger.study_names, study.answerers or [], []
    listed = dict.fromkeys([*answerers, *study.judges])
    if former := [f"{name} is {names.renamed[name]}" for name in listed if name in names.renamed]:
        notes.append(Note("former_names", "In the database, after a rename, {names}.", names=listing(former)))
    own = {"model": answerers, "judge": study.judges, "item": [item.id for item in items] if study.items else []}
    if gone := [f"the {kind} {name}" for kind in own for name in own[kind] if names.is_removed(kind, name)]:
        template = "Removed from the database, and so left out until that is undone: {names}."
        notes.append(Note("removed_left_out", template, names=listing(gone)))
    return notes


def check_identities(study: Study, ledger: Ledger, identities: dict[str, str]) -> None:
    """A name means one model, and a model id one set of weights."""
    for name, identity in identities.items():
        shown, held = ledger.study_names.renamed.get(name), ledger.names.get(name)
        if shown and held and held.identity not in (None, identity):
            raise InputError(
                f"{study.path}: in the database, '{name}' was renamed '{shown}', which is {held.model_id}, and "
                f"[models.{name}] is another model. Give this one another name, or call it '{shown}' to replace that."
            )
        imported = ledger.names.get(name) if name in ledger.imported_answers else None
        if imported and imported.identity not in (None, identity):
            raise InputError(
                f"{study.path}: the imported answers of '{name}' are by {imported.model_id}, and [models.{name}] is "
                "another model. Give this one another name."
            )
    replaced = {
        "answerer": study.answerers or [],
        "judge": study.judges if study.pairwise is None or study.pairwise.scores else [],
        "comparer": study.judges if study.pairwise else [],
    }
    for (role, name), earlier in ledger.selections.items():
        if (
            role in replaced
            and identities.get(name, earlier.identity) != earlier.identity
            and name not in replaced[role]
        ):
            noun = "answerer" if role == "answerer" else "judge"
            way_out = f"list it under '{noun}s' to replace that one"
            if noun == "judge" and name in study.judges:
                way_out = _HOW_TO_REPLACE[role]
            raise InputError(
                f"{study.path}: in the database, the {noun} '{name}' is another model than [models.{name}]. "
                f"Give this one another name, or {way_out}."
            )
    # Calls are shared by model id, so two servers that both say 'model' would be given each other's replies.
    known = {key: set(endpoints) for key, endpoints in ledger.addresses.items()}
    for name, model in study.models.items():
        if current := identities.get(name) or (ledger.names[name].identity if name in ledger.names else None):
            known[name, current] = set(model.endpoints)
    for name, identity in identities.items():
        for (other, other_identity), endpoints in known.items():
            if other != name and other_identity == identity and not endpoints & known[name, identity]:
                earlier_run = "" if other in study.models else f" ('{other}' is in the database)"
                raise InputError(
                    f"{study.path}: '{name}' and '{other}' are both {study.models[name].model}, at different "
                    f"addresses{earlier_run}. If they are different models, give each its own revision. If not, use "
                    "one name, with a list in api_base."
                )
