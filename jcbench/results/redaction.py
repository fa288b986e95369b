"""Names and settings as they may be published: without keys, addresses and the paths of folders."""

import json
import re
from collections.abc import Iterator, Mapping

from ..spec.hashing import digest

HIDDEN = "…"
HASH_DIGITS = 12
_ADDRESS = re.compile(r"\b[a-z][a-z0-9+.-]*://\S*", re.I)
# From the start, or after a provider's prefix as in local//home/me/tuned, up to the last folder.
_FOLDERS = re.compile(r"(?:^|(?<=/))(?:[/\\]|~|\.\.?[/\\]|[A-Za-z]:[/\\]|arn:)(?:.*[/\\])?", re.S)
# Any other setting that is text could hold anything.
_WORDS = {"reasoning_effort", "verbosity", "service_tier", "type", "effort", "dtype", "scoring"}
_CHANGE_REPLIES = ("dtype", "scoring", "structured_output")


def public(name: str) -> str:
    """A model's id or a file's name, of which a path keeps only the last part."""
    return _FOLDERS.sub(HIDDEN + "/", _ADDRESS.sub(HIDDEN, name).rstrip("/\\"), count=1)


def short_hash(text: str) -> str:
    return digest(text)[:HASH_DIGITS]


def public_settings(settings: Mapping[str, object]) -> str:
    """Those that change a reply. The system prompt is given by its hash."""
    params = settings.get("params")
    shown = list(_flat(params)) if isinstance(params, dict) else []
    shown += _flat({name: settings[name] for name in _CHANGE_REPLIES if name in settings})
    if adapter := settings.get("adapter"):
        shown.append(f"adapter={public(str(adapter))}")
    if system := settings.get("system"):
        shown.append(f"system=#{short_hash(str(system))}")
    return ", ".join(shown)


def _flat(settings: Mapping[str, object], prefix: str = "") -> Iterator[str]:
    for name, value in sorted(settings.items()):
        if isinstance(value, dict) and "header" not in name:
            yield from _flat(value, f"{prefix}{public(name)}.")
        elif value is None or isinstance(value, int | float):
            yield f"{prefix}{public(name)}={json.dumps(value)}"
        else:
            safe = name in _WORDS and re.fullmatch(r"\w{1,20}", str(value))
            yield f"{prefix}{public(name)}={value if safe else HIDDEN}"
