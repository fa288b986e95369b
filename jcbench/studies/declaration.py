"""What a study tells the command line, Python, the report and the manual about itself."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import wraps
from typing import ParamSpec

import pandas as pd

from ..analysis.signatures import spelled_out
from ..figures.figure import Figure
from ..language import Phrase
from ..results.result import Result, for_users
from ..results.result_set import ResultSet
from .inputs import Evidence, Inputs

P = ParamSpec("P")


@dataclass(frozen=True, kw_only=True)
class Study:
    name: str
    order: int  # of the report's sections
    question: Phrase
    title: Phrase
    function: Callable[..., Result] | None  # the public one, whose keywords with a `Help` become flags
    needs: str = "scores"  # for the manual's list, which links to
    manual: str = ""  # this page, or to the function
    reads: tuple[Evidence, ...] = ("scores",)
    in_report: Callable[[Inputs], Result | None]  # None leaves the study out unsaid
    figures: Callable[[ResultSet, str], Iterator[Figure]]  # of one group
    methods: Callable[[Result], Iterator[Phrase]]  # its part of the methods paragraph; it claims only what ran
    tables: Mapping[str, Phrase] = field(default_factory=dict)  # the details that the report shows, with their titles
    minor: tuple[str, ...] = ()  # columns of the table that a terminal shows only under --details
    user_columns: tuple[str, ...] = ()  # details whose columns, after the first, are named by the user
    quoting: tuple[str, ...] = ()  # details that quote prompts or answers, which --no-texts leaves out
    printed: tuple[str, ...] = ()  # details that `jcbench report` also prints


def study_function(function: Callable[P, Result]) -> Callable[P, Result]:
    """For a study's public function, which ends in `**options: Unpack[StudyOptions]`."""

    @wraps(function)
    def public(*args: P.args, **keywords: P.kwargs) -> Result:
        return for_users(function(*args, **keywords))

    return spelled_out(public)


def has_values(table: pd.DataFrame | None, column: str) -> bool:
    return table is not None and column in table and bool(table[column].notna().any())
