"""Rubrics and judge prompts: a user's files, or those that ship."""

from pathlib import Path

from ..errors import InputError, suggestion
from ..spec import shipped
from ..spec.rubric import Rubric
from .text_files import read_text
from .toml_files import load_toml


def load_rubric(name: str, folder: Path, place: str) -> Rubric:
    """A rubric file relative to `folder`, or one that ships. `place` says who asked, for the error."""
    path = folder / name
    if not path.is_file():
        if name not in shipped.rubrics():
            hint = f" Nor does a rubric ship by that name. {suggestion(name, shipped.rubrics())}"
            raise InputError(f"{place}: the rubric {path} does not exist.{'' if Path(name).suffix else hint}")
        path = shipped.rubrics()[name]
    rubric = load_toml(path, Rubric)
    template = None if rubric.template is None else load_template(rubric.template, path.parent)
    return rubric.model_copy(update={"template": template, "name": rubric.name or path.stem})


def load_template(name: str, folder: Path) -> str:
    """A judge prompt: a file relative to `folder`, or one that ships."""
    path = folder / name
    if not path.is_file() and name in shipped.prompts():
        return shipped.prompt_text(name)
    template = read_text(path).replace("\r\n", "\n")
    if not template.strip():
        raise InputError(f"{path}: the judge prompt is empty.")
    return template
