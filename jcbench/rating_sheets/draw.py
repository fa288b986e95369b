"""Drawing a blind sample of answers for people to rate."""

import re
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd

from ..analysis.options import Names, Pairs, names, pairs
from ..errors import ON_COMMAND_LINE, InputError, counted, listing, option, suggestion, whole_number
from ..language import LANGUAGES, Note
from ..readers.rubric_files import load_rubric
from ..results.result import Result
from ..spec import shipped
from ..spec.dataset import HUMAN
from ..spec.hashing import digest
from ..spec.keywords import Help, Seed
from ..spec.paths import PathLike
from ..spec.rubric import DEFAULT_RUBRIC, Rubric, rubric_key
from ..stats.annotators import FEWEST_TESTED
from ..stats.sampling import stratified_order
from ..store.files import is_database
from ..store.output_files import check_writable
from ..store.sheet_answers import RatableAnswers, SheetAnswers, keep_rubrics, load_ratable_answers, load_sheet_answers
from .sheet_format import rater_name, row_id
from .sheet_writer import Row, write_sheet

_SIZE = 100
_ENOUGH = 10  # rated answers per model


def draw_sheets(
    db: PathLike,
    output: PathLike,
    *,
    raters: Annotated[int | Names, Help("Such as aiko,ben, or how many (1).", "NAMES", True, alias="--rater")] = 1,
    size: Annotated[int, Help("How many answers each rater gets.", "N", alias="-n")] = _SIZE,
    more: Annotated[Pairs, Help("In place of --size: so many unrated answers of a model.", "MODEL=N", True)] = None,
    rubric: Annotated[PathLike | None, Help("A rubric file or one that ships; else the judges'.", "FILE")] = None,
    axis: Annotated[Names, Help("Only this axis.", "NAME", True)] = None,
    exclude: Annotated[Names, Help("Leave out this model.", "NAME", True)] = None,
    lang: Annotated[str | None, Help("Of the headers; the rubric's if left out.", "en|ja")] = None,
    seed: Seed = 0,
) -> Result:
    """Writes `size` answers, as many of each model, into a workbook per rater, and returns the files.

    `output` is a folder, or a name that ends in .xlsx. `raters` is their names or their number. With the same
    `seed`, a larger draw holds a smaller one. `more` draws a next batch instead: by model, how many answers that nobody
    has rated. `import_scores` reads the filled sheets.
    """
    database, seed = Path(db), whole_number("seed", seed, 0)
    if not isinstance(size, Integral) or size < 1:
        raise InputError(f"{option('size')} takes a whole number of answers, 1 or more, not {size}.")
    if (batch := _batch(more)) is not None and size != _SIZE:
        raise InputError(f"{option('more')} says how many answers to draw, so leave out {option('size')}.")
    if lang not in (None, *LANGUAGES):
        raise InputError(f"{option('lang')} takes {' or '.join(LANGUAGES)}, not '{lang}'.")
    if database.exists() and not is_database(database):
        raise InputError(f"{db}: sheets are drawn from a database. Make one with jcbench import {db} --db DB.")
    files, ratable = _files(Path(output), _raters(raters)), load_ratable_answers(database)
    answers, rubrics = _with_rubrics(_population(ratable, database, axis, exclude), ratable, rubric)
    if batch is None:
        drawn = _in_turns(answers, seed).nsmallest(size, "turn")
        advice = _on_size(answers, drawn, len(files))
    else:
        drawn, advice = _next_batch(_in_turns(answers, seed), batch, database, set(files))
    rubrics = {version: rubrics[version] for version in drawn.sort_values(["axis", "item"])["version"].unique()}
    if new := {version: one for version, one in rubrics.items() if version not in ratable.rubrics}:
        keep_rubrics(database, new)
    stored = load_sheet_answers(database, list(drawn["key"]))
    language = lang or str(drawn["version"].map({key: one.language for key, one in rubrics.items()}).mode()[0])
    table = []
    for rater, path in files.items():
        rows = [_row(key, version, rubrics, stored, rater) for key, version in drawn[["key", "version"]].to_numpy()]
        rows.sort(key=lambda row: (bool(row.scores), digest(seed, rater, row.id)))
        write_sheet(path, rater, rows, list(rubrics.values()), language)
        done = sum(bool(row.scores) for row in rows)
        table.append({"rater": HUMAN + rater, "file": str(path), "answers": len(rows), "rated_before": done})
    summary = Note(
        "sheets_drawn",
        "Drew {size:,} of {answers}, from {models} and {items}. Read the filled sheets with: jcbench import FILE... "
        "--db {db}",
        size=len(drawn),
        answers=counted(len(answers), "answer"),
        models=counted(drawn["model"].nunique(), "model"),
        items=counted(drawn["item"].nunique(), "item"),
        db=db,
    )
    strata = drawn.groupby(["model", "axis"], dropna=False).size().reset_index(name="answers")
    notes = advice + _notes(ratable, stored, rubrics.values())
    return Result("sheets", pd.DataFrame(table), {"strata": strata}, notes, [summary])


