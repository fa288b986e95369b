"""Running the scripts that ship in studies/, or a user's copy of one."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from ..errors import InputError, suggestion
from ..spec.shipped import ROOT

PASS_ON = {"allow_interspersed_args": False}  # what follows the name is the script's, --help too
SCRIPTS = {
    "poster-tables": "the culture benchmark poster's tables and figures, from a database",
    "probe-tables": "the lexical probe's table in English and Japanese",
    "finetune": "the two-step fine-tuning of the benchmark's eighth model",
}


def script(
    name: Annotated[str, Argument(metavar="[NAME]", help="A script that ships, or your copy: a .py file.")] = "",
    arguments: Annotated[list[str] | None, Argument(metavar="[ARGS]...", help="The script's own; try --help.")] = None,
) -> None:
    """Run a script that ships with jcbench. Without a name, list them."""
    if not name:
        print(*(f"{known:15}{purpose}" for known, purpose in SCRIPTS.items()), sep="\n")
        return
    path = ROOT / "studies" / f"{name.replace('-', '_')}.py" if name in SCRIPTS else Path(name)
    if path.suffix != ".py" or not path.is_file():
        raise InputError(f"There is no script '{name}'. {suggestion(name, SCRIPTS)}")
    sys.path.insert(0, str(path.resolve().parent))  # as Python does, so that a script finds its neighbours
    if not callable(main := getattr(import_module(path.stem), "main", None)):
        raise InputError(f"{name}: it has no function main(arguments) to run.")
    raise Exit(main(arguments or []) or 0)
