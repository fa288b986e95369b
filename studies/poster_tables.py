"""Every table and figure of the culture benchmark's poster, from a database, for the panel and for each judge.

Writes DIR/panel and a folder per judge, and prints the panel's main tables. See docs/poster-tables.md.
"""

import argparse
import io
import sys
from pathlib import Path

from poster.folders import PAGE, PANEL, SIMULATED, folder_names, heading, write_folder
from poster.layout import laid_out
from poster.parts import Part, all_parts
from poster.source import View, read_panel
from threadpoolctl import threadpool_limits

from jcbench.analysis.options import Keywords, Options, pairs
from jcbench.errors import InputError, listing
from jcbench.results.cell_text import plain
from jcbench.results.terminal import table_text
from jcbench.store.output_files import check_writable
from jcbench.store.reader import snapshot

_PRINTED = ("axes", "correlations", "tuning", "cultures", "model_tests")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="poster_tables.py", description=__doc__)
    add = parser.add_argument
    add("db", type=Path, metavar="DB", help="a jcbench database")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="where the folders go")
    add("--pair", action="append", metavar="BASE=TUNED", help="in place of the database's pairs; repeat for more")
    add("--judges", action="append", metavar="A,B", help="the panel; people are in it only if named")
    add("--exclude", action="append", metavar="NAME", help="leave out the model and the judge of that name")
    add("--cluster", metavar="FIELD", help="resample together the items that share a field, such as keyword")
    add("--resamples", type=int, default=Options.resamples, help="default: %(default)s")
    add("--seed", type=int, default=Options.seed, help="default: %(default)s")
    add("--no-figures", action="store_true", help="write the tables alone")
    return parser


def main(argv: list[str] | None = None) -> int:
    try:
        arguments = _parser().parse_args(argv)
    except SystemExit as ended:
        return int(ended.code or 0)
    try:
        _run(arguments)
    except InputError as error:
        print(plain(error), file=sys.stderr)
        return 2
    except OSError as error:
        print(plain(f"{error.filename or arguments.output}: {error.strerror}."), file=sys.stderr)
        return 2
    return 0


def _run(arguments: argparse.Namespace) -> None:
    output, figures = arguments.output, not arguments.no_figures
    options = Keywords(
        judges=arguments.judges,
        exclude=arguments.exclude,
        cluster=arguments.cluster,
        seed=arguments.seed,
        resamples=arguments.resamples,
    )
    asked = pairs(arguments.pair, "--pair BASE=TUNED")
    check_writable(output / PANEL / PAGE)
    # One copy serves every study, so that a run in progress cannot make the tables disagree.
    with snapshot(arguments.db) as db, threadpool_limits(1, "blas"):
        panel = read_panel(db, arguments.db.name, options, asked)
        parts, folders = all_parts(panel), folder_names(panel.judges)
        notes = write_folder(output / PANEL, panel, parts, folders, figures)
        for judge, folder in folders.items():
            view = panel.of_judge(judge)
            own = parts if len(folders) == 1 else all_parts(view)
            notes += write_folder(output / folder, view, own, {"the panel": PANEL}, figures)
    if stale := sorted({path.name for path in output.glob("judge-*")} - set(folders.values())):
        notes.append(f"Not from this run, and left as they were: {listing(stale)}.")
    print(_main_tables(panel, parts))
    for note in dict.fromkeys([*panel.notes, *notes, f"The notes on these numbers are in {output / PANEL / PAGE}."]):
        print(plain(note), file=sys.stderr)


def _main_tables(view: View, parts: list[Part]) -> str:
    blocks = [plain(heading(view)), SIMULATED * view.dataset.simulated]
    for part in parts:
        shown = [table_text(laid_out(name, table)[0]) for name, table in part.tables.items() if name in _PRINTED]
        if shown or not part.tables:
            blocks.append("\n".join([part.title, *shown, *map(plain, part.warnings)]))
    return "\n\n".join(filter(None, blocks))


if __name__ == "__main__":
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Japanese must survive a pipe on a system that is not UTF-8
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    sys.exit(main())
