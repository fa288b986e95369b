"""Every table and figure of the culture benchmark's poster, from a database, for the panel and for each judge.

Writes DIR/panel and a folder per judge, and prints the panel's main tables. See docs/poster-tables.md.
"""

import argparse
import sys
from pathlib import Path

from poster.folders import PAGE, PANEL, as_result, folder_names, printed, write_folder
from poster.parts import all_parts
from poster.source import read_panel

import jcbench
from jcbench import cli


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="jcbench script poster-tables", description=__doc__)
    add = parser.add_argument
    add("db", type=Path, metavar="DB", help="a jcbench database")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="where the folders go")
    add("--pair", action="append", metavar="BASE=TUNED", help="in place of the database's pairs; repeat for more")
    add("--judges", action="append", metavar="A,B", help="the panel; people are in it only if named")
    add("--exclude", action="append", metavar="NAME", help="leave out the model and the judge of that name")
    add("--cluster", metavar="FIELD", help="resample together the items that share a field, such as keyword")
    add("--resamples", type=int, default=2000, help="default: %(default)s")
    add("--seed", type=int, default=0, help="default: %(default)s")
    add("--no-figures", action="store_true", help="write the tables alone")
    arguments = parser.parse_args(argv)
    output, figures = arguments.output, not arguments.no_figures
    options = {name: getattr(arguments, name) for name in ("judges", "exclude", "cluster", "seed", "resamples")}
    try:
        with jcbench.snapshot(arguments.db) as db:
            panel = read_panel(db, arguments.db.name, options, arguments.pair or [])
            parts, folders = all_parts(panel), folder_names(panel.judges)
            notes = write_folder(output / PANEL, panel, parts, folders, figures)
            for judge, folder in folders.items():
                view = panel.of_judge(judge)
                own = parts if len(folders) == 1 else all_parts(view)
                notes += write_folder(output / folder, view, own, {"the panel": PANEL}, figures)
    except OSError as error:
        raise jcbench.InputError(f"{error.filename or output}: cannot be written ({error.strerror}).") from None
    if stale := sorted({path.name for path in output.glob("judge-*")} - set(folders.values())):
        notes.append(f"Not from this run, and left as they were: {', '.join(stale)}.")
    print(printed(panel, parts))
    notes = [*panel.notes, *notes, f"The notes on these numbers are in {output / PANEL / PAGE}."]
    print(repr(as_result(*notes)), file=sys.stderr)


if __name__ == "__main__":
    cli.main(["script", __file__, *sys.argv[1:]])
