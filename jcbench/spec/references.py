"""Reference answers: putting one's own in, and whose they are."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from ..errors import InputError, counted, listing
from ..language import Caution, Note, Phrase, joined, phrase
from .families import known_family, maker_family
from .items import Item

WRITER = "reference_family"  # the item field that names the model family which wrote or drafted its reference
REPLACED = "replaced_reference"  # on a stored item, which has no file to go back to: its own reference and writer


@dataclass(frozen=True)
class Reference:
    text: str
    family: str | None
    place: str


def with_references(items: list[Item], references: Mapping[str, Reference], stored: bool = False) -> list[Item]:
    """Items that are `stored`, and not from a file, get their own back unless `references` replaces them again."""

    def restored(item: Item) -> Item:
        fields = {key: value for key, value in item.fields.items() if key not in (REPLACED, "reference", WRITER)}
        return replace(item, fields=fields | item.fields[REPLACED])

    items = [restored(item) if REPLACED in item.fields else item for item in items]
    for name in sorted(references.keys() - {item.id for item in items}):
        raise InputError(f"{references[name].place}: the study has no item '{name}'.")

    def swapped(item: Item, new: Reference) -> Item:
        if new.text == item.fields.get("reference") and new.family is None:
            return item  # the same text has the same writer
        fields = {key: value for key, value in item.fields.items() if key != WRITER} | {"reference": new.text}
        if stored:
            fields[REPLACED] = {key: item.fields[key] for key in ("reference", WRITER) if key in item.fields}
        return replace(item, fields=fields | ({WRITER: new.family} if new.family else {}))

    return [swapped(item, references[item.id]) if item.id in references else item for item in items]


def _family(name: str) -> str:
    """People write "Claude" for the anthropic family."""
    return maker_family(name) or known_family(name) or name.casefold()


def _in_role(role: str, names: list[str]) -> Phrase:
    if role == "judge":
        return phrase("the judges {names}" if len(names) > 1 else "the judge {names}", names=listing(names))
    return phrase("the answerers {names}" if len(names) > 1 else "the answerer {names}", names=listing(names))


def writer_warnings(writers: Iterable[object], answerers: Mapping[str, str], judges: Mapping[str, str]) -> list[Note]:
    """`writers` has each item's `reference_family`; the mappings give each name's family."""
    notes: list[Note] = []
    for family, count in sorted(Counter(_family(w) for w in writers if isinstance(w, str)).items()):
        relatives = [
            _in_role(role, names)
            for role, known in (("answerer", answerers), ("judge", judges))
            if (names := sorted(name for name in known if _family(known[name]) == family))
        ]
        if relatives:
            notes.append(
                Caution(
                    "references_by_relative",
                    "The references of {items} were written or drafted by the {family} family, which is that of {kin}. "
                    "That can favour the family's answers under every judge, where no panel can see it. The reference "
                    "experiment judges without them.",
                    items=counted(count, "item"),
                    family=family,
                    kin=joined(relatives, " and "),
                )
            )
    return notes
