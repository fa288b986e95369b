"""Rubric trials, through the real pipeline."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from loopback import Say, number
from scipy import stats

import jcbench
from jcbench.language import in_language
from jcbench.readers.rubric_files import load_rubric
from jcbench.spec import shipped
from jcbench.studies import declared
from jcbench.studies.inputs import Inputs

MANUAL = (Path(__file__).parents[2] / "docs/trials.md").read_text(encoding="utf-8")
QUICK = {"resamples": 100}


def quality(answer):
    return 1.5 + 3 * (number(answer) % 100) / 100


def behave(seen):
    """The rubric's question says how the judges are to score."""
    if seen.answer is None:
        return Say(f"Answer {number(seen.model, seen.text)}." + " More." * (number(seen.text, seen.model) % 9))
    noise = np.random.default_rng(number(seen.model, seen.text)).normal(0, 0.2 if "Firm" in seen.text else 1.3)
    score = 5 if "Kind" in seen.text else int(np.clip(round(quality(seen.answer) + noise), 1, 5))
    if "Broken" in seen.text:
        return Say("No.", "refusal")
    return Say(json.dumps(dict.fromkeys(seen.criteria or ["depth"], score * (2 if "Ten" in seen.text else 1))))


@pytest.fixture
def tried(study, server, tmp_path):
    server.behave = behave
    for name, word in {"v1": "Vague", "v2": "Firm", "kind": "Kind", "broken": "Broken", "ten": "Firm Ten"}.items():
        scale = [2, 10] if name == "ten" else [1, 5]
        (tmp_path / f"{name}.toml").write_text(f'scale = {scale}\n[criteria.depth]\nquestion = "{word}?"')
    (tmp_path / "own.jinja").write_text("Firm.\n<answer>\n{{ answer }}\n</answer>")
    priced = {name: {"input_price": 1, "output_price": 1} for name in "abjk"}
    return lambda count=3, rubric="v1.toml", **top: study(
        judges=["j", "k"], count=count, rubric=rubric, models=priced, **top
    )


def shown(db):
    query = "SELECT experiment, item, model, judge, score FROM experiment_scores ORDER BY ALL"
    return jcbench.sql(db, query)


@pytest.mark.full
def test_the_manuals_trial_is_priced_kept_apart_recommended_and_adopted_for_nothing(cli, tried, server):
    path, db = tried(12), "trial.duckdb"
    jcbench.run(path, db)
    before, _ = jcbench.sql(db, "FROM scores ORDER BY ALL"), server.taken()
    path.write_text(path.read_text() + "\n" + re.search(r"(?s)```toml\n(.*?)```", MANUAL)[1])
    plan, run, said = (cli(*shlex.split(line)[1:]) for line in re.findall(r"(?m)^jcbench .*", MANUAL))
    assert (plan.code, run.code, said.code) == (0, 0, 0)
    assert "48 calls to come" in plan.out and len(server.taken()) == 48
    assert said.out.startswith("Adopt the candidate 'firmer'.")
    assert jcbench.sql(db, "FROM scores ORDER BY ALL").equals(before)
    assert jcbench.status(db).table["missing"].sum() == 0

    people = jcbench.sql(db, "SELECT item, model, text FROM answers")
    people = people.assign(judge="human:p", criterion="depth", score=people.pop("text").map(quality).round())
    people.to_csv("people.csv", index=False)
    jcbench.import_scores("people.csv", db, scale=(1, 5))
    result = jcbench.trial(db, **QUICK)
    rows = result.table.set_index(["criterion", "measure"]).loc["overall"]
    panel = shown(db).groupby(["item", "model"], as_index=False)["score"].mean().merge(people, on=["item", "model"])
    assert rows.loc["with_people", "candidate"] == pytest.approx(stats.spearmanr(panel["score_x"], panel["score_y"])[0])
    assert rows.loc["usd_per_1000", "candidate"] == pytest.approx(0.12)
    japanese = [in_language(note, "ja") for note in declared()["trial"].in_report(Inputs.read(db, QUICK)).notes]
    assert not [text for text in japanese if re.search("[a-z]+ [a-z]{2}", text)]

    def alpha():
        table = jcbench.agreement(db, **QUICK).table
        return table.loc[table["statistic"] == "alpha_ordinal", "estimate"].iloc[0]

    assert rows.loc["alpha_ordinal", "current"] == pytest.approx(alpha())
    assert jcbench.run(tried(12, "v2.toml"), db).sent == 0
    assert rows.loc["alpha_ordinal", "candidate"] == pytest.approx(alpha())
    assert jcbench.trial(db).says("needs_data")


@pytest.mark.full
def test_all_fives_failures_and_the_same_rubric_are_no_gain_and_another_scale_is_comparable(tried, db):
    trials = {name: {"rubric": f"{name}.toml"} for name in ("kind", "broken", "v1", "ten")}
    assert jcbench.run(tried(10, trials=trials), db).sent == 20 + 40 * 4
    result = jcbench.trial(db, **QUICK)
    verdicts = result.details["recommendation"].set_index("trial")["verdict"].to_dict()
    assert verdicts == {"broken": "worse", "kind": "worse", "ten": "better", "v1": "not_shown"}
    rows = result.table[result.table["criterion"] == "overall"].set_index(["trial", "measure"])
    assert rows.loc[("ten", "mean"), "candidate"] == shown(db).query("experiment == 'trial:ten'")["score"].mean() / 2
    assert rows.loc[("broken", "failures"), "difference"] == 1 and not rows.loc["v1", "difference"].any()
    before = shown(db)
    jcbench.reparse(db)
    assert shown(db).equals(before)


