"""The one error that users are meant to see, and the wording that its messages share."""

import difflib
import shlex
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from numbers import Integral

from .language import Phrase, joined, phrase

ON_COMMAND_LINE = ContextVar("ON_COMMAND_LINE", default=False)
COMMAND = ContextVar[tuple[str, ...]]("COMMAND", default=())  # the words that the user typed
_SINGULAR = {"columns": "column", "pairs": "pair"}  # a flag takes one at a time
KEPT = "The database keeps all that it held, and no part of an unfinished change."


class InputError(ValueError):
    """Bad input. The message names the place, the cause and the way out."""


def interrupted(error: BaseException | None) -> bool:
    """Whether Ctrl-C is behind an error. DuckDB and Arrow raise errors of their own for it."""
    if error is None or isinstance(error, KeyboardInterrupt):
        return error is not None
    return str(error) == "Query interrupted" or interrupted(error.__cause__ or error.__context__)


def option(keyword: str, value: object = None) -> str:
    """An option as its user writes it: `off_scale='missing'` in Python, `--off-scale missing` on the command line."""
    if not ON_COMMAND_LINE.get():
        return f"`{keyword}`" if value is None else f"`{keyword}={value!r}`"
    if isinstance(value, Mapping):
        value = [f"{key}={one}" for key, one in value.items()]
    words = [] if value is None or value is True else value if isinstance(value, list | tuple) else [value]
    return " ".join(map(str, [flag(keyword), *words]))


def command(options: Mapping[str, object]) -> str:
    """The user's own command with these options too, ready to paste. In Python, the keywords to pass."""
    if not ON_COMMAND_LINE.get():
        return ", ".join(option(keyword, value) for keyword, value in options.items())
    words = ["jcbench", *COMMAND.get()]
    for keyword, value in options.items():
        if isinstance(value, Mapping):
            pairs = [f"{key}={one}" for key, one in value.items()]
            for pair in pairs if keyword in _SINGULAR else [",".join(pairs)]:
                words += [] if pair in words else [flag(keyword), pair]
        else:
            words += [flag(keyword), *map(str, value if isinstance(value, tuple) else [value])]
    return shlex.join(words)


def flag(keyword: str) -> str:
    return "--" + _SINGULAR.get(keyword, keyword).replace("_", "-")


def whole_number(keyword: str, value: object, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{option(keyword)} takes a whole number, {least} or more, not {value}.")
    return int(value)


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
