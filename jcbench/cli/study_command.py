"""The command that runs one study. Its names and flags come from the studies' declarations."""

from inspect import Parameter, signature
from typing import Annotated, Any

from typer import Argument, Option

from ..analysis.options import StudyOptions
from ..analysis.signatures import help_of, parameters_of
from ..errors import InputError, suggestion
from ..results.brief import topped
from ..studies import declared
from . import flags
from .declared_flags import as_flag, spelling, with_flags
from .flags import Format
from .printing import print_brief, print_result, working

_FUNCTIONS = {name: study.function for name, study in declared().items() if study.function}


def _own_keywords() -> dict[str, tuple[Parameter, list[str]]]:
    """Each flag that is not shared, with the studies that take it."""
    found: dict[str, tuple[Parameter, list[str]]] = {}
    for name, function in _FUNCTIONS.items():
        for keyword in signature(function).parameters.values():
            if help_of(keyword.annotation) and keyword.name not in StudyOptions.__annotations__:
                found.setdefault(keyword.name, (keyword, []))[1].append(name)
    return found


_OWN = _own_keywords()


@with_flags([*(as_flag(*own) for own in _OWN.values()), *map(as_flag, parameters_of(StudyOptions))])
def command(
    name: Annotated[str, Argument(metavar="NAME", help=", ".join(_FUNCTIONS) + ".")],
    source: flags.Source,
    form: flags.As = Format.table,
    details: Annotated[bool, Option("--details", help="Print every finding, note, column and table.")] = False,
    top: Annotated[int | None, Option(metavar="N", min=1, help="Print the first N rows of each table.")] = None,
    **options: Any,
) -> None:
    name = name.replace("_", "-")
    if name not in _FUNCTIONS:
        raise InputError(f"There is no study '{name}'. {suggestion(name, _FUNCTIONS)}")
    for keyword, takers in _OWN.values():
        if (given := options.pop(keyword.name)) is None or given is False:
            continue
        if name not in takers:
            raise InputError(f"{spelling(keyword)} does not apply to {name}.")
        options[keyword.name] = False if keyword.default is True else given
    with working(f"Computing {name}"):
        result = _FUNCTIONS[name](source, **options)
    if form is Format.table and not details:
        print_brief(result, declared()[name].minor, top, options["by"])
    else:
        print_result(topped(result, top, options["by"]) if top else result, form, details)