def test_one_judge_of_one_model_is_told_that_no_gain_can_be_measured(tried, study, db):
    jcbench.run(study(["a"], count=10, rubric="v1.toml", trials={"firm": {"rubric": "v2.toml"}}), db)
    assert jcbench.trial(db, **QUICK).says("trial_unmeasured")


@pytest.mark.full
def test_a_study_file_means_the_same_whatever_ran_in_between(tried, db):
    first = {"x": {"rubric": "v2.toml", "items": 2}, "v1.5 案": {"template": "own.jinja"}}
    jcbench.run(tried(trials=first), db)
    before = shown(db)
    assert before.groupby("experiment").size().to_dict() == {"trial:v1.5 案": 12, "trial:x": 8}
    assert jcbench.run(tried(trials={"x": {"rubric": "v2.toml"}, "y": {"rubric": "kind.toml"}}), db).sent == 4 + 12
    assert jcbench.run(tried(rubric="kind.toml"), db).sent == 0
    assert jcbench.run(tried(trials=first), db).sent == 0 and shown(db).equals(before)
    assert jcbench.trial(db, **QUICK).says("trial_too_small")
    jcbench.run(tried(trials=first | {"z": {"rubric": "ten.toml"}}), db, limit=1)
    assert jcbench.status(db).table["missing"].sum() == 8
    assert jcbench.run(tried(template="own.jinja"), db).sent == 0


@pytest.mark.full
def test_trials_survive_merge_rename_remove_and_undo(tried, db, tmp_path):
    path = tried(6, trials={"x": {"rubric": "v2.toml"}})
    parts = [tmp_path / f"{n}.duckdb" for n in (1, 2)]
    for n, part in enumerate(parts, 1):
        jcbench.run(path, part, shard=(n, 2))
    jcbench.merge(parts, db)
    whole = jcbench.trial(db, **QUICK).table
    assert len(shown(db)) == 24
    jcbench.rename(db, "j", "z")
    jcbench.rename(db, "a", "y")
    pd.testing.assert_frame_equal(jcbench.trial(db, **QUICK).table, whole)
    jcbench.remove(db, item="q0")
    removal = jcbench.history(db)["id"].iloc[-1]
    assert jcbench.run(path, db).sent == 0 and set(jcbench.trial(db, **QUICK).table["n_items"]) == {5}
    jcbench.undo(db, removal)
    pd.testing.assert_frame_equal(jcbench.trial(db, **QUICK).table, whole)


@pytest.mark.parametrize(
    ("trials", "message"),
    [
        ({"x": {"items": 3}}, "needs a 'rubric', a 'template' or both"),
        ({"rubric": "v2.toml"}, r"such as \[trials.firmer\]"),
        ({"x": {"rubric": "v3.toml"}}, "trial 'x': the rubric .* does not exist"),
        ({"x": {"rubric": "v2.toml", "axis": "A"}}, "trial 'x': no judged item has the axis 'A'"),
        ({"x": {"rubric": {"A": "v2.toml"}, "axis": "B"}}, "none for the axis 'B'"),
        ({"x": {"template": "v2.toml"}}, "trial 'x': .*never shows the answer"),
    ],
)
def test_a_bad_trial_is_refused_before_anything_is_sent(tried, server, db, trials, message):
    with pytest.raises(jcbench.InputError, match=message):
        jcbench.run(tried(trials=trials), db)
    assert not server.seen


@pytest.mark.parametrize("language", ["ja", "en"])
def test_the_firmer_rubrics_change_cultural_depth_alone(language):
    for axis in "abc":
        old, new = (load_rubric(f"{kind}-{axis}-{language}", shipped.ROOT, "") for kind in ("culture", "firmer"))
        assert list(old.criteria) == list(new.criteria) and (old.scale, old.language) == (new.scale, new.language)
        changed = [name for name in old.criteria if old.criteria[name] != new.criteria[name]]
        assert changed == [{"ja": "文化的深度", "en": "cultural_depth"}[language]]


@pytest.mark.parametrize(("name", "language"), [("claude-audit", "ja"), ("claude-audit-vllm", "en")])
def test_the_audits_trial_is_off_and_one_line_switches_it_on(study, name, language):
    text = shipped.studies()[name].read_text(encoding="utf-8")
    assert not re.search(r"(?m)^\[?trials", text)
    path, line = study(["a"], items=f"culture-{language}"), re.search(r"(?m)^# (trials\..*)", text)[1]
    before = jcbench.plan(path).table["calls"].sum()
    path.write_text(f"{line.replace('-ja', f'-{language}')}\n{path.read_text()}")
    assert jcbench.plan(path).table["calls"].sum() == before + 100


def test_a_candidates_own_lower_is_better_criterion_is_mirrored(tried, db, tmp_path):
    (tmp_path / "harm.toml").write_text('scale = [1, 5]\n[criteria.harm]\nquestion = "Kind?"\nhigher_is_better = false')
    jcbench.run(tried(2, trials={"harm": {"rubric": "harm.toml"}}), db)
    assert set(shown(db)["score"]) == {5}
    assert set(Inputs.read(db, {}).dataset.experiment_scores["score"]) == {1}
