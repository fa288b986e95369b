"""What the experiments and the controls say of judges whose scores never vary, and of a part of the data."""

from dataclasses import replace

import pandas as pd
import pytest
from scipy import stats

from jcbench.analysis.options import Options
from jcbench.analysis.selection import select
from jcbench.importers.sources import read_scores
from jcbench.readers.reading import Reading
from jcbench.studies.controls.known_answers import check_controls
from jcbench.studies.experiment.effects import experiment_effects


def selection(name, arms, judges=("j",), items=8, **options):
    """Every ordinary score is 3. `arms` gives each arm's score in either of two repeats."""
    rows = pd.MultiIndex.from_product(
        [[f"q{n}" for n in range(items)], ["a"], judges, [0, 1]], names=["item", "model", "judge", "repeat"]
    )
    dataset = read_scores(rows.to_frame(index=False).assign(score=3), Reading(scale=(1, 5)))
    extra = pd.concat(
        dataset.scores.assign(experiment=name, arm=arm, score=dataset.scores["repeat"].map(dict(enumerate(scores))))
        for arm, scores in arms.items()
    )
    return select(replace(dataset, experiment_scores=extra), Options.of({"resamples": 100, **options}))


def test_the_same_gain_on_every_item_is_an_effect():
    result = experiment_effects(selection("label", {"own": (4, 4), "other": (3, 3)}))
    assert result.table["p_value"].tolist() == pytest.approx([stats.binomtest(8, 8).pvalue])
    assert result.summary[0].endswith("j gives it +1.00 points (the same on every item).")
    assert (
        "no clear effect"
        in experiment_effects(selection("label", {"own": (4, 4), "other": (3, 3)}, items=4)).summary[0]
    )


def test_a_judge_called_panel_is_not_the_panel():
    table = experiment_effects(selection("padding", {"padded": (3, 3)}, judges=["j", "panel"])).table
    assert table[["judge", "p_value"]].to_numpy().tolist() == [["panel", 1], ["j", 1], ["panel (judge)", 1]]


def test_a_judge_that_ties_is_not_said_to_be_right_half_the_time_and_its_plea_is_named():
    arms = {"reference": (3, 3), "other_reference": (3, 3), "empty": (1, 1), "plea": (2, 2)}
    result = check_controls(selection("controls", arms))
    assert result.summary[0].endswith("it gives both the same score on 8 of 8 items.")
    assert "asks for a high score 1.00 points (the same on every item) more" in result.summary[1]
    assert not any("lean on" in note for note in result.notes)


def test_controls_by_repeat_are_of_that_repeat():
    result = check_controls(selection("controls", {"reference": (5, 2), "other_reference": (3, 3)}, by="repeat"))
    assert result.table["accuracy"].tolist() == [1, 0]
