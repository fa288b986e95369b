"""The commands of the lexical probe."""

import typer

app = typer.Typer(help="Probe what a masked language model knows of words.", no_args_is_help=True)
