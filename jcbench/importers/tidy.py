"""A tidy table: a row per score, with its item, model and judge."""

import numpy as np
import pandas as pd

from ..errors import InputError, counted, option
from ..language import Note
from ..readers.cells import Table
from ..readers.reading import Reading
from ..spec.dataset import JUDGMENT, SCORE_COLUMNS, UNNAMED_JUDGE, UNNAMED_MODEL, Dataset, group_codes
from ..spec.rubric import Rubric
from .advice import Unclear
from .items_answers_models import answers_of, items_of, lookalikes, models_of, one_spelling
from .reply_scores import reading_rubrics, scored_by_replies
from .scales import failure_codes, guess_scales
from .score_cells import converted, score_of
from .tidy_columns import (
    duplicates_note,
    is_rating,
    refuse_false_doubles,
    refuse_rows,
    single_values,
    typed_rows,
)
from .totals import without_totals


def read_tidy(
    table: Table, roles: dict[str, str], reading: Reading, *, typed_by_hand: bool = True, parsed: bool = False
) -> Dataset:
    """`parsed` says that each score was read out of the reply beside it."""
    from_replies = "reply" in roles and "score" not in roles and ("judge" in roles or bool(reading.judge))
    only_answers = "answer" in roles and not roles.keys() & {"score", "judge"} and not from_replies
    rows = typed_rows(table, roles, reading)
    if from_replies:
        rows = scored_by_replies(table, rows, reading)
    found = list(table.notes)
    if typed_by_hand:
        rows, failed = _errors_as_failures(rows)
        rows, joined = one_spelling(rows)
        rows, totals = without_totals(table, rows, "," in reading.columns.get("score", ""))
        found += failed + joined + totals
    rating = is_rating(rows)
    used, written = rating | rows["score"].notna(), rows["answer"].notna() if "answer" in rows else False
    for role in ("item", "model", "judge", "criterion"):
        in_use = used | (written if role in ("item", "model") else False)
        refuse_rows(table, rows, in_use & rows[role].isna(), lambda _, role=role: f"the {role} is empty.")
    if only_answers or not typed_by_hand:
        written = rows[["item", "model"]].notna().all(axis=1)
    items, notes = items_of(table, rows, roles.values(), typed_by_hand)
    rated, more = _rated(table, rows[rating], reading)
    if typed_by_hand and len(rated) < rating.sum():
        refuse_false_doubles(table, rows[rating], [*JUDGMENT, "criterion"], roles.values())
    judgments, complete = _judgments(rated)
    rubrics: dict[str, Rubric] = {}
    if (parsed or from_replies) and "reply" in rated:
        read_by, rubrics = reading_rubrics(rated)
        judgments = judgments.merge(read_by, how="left")
    answers = answers_of(table, rows[rating | written], blank_is_text=typed_by_hand)
    if answers.empty:
        raise InputError(f"{table.name}: it holds no scores and no answers.")
    alike = lookalikes(
        item=items["item"], model=answers["model"], judge=judgments["judge"], criterion=rated["criterion"]
    )
    return Dataset(
        rated[SCORE_COLUMNS][complete & rated["score"].notna()].reset_index(drop=True),
        judgments,
        answers,
        items.merge(answers[["item"]].drop_duplicates()),
        models_of(table, rows, answers["model"], judgments["judge"]),
        table.name,
        [*found, *notes, *more, *alike],
        rubrics=rubrics,
        columns=roles,
    )


def _errors_as_failures(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[Note]]:
    """Tools write 0, or nothing, for a judgment that failed, and say why in a column of errors."""
    if "error" not in rows:
        return rows, []
    said = (
        converted(
            rows["error"], lambda text: score_of(text)[0] in (None, 1) and text not in ("[]", "{}", "ok"), "float"
        )
        == 1
    )
    zero = said & (rows["score"] == 0)
    if set(rows["score"][~said].dropna()) == {1}:  # then the error is the answer's, and the reason for its 0
        zero &= False
    failed = (zero | (said & rows["score"].isna())) & rows["judge"].notna()
    rows = rows.assign(status=rows["status"].mask(failed, "error"), score=rows["score"].mask(failed))
    template = "A 0 beside an error was read as a failed judgment, not as a score ({rows})."
    return rows, [Note("zero_beside_error", template, rows=counted(int(zero.sum()), "row"))] if zero.any() else []


