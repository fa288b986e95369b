"""What a database holds of the poster's benchmark, and the view of it that one folder is made from."""

import difflib
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

import jcbench
from jcbench import InputError

JUDGED = ("A", "B", "C")
JAMC = "JamC-QA"
AXES = (*JUDGED, JAMC)
COMPOSITE, OVERALL, EXACT_MATCH = "composite", "overall", "exact_match"

Pair = tuple[str, str]  # base, tuned


@dataclass(frozen=True)
class View:
    """The scores of one judge, or of the panel, with the multiple-choice results."""

    db: Path
    name: str
    options: dict[str, Any]
    scores: pd.DataFrame
    simulated: bool
    judges: list[str]
    models: list[str]
    pairs: list[Pair]
    notes: list[str]

    def of_judge(self, judge: str) -> "View":
        own = self.scores[self.scores["judge"].isin([judge, EXACT_MATCH])]
        return replace(self, scores=own, judges=[judge], notes=[])

    @cached_property
    def axes(self) -> list[str]:
        return [axis for axis in AXES if (self.scores["axis"] == axis).any()]

    def has_field(self, field: str, axes: list[str]) -> bool:
        return bool(self.scores.loc[self.scores["axis"].isin(axes), field].notna().any())

    def keywords(self, **more: Any) -> dict[str, Any]:
        # No judges would mean all of them to a study, and so undo a --judges that left none.
        return {**self.options, "judges": self.judges or self.options.get("judges"), "total": True, **more}

    def study(self, study: str, **more: Any) -> tuple[jcbench.Result, str]:
        """The study's result, and the command that gives the same numbers."""
        words = ["jcbench", "study", study, self.name]
        for option, value in self.keywords(**more).items():
            if value is True:
                words.append(f"--{option}")
            elif option == "pairs":
                words += [word for pair in value for word in ("--pair", "=".join(pair))]
            elif isinstance(value, list):
                words += [word for name in value for word in (f"--{option}", name)]
            elif value is not None:
                words += [f"--{option}", str(value)]
        return getattr(jcbench, study)(self.db, **self.keywords(**more)), shlex.join(words)


def read_panel(db: Path, name: str, options: dict[str, Any], pairs: list[str]) -> View:
    """The panel's view. `name` is what messages call the database."""
    fields = ["axis", "theme", "foreign_culture", "language", "simulated"]
    everything = jcbench.selected_scores(db, fields, **options).fillna({"axis": "(none)"})
    scores = everything[everything["axis"].isin(AXES)]
    if scores.empty:
        raise InputError(
            f"{name}: no scored item has the axis A, B, C or {JAMC} (found: {listing(everything['axis'].unique())}). "
            "For other benchmarks, use jcbench report."
        )
    if len(stray := scores[(scores["judge"] == EXACT_MATCH) != (scores["axis"] == JAMC)]):
        raise InputError(
            f"{name}: {stray['judge'].iloc[0]} scored the axis {stray['axis'].iloc[0]}. Judges score A, B and C, and "
            f"{EXACT_MATCH} scores {JAMC}; give these items another axis, or --exclude that judge."
        )
    judged, exact = scores[scores["axis"] != JAMC], scores[scores["axis"] == JAMC]
    if ((exact["scale_low"] != 0) | (exact["scale_high"] != 1)).any():
        raise InputError(f"{name}: the {JAMC} results are not on the scale 0-1. Import them with --scale 0 1.")
    _refuse_two_editions(name, judged)
    unfit = _unfit_judges(judged)
    if unfit and set(unfit) == set(judged["judge"]):
        raise InputError(
            f"{name}: a total out of 20 needs four criteria scored 1 to 5, and no judge gives them "
            f"({listing(f'{judge} {why}' for judge, why in unfit.items())}). For other rubrics, use jcbench report."
        )
    scores, judged = (rows[~rows["judge"].isin(unfit)] for rows in (scores, judged))
    judges, models = sorted(judged["judge"].unique()), sorted(scores["model"].unique())
    notes = [
        f"The judge {judge} is left out: it {why}, and a total out of 20 needs four criteria scored 1 to 5."
        for judge, why in unfit.items()
    ]
    failed = jcbench.sql(db, "SELECT judge FROM judgments EXCEPT SELECT judge FROM scores")["judge"]
    if idle := sorted({*everything["judge"].unique(), *failed} - {*judges, *unfit, EXACT_MATCH}):
        notes.append(f"Left out, for lack of any score on A, B or C: {listing(idle)}.")
    if others := sorted(set(everything["axis"].unique()) - set(AXES)):
        notes.append(f"Other axes are no part of these tables or of the composite: {listing(others)}.")
    by_axis = judged.groupby("axis")["judge"].unique()
    notes += [
        f"Only {listing(sorted(names))} scored {axis}." for axis, names in by_axis.items() if len(names) < len(judges)
    ]
    simulated = bool(everything["simulated"].str.lower().isin(["true", "1"]).any())
    return View(db, name, options, scores, simulated, judges, models, _pairs(db, pairs, models), notes)


def listing(names: Iterable[str]) -> str:
    return ", ".join(names) or "none"


def _refuse_two_editions(name: str, judged: pd.DataFrame) -> None:
    """Items that lack a `language` still betray their edition by the names of their criteria."""
    languages = sorted(judged["language"].dropna().unique())
    japanese, english = (set(judged.loc[judged["criterion"] == word, "item"]) for word in ("正確性", "accuracy"))
    if len(languages) < 2 and japanese - english and english - japanese:
        languages = ["Japanese criteria", "English criteria"]
    if len(languages) > 1:
        raise InputError(
            f"{name}: it holds more than one edition ({listing(languages)}), and their scores must not be pooled. "
            "Run or import each edition into a database of its own."
        )


def _unfit_judges(judged: pd.DataFrame) -> dict[str, str]:
    """The judges whose totals are not out of 20, and why."""
    counts = judged.groupby(["judge", "item"])["criterion"].nunique().reset_index()
    odd = counts[counts["criterion"] != 4].drop_duplicates("judge")
    scaled = judged[(judged["scale_low"] != 1) | (judged["scale_high"] != 5)].drop_duplicates("judge")
    return {
        str(row.judge): f"scores item {row.item} on {row.criterion} {'criterion' if row.criterion == 1 else 'criteria'}"
        for row in odd.itertuples()
    } | {str(row.judge): f"scores from {row.scale_low:g} to {row.scale_high:g}" for row in scaled.itertuples()}


def _pairs(db: Path, asked: list[str], models: list[str]) -> list[Pair]:
    pairs = [(base.strip(), tuned.strip()) for base, _, tuned in (text.partition("=") for text in asked)]
    for text, (base, tuned) in zip(asked, pairs, strict=True):
        if not base or not tuned or base == tuned:
            raise InputError(f"Write --pair BASE=TUNED with two different models, not '{text}'.")
        if model := min({base, tuned} - set(models), default=""):
            close = difflib.get_close_matches(model, models, n=1)
            advice = f"Did you mean '{close[0]}'?" if close else f"The choices are: {listing(models)}."
            raise InputError(f"--pair: the scores have no model '{model}'. {advice}")
    if pairs:
        return list(dict.fromkeys(pairs))
    found = jcbench.sql(db, "SELECT base, name FROM models WHERE base <> name ORDER BY ALL")
    return [(base, tuned) for base, tuned in found.itertuples(index=False) if tuned in models]
