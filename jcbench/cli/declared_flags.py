"""Flags made from the keywords of the library's functions, so that each option is written once."""

from collections.abc import Callable, Iterable
from inspect import Parameter, signature
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from typer import Option

from ..analysis.signatures import help_of
from ..errors import flag

Command = TypeVar("Command", bound=Callable[..., None])


def spelling(keyword: Parameter) -> str:
    """What is on unless the user says otherwise is switched off by its flag."""
    return flag(f"no_{keyword.name}" if keyword.default is True else keyword.name)


def as_flag(keyword: Parameter, takers: Iterable[str] = ()) -> Parameter:
    """Where only some `takers` have the keyword, the flag is None or False until it is given."""
    described = help_of(keyword.annotation)
    assert described is not None
    written = get_args(keyword.annotation)[0]
    first = get_args(written)[0] if get_origin(written) in (Union, UnionType) else written
    kind: Any = described.kind or (str if described.repeatable else first)
    text = "Skip " + described.text[0].lower() + described.text[1:] if keyword.default is True else described.text
    default = keyword.default
    if described.repeatable:
        kind, text, default = list[kind], f"{text} Repeatable.", None
    if names := ", ".join(takers):
        text, default = f"{names}: {text[0].lower()}{text[1:]}", False if kind is bool else None
    spellings = filter(None, [spelling(keyword), described.alias])
    option = Option(*spellings, metavar=described.metavar or None, min=described.least, help=text)
    return keyword.replace(annotation=Annotated[kind, option], default=default)


def flags_of(function: Callable[..., object]) -> list[Parameter]:
    return [as_flag(keyword) for keyword in signature(function).parameters.values() if help_of(keyword.annotation)]


def with_flags(flags: Iterable[Parameter]) -> Callable[[Command], Command]:
    """Gives a command these in place of its `**options`."""

    def extended(command: Command) -> Command:
        *own, _ = signature(command).parameters.values()
        vars(command)["__signature__"] = signature(command).replace(parameters=[*own, *flags])
        return command

    return extended