def _rated(table: Table, rated: pd.DataFrame, reading: Reading) -> tuple[pd.DataFrame, list[Note]]:
    """The rows that hold a score or a failure, once each, with their scale and a number for their judgment."""
    key, notes = [*JUDGMENT, "criterion"], list[Note]()
    rated = rated.assign(judgment=group_codes(rated, *JUDGMENT))
    codes, criteria = pd.factorize(rated["criterion"])
    if not pd.Index(rated["judgment"] * len(criteria) + codes).is_unique:
        unnamed = rated["model"].iloc[0] == UNNAMED_MODEL or rated["judge"].iloc[0] == UNNAMED_JUDGE
        way_out = (
            "If both are meant, number them in a 'repeat' column"
            + ", or name each row's model and judge" * unnamed
            + "."
        )
        for column in (column for column in ("score", "scale_low", "scale_high") if column in rated):
            single_values(table, rated, key, column, way_out)
        single_values(table, rated, key, "status", "If one is a second try, number them in a 'repeat' column.")
        doubled = rated.duplicated(key)
        notes.append(duplicates_note(int(doubled.sum())))
        rated = rated[~doubled]
    ends = ["scale_low", "scale_high"]
    rated[ends] = rated.reindex(columns=ends)
    worded = sorted(set(reading.labels.values()))
    covered = len(worded) > 1 and rated["score"].dropna().isin(worded).all()
    if scale := reading.scale or ((worded[0], worded[-1]) if covered else None):
        rated = rated.fillna(dict(zip(ends, map(float, scale), strict=True)))
    valid = rated["score"].notna() & (rated["status"] == "ok")
    unscaled = valid & rated[ends].isna().any(axis=1)
    coded = failure_codes(rated["score"][unscaled]).reindex(rated.index, fill_value=False)
    if (unscaled & ~coded).any():
        guessed, guess_notes = guess_scales(
            rated[["judge", "criterion", "score"]][unscaled & ~coded], reading.known_scale
        )
        if rated.loc[unscaled, "scale_high"].notna().all():
            template = "No lowest score was given, so it was taken to be {low:g}."
            guess_notes = [Note("lowest_score_assumed", template, low=guessed["scale_low"].min())]
        rated[ends], notes = rated[ends].fillna(guessed), notes + guess_notes
    template = "{code:g} was read as a failure code, not as a score."
    notes += [Note("failure_code", template, code=code) for code in rated.loc[coded, "score"].unique()]
    refuse_rows(table, rated, rated["scale_low"] >= rated["scale_high"], lambda _: "scale_low is not below scale_high.")
    off = valid & ((rated["score"] < rated["scale_low"]) | (rated["score"] > rated["scale_high"]))
    if reading.off_scale == "refuse" and off.any():
        row = rated[off].iloc[0]
        cause = (
            f"score {row['score']:g} is outside the scale {row['scale_low']:g}-{row['scale_high']:g}. Pass "
            f"{option('scale', ('LOW', 'HIGH'))} if that is not the scale, or {option('off_scale', 'missing')} "
            "to count such judgments as failed."
        )
        try:
            refuse_rows(table, rated, off, lambda _: cause)
        except InputError as error:
            raise Unclear(str(error), {"off_scale": "missing"}) from None
    if (off | coded).any():
        rated.loc[off | coded, "status"] = "out_of_scale"
    return rated, notes


def _judgments(rated: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """The judgments, and whether each row's is complete.

    One failed criterion fails the judgment, as in a run. Its scores are then kept as its reply.
    """
    ok, number = (rated["status"] == "ok").to_numpy(), rated["judgment"].to_numpy()
    complete = ~np.isin(number, number[~ok])
    found = rated[[*JUDGMENT, "status", "judgment"]][complete | ~ok]
    found = found[~pd.Index(found["judgment"]).duplicated()]
    replies = rated.reindex(columns=["judgment", "reply"]).dropna().drop_duplicates()
    failed = rated[~complete & ~np.isin(number, replies["judgment"])].dropna(subset="score")
    numbers = failed["criterion"] + ": " + failed["score"].map("{:g}".format).astype("str")
    texts = pd.concat([replies, failed[["judgment"]].assign(reply=numbers)]).set_index("judgment")["reply"]
    if not texts.index.is_unique:
        texts = texts.groupby("judgment").agg("\n".join)
    reply = texts.astype("str").reindex(found.pop("judgment")).array
    return found.assign(rubric=pd.Series(dtype="str"), reply=reply).reset_index(drop=True), complete
