"""What a judge is asked: a scale, criteria and, optionally, one's own prompt."""

from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator, model_validator

from ..errors import InputError, suggestion
from ..readers.text_files import read_text
from ..readers.toml_files import Section, load_toml
from . import shipped
from .hashing import digest


class Criterion(Section):
    question: str = Field(min_length=1)
    levels: dict[int, str] = Field(default_factory=dict)
    examples: dict[int, str] = Field(default_factory=dict)  # an answer that earns each level
    needs_reference: bool = False


class Rubric(Section):
    """In a file, `template` is a path. Once loaded it is the prompt's text, so that a rubric stands alone."""

    scale: tuple[float, float]
    criteria: dict[str, Criterion] = Field(min_length=1)
    template: str | None = None
    language: Literal["en", "ja"] = "en"  # of the prompt that ships

    @field_validator("scale")
    @classmethod
    def _rises(cls, scale: tuple[float, float]) -> tuple[float, float]:
        if scale[0] >= scale[1]:
            raise ValueError("write the lowest score first, as in [1, 5]")
        return scale

    @model_validator(mode="after")
    def _consistent(self) -> "Rubric":
        low, high = self.scale
        if len({name.casefold().strip() for name in self.criteria}) < len(self.criteria):
            raise ValueError("two criteria have the same name but for case or spaces")
        for name, criterion in self.criteria.items():
            if outside := [level for level in criterion.levels | criterion.examples if not low <= level <= high]:
                raise ValueError(f"level {outside[0]} of '{name}' is outside the scale {low:g}-{high:g}")
        return self

    def prompt(self, scoring: Literal["text", "digits"]) -> str:
        return self.template or _shipped_prompt(f"{scoring}-{self.language}")

    def without_reference(self) -> "Rubric":
        criteria = {name: criterion for name, criterion in self.criteria.items() if not criterion.needs_reference}
        return self.model_copy(update={"criteria": criteria})

    def for_pairs(self, scoring: Literal["text", "digits"], template: str | None) -> "Rubric":
        return self.model_copy(update={"template": template or _shipped_prompt(f"pair-{scoring}-{self.language}")})

    def version(self, scoring: Literal["text", "digits"]) -> str:
        """A hash of the rubric with its prompt. The criteria's order is part of the prompt, so it counts."""
        criteria = [(name, found.model_dump(exclude_defaults=True)) for name, found in self.criteria.items()]
        return digest(self.scale, criteria, self.prompt(scoring), scoring, self.language)


def load_rubric(name: str, folder: Path, place: str) -> Rubric:
    """A rubric file relative to `folder`, or one that ships. `place` says who asked, for the error."""
    path = folder / name
    if not path.is_file():
        if name not in shipped.rubrics():
            hint = (
                ""
                if Path(name).suffix
                else f" Nor does a rubric ship by that name. {suggestion(name, shipped.rubrics())}"
            )
            raise InputError(f"{place}: the rubric {path} does not exist.{hint}")
        path = shipped.rubrics()[name]
    rubric = load_toml(path, Rubric)
    if rubric.template is None:
        return rubric
    return rubric.model_copy(update={"template": load_template(rubric.template, path.parent)})


def load_template(name: str, folder: Path) -> str:
    """A judge prompt: a file relative to `folder`, or one that ships."""
    path = folder / name
    if not path.is_file() and name in shipped.prompts():
        return _shipped_prompt(name)
    template = read_text(path).replace("\r\n", "\n")
    if not template.strip():
        raise InputError(f"{path}: the judge prompt is empty.")
    return template


@cache
def _shipped_prompt(name: str) -> str:
    return read_text(shipped.prompts()[name]).replace("\r\n", "\n")
