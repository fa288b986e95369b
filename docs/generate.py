"""Writes the parts of the manual that come from the code: python.md, and the list in studies.md."""

import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import jcbench
from jcbench.analysis.options import Names, Pairs, ReadingOptions, StudyOptions
from jcbench.analysis.signatures import help_of, parameters_of
from jcbench.errors import flag
from jcbench.importers.sources import Source
from jcbench.spec.paths import PathLike
from jcbench.studies import declared

DOCS = Path(__file__).parent
_ALIASES: dict[str, Any] = {"Source": Source, "PathLike": PathLike, "Pairs": Pairs, "Names": Names}
_SHARED = (StudyOptions, ReadingOptions)
_OPENING = """# Python

<!-- Made by `make docs` from the code. -->

Every command has a function, under `import jcbench`. Bad input raises `InputError`.

| type | takes |
|---|---|
| `Source` | the path of a database or of anything that `import_scores` reads, or a DataFrame shaped like `scores` |
| `PathLike` | a string or a `Path` |
| `Names` | a name, or several |
| `Pairs` | a mapping, pairs, or texts such as `"A=B"` |

## Shared options

Every study and `write_report` take these keywords, the `StudyOptions`. The first five are the `ReadingOptions`.
"""


def _type(hint: Any) -> str:
    text = inspect.formatannotation(hint.__origin__ if help_of(hint) else hint)
    for name, alias in _ALIASES.items():
        text = text.replace(inspect.formatannotation(alias), name)
    return re.sub(r"\b(?:[a-z_]+\.)+(?=\w)", "", text)


def _keywords(parameters: list[inspect.Parameter]) -> Iterator[str]:
    yield "| keyword | type | default | |\n|---|---|---|---|"
    for one in parameters:
        if described := help_of(one.annotation):
            cells = [f"`{one.name}`", f"`{_type(one.annotation)}`", f"`{one.default!r}`", described.text]
            yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _function(name: str, function: Callable[..., object]) -> Iterator[str]:
    signature = inspect.signature(function)
    shared = next((one for one in _SHARED if one.__annotations__.keys() <= signature.parameters.keys()), None)
    own = [one for one in signature.parameters.values() if not shared or one.name not in shared.__annotations__]
    lines = [
        f"{one.name}: {_type(one.annotation)}" + f" = {one.default!r}" * (one.default is not one.empty) for one in own
    ]
    if keywords := [at for at, one in enumerate(own) if one.kind is one.KEYWORD_ONLY]:
        lines.insert(keywords[0], "*")
    lines += [f"**options: Unpack[{shared.__name__}]"] if shared else []
    inner = ", ".join(lines) if len("".join(lines)) < 70 else "".join(f"\n    {line}," for line in lines) + "\n"
    yield f"```text\n{name}({inner}) -> {_type(signature.return_annotation)}\n```\n\n{inspect.getdoc(function)}"
    if any(help_of(one.annotation) for one in own):
        yield "\n".join(_keywords(own))


def _class(kind: type) -> Iterator[str]:
    yield inspect.getdoc(kind) or ""
    members = [f"- `{one.name}: {_type(one.type)}`" for one in fields(kind)] if is_dataclass(kind) else []
    for name, member in vars(kind).items():
        if name[0] != "_" and (isinstance(member, property) or inspect.isfunction(member)) and member.__doc__:
            members.append(f"- `{name}{'()' * callable(member)}`: {member.__doc__.splitlines()[0]}")
    yield "\n".join(members)


def python_page() -> str:
    public = {name: getattr(jcbench, name) for name in dir(jcbench) if name[0] != "_"}
    studies = [study.function for study in declared().values() if study.function]
    sections: dict[str, list[Any]] = {
        "Studies": studies,
        "Other functions": [one for one in public.values() if inspect.isfunction(one) and one not in studies],
        "Types": [one for one in public.values() if inspect.isclass(one) and one not in _SHARED],
    }
    blocks = [_OPENING.strip(), "\n".join(_keywords(parameters_of(StudyOptions)))]
    for title, members in sections.items():
        blocks.append(f"## {title}")
        for one in members:
            blocks += [f"### {one.__name__}", *(_class(one) if inspect.isclass(one) else _function(one.__name__, one))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def studies_page() -> str:
    rows = ["| question | study | needs | its own flags |", "|---|---|---|---|"]
    for study in declared().values():
        if study.function:
            own = inspect.signature(study.function).parameters.values()
            own_flags = [
                f"`{flag('no_' * (one.default is True) + one.name)}`"
                for one in own
                if help_of(one.annotation) and one.name not in StudyOptions.__annotations__
            ]
            link = study.manual or f"python.md#{study.function.__name__}"
            rows.append(f"| {study.question} | [`{study.name}`]({link}) | {study.needs} | {', '.join(own_flags)} |")
    text = (DOCS / "studies.md").read_text(encoding="utf-8")
    return re.sub(r"(?m)^\| question \|.*\n(?:\|.*\n)+", lambda _: "\n".join(rows) + "\n", text)


PAGES = {"python.md": python_page, "studies.md": studies_page}

if __name__ == "__main__":
    for page, written in PAGES.items():
        (DOCS / page).write_text(written(), encoding="utf-8")
