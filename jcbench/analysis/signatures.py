"""Options that are written once, and still stand in the signature of every function that takes them."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import ParamSpec, TypeVar, get_args, get_type_hints

from ..spec.keywords import Help

P = ParamSpec("P")
R = TypeVar("R")


def help_of(annotation: object) -> Help | None:
    return next((one for one in getattr(annotation, "__metadata__", ()) if isinstance(one, Help)), None)


def parameters_of(options: type) -> list[Parameter]:
    """The keys of a TypedDict of options."""
    return [
        Parameter(name, Parameter.KEYWORD_ONLY, annotation=hint, default=(help_of(hint) or Help("")).default)
        for name, hint in get_type_hints(options, include_extras=True).items()
    ]


def spelled_out(function: Callable[P, R]) -> Callable[P, R]:
    """Shows `**options: Unpack[...]` key by key to `help`, notebooks and `inspect`, and refuses any other key."""
    *own, shared = (written := signature(function)).parameters.values()
    whole = written.replace(parameters=[*own, *parameters_of(get_args(shared.annotation)[0])])

    @wraps(function)
    def checked(*args: P.args, **keywords: P.kwargs) -> R:
        if unknown := keywords.keys() - whole.parameters.keys():
            raise TypeError(f"{function.__name__}() got an unexpected keyword argument '{min(unknown)}'")
        return function(*args, **keywords)

    vars(checked)["__signature__"] = whole
    return checked
