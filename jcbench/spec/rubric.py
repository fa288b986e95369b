"""What a judge is asked: a scale, criteria and, optionally, one's own prompt."""

from collections.abc import Container, Mapping
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from . import shipped
from .hashing import digest
from .section import Section

ALL_ITEMS, AXIS, DEFAULT_RUBRIC = "*", "axis:", "general"


def axis_key(axis: object) -> str:
    return f"{AXIS}{axis}"


def is_own(key: str) -> bool:
    return key != ALL_ITEMS and not key.startswith(AXIS)


def rubric_key(keys: Container[str], fields: Mapping[str, Any]) -> str:
    """Which of a run's rubrics an item has: its axis's, the one for all, or its own. The views follow the same rule."""
    laid_over = [axis_key(fields["axis"])] if "axis" in fields else []
    return next((key for key in [*laid_over, ALL_ITEMS] if key in keys), fields.get("rubric", DEFAULT_RUBRIC))


class Criterion(Section):
    question: str = Field(min_length=1)
    levels: dict[int, str] = Field(default_factory=dict)
    examples: dict[int, str] = Field(default_factory=dict)  # an answer that earns each level
    needs_reference: bool = False
    higher_is_better: bool = True  # no part of the prompt


class Rubric(Section):
    """In a file, `template` is a path. Once loaded it is the prompt's text, so that a rubric stands alone."""

    scale: tuple[float, float]
    criteria: dict[str, Criterion] = Field(min_length=1)
    template: str | None = None
    language: Literal["en", "ja"] = "en"  # of the prompt that ships
    yes_no: bool = False  # the template asks a question, and digit scoring reads yes and no as the ends of the scale
    name: str | None = Field(default=None, min_length=1)  # by default its file's; no part of the version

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
        if self.yes_no and (len(self.criteria) > 1 or not self.template):
            raise ValueError("yes_no needs one criterion, and a template that asks its question")
        for name, criterion in self.criteria.items():
            if outside := [level for level in criterion.levels | criterion.examples if not low <= level <= high]:
                raise ValueError(f"level {outside[0]} of '{name}' is outside the scale {low:g}-{high:g}")
        return self

    def prompt(self, scoring: Literal["text", "digits"]) -> str:
        return self.template or shipped.prompt_text(f"{scoring}-{self.language}")

    def without_reference(self) -> "Rubric":
        criteria = {name: criterion for name, criterion in self.criteria.items() if not criterion.needs_reference}
        return self.model_copy(update={"criteria": criteria})

    def for_pairs(self, scoring: Literal["text", "digits"], template: str | None) -> "Rubric":
        return self.model_copy(update={"template": template or shipped.prompt_text(f"pair-{scoring}-{self.language}")})

    def version(self, scoring: Literal["text", "digits"]) -> str:
        """A hash of the rubric with its prompt. The criteria's order is part of the prompt, so it counts."""
        criteria = [(name, found.model_dump(exclude_defaults=True)) for name, found in self.criteria.items()]
        how = f"{scoring}, yes or no" if self.yes_no else scoring
        return digest(self.scale, criteria, self.prompt(scoring), how, self.language)
