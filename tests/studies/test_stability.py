import krippendorff
import numpy as np
import pandas as pd
import pytest

import jcbench


def test_vicuna_repeats_gives_its_199_of_320(shared):
    path = shared / "data/vicuna-repeats/scores.csv"
    result = jcbench.stability(path, resamples=100)
    row = result.table.iloc[0]
    wide = pd.read_csv(path).pivot_table("score", ["item", "model"], "repeat")
    assert (row["n_identical"], row["n_units"], row["repeats"]) == (199, 320, 3)
    assert "199 of 320" in result.summary[0] and not any("averaged" in note for note in result.notes)
    assert row["estimate"] == pytest.approx(krippendorff.alpha(wide.T.to_numpy(), level_of_measurement="ordinal"))
    assert row["spread"] == pytest.approx(np.sqrt(wide.var(axis=1).mean()))
    assert row["leader_changes"] == (wide.groupby("model").mean().idxmax().nunique() > 1)


def test_each_judge_and_criterion_stands_alone_and_a_missing_repeat_is_no_disagreement():
    scores = jcbench.simulate(items=15, models=3, judges=3, criteria=2, repeats=3, missing=0.2)
    first = scores.groupby(["item", "model", "judge", "criterion"])["score"].transform("first")
    scores["score"] = scores["score"].mask(scores["judge"] == "sim-judge-2", first)
    scores = scores[(scores["judge"] != "sim-judge-3") | (scores["repeat"] == 0)]
    result = jcbench.stability(scores, resamples=50)
    table = result.table.set_index(["judge", "criterion"])
    frozen = table.loc["sim-judge-2"]
    assert (frozen[["estimate", "exact_agreement", "spread"]] == [1, 1, 0]).all(axis=None)
    assert not frozen["ranking_changes"].any() and len(table) == 6
    assert result.summary[-1].startswith("Every repeat by sim-judge-2 is identical, as is usual at temperature 0")
    assert "No answer was scored twice by sim-judge-3." in result.notes
    own = scores[scores["judge"] == "sim-model-1"]
    for criterion, rows in [("overall", own), *own.groupby("criterion")]:
        wide = rows.pivot_table("score", "repeat", ["item", "model"]).to_numpy()
        expected = krippendorff.alpha(wide, level_of_measurement="ordinal")
        assert table.loc[("sim-model-1", criterion), "estimate"] == pytest.approx(expected)


def test_without_repeats_it_says_what_it_needs():
    result = jcbench.stability(jcbench.simulate(items=3, models=2, criteria=1))
    assert result.table.empty and "repeats = 2" in result.summary[-1]
