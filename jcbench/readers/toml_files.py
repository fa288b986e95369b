"""TOML files read into pydantic models, with errors that name the key."""

import re
import tomllib
import typing
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from ..errors import InputError, suggestion
from ..spec.section import Section
from . import limits
from .text_files import read_text

S = TypeVar("S", bound=Section)


def load_toml(path: Path, shape: type[S]) -> S:
    limits.check_file(path, limits.TOML_BYTES)
    text, deep = read_text(path), f"{path}: it is nested too deeply; the limit is {limits.NESTING} levels."
    if re.search(
        rf"(?m)(?:^|[{{,])(?:[^=.,{{\n]*+\.){{{limits.NESTING}}}", text
    ):  # tomllib is quadratic in a key's parts
        raise InputError(deep)
    try:
        return shape.model_validate(tomllib.loads(text))
    except RecursionError:
        raise InputError(deep) from None
    except tomllib.TOMLDecodeError as error:
        hint = ""
        if re.search(r"after a key|Invalid initial character|table declaration", str(error)):
            hint = ' A name with spaces, slashes or non-English letters needs quotes: [models."my/name"].'
        raise InputError(f"{path}: not valid TOML: {error}.{hint}") from None
    except ValidationError as error:
        # A mistyped key also shows as a missing one, and the typo is the more useful of the two.
        problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise InputError(f"{path}: {_explain(shape, dict(problem))}") from None
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{path}: it holds a number with thousands of digits.") from None


def _explain(shape: type[Section], problem: dict[str, Any]) -> str:
    *parents, key = [str(part) for part in problem["loc"] if not isinstance(part, int)] or [""]
    table = f" in [{'.'.join(parents)}]" if parents else ""
    if problem["type"] == "missing":
        return f"the key '{key}' is missing{table}."
    if problem["type"] != "extra_forbidden":
        cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
        cause += "" if cause.endswith("?") else "."
        return f"'{key}'{table}: {cause}" if key else cause
    inner = shape
    for name in parents[::2]:  # tables nest as [section] or [section.NAME]
        kinds = typing.get_args(inner.model_fields[name].annotation)
        inner = next(kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Section))
    if len(parents) > 1 and isinstance(problem["input"], dict) and problem["input"].keys() & inner.model_fields:
        dotted = f'[{parents[0]}."{parents[-1]}.{key}"]'
        return f"unknown key '{key}'{table}. A name with a dot needs quotes: {dotted}."
    if parents and key in shape.model_fields:
        return f"unknown key '{key}'{table}. Move it above the first [table] of the file."
    if key in ("temperature", "max_tokens", "top_p") and "params" in inner.model_fields:
        return f"unknown key '{key}'{table}. It belongs in params: params = {{ {key} = ... }}."
    return f"unknown key '{key}'{table}. {suggestion(key, inner.model_fields)}"