def _raters(given: int | Names) -> list[str]:
    texts = [
        part for text in names(str(given) if isinstance(given, int) else given) for part in re.split("[,、]", text)
    ]
    if len(texts) == 1 and re.fullmatch(r"-?\d{1,2}", texts[0]):
        texts = [f"rater{number + 1}" for number in range(int(texts[0]))]
    if not texts:
        raise InputError(f"{option('raters')} takes names, such as aiko,ben, or how many there are, 1 or more.")
    return [rater_name(text) for text in texts]


def _files(output: Path, raters: list[str]) -> dict[str, Path]:
    single, named = output.suffix.lower() == ".xlsx", "-o" if ON_COMMAND_LINE.get() else option("output")
    if not single and not output.is_dir() and output.suffix[1:].isalpha():
        raise InputError(f"{output}: {named} takes a folder, or a name that ends in .xlsx.")
    files: dict[str, Path] = {}
    for rater in raters:
        stem = re.sub(r"[^\w-]+", "_", rater)
        path = output / f"{stem}.xlsx"
        if single:
            path = output if len(raters) == 1 else output.with_stem(f"{output.stem}-{stem}")
        if any(str(path).casefold() == str(other).casefold() for other in files.values()):
            raise InputError(f"{option('raters')}: two raters would share {path}. Give each a name of their own.")
        if path.exists():
            raise InputError(
                f"{path} exists already, and may hold someone's ratings. Move it, or choose another {named}."
            )
        check_writable(path)
        files[rater] = path
    return files


def _population(ratable: RatableAnswers, database: Path, axes: Names, excluded: Names) -> pd.DataFrame:
    answers = ratable.answers
    if answers.empty:
        raise InputError(
            f"{database}: it holds no answers with text to rate. Run a study, or import a table with an answer column."
        )
    for keyword, column, asked in (("axis", "axis", axes), ("exclude", "model", excluded)):
        known = set(ratable.answers[column].dropna())
        chosen = [part.strip() for text in names(asked) for part in ([text] if text in known else text.split(","))]
        if unknown := [name for name in chosen if name not in known]:
            raise InputError(
                f"{option(keyword)}: the answers have no {column} '{unknown[0]}'. {suggestion(unknown[0], known)}"
            )
        if chosen:
            answers = answers[answers[column].isin(chosen) == (column == "axis")]
    if answers.empty:
        raise InputError(f"{option('axis')} and {option('exclude')} leave no answer to draw.")
    return answers


def _with_rubrics(
    answers: pd.DataFrame, ratable: RatableAnswers, given: PathLike | None
) -> tuple[pd.DataFrame, dict[str, Rubric]]:
    """Each item gets the rubric that its judges had, or will have."""
    if given is not None:
        rubric = load_rubric(str(given), Path(), option("rubric"))
        return answers.assign(version=rubric.version("text")), {rubric.version("text"): rubric}
    rubrics, own = dict(ratable.rubrics), answers["rubric_name"].astype("str").fillna("")
    fields = zip(own.replace("", DEFAULT_RUBRIC), answers["axis"], strict=True)
    keys = pd.Series([rubric_key(ratable.selected, {"rubric": name, "axis": axis}) for name, axis in fields], own.index)
    own = keys.where(keys.isin(ratable.selected.keys()), own)
    by_name = {name: ratable.selected.get(name) for name in own.unique()}
    for name in {name for name, version in by_name.items() if version is None} & shipped.rubrics().keys():
        rubric = load_rubric(str(shipped.rubrics()[name]), Path(), f"The rubric '{name}'")
        by_name[name], rubrics[rubric.version("text")] = rubric.version("text"), rubric
    version = answers["version"].astype("str").fillna(own.map(by_name).astype("str"))
    if len(lacking := answers["item"][version.isna()].unique()):
        scored = listing(f"{name} ({low:g}-{high:g})" for name, low, high in ratable.criteria)
        hint = f" The judges scored: {scored}." if ratable.criteria else ""
        raise InputError(
            f"The database has no rubric for {counted(len(lacking), 'item')}, such as '{lacking[0]}'. Pass "
            f"{option('rubric')} with a rubric file, or one that ships, such as general.{hint}"
        )
    return answers.assign(version=version), rubrics


