"""The command line: parse, call the library, print.

Results go to stdout; progress and notes go to stderr. Exit 0: done. 1: ran, but work is left. 2: bad input.
3: a check failed.
A command is imported and built only once it is asked for, so that `--help` does not wait for the library.
"""

import io
import os
import sys
from pkgutil import resolve_name
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ..errors import COMMAND, KEPT, ON_COMMAND_LINE, InputError, interrupted
from ..version import __version__
from . import script_command

_COMMANDS = {
    "demo": ("runs:demo", "Do the whole job with small local models. Needs no key and no GPU."),
    "init": ("runs:init", "Write a study file to start from, or copy a rubric that ships."),
    "plan": ("runs:plan", "Show the calls, tokens and cost still to come. Sends nothing."),
    "run": ("runs:run", "Get the missing answers and judgments, then report."),
    "check": ("check_command:command", "Judge a sample afresh, and exit with 3 if a judge has changed."),
    "merge": ("runs:merge", "Join databases into one."),
    "import": ("data:import_scores", "Add scores and answers from elsewhere to a database."),
    "history": ("history_commands:history", "List every change to a database, oldest first."),
    "undo": ("history_commands:undo", "Withdraw an import, a rename, a removal or an undo."),
    "rename": ("history_commands:rename", "Mend the name of a model or judge, or join two."),
    "remove": ("history_commands:remove", "Take a model, a judge or an item out of the views."),
    "study": ("study_command:command", "Run one study on a database or a table of scores."),
    "report": ("report_command:command", "Write the studies as one HTML file, and print their findings."),
    "sql": ("data:sql", "Run read-only SQL on a database."),
    "status": ("data:status", "Show what is done, missing and failed, and what it cost."),
    "export": ("data:export", "Write a view as CSV, xlsx, JSON Lines or Parquet, going by the file's name."),
    "reparse": ("data:reparse", "Read the judges' stored replies again, without any call."),
    "simulate": (
        "data:simulate",
        "Write a panel's scores with known, planted biases, as CSV, JSON Lines or a database.\n\n"
        "Sizes are in points of a 1-5 scale, before scores are stretched to --scale, rounded and clipped.",
    ),
    "sheets": ("data:sheets", "Draw a blind sample of answers into spreadsheets for people to rate."),
    "probe": ("probe_commands:app", "Probe what a masked language model knows of words."),
}


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except BaseException as error:
            if isinstance(error, typer.Exit) or not interrupted(error):
                raise
            print(f"Stopped by Ctrl-C. {KEPT}", file=sys.stderr)
            raise typer.Exit(130) from None

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if name in _COMMANDS:
            place, text = _COMMANDS[name]
            found = resolve_name(f"{__name__}.{place}")
            alone = typer.Typer(add_completion=False, rich_markup_mode=None)
            if isinstance(found, typer.Typer):
                alone.add_typer(found, name=name, help=text)
            else:
                alone.command(name, help=text)(found)
            command = typer.main.get_group(alone).commands[name]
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
for _name, (_, _text) in _COMMANDS.items():
    app.command(_name, help=_text)(lambda: None)
app.command(context_settings=script_command.PASS_ON)(script_command.script)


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
    COMMAND.set(tuple(sys.argv[1:] if arguments is None else arguments))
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
