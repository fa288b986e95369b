"""The panels, rubrics, prompts, items and study files that ship with jcbench."""

from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel carries them inside the package; a checkout keeps them beside it.
ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent


def _named(folder: str, suffix: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted((ROOT / folder).glob(f"*{suffix}"))}


def item_sets() -> dict[str, Path]:
    return _named("data", ".jsonl")


def panels() -> dict[str, Path]:
    return _named("judges/panels", ".toml")


def rubrics() -> dict[str, Path]:
    return _named("judges/rubrics", ".toml")


def prompts() -> dict[str, Path]:
    return _named("judges/prompts", ".jinja")


@cache
def prompt_text(name: str) -> str:
    return prompts()[name].read_text(encoding="utf-8")


def studies() -> dict[str, Path]:
    return _named("studies", ".toml")
