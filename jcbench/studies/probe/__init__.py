"""How well do the masked models know words?"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Unpack

from ...analysis.options import Help, Options, StudyOptions
from ...errors import InputError, listing, option, whole_number
from ...importers.sources import Source
from ...language import Phrase, phrase
from ...results.redaction import public
from ...results.result import Result
from ...store.files import is_database
from ..declaration import Study, has_values, study_function
from .accuracy import probe_of
from .figures import figures


@study_function
def probe(
    source: Source, *, k: Annotated[int, Help("The lowest rank that counts.", "N")] = 5, **options: Unpack[StudyOptions]
) -> Result:
    """Mean reciprocal rank at `k` by relation and frequency band, with the best template for each entry.

    `axis` chooses relations, and `exclude` leaves out models.
    """
    k = whole_number("k", k, 1)
    if not isinstance(source, str | os.PathLike) or (Path(source).is_file() and not is_database(Path(source))):
        named = f"{source}: " if isinstance(source, str | os.PathLike) else ""
        raise InputError(f"{named}the probe is studied from a database. Make one with jcbench probe run.")
    for keyword in filter(options.get, ("scale", "columns", "sheet", "wide")):
        raise InputError(f"{option(keyword)} does not apply to probe.")
    for keyword in filter(options.get, ("criterion", "judges", "total", "own", "family")):
        raise InputError(f"{option(keyword)} does not apply to probe, which has no judges or criteria.")
    return probe_of(Path(source), Options.of(options), k, strict=True)


def _methods(result: Result) -> Iterator[Phrase]:
    table = result.table
    yield phrase(
        "In the lexical probe, masked language models ({models}) filled in a related word for a keyword in cloze "
        "templates. Accuracy is the mean reciprocal rank at {k}, with the best template for each entry, by relation "
        "and by the keyword's frequency band.",
        models=listing(map(public, table["model"].unique())),
        k=result.details["overall"]["k"].iloc[0],
    )
    if has_values(result.details.get("trend"), "rho"):
        yield phrase("The trend with frequency is Spearman's rho between a keyword's count and its reciprocal rank.")


STUDY = Study(
    name="probe",
    order=160,
    question=phrase("How well do the masked models know words?"),
    title=phrase("Lexical probe"),
    function=probe,
    needs="a probe run",
    manual="probe.md",
    reads=("probe",),
    in_report=lambda inputs: probe_of(inputs.path, inputs.options) if inputs.path else None,
    figures=figures,
    methods=_methods,
    quoting=("templates", "examples"),
    tables={
        "overall": phrase("Over all bands"),
        "trend": phrase("The trend with frequency"),
        "templates": phrase("By template"),
        "unknown_tokens": phrase("Keywords with unknown tokens"),
        "answer_ranks": phrase("At which rank the answer comes"),
        "subword_accuracy": phrase("Accuracy by the keyword's number of subwords"),
        "subword_counts": phrase("How many subwords the keywords have"),
        "examples": phrase("Examples of predictions, drawn at random"),
        "coverage": phrase("Entries scored and left out"),
    },
)
