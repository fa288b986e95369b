"""A study file: who answers which items, and who judges by which rubric."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import Field, field_validator

from ..errors import InputError, suggestion
from ..readers.toml_files import Names, Section, load_toml
from . import shipped
from .dataset import EXACT_MATCH, HUMAN
from .experiments import WORDING, Experiment, Pairwise, experiment_tables
from .items import Item, load_items
from .jamcqa import NAME as JAMCQA
from .jamcqa import JamcQa, holds_jamcqa, load_jamcqa
from .jamcqa import Settings as JamcQaSettings
from .models import LOCAL, Model
from .references import Reference, load_references
from .rubric import Rubric, load_rubric, load_template


class _Panel(Section):
    judges: Names = Field(default_factory=list)
    models: dict[str, Model] = Field(default_factory=dict)


class _StudyFile(_Panel):
    items: Names | None = Field(default=None, min_length=1)
    rubric: str | None = None
    answerers: Names | None = None
    repeats: int = Field(default=1, ge=1, strict=True)
    template: str | None = None
    references: str | None = None
    experiments: dict[str, Experiment] = Field(default_factory=dict)
    pairwise: Pairwise | None = None
    jamcqa: JamcQaSettings | None = None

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

    def unknown_model(self, name: str, role: str, others: list[str]) -> InputError:
        known = [*self.models, *others]
        hint = suggestion(name, known) if known else ""
        table = f"[models.{name}]" if name.replace("-", "_").isidentifier() else f'[models."{name}"]'
        return InputError(f"{self.path}: the {role} '{name}' is unknown: there is no {table} table. {hint}".strip())


def load_study(path: Path) -> Study:
    """A study file, or a study that ships, by name."""
    if not path.is_file() and str(path) in shipped.studies():
        path = shipped.studies()[str(path)]
    file, folder = load_toml(path, _StudyFile), path.parent
    models = {name: _anchored(model, folder) for name, model in file.models.items()}
    judges = []
    for name in file.judges:
        if name not in models and name in shipped.panels():
            panel = load_toml(shipped.panels()[name], _Panel)
            judges += panel.judges
            models = panel.models | models  # a study's own table overrides the panel's of that name
        else:
            judges.append(name)
    items, jamcqa = _items(file, path)
    pairwise = file.pairwise
    if pairwise and pairwise.template is not None:
        pairwise = pairwise.model_copy(update={"template": load_template(pairwise.template, folder)})
    study = Study(
        path,
        items,
        None if file.rubric is None else load_rubric(file.rubric, folder, str(path)),
        file.answerers,
        judges,
        file.repeats,
        models,
        None if file.template is None else load_template(file.template, folder),
        {} if file.references is None else load_references(folder / file.references),
        file.experiments,
        pairwise,
        jamcqa,
    )
    _check_names(study)
    return study


def _items(file: _StudyFile, path: Path) -> tuple[list[Item] | None, JamcQa | None]:
    """JamC-QA comes last, wherever the list names it."""
    sources, folder = file.items or [], path.parent
    named = [source for source in sources if source == JAMCQA or holds_jamcqa(folder / source)]
    if file.jamcqa and not named:
        raise InputError(f"{path}: it has a [jamcqa] table, but \"{JAMCQA}\" is not among its 'items'.")
    items = load_items([source for source in sources if source not in named], folder, str(path))
    if not named:
        return items or None, None
    settings = file.jamcqa or JamcQaSettings()
    if len(named) > 1 or (settings.source and named != [JAMCQA]):
        raise InputError(f"{path}: it names JamC-QA twice. Write \"{JAMCQA}\" in 'items', and one source in [jamcqa].")
    if named != [JAMCQA]:
        settings = settings.model_copy(update={"source": named[0]})
    jamcqa = load_jamcqa(settings, folder, str(path))
    if jamcqa.obstacle and not items:
        raise InputError(f"{path}: {jamcqa.obstacle}")
    for name in sorted({item.id for item in items} & {item.id for item in jamcqa.items}):
        raise InputError(f"{path}: the id '{name}' is both an item's and a JamC-QA question's.")
    return items + jamcqa.items, jamcqa


def _anchored(model: Model, folder: Path) -> Model:
    """Folders of weights are relative to the study file, like every other path."""

    def anchor(name: str) -> str:
        path = folder / Path(name).expanduser()
        return str(path.resolve()) if path.is_dir() else name

    if not model.is_local:
        return model
    weights = LOCAL + anchor(model.model.removeprefix(LOCAL))
    return model.model_copy(update={"model": weights, "adapter": model.adapter and anchor(model.adapter)})


def _check_names(study: Study) -> None:
    if not study.answerers and not study.judges:
        raise InputError(f"{study.path}: name some 'answerers', some 'judges', or both.")
    for role, names in (("answerer", study.answerers or []), ("judge", study.judges)):
        for name in names:
            if names.count(name) > 1:
                raise InputError(f"{study.path}: the {role} '{name}' is listed twice.")
    if study.jamcqa and study.jamcqa.rater not in (None, *study.models):
        raise study.unknown_model(str(study.jamcqa.rater), "rater", [])
    if (study.experiments or study.pairwise) and not study.judges:
        raise InputError(f"{study.path}: {'an experiment' if study.experiments else 'pairwise'} needs 'judges'.")
    if study.experiments and study.pairwise and not study.pairwise.scores:
        raise InputError(f"{study.path}: experiments are on scores, so remove them or `scores = false` in [pairwise].")
    if WORDING in study.experiments and (outside := study.experiments[WORDING].outside) not in (None, *study.models):
        raise study.unknown_model(str(outside), "outside model", [])
    for name in study.judges:
        if name not in study.models:
            raise study.unknown_model(name, "judge", list(shipped.panels()))
        if name.startswith(HUMAN) or name == EXACT_MATCH:
            raise InputError(f"{study.path}: the judge's name '{name}' is reserved. Choose another.")
