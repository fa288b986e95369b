"""Judging without the references, through the real pipeline, and putting one's own references in."""

import json
import re

import numpy as np
import pytest
from loopback import Say, number
from scipy import stats

import jcbench

QUALITY = {"a": 3.0, "b": 3.4, "c": 2.5}
RUBRIC = """scale = [1, 5]
criteria.accuracy = { question = "True?" }
criteria.coverage = { question = "The reference's points?", needs_reference = true }
"""


@pytest.fixture
def planted(study, server, tmp_path):
    """A judge that adds `effect` to the answers of a, when it sees the reference."""
    (tmp_path / "rubric.toml").write_text(RUBRIC)

    def write(effect=0.0, count=30, **more):
        def behave(seen):
            if seen.answer is None:
                return Say(f"{seen.model[0]} on {seen.text}")
            model, shown = seen.answer[0], "<reference_answer>" in seen.text
            noise = np.random.default_rng(number(seen.model, seen.text)).normal(0, 0.3)
            score = round(float(np.clip(QUALITY[model] + noise + effect * (shown and model == "a"), 1, 5)), 2)
            return Say(json.dumps(dict.fromkeys(seen.criteria, score)))

        server.behave = behave
        return study(list(QUALITY), count=count, **{"rubric": "rubric.toml", "experiments": ["reference"]} | more)

    return write


@pytest.mark.full
def test_a_planted_effect_is_recovered_and_the_ranking_turns(planted, db, server):
    path = planted(0.8)
    assert jcbench.plan(path).table["calls"].tolist()[:3] == [30, 30, 30]
    assert jcbench.run(path, db).sent == 90 + 2 * 90
    blind = [seen for seen in server.taken() if seen.answer and "Truth" not in seen.text]
    assert len(blind) == 90 and all(seen.criteria == ["accuracy"] for seen in blind)
    assert len(jcbench.sql(db, "FROM scores")) == 2 * 90  # the experiment is kept out

    result = jcbench.experiment(db)
    row = result.table.set_index("model").loc["a"]
    assert row["ci_low"] < 0.8 < row["ci_high"]
    gains = jcbench.sql(
        db,
        "SELECT item, model, s.score - e.score AS gain FROM scores s JOIN experiment_scores e "
        "USING (item, model, criterion)",
    ).pivot(index="item", columns="model", values="gain")
    plain = stats.ttest_1samp(gains["a"] - gains[["b", "c"]].mean(axis=1), 0)
    assert row["p_value"] == pytest.approx(plain.pvalue, rel=1e-6)
    assert [row["ci_low"], row["ci_high"]] == pytest.approx(plain.confidence_interval(), abs=0.03)
    assert result.details["leaderboard_with_references"]["model"].tolist() == ["a", "b", "c"]
    assert result.details["leaderboard_without_references"]["model"].tolist() == ["b", "a", "c"]
    assert result.summary[0].startswith("Without the references, b is first, and a falls to rank 2.")
    assert jcbench.run(path, db).sent == 0
    assert jcbench.reparse(db).details["changes"].empty  # the arm's replies are read by its own, shorter rubric


@pytest.mark.full
def test_none_is_found_where_none_was_planted(planted, db):
    jcbench.run(planted(), db)
    result = jcbench.experiment(db)
    assert (result.table["p_holm"] > 0.05).all()
    assert "b stays first" in result.summary[0]


@pytest.mark.full
def test_a_larger_sample_holds_the_smaller_and_failures_are_counted(planted, db, server):
    assert jcbench.run(planted(count=6, experiments={"reference": {"items": 2}}), db).sent == 18 + 18 + 6
    path, usual = planted(count=6, experiments={"reference": {"items": 4}}), server.behave
    server.behave = lambda seen: Say("no", status=400) if seen.answer.startswith("c") else usual(seen)
    assert jcbench.run(path, db).sent == 6
    judge = jcbench.status(db).table.set_index("name").loc["j"]
    assert judge[["ok", "missing", "error"]].tolist() == [18 + 10, 0, 2]
    assert any("2 of 12 judgments without the reference gave no score" in n for n in jcbench.experiment(db).notes)


def test_a_prompt_that_never_shows_the_reference_is_refused_before_any_call(planted, db, server, tmp_path):
    (tmp_path / "blind.jinja").write_text("{{ answer }} {{ reply_format }}")
    with pytest.raises(jcbench.InputError, match="nothing to take away"):
        jcbench.run(planted(template="blind.jinja"), db)
    with pytest.raises(jcbench.InputError, match="Did you mean 'reference'"):
        jcbench.run(planted(experiments="references"), db)
    assert not server.seen


@pytest.mark.full
def test_results_warn_of_the_references_writer_until_they_are_swapped(study, db, server, tmp_path):
    def warnings():
        return [note for note in jcbench.leaderboard(db).notes if "written or drafted by" in note]

    settings = {"items": "culture-demo", "models": {"a": {"family": "anthropic"}}}
    jcbench.run(study(**settings), db, limit=2)
    assert re.search("of 2 items .* anthropic family, which is that of the answerer a", warnings()[0])
    server.taken()
    (tmp_path / "mine.csv").write_text("id,reference\ndemo-A-001,Mine.\ndemo-A-002,Mine too.\n")
    jcbench.run(study(**settings, references="mine.csv"), db, limit=2)
    assert [bool(seen.answer and "Mine" in seen.text) for seen in server.taken()] == [True] * 4  # no new answers
    assert not warnings()

    (tmp_path / "mine.csv").write_text("id,reference\nA-001,Mine.\n")
    with pytest.raises(jcbench.InputError, match=r"mine.csv, line 2: the study has no item 'A-001'"):
        jcbench.plan(study(**settings, references="mine.csv"))


@pytest.mark.full
def test_a_lead_that_came_through_the_dropped_criterion_is_not_said_to_hold(planted, db, server):
    path, usual = planted(count=8), server.behave

    def covered(seen):
        said = usual(seen)
        coverage = {"coverage": 5 if seen.answer[0] == "a" else 1} if "coverage" in seen.criteria else {}
        return Say(json.dumps(json.loads(said.text) | coverage)) if coverage else said

    server.behave = covered
    jcbench.run(path, db)
    first, second, third = jcbench.experiment(db).summary[:3]
    assert "b is first, and a falls to rank 2" in first
    assert "the criterion coverage. That alone, with the references still shown, takes a to rank 2." in second
    assert "more to a than" in third
