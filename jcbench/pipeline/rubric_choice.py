"""Which rubric each item is judged by.

The study file's comes first, then the item's own, then `general`. Only a file that takes its items from the database
can inherit one, so that a new judge joins the panel; it does so on its first run, and keeps to that ever after.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from ..errors import InputError, counted, listing, suggestion
from ..language import Note
from ..readers.rubric_files import load_rubric
from ..spec import shipped
from ..spec.hashing import digest
from ..spec.items import Item
from ..spec.rubric import ALL_ITEMS, DEFAULT_RUBRIC, Rubric, axis_key, is_own, rubric_key
from ..spec.study import Study
from ..store.ledger import Ledger
from ..store.rubrics import PastChoice


@dataclass(frozen=True)
class RubricChoice:
    rubrics: dict[str, Rubric] = field(default_factory=dict)  # by `rubric_key`
    inherited: dict[str, Rubric] | None = None  # None if the file leaves nothing to the database
    panel: str = ""  # a hash of the judges' models, by which the file is known again
    notes: list[Note] = field(default_factory=list)


def choose_rubrics(study: Study, ledger: Ledger, items: list[Item], identities: Collection[str]) -> RubricChoice:
    """`identities` are the judges'."""
    axes = {str(item.fields["axis"]) for item in items if "axis" in item.fields}
    for axis in sorted(study.axis_rubrics.keys() - axes):
        hint = suggestion(axis, axes) if axes else "No item has an 'axis' field."
        raise InputError(f"{study.path}: 'rubric' names the axis '{axis}', which no judged item has. {hint}")
    named = {axis_key(axis): rubric for axis, rubric in study.axis_rubrics.items()}
    named |= {} if study.rubric is None else {ALL_ITEMS: study.rubric}
    rest, panel = [item for item in items if rubric_key(named, item.fields) not in named], digest(sorted(identities))
    inherited = _inherited(ledger, rest, identities, panel) if rest and study.items is None else None
    rubrics = named | _of_the_rest(study, ledger, rest, inherited or {})
    if study.template:
        rubrics = {key: rubric.model_copy(update={"template": study.template}) for key, rubric in rubrics.items()}
    return RubricChoice(rubrics, inherited, panel, list(_notes(items, rubrics, named)))


def _of_the_rest(study: Study, ledger: Ledger, items: list[Item], inherited: dict[str, Rubric]) -> dict[str, Rubric]:
    rubrics: dict[str, Rubric] = {}
    stored = {key: version for past in ledger.past_choices for key, version in past.rubrics.items()}
    seen = set()
    for item in items:
        key, folder = rubric_key(inherited, item.fields), item.folder or study.path.parent
        if (key, folder) in seen:
            continue
        seen.add((key, folder))
        if key in inherited:
            rubric = inherited[key]
        elif study.items is None and key in stored and key not in shipped.rubrics() and not (folder / key).is_file():
            rubric = ledger.rubrics[stored[key]]  # its file lay beside items that this study does not name
        else:
            rubric = load_rubric(key, folder, f"item '{item.id}'")
        if rubrics.setdefault(key, rubric) != rubric:
            raise InputError(f"item '{item.id}': two different rubrics are both called '{key}'. Rename one.")
    return rubrics


def _inherited(ledger: Ledger, items: list[Item], identities: Collection[str], panel: str) -> dict[str, Rubric]:
    """A run on part of the items is a try-out, and sets no example while there is another."""
    present = {*identities, *(selection.identity for selection in ledger.selections.values())}
    past = [one for one in ledger.past_choices if one.identity in present]
    ours, whole = [one for one in past if one.identity in identities], [one for one in past if not one.partial]
    have_own, earlier = any("rubric" in item.fields for item in items), [one for one in ours if one.panel]
    if same := [one for one in earlier if one.panel == panel] or earlier * have_own:
        return {key: ledger.rubrics[version] for key, version in same[-1].inherited.items()}
    if not have_own:
        return _latest(ledger, whole or [one for one in past if one.identity not in identities])
    if ours:  # what these judges tried under another file does not displace the items' own
        unknown = [one for one in ours if one.partial is None]
        return _latest(ledger, [one for one in unknown if ALL_ITEMS not in one.rubrics] or unknown)
    return _latest(ledger, whole)


def _latest(ledger: Ledger, past: Sequence[PastChoice]) -> dict[str, Rubric]:
    """A prompt for pairs is no part of what is handed on."""
    scoring, versions = [one for one in past if one.role == "judge"], dict[str, str]()
    for one in scoring or past:
        versions = {key: version for key, version in versions.items() if is_own(key)} | one.rubrics
    prompt = {} if scoring else {"template": None}
    return {key: ledger.rubrics[version].model_copy(update=prompt) for key, version in versions.items()}


def _notes(items: list[Item], rubrics: dict[str, Rubric], named: Collection[str]) -> Iterator[Note]:
    for key in (key for key in rubrics if not is_own(key)):
        name = rubrics[key].name or listing(rubrics[key].criteria)
        under = [item for item in items if rubric_key(rubrics, item.fields) == key]
        own = [item.fields["rubric"] for item in under if item.fields.get("rubric", name) not in (name, f"{name}.toml")]
        if key not in named:
            template = "The study file names no rubric for {items}, so they keep the database's: '{name}'."
            yield Note("rubric_inherited", template, items=counted(len(under), "item"), name=name)
        if own and (key == ALL_ITEMS or len(set(own)) > 1):
            yield Note(
                "rubric_overrides_own",
                "Warning: the one rubric '{name}' replaces the own rubrics of {items} ({own}). To change one axis "
                'alone, write rubric = {{ AXIS = "FILE" }}.',
                name=name,
                items=counted(len(own), "item"),
                own=listing(sorted(set(own))),
            )
    if DEFAULT_RUBRIC in rubrics:
        template = "Items with no rubric of their own are judged by the '{name}' rubric that ships."
        yield Note("default_rubric", template, name=DEFAULT_RUBRIC)
