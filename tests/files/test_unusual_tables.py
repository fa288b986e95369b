"""Summaries, codes and counts among the scores, and less usual layouts."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

import jcbench
from jcbench import InputError
from jcbench.analysis.options import reading_of
from jcbench.importers.sources import read_all, read_scores

DRAW = np.random.default_rng(0)
RATERS = ["Ann", "Bo", "Cy"]
WIDE = pd.DataFrame([(f"q{item}", model) for model in "xy" for item in range(12)], columns=["item", "model"])
WIDE[RATERS] = DRAW.integers(3, 6, (24, 3))
LONG = WIDE.melt(["item", "model"], var_name="judge", value_name="score")
METRICS = {"faithfulness": DRAW.random(12), "noise": DRAW.random(12) / 9, "rubrics_score": WIDE["Ann"][:12]}


def read(source, **options):
    return read_scores(source, reading_of(options))


def is_whole(scores):
    return sorted(scores[list(LONG)].to_numpy().tolist()) == sorted(LONG.to_numpy().tolist())


def summary(rows, how):
    return rows.groupby("model")[RATERS].agg(how).round(2).reset_index()


def test_a_block_of_summaries_and_subtotals_are_left_out():
    block = [summary(WIDE, how).assign(item=how[::-1]) for how in ("mean", "std", "median", "max")]
    parts = [rows for _, rows in WIDE.groupby(WIDE.index // 6)]
    sections = [pd.concat([rows, summary(rows, "mean").assign(item=f"part {at % 2}")]) for at, rows in enumerate(parts)]
    grand = WIDE[RATERS].mean().round(2).to_frame().T.assign(item="all", model="all")
    for pieces in ([WIDE, *block], sections, [WIDE, grand]):
        assert is_whole(read(pd.concat(pieces)).scores)


def test_a_weighted_mark_and_a_percentage_are_no_judges():
    marks = WIDE.assign(final=WIDE[RATERS] @ [0.5, 0.3, 0.2], pct=(WIDE[RATERS].sum(axis=1) / 0.15).round())
    assert is_whole(read(marks).scores)


@pytest.mark.parametrize(("scores", "code"), [(LONG["score"], 100), (LONG["score"] % 2, 99)])
def test_a_high_code_does_not_widen_the_scale(scores, code):
    with pytest.raises(InputError, match=f"score {code} is outside"):
        read(LONG.assign(score=scores.mask(LONG.index < 2, code)))


@pytest.mark.parametrize(("scores", "codes"), [(LONG["score"], [-98, -99]), (DRAW.random(72), [-1, -1])])
def test_negative_codes_are_failures(scores, codes):
    assert list(read(LONG.assign(score=[*codes, *scores[2:]])).scores["score"]) == list(scores[2:])


def test_a_zero_far_below_the_ratings_is_pointed_out():
    assert "lone_zeros" in {note.kind for note in read(LONG.assign(score=[0, *LONG["score"][1:]])).notes}


@pytest.mark.parametrize(
    "text",
    [
        LONG.to_json(),
        LONG.to_json(orient="index"),
        json.dumps(LONG.to_dict("list")),
        "".join(f"| {' | '.join(map(str, row))} |\n" for row in [LONG.columns, ["---"] * 4, *LONG.to_numpy()]),
    ],
    ids=["columns", "index", "lists", "markdown"],
)
def test_other_ways_to_write_a_table(tmp_path, text):
    (path := tmp_path / "scores").write_text(text)
    assert is_whole(read(path).scores)


def test_two_models_side_by_side():
    pairs = pd.DataFrame({"id": [1, 2], "model_a": [*"uv"], "model_b": [*"vu"], "score_a": [5, 2], "score_b": [1, 4]})
    assert read(pairs).scores.groupby("model")["score"].mean().to_dict() == {"u": 4.5, "v": 1.5}
    worded = pairs.iloc[:, :3].assign(winner=["B wins", "even"])
    assert list(read(worded, labels="B wins=2,even=0").comparisons["winner"]) == ["v", "tie"]


@pytest.mark.parametrize(
    "table",
    [
        WIDE.assign(order=WIDE.index % 5 % 2 + 1),
        LONG.pivot(index=["model", "judge"], columns="item", values="score").reset_index(),
    ],
    ids=["a count", "a column for each item"],
)
def test_the_first_command_reads_it(cli, tmp_path, table):
    table.to_csv(path := tmp_path / "scores.csv", index=False)
    refusal = cli("import", path, "--dry-run", "--format", "json").err
    words = next(shlex.split(line)[1:] for line in refusal.splitlines() if line.startswith("  jcbench "))
    found = pd.DataFrame(cli(*words).json["details"]["scores"])
    assert list(found["mean"]) == pytest.approx(list(LONG.groupby(["model", "judge"])["score"].mean()))


def test_ranks_are_advised_as_lower_is_better():
    with pytest.raises(InputError, match=r"lower_is_better=\('rank',\)"):
        read(WIDE[["item", "model"]].assign(rank=[1] * 12 + [2] * 12))


def test_every_metric_of_ragas_is_read_on_its_own_scale():
    scores = read(pd.DataFrame({"user_input": WIDE["item"][:12], "response": "text", **METRICS})).scores
    tops = scores.groupby("criterion")["scale_high"].max().to_dict()
    assert tops == {"faithfulness": 1, "noise": 1, "rubrics": 5}


def test_a_folders_summary_and_settings_are_left_out(tmp_path):
    LONG.to_csv(tmp_path / "scores.csv", index=False)
    summary(WIDE, "mean").to_csv(tmp_path / "summary.csv", index=False)
    (tmp_path / "config.json").write_text('{"judge": "Ann", "seed": 1}')
    [dataset] = read_all([tmp_path], reading_of({}), set())
    assert is_whole(dataset.scores) and "config.json, summary.csv" in dataset.notes[-1]


def test_a_dry_run_says_what_it_would_replace(tmp_path, db):
    LONG.to_csv(path := tmp_path / "scores.csv", index=False)
    jcbench.import_scores(path, db)
    LONG[:-1].to_csv(path, index=False)
    assert "lose 1 judgment, 1 score" in jcbench.import_scores(path, db, replace=True, dry_run=True).summary[-1]
    assert len(jcbench.history(db)) == 1
