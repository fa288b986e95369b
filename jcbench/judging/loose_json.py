"""JSON objects in running text, mended where a judge wrote them loosely."""

import json
import re
from collections.abc import Iterator

_MOST_OBJECTS, _MOST_BROKEN = 200, 10
_LONGEST_BROKEN = 20_000
_OPENING = re.compile(r"\{\s*+[\"']")
# A string that never closes runs to the end, so that no text is gone over twice.
_TOKENS = re.compile(r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|[{}]""", re.DOTALL)
_BRACES = re.compile("[{}]")


def _no_doubles(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found: dict[str, object] = {}
    for key, value in pairs:
        found[key] = None if found.get(key, value) != value else value
    return found


def json_objects(text: str) -> Iterator[tuple[object, int, int]]:
    """Each with its start and end. One that was cut off is never completed."""
    decoder, position, broken = json.JSONDecoder(strict=False, object_pairs_hook=_no_doubles), 0, 0
    for _ in range(_MOST_OBJECTS):
        if broken > _MOST_BROKEN or not (opening := _OPENING.search(text, position)):
            return
        start = opening.start()
        try:
            found, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            # A stray quote hides the closing brace. What lies inside a broken object is no object of its own.
            end, broken = _end(text, start, _TOKENS) or _end(text, start, _BRACES), broken + 1
            found, position = (_mended(text, start, end), end) if end else (None, start + 1)
        if found is not None:
            yield found, start, position


def _end(text: str, start: int, tokens: re.Pattern[str]) -> int | None:
    depth = 0
    for token in tokens.finditer(text, start, start + _LONGEST_BROKEN):
        depth += (token[0] == "{") - (token[0] == "}")
        if depth == 0:
            return token.end()
    return None


def _mended(text: str, start: int, end: int) -> object:
    """None where mending had to choose: json_repair reads "3 or 4" as 3, and keeps the last of two equal keys."""
    import json_repair

    if (following := _BRACES.search(text, end)) and following[0] == "}":
        return None  # the object goes on, and what seemed its end was in a string
    try:
        found = json_repair.loads(text[start:end], skip_json_loads=True)
        written = json.dumps(found, ensure_ascii=False)
    except (ValueError, RecursionError):
        return None
    return found if _numbers(written) == _numbers(text[start:end]) else None


def _numbers(text: str) -> list[float]:
    return [float(found) for found in re.findall(r"[0-9]+(?:\.[0-9]+)?", re.sub(r"\\u[0-9a-fA-F]{4}", "", text))]
