"""What the command line and the manual say of a public function's keyword."""

from dataclasses import dataclass
from typing import Annotated


@dataclass(frozen=True)
class Help:
    """Makes a keyword a flag of the command line too, and a row of the manual."""

    text: str
    metavar: str = ""
    repeatable: bool = False  # the flag then gives a list of texts
    default: object = None  # of a shared option, which has no signature of its own to hold one
    kind: type | None = None  # what the flag reads, if not the first of the keyword's types
    least: int | None = None
    alias: str = ""


Seed = Annotated[int, Help("Seed of the random draws.", "N", least=0)]
