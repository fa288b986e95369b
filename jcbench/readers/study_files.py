"""A study file, with the items, rubric, prompts and references that it names."""

from pathlib import Path

from ..errors import InputError, counted
from ..spec import shipped
from ..spec.dataset import EXACT_MATCH, HUMAN
from ..spec.experiments import WORDING
from ..spec.items import Item
from ..spec.jamcqa import NAME as JAMCQA
from ..spec.jamcqa import JamcQa
from ..spec.jamcqa import Settings as JamcQaSettings
from ..spec.models import LOCAL, Model
from ..spec.study import PanelFile, Study, StudyFile
from .item_files import load_items
from .jamcqa_files import holds_jamcqa, load_jamcqa
from .reference_files import load_references
from .rubric_files import load_rubric, load_template
from .toml_files import load_toml


def load_study(path: Path) -> Study:
    """A study file, or a study that ships, by name."""
    if not path.is_file() and str(path) in shipped.studies():
        path = shipped.studies()[str(path)]
    file, folder = load_toml(path, StudyFile), path.parent
    models = {name: _anchored(model, folder) for name, model in file.models.items()}
    judges = []
    for name in file.judges:
        if name not in models and name in shipped.panels():
            panel = load_toml(shipped.panels()[name], PanelFile)
            judges += panel.judges
            models = panel.models | models  # a study's own table overrides the panel's of that name
        else:
            judges.append(name)
    items, jamcqa = _items(file, path)
    pairwise, by_axis = file.pairwise, file.rubric if isinstance(file.rubric, dict) else {}
    if pairwise and pairwise.template is not None:
        pairwise = pairwise.model_copy(update={"template": load_template(pairwise.template, folder)})
    study = Study(
        path,
        items,
        load_rubric(file.rubric, folder, str(path)) if isinstance(file.rubric, str) else None,
        file.answerers,
        judges,
        file.repeats,
        models,
        None if file.template is None else load_template(file.template, folder),
        {} if file.references is None else load_references(folder / file.references),
        file.experiments,
        pairwise,
        jamcqa,
        file.judges_per_answer,
        {axis: load_rubric(name, folder, str(path)) for axis, name in by_axis.items()},
    )
    _check_names(study)
    return study


def _items(file: StudyFile, path: Path) -> tuple[list[Item] | None, JamcQa | None]:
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
    if (study.judges_per_answer or 0) > len(study.judges):
        raise InputError(
            f"{study.path}: 'judges_per_answer' is {study.judges_per_answer}, but 'judges' names "
            f"{counted(len(study.judges), 'judge')}. Name more, or leave it out to have every judge score every answer."
        )
    if study.experiments and study.pairwise and not study.pairwise.scores:
        raise InputError(f"{study.path}: experiments are on scores, so remove them or `scores = false` in [pairwise].")
    if WORDING in study.experiments and (outside := study.experiments[WORDING].outside) not in (None, *study.models):
        raise study.unknown_model(str(outside), "outside model", [])
    for name in study.judges:
        if name not in study.models:
            raise study.unknown_model(name, "judge", list(shipped.panels()))
        if name.startswith(HUMAN) or name == EXACT_MATCH:
            raise InputError(f"{study.path}: the judge's name '{name}' is reserved. Choose another.")
