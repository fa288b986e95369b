"""A study file: who answers which items, and who judges by which rubric."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field, field_validator

from ..errors import InputError, suggestion
from .experiments import Experiment, Pairwise, experiment_tables
from .items import Item
from .jamcqa import JamcQa
from .jamcqa import Settings as JamcQaSettings
from .models import Model
from .references import Reference
from .rubric import Rubric
from .section import Names, Section


class PanelFile(Section):
    judges: Names = Field(default_factory=list)
    models: dict[str, Model] = Field(default_factory=dict)


class StudyFile(PanelFile):
    items: Names | None = Field(default=None, min_length=1)
    rubric: str | dict[str, str] | None = None
    answerers: Names | None = None
    repeats: int = Field(default=1, ge=1, strict=True)
    judges_per_answer: int | None = Field(default=None, ge=1, strict=True)
    template: str | None = None
    references: str | None = None
    experiments: dict[str, Experiment] = Field(default_factory=dict)
    pairwise: Pairwise | None = None
    jamcqa: JamcQaSettings | None = None

    @field_validator("rubric", mode="before")
    @classmethod
    def _one_or_by_axis(cls, given: object) -> object:
        if not all(isinstance(name, str) for name in (given.values() if isinstance(given, dict) else [given])):
            raise ValueError('write one rubric, or one for each axis: rubric = { A = "a.toml", B = "b.toml" }')
        return given

    @field_validator("experiments", mode="before")
    @classmethod
    def _by_name(cls, given: object) -> object:
        return experiment_tables(given)

    @field_validator("pairwise", mode="before")
    @classmethod
    def _switched(cls, given: object) -> object:
        if not isinstance(given, bool | dict):
            raise ValueError("write true, false or a [pairwise] table")
        return {} if given is True else None if given is False else given


@dataclass(frozen=True)
class Study:
    """None for `items` or `answerers` means those in the database; for `rubric`, each item's own."""

    path: Path
    items: list[Item] | None
    rubric: Rubric | None
    answerers: list[str] | None
    judges: list[str]
    repeats: int
    models: dict[str, Model]
    template: str | None  # the judge prompt for every rubric
    references: dict[str, Reference]
    experiments: dict[str, Experiment]
    pairwise: Pairwise | None
    jamcqa: JamcQa | None  # its items are among `items`
    judges_per_answer: int | None = None  # None is every judge
    axis_rubrics: dict[str, Rubric] = field(default_factory=dict)

    @property
    def rotates(self) -> bool:
        return self.judges_per_answer not in (None, len(self.judges))

    def unknown_model(self, name: str, role: str, others: list[str]) -> InputError:
        known = [*self.models, *others]
        hint = suggestion(name, known) if known else ""
        table = f"[models.{name}]" if name.replace("-", "_").isidentifier() else f'[models."{name}"]'
        return InputError(f"{self.path}: the {role} '{name}' is unknown: there is no {table} table. {hint}".strip())
