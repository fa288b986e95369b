"""The commands of the lexical probe."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Context, Option

from . import flags
from .flags import Format

app = typer.Typer(help="Probe what a masked language model knows of words.", no_args_is_help=True)

Model = Annotated[
    str | None, Option(metavar="ID", help="A masked model's Hugging Face id or folder; by default the language's BERT.")
]
Relation = Annotated[list[str] | None, Option(metavar="NAME", help="Only this relation, such as antonym. Repeatable.")]
Sample = Annotated[int | None, Option(min=1, metavar="N", help="A seeded sample of N entries per relation and band.")]
Revision = Annotated[str | None, Option(metavar="REF", help="The model's branch, tag or commit on the hub.")]
Trust = Annotated[bool, Option("--trust-remote-code", help="Let the model run code of its own.")]


@app.command()
def build(
    context: Context,
    output: flags.Output,
    language: Annotated[str, Option("--language", "--lang", metavar="en|ja", help="The entries' language.")] = "en",
    model: Model = None,
    relation: Relation = None,
    wordnet: Annotated[
        list[Path] | None, Option(metavar="PATH", help="A folder or archive with WordNet; else downloaded. Repeatable.")
    ] = None,
    counts: Annotated[Path | None, Option(metavar="FILE", help="A list of words and how often each occurs.")] = None,
    corpus: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Text, or a folder of it, to count keywords in. Repeatable.")
    ] = None,
    recipe: Annotated[
        str | None,
        Option(metavar="wnlampro|direct", help="How far targets may lie; wnlampro in English, direct in Japanese."),
    ] = None,
    sample: Sample = None,
    seed: flags.Seed = 0,
    revision: Revision = None,
    trust_remote_code: Trust = False,
    form: flags.As = Format.table,
) -> None:
    """Write hypernym, antonym and co-hyponym entries from WordNet, as .tsv, .csv or .jsonl."""
    from .. import api
    from .printing import print_result, working

    with working("Building the entries"):
        result = api.build_probe(**{name: value for name, value in context.params.items() if name != "form"})
    print_result(result, form)


@app.command()
def run(
    context: Context,
    entries: Annotated[Path, Option(metavar="FILE", help="What probe build wrote, a WNLaMPro file or your own table.")],
    db: flags.Into,
    model: Model = None,
    templates: Annotated[
        str | None,
        Option(metavar="slides|wnlampro|FILE", help="By default wnlampro for a WNLaMPro file, otherwise slides."),
    ] = None,
    relation: Relation = None,
    language: Annotated[
        str | None, Option("--language", "--lang", metavar="CODE", help="The entries' language, if the file is silent.")
    ] = None,
    split: Annotated[str | None, Option(metavar="test|dev|all", help="Of a WNLaMPro file; test if left out.")] = None,
    sample: Sample = None,
    seed: flags.Seed = 0,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="What the results call the model.")] = None,
    device: Annotated[
        str | None, Option(metavar="NAME", help="Such as cpu or cuda:1; by default a GPU if any.")
    ] = None,
    revision: Revision = None,
    trust_remote_code: Trust = False,
) -> None:
    """Have a masked model fill the templates. Running again does only what is missing."""
    from .. import api
    from .printing import note, print_result, progress_bars, resumable, say

    with resumable("prediction"), progress_bars() as progress:
        done = api.run_probe(**context.params, progress=progress)
    for text in done.caveats:
        note(text, "- ")
    say(f"{done.summary[0]}\n")
    print_result(api.probe(db), Format.table)
