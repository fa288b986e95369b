"""The one error that users are meant to see, and the wording that its messages share."""

import difflib
from collections.abc import Iterable

from .language import Phrase, joined, phrase


class InputError(ValueError):
    """Bad input. The message names the place, the cause and the way out."""


def listing(names: Iterable[object], most: int = 8) -> Phrase:
    """Names for a sentence; a long list is cut and counted."""
    texts = [name if isinstance(name, Phrase) else str(name) for name in names]
    if len(texts) > most:
        return phrase("{names} and {count} more", names=joined(texts[:most], ", "), count=len(texts) - most)
    return joined(texts, ", ") or phrase("none")


def suggestion(name: str, known: Iterable[str]) -> str:
    """What to write in place of an unknown name."""
    choices = sorted(known)
    close = difflib.get_close_matches(name, choices, n=1)
    return f"Did you mean '{close[0]}'?" if close else f"The choices are: {listing(choices, 12)}."


def counted(number: int, noun: str, plural: str = "s") -> Phrase:
    """'1 item', '1,200 items'."""
    return Phrase(f"{number:,} {noun}{'' if number == 1 else plural}", f"{{number:,}} {noun}", {"number": number})
