"""Flags that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"
    latex = "latex"


As = Annotated[Format, Option("--format", help="How to print the result.")]
Database = Annotated[Path, Argument(metavar="DB", help="A jcbench database.")]
Into = Annotated[Path, Option("--db", metavar="DB", help="The database; created if there is none.")]
Source = Annotated[Path, Argument(metavar="SOURCE", help="A database, or anything that import reads.")]
Output = Annotated[Path, Option("--output", "-o", metavar="FILE", help="The file to write.")]
EveryStudy = Annotated[bool, Option("--details", help="Also print the findings of every study.")]
