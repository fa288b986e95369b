"""A result's further tables, each computed when it is first read."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import Any

import pandas as pd

from ..stats.threads import one_thread


class Details(dict[str, pd.DataFrame]):
    """A dict of tables, made from tables and from functions that give them. Only reading a value calls its function.

    A function may use nothing that changes later, and no note may depend on its having been called.
    """

    def __init__(self, tables: Any = ()) -> None:
        given = dict.items(tables if isinstance(tables, dict) else dict(tables))
        shared: Any = {name: cache(one) if callable(one) else one for name, one in given}  # copies share the work
        super().__init__(shared)

    def __getitem__(self, name: str) -> pd.DataFrame:
        found: Any = super().__getitem__(name)
        if callable(found):
            with one_thread():
                self[name] = found()
        return super().__getitem__(name)

    def __iter__(self) -> Iterator[str]:
        """Only with an iterator of its own do `dict(details)` and `{**details}` read through `__getitem__`."""
        return super().__iter__()

    def _read(self, *names: str) -> Any:
        for name in filter(self.__contains__, names):
            self[name]
        return super()

    def get(self, name: str, default: Any = None) -> Any:
        return self._read(name).get(name, default)

    def setdefault(self, name: str, default: Any = None) -> Any:
        return self._read(name).setdefault(name, default)

    def pop(self, name: str, *default: Any) -> Any:
        return self._read(name).pop(name, *default)

    def popitem(self) -> Any:
        return self._read(*self).popitem()

    def values(self) -> Any:
        return self._read(*self).values()

    def items(self) -> Any:
        return self._read(*self).items()

    def copy(self) -> "Details":
        return Details(self)

    def __or__(self, other: Any) -> Any:
        return Details([*dict.items(self), *dict.items(other)]) if isinstance(other, dict) else NotImplemented

    def __ror__(self, other: Any) -> Any:
        return Details(other) | self if isinstance(other, dict) else NotImplemented

    def update(self, tables: Any = (), /, **more: Any) -> None:
        super().update(dict.items(Details(tables) | more))

    def __ior__(self, other: Any) -> Any:
        self.update(other)
        return self

    def __eq__(self, other: object) -> bool:
        return dict(self) == (dict(other) if isinstance(other, Details) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return repr(dict(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def mapped(details: Mapping[str, pd.DataFrame], change: Callable[[pd.DataFrame], pd.DataFrame]) -> Details:
    """Each table changed, when it is read."""
    source = Details(details)
    return Details({name: partial(lambda name: change(source[name]), name) for name in source})
