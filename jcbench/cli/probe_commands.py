"""The commands of the lexical probe."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option, Typer

from .. import api
from . import flags
from .declared_flags import flags_of, with_flags
from .flags import Format
from .printing import note, print_result, progress_bars, resumable, say, working

app = Typer(no_args_is_help=True)


@app.command()
@with_flags(flags_of(api.build_probe))
def build(output: flags.Output, form: flags.As = Format.table, **options: Any) -> None:
    """Write hypernym, antonym and co-hyponym entries from WordNet, as .tsv, .csv or .jsonl."""
    with working("Building the entries"):
        result = api.build_probe(output, **options)
    print_result(result, form)


@app.command()
@with_flags(flags_of(api.run_probe))
def run(
    context: Context,
    entries: Annotated[Path, Option(metavar="FILE", help="What probe build wrote, a WNLaMPro file or your own table.")],
    db: flags.Into,
    **options: Any,
) -> None:
    """Have a masked model fill the templates. Running again does only what is missing."""
    with resumable("prediction"), progress_bars() as progress:
        done = api.run_probe(**context.params, progress=progress)
    for text in done.caveats:
        note(text, "- ")
    say(f"{done.summary[0]}\n")
    print_result(api.probe(db), Format.table)