def _in_turns(answers: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The models take turns, each with an order of its own answers that no other model affects."""

    def uniform(*parts: object) -> float:
        return int(digest(seed, *parts)[:13], 16) / 16**13

    parts = []
    for model, own in answers.groupby("model"):
        stratum = own.groupby("axis", dropna=False).ngroup().to_numpy().astype(np.int64)
        priority = np.array([uniform(model, "item", item) for item in own["item"]])
        order = stratified_order(stratum, priority, uniform(model, "turn"))
        parts.append(own.iloc[order].assign(turn=np.arange(len(own)) + uniform(model, "place")))
    return pd.concat(parts)


def _batch(more: Pairs) -> dict[str, int] | None:
    if more is None:
        return None
    batch: dict[str, int] = {}
    for model, count in pairs(more, "more", "MODEL", "N"):
        if not count.isdecimal() or model in batch:
            raise InputError(f"{option('more')} takes one whole number of answers a model, not '{model}={count}'.")
        batch[model] = int(count)
    return batch


def _next_batch(
    ordered: pd.DataFrame, batch: dict[str, int], database: Path, raters: set[str]
) -> tuple[pd.DataFrame, list[Note]]:
    """Each model's order goes on past the answers that were rated, so old and new are one random sample of it."""
    known = set(ordered["model"])
    if unknown := [model for model in batch if model not in known]:
        raise InputError(
            f"{option('more')}: there is no answer of '{unknown[0]}' to draw. {suggestion(unknown[0], known)}"
        )
    given = load_sheet_answers(database, list(ordered["key"])).scores
    left = ordered[~ordered["key"].isin({key for key, _, _ in given})]
    drawn = left[left.groupby("model").cumcount() < left["model"].map(batch)]
    if drawn.empty:
        raise InputError(f"{option('more')} leaves nothing to draw: it asks for no answer that is still unrated.")
    notes = []
    if short := [model for model, count in batch.items() if (drawn["model"] == model).sum() < count]:
        template = "Fewer answers of {models} are unrated than were asked for; all of them were drawn."
        notes.append(Note("batch_cut_short", template, models=listing(short)))
    if (earlier := {person.removeprefix(HUMAN) for _, person, _ in given}) and earlier != raters:
        template = (
            "The earlier ratings are by {earlier}. If other people rate this batch, their leniency passes for the "
            "quality of its models. Name the same ones in --raters."
        )
        notes.append(Note("raters_changed", template, earlier=listing(sorted(earlier))))
    return drawn, notes


def _row(key: str, version: str, rubrics: dict[str, Rubric], stored: SheetAnswers, rater: str) -> Row:
    found, rubric = stored.answers.loc[key].dropna().to_dict(), rubrics[version]
    given = {name: stored.scores.get((key, HUMAN + rater, name)) for name in rubric.criteria}
    texts = {"prompt": found.get("prompt", ""), "reference": found.get("reference", ""), "answer": found["text"]}
    length = f"{len(found['text'])} / {found['max_chars']}" if "max_chars" in found else ""
    scores = {name: one[0] for name, one in given.items() if one and one[1:] == rubric.scale}
    return Row(row_id(key, version), rubric, texts, length, scores)


def _on_size(answers: pd.DataFrame, drawn: pd.DataFrame, raters: int) -> list[Note]:
    notes, models = [], answers["model"].nunique()
    if len(drawn) < min(_ENOUGH * models, len(answers)):
        template = "Corrected means are rough below {least} answers a model; --size {size} gives that."
        notes.append(Note("too_few_for_corrected_means", template, least=_ENOUGH, size=_ENOUGH * models))
    if raters < 3 or len(drawn) < FEWEST_TESTED:
        template = "The annotator test needs {least} answers and two raters, and is better with three."
        notes.append(Note("too_few_for_annotator_test", template, least=FEWEST_TESTED))
    return notes


def _notes(ratable: RatableAnswers, stored: SheetAnswers, rubrics: Iterable[Rubric]) -> list[Note]:
    notes = []
    if ratable.textless:
        template = "{answers} came without text, and could not be drawn."
        notes.append(Note("textless_not_drawn", template, answers=counted(ratable.textless, "answer")))
    judged = {name for name, _, _ in ratable.criteria}
    if judged and (unscored := sorted({name for rubric in rubrics for name in rubric.criteria} - judged)):
        template = "No judge has scored {criteria}. The judges' criteria are {judged}."
        notes.append(Note("criteria_not_judged", template, criteria=listing(unscored), judged=listing(sorted(judged))))
    self_naming = 0
    for model, family, text in stored.answers[["model", "family", "text"]].fillna("").to_numpy():
        words = {model, family, *re.findall("^[A-Za-z]+", model.rpartition("/")[2])} - {"model"}
        self_naming += any(
            re.search(rf"(?<![a-z]){re.escape(word)}(?![a-z])", text, re.I) for word in words if len(word) > 2
        )
    if self_naming:
        template = "The text of {answers} seems to name its own model. It is shown unchanged."
        notes.append(Note("answers_not_blind", template, answers=counted(self_naming, "answer")))
    return notes
