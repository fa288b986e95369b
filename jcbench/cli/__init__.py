"""The command line: parse, call the library, print.

Results go to stdout; progress and notes go to stderr. Exit 0: done. 1: ran, but work is left. 2: bad input.
Commands import the library when they run, so that `--help` is quick.
"""

import io
import os
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ..errors import ON_COMMAND_LINE, InputError
from ..version import __version__
from . import data, probe_commands, runs, script_command, sheets_command

# Their flags are the library's options, so each is built only once it is asked for.
_BUILT_ON_USE = {
    "import": "Add scores and answers from elsewhere to a database.",
    "study": "Run one study on a database or a table of scores.",
    "report": "Write the studies as one HTML file, and print their findings.",
}


class _Commands(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if name in _BUILT_ON_USE:
            alone = typer.Typer(add_completion=False, rich_markup_mode=None)
            alone.command(name, help=_BUILT_ON_USE[name])(import_module(f".{name}_command", __name__).command)
            command = typer.main.get_command(alone)
        return name, command, rest


app = typer.Typer(
    cls=_Commands,
    help="How far can you trust your LLM judges? Agreement, self-preference and rankings, with intervals.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(runs.demo)
app.command()(runs.init)
app.command()(runs.plan)
app.command()(runs.run)
app.command()(runs.merge)
for _name, _help in _BUILT_ON_USE.items():
    app.command(_name, help=_help)(lambda: None)
app.command()(data.sql)
app.command()(data.status)
app.command()(data.export)
app.command()(data.reparse)
app.command()(data.simulate)
app.command()(sheets_command.sheets)
app.command(context_settings=script_command.PASS_ON)(script_command.script)
app.add_typer(probe_commands.app, name="probe")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"jcbench {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Japanese must survive a pipe on a system that is not UTF-8
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    setting = ON_COMMAND_LINE.set(True)
    try:
        app(arguments, prog_name="jcbench")
    except InputError as error:
        from .printing import note

        note(f"Error: {error}", wrap=False)
        sys.exit(2)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    finally:
        ON_COMMAND_LINE.reset(setting)
