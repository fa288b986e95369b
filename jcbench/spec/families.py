"""Which models are related, going by their names. families.toml has the table."""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

from .models import LOCAL, Model

_TIERS = ("open", "tuned", "served")
_VENDORS = "anthropic|meta|mistral|cohere|openai"
# Not a maker where they stand before a model's name: a protocol, or a host of others' models.
_ROUTES = ("openai", "anthropic", "azure-openai", "databricks", "nvidia", "microsoft", "aws")
# Words that say nothing of which family is meant: a company's form, a tier or a version.
_FILLER = re.compile(
    r"ai|inc|pbc|labs?|research|cloud|team|family|series|models?|judge|large|medium|small|mini|pro|flash|[a-z]?\d+o?"
)


@cache
def _table() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def _patterns() -> list[tuple[int, str, re.Pattern[str]]]:
    return [
        (rank, family, re.compile(rf"(?<![a-z0-9])(?:{'|'.join(row[tier])})"))
        for family, row in _table().items()
        for rank, tier in enumerate(_TIERS)
        if tier in row
    ]


def _plain(name: str) -> str:
    return re.sub("[‐-―−]", "-", unicodedata.normalize("NFKC", name)).casefold().strip()


def spelling(name: str) -> str:
    """What is left of a family's name without case, width and separators."""
    return re.sub(r"[\W_]+", "", _plain(name)) or name


@cache
def _makers() -> dict[str, str]:
    return {spelling(name): family for family, row in _table().items() for name in (family, *row.get("makers", ()))}


@cache
def _mentions(name: str) -> list[tuple[int, int, str]]:
    """The tier, place and family of each model in a name, its base first. A checkpoint is named by its folder."""
    *folders, last = re.split(r"[/\\]", _plain(name).rstrip("/\\"))
    # A folder counts only with a version or a size: `openai/` may be just a protocol, and `/home/claude` a person.
    for part in (last, *(folder for folder in reversed(folders) if re.search(r"\d", folder))):
        found = [(rank, at.start(), family) for rank, family, pattern in _patterns() if (at := pattern.search(part))]
        if found:
            return sorted(found)
    return []


def known_family(name: str) -> str | None:
    """The family of a well-known model, or of the one that it was tuned from."""
    if found := _mentions(name):
        return found[0][2]
    _, publisher, last = ["", "", *_plain(name).split("/")][-3:]
    if (vendor := re.match(r"(?:[a-z-]{2,6}\.(?=\w+\.))?(\w+)\.[a-z]", last)) and vendor[1] in _makers():
        return _makers()[vendor[1]]  # as Bedrock writes ids
    return None if publisher in _ROUTES else _makers().get(spelling(publisher))


def teachers(name: str) -> list[str]:
    """Other families in a model's name, as Claude is in `Qwen3-14B-Claude-4.5-Opus-Distill`."""
    return list(dict.fromkeys(family for _, _, family in _mentions(name)))[1:]


def maker_family(name: str) -> str | None:
    """The family that a maker or a line of models stands for: "Anthropic", "Google Gemini", "llama", "Qwen3"."""
    if family := _makers().get(spelling(name)) or _makers().get(spelling(name).removesuffix("ai")):
        return family
    # Every word must agree: whoever writes "qwen-swallow" means a family of its own.
    words = re.findall(r"(?:gpt|llm)[-_ ](?:oss|jp)|[^\W_]+", _plain(name))
    found = {_makers().get(word) or known_family(f"{word}-4") for word in words if not _FILLER.fullmatch(word)}
    return found.pop() if len(found) == 1 else None if found else known_family(name)


def declared_family(name: str) -> str:
    return maker_family(name) or name


def design_family(model_type: str) -> str | None:
    """Many makers build on Llama's design and on Mistral's, so those tell nothing."""
    return next((name for name, row in _table().items() if model_type.startswith(tuple(row.get("designs", ())))), None)


def family_in(models: Mapping[str, Model], name: str, recorded: Callable[[str], str | None]) -> str | None:
    """A study's model is of its declared family, or else its base's, or else the one on record or in its names."""
    line = [name]
    while (model := models.get(line[-1])) and not model.family and model.base and model.base not in line:
        line.append(model.base)
    if model and model.family:
        return declared_family(model.family)
    guesses = (
        recorded(one) or (known_family(models[one].model) if one in models else None) or known_family(one)
        for one in reversed(line)
    )
    return next(filter(None, guesses), None)


def label_name(name: str) -> str:
    """What the label experiment calls a model. It is part of a prompt, and so must not change."""
    last = name.lower().rsplit("/", 1)[-1]
    return re.sub(rf"^(?:(?:us|eu|apac|global)\.)?(?:{_VENDORS})\.|-v\d+:\d+$", "", last)


@cache
def bare_name(name: str) -> str:
    """A model's name without a cloud's decoration: `jp.anthropic.claude-x-v1:0` is `claude-x`, `x@2025` is `x-2025`."""
    last = label_name(re.sub(r":(?:free|beta|nitro|floor|thinking|\d+k)$", "", name)).replace("deepseek.", "deepseek-")
    last = re.sub(rf"^(?:[a-z-]{{2,6}}\.)?(?:(?:{_VENDORS}|amazon|google|qwen)\.|databricks-|(?=deepseek))", "", last)
    last = re.sub(r"(?:-v\d+)?@(?=\d)", "-", re.sub(r"@(?:default|latest)$", "", last))
    return re.sub(r"(?<=\d)\.(?=\d)|-v\d$", lambda found: "-" * (found[0] == "."), last) if "claude" in last else last


def served_alike(one: str, other: str) -> bool:
    """Whether two ids are one maker's model by two routes. Open weights under one name may have been tuned."""
    tiers = {rank for name in (one, other) for rank, _, _ in _mentions(name)}
    hosted = not any(name.startswith(LOCAL) for name in (one, other))
    return hosted and one != other and bare_name(one) == bare_name(other) and tiers == {_TIERS.index("served")}
