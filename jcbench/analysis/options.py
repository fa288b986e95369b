"""The options that every study takes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import TypedDict

from ..errors import InputError
from ..spec.dataset import SAME_QUESTION, Dataset

Names = str | Iterable[str] | None
Pairs = Mapping[str, str] | str | Iterable[str] | None

FEWEST_RESAMPLES = 20


class Keywords(TypedDict, total=False):
    axis: Names
    criterion: Names
    by: str | None
    judges: Names
    exclude: Names
    cluster: str | None
    total: bool
    seed: int
    resamples: int
    own: Pairs
    family: Pairs


@dataclass(frozen=True)
class Options:
    axis: tuple[str, ...] = ()
    criterion: tuple[str, ...] = ()
    by: str | None = None
    judges: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    cluster: str | None = None
    total: bool = False
    seed: int = 0
    resamples: int = 2000
    own: list[tuple[str, str]] = field(default_factory=list)
    family: list[tuple[str, str]] = field(default_factory=list)

    @classmethod
    def of(cls, given: Keywords) -> "Options":
        if unknown := given.keys() - Keywords.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
        seed, resamples = given.get("seed", cls.seed), given.get("resamples", cls.resamples)
        for name, value, least in (("seed", seed, 0), ("resamples", resamples, FEWEST_RESAMPLES)):
            if not isinstance(value, Integral) or value < least:
                raise InputError(f"--{name} takes a whole number, {least} or more, not {value}.")
        return cls(
            names(given.get("axis")),
            names(given.get("criterion")),
            given.get("by"),
            names(given.get("judges")),
            names(given.get("exclude")),
            given.get("cluster"),
            bool(given.get("total")),
            int(seed),
            int(resamples),
            pairs(given.get("own"), "--own JUDGE=MODEL"),
            pairs(given.get("family"), "--family NAME=FAMILY"),
        )

    def on(self, dataset: Dataset) -> "Options":
        """Turns and epochs of one question are resampled together, unless a cluster was named."""
        questions = dataset.items[SAME_QUESTION].dropna() if SAME_QUESTION in dataset.items else None
        shared = self.cluster is None and questions is not None and not questions.is_unique
        return replace(self, cluster=SAME_QUESTION) if shared else self


def names(given: Names) -> tuple[str, ...]:
    if given is None:
        return ()
    return tuple(map(str, given)) if isinstance(given, Iterable) and not isinstance(given, str) else (str(given),)


def pairs(given: Pairs, form: str) -> list[tuple[str, str]]:
    if isinstance(given, Mapping):
        return [(str(key), value) for key, values in given.items() for value in names(values)]
    found = []
    for text in names(given):
        key, _, value = (part.strip() for part in text.partition("="))
        if not key or not value:
            raise InputError(f"Write {form}, not '{text}'.")
        found.append((key, value))
    return found
