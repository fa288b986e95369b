"""What a database holds of the poster's benchmark, and the view of it that one folder is made from."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

import jcbench
from jcbench.analysis.options import Keywords, Options
from jcbench.analysis.selection import NO_VALUE, Selection, select
from jcbench.errors import InputError, listing, suggestion
from jcbench.spec.dataset import EXACT_MATCH, Dataset
from jcbench.store.loading import load_dataset

JUDGED = ("A", "B", "C")
JAMC = "JamC-QA"
AXES = (*JUDGED, JAMC)
COMPOSITE = "composite"

Pair = tuple[str, str]  # base, tuned


@dataclass(frozen=True)
class View:
    """The scores of one judge, or of the panel, with the multiple-choice results."""

    db: Path
    name: str
    dataset: Dataset
    options: Keywords
    judges: list[str]
    models: list[str]
    pairs: list[Pair]
    notes: list[str]

    def of_judge(self, judge: str) -> "View":
        return replace(self, judges=[judge], notes=[])

    @cached_property
    def selection(self) -> Selection:
        return select(self.dataset, Options.of(self.keywords())).with_exact().where("axis", AXES)

    @cached_property
    def scores(self) -> pd.DataFrame:
        return _with_axis(self.selection)

    @cached_property
    def axes(self) -> list[str]:
        return [axis for axis in AXES if (self.scores["axis"] == axis).any()]

    def has_field(self, field: str, axes: Sequence[str]) -> bool:
        return bool((self.selection.column(self.scores[self.scores["axis"].isin(axes)], field) != NO_VALUE).any())

    def keywords(self, **more: Any) -> Any:
        # No judges would mean all of them to a study, and so undo a --judges that left none.
        return {**self.options, "judges": self.judges or self.options.get("judges"), "total": True, **more}

    def command(self, study: str, **more: Any) -> str:
        """The command that gives the same numbers as the function does with these keywords."""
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
        return shlex.join(words)


def read_panel(db: Path, name: str, options: Keywords, pairs: list[Pair]) -> View:
    """The panel's view. `name` is what messages call the database."""
    dataset = load_dataset(db)
    chosen = select(dataset, Options.of(options))
    everything = _with_axis(chosen.with_exact())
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
    _refuse_two_editions(name, chosen, judged)
    unfit = _unfit_judges(judged)
    if unfit and set(unfit) == set(judged["judge"]):
        raise InputError(
            f"{name}: a total out of 20 needs four criteria scored 1 to 5, and no judge gives them "
            f"({listing(f'{judge} {why}' for judge, why in unfit.items())}). For other rubrics, use jcbench report."
        )
    judged = judged[~judged["judge"].isin(unfit)]
    judges, models = sorted(judged["judge"].unique()), sorted({*judged["model"].unique(), *exact["model"].unique()})
    notes = [
        f"The judge {judge} is left out: it {why}, and a total out of 20 needs four criteria scored 1 to 5."
        for judge, why in unfit.items()
    ]
    if idle := sorted(set(chosen.judgments["judge"].unique()) - {*judges, *unfit}):
        notes.append(f"Left out, for lack of any score on A, B or C: {listing(idle)}.")
    if others := sorted(set(everything["axis"].unique()) - set(AXES)):
        notes.append(f"Other axes are no part of these tables or of the composite: {listing(others)}.")
    by_axis = judged.groupby("axis")["judge"].unique()
    notes += [
        f"Only {listing(sorted(names))} scored {axis}." for axis, names in by_axis.items() if len(names) < len(judges)
    ]
    return View(db, name, dataset, options, judges, models, _pairs(db, pairs, models), notes)


def _with_axis(selection: Selection) -> pd.DataFrame:
    return selection.scores.assign(axis=selection.column(selection.scores, "axis"))


def _refuse_two_editions(name: str, selection: Selection, judged: pd.DataFrame) -> None:
    """Items that lack a `language` still betray their edition by the names of their criteria."""
    languages = sorted(set(selection.column(judged, "language").unique()) - {NO_VALUE})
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
    counts = judged.groupby(["judge", "item"], as_index=False)["criterion"].nunique()
    odd = counts[counts["criterion"] != 4].drop_duplicates("judge")
    scaled = judged[(judged["scale_low"] != 1) | (judged["scale_high"] != 5)].drop_duplicates("judge")
    return {
        row.judge: f"scores item {row.item} on {row.criterion} {'criterion' if row.criterion == 1 else 'criteria'}"
        for row in odd.itertuples()
    } | {row.judge: f"scores from {row.scale_low:g} to {row.scale_high:g}" for row in scaled.itertuples()}


def _pairs(db: Path, asked: list[Pair], models: list[str]) -> list[Pair]:
    for pair in asked:
        for model in pair:
            if model not in models:
                raise InputError(f"--pair: the scores have no model '{model}'. {suggestion(model, models)}")
        if pair[0] == pair[1]:
            raise InputError(f"--pair takes two different models, not '{pair[0]}' twice.")
    if asked:
        return list(dict.fromkeys(asked))
    found = jcbench.sql(db, "SELECT base, name FROM models WHERE base <> name ORDER BY ALL")
    return [(base, tuned) for base, tuned in found.itertuples(index=False) if tuned in models]
