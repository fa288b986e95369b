"""The rules for what counts as the same call, answer and judgment."""

import json

import pandas as pd
import pytest
from loopback import Say, usual

import jcbench
from jcbench import InputError
from jcbench.spec.calls import Request
from jcbench.spec.hashing import digest
from jcbench.spec.models import Model


def rubric(folder, criterion, more=""):
    (folder / f"{criterion}.toml").write_text(f'scale = [1, 5]\n{more}\n[criteria.{criterion}]\nquestion = "Good?"')
    return f"{criterion}.toml"


def scores(db):
    return jcbench.sql(db, "FROM scores ORDER BY ALL")


def imported(db, **columns):
    rows = {
        "item": ["q0", "q1"],
        "prompt": ["Question 0?", "Question 1?"],
        "model": "old",
        "judge": "then",
        "score": 4,
    }
    jcbench.import_scores(pd.DataFrame(rows | {"answer": ["<think>x</think>Zero", "One"]} | columns), db)


def test_the_hash_of_a_call_never_changes():
    """Every stored database depends on it."""
    model = Model(model="openai/x", params={"temperature": 0.0, "max_tokens": 5})
    assert Request("id", model, ({"role": "user", "content": "和"},)).key == "4e6c591e8f357587032d387a32ceac48"
    assert digest({"b": 1, "a": 2.0}) == digest({"a": 2, "b": 1})


@pytest.mark.full
def test_a_changed_rubric_makes_new_calls_and_going_back_costs_nothing(study, db, tmp_path):
    jcbench.run(study(rubric=rubric(tmp_path, "first")), db)
    before = scores(db)
    assert jcbench.run(study(rubric=rubric(tmp_path, "second")), db, limit=1).sent == 2
    assert set(scores(db)["criterion"]) == {"second"}
    assert jcbench.run(study(rubric="first.toml"), db).sent == 0
    pd.testing.assert_frame_equal(scores(db), before)


@pytest.mark.full
def test_new_answers_do_not_inherit_the_old_answers_scores(study, server, db):
    server.behave = lambda seen: usual(seen) if seen.answer else Say(f"At {seen.body.get('temperature')}.")
    jcbench.run(study(["a"]), db)
    assert jcbench.run(study(["a"], models={"a": {"params": {"temperature": 1}}}), db, only="answer").sent == 3
    assert set(jcbench.sql(db, "FROM answers")["text"]) == {"At 1."}
    assert scores(db).empty
    assert jcbench.run(study(["a"]), db).sent == 0
    assert len(scores(db)) == 9


@pytest.mark.full
def test_only_what_a_changed_item_touches_is_sent_again(study, db, tmp_path):
    path, items = study(), tmp_path / "items.jsonl"
    jcbench.run(path, db)
    for old, new, calls in (
        ('"id": "q0"', '"id": "q0", "theme": "t"', 0),
        ("Truth 1", "New", 2),
        ("Question 2", "Ask", 4),
    ):
        items.write_text(items.read_text().replace(old, new))
        assert jcbench.run(path, db).sent == calls
        assert len(scores(db)) == 18


@pytest.mark.full
def test_fewer_repeats_hide_the_rest(study, db):
    jcbench.run(study(repeats=2), db)
    assert jcbench.run(study(), db).sent == 0
    assert set(scores(db)["repeat"]) == {0}


@pytest.mark.full
def test_a_new_judge_takes_the_stored_answers_and_their_rubric(study, server, db, tmp_path):
    jcbench.run(study(rubric=rubric(tmp_path, "mine")), db)
    server.taken()
    assert jcbench.run(study(None, ["k"], items=None), db).sent == 6
    assert {seen.model for seen in server.taken()} == {"k-id"}
    assert scores(db).groupby(["judge", "criterion"]).size().to_dict() == {("j", "mine"): 6, ("k", "mine"): 6}


def test_items_with_rubrics_of_their_own_add_up_over_studies(study, db, tmp_path):
    for name in ("first", "second"):
        item = {"id": name, "prompt": f"{name}?", "rubric": rubric(tmp_path, name)}
        (tmp_path / f"{name}.jsonl").write_text(json.dumps(item))
        jcbench.run(study(["a"], items=f"{name}.jsonl"), db)
    assert scores(db)[["item", "criterion"]].to_numpy().tolist() == [["first", "first"], ["second", "second"]]


def test_ones_own_template_gets_the_items_fields(study, server, db, tmp_path):
    (tmp_path / "p.jinja").write_text("{{ id }}|{{ reference }}|{{ theme }}|{{ answer }}")
    server.behave = lambda seen: Say("[[4]]" if "|" in seen.text else "Mine")
    jcbench.run(study(["a"], count=1, rubric=rubric(tmp_path, "x", 'template = "p.jinja"')), db)
    assert server.taken()[1].text == "q0|Truth 0.||Mine"
    assert list(scores(db)["score"]) == [4]


def test_one_id_at_two_addresses_needs_two_revisions(study, server, db):
    twin = {"model": "openai/a-id", "api_base": f"{server.url}/other/v1"}
    with pytest.raises(InputError, match="revision"):
        jcbench.run(study(models={"b": twin}), db)
    jcbench.run(study(["a"], []), db)
    with pytest.raises(InputError, match="'a' is in the database"):
        jcbench.run(study(["b"], [], models={"b": twin}), db)
    assert jcbench.run(study(judges=[], models={"b": twin | {"revision": "2"}}), db).sent == 3


@pytest.mark.full
def test_a_judge_is_its_own_answerer_under_another_name(study, db):
    jcbench.run(study(models={"j": {"model": "openai/a-id"}}), db)
    assert jcbench.self_preference(db).table[["judge", "model"]].to_numpy().tolist() == [["j", "a"]]


@pytest.mark.full
def test_imported_answers_are_judged_verbatim_beside_their_imported_scores(study, server, db):
    imported(db)
    jcbench.run(study(None, items=None), db)
    assert sorted(seen.answer for seen in server.taken()) == ["<think>x</think>Zero", "One"]
    assert set(scores(db)["judge"]) == {"then", "j"}
    assert any("prompts differ" in note for note in jcbench.self_preference(db, own={"then": "old"}).notes)


@pytest.mark.parametrize(
    ("roles", "columns", "cause"),
    [
        ((["old"], []), {}, "never replaced"),
        ((["a"], ["then"]), {}, "mix prompts"),
        ((["a"], []), {"prompt": "Other?"}, "another prompt"),
    ],
)
def test_a_run_never_overrides_an_import(study, server, db, roles, columns, cause):
    imported(db, **columns)
    with pytest.raises(InputError, match=cause):
        jcbench.run(study(*roles), db)
    assert not server.taken()


@pytest.mark.full
def test_peoples_ratings_of_stored_answers_go_when_the_answers_do(study, server, db):
    jcbench.run(study(["a"]), db)
    jcbench.import_scores(pd.DataFrame({"item": ["q0"], "model": "a", "judge": "human:me", "score": 2}), db)
    assert set(scores(db)["judge"]) == {"j", "human:me"}
    jcbench.run(study(["a"], models={"a": {"system": "Differently."}}), db)
    assert set(scores(db)["judge"]) == {"j"}


@pytest.mark.full
def test_a_new_reference_keeps_the_answers_and_says_whose_scores_it_outdates(study, db, tmp_path):
    jcbench.run(study(judges=["j", "k"]), db)
    path, items = study(None, ["j"]), tmp_path / "items.jsonl"
    items.write_text(items.read_text().replace("Truth", "Better"))
    outcome = jcbench.run(path, db)
    assert outcome.sent == 6
    assert set(scores(db)["judge"]) == {"j"}
    assert any("no longer show them: k 6" in note for note in outcome.notes)


@pytest.mark.full
def test_a_renamed_judge_is_not_counted_twice_in_silence(study, db):
    jcbench.run(study(count=5), db)
    outcome = jcbench.run(study(judges=["k"], count=5, models={"k": {"model": "openai/j-id"}}), db)
    assert outcome.sent == 0
    assert any("also holds j" in note for note in outcome.notes)
    assert any("identical scores throughout: j, k" in note for note in jcbench.agreement(db).notes)


def test_a_name_cannot_come_to_mean_another_model_in_one_role_only(study, db):
    jcbench.run(study(), db)
    with pytest.raises(InputError, match="the answerer 'a' is another model"):
        jcbench.run(study(None, ["a"], models={"a": {"model": "openai/other"}}), db)


def test_an_id_that_another_name_once_had_elsewhere_is_refused(study, server, db):
    for table in ({}, {"revision": "2"}):
        jcbench.run(study(["a"], [], models={"a": table}), db)
    with pytest.raises(InputError, match="revision"):
        jcbench.run(study(["b"], [], models={"b": {"model": "openai/a-id", "api_base": f"{server.url}/x/v1"}}), db)


@pytest.mark.full
def test_imported_items_and_fields_serve_a_later_run(study, db, tmp_path):
    study()
    jcbench.import_scores(tmp_path / "items.jsonl", db)
    assert jcbench.run(study(items=None), db).sent == 12
    other = tmp_path / "other.duckdb"
    imported(other, axis="A", max_chars="100")
    assert jcbench.plan(study(items=None), other).table["calls"].sum() == 8
    jcbench.run(study(None), other)
    assert set(scores(other)["axis"]) == {"A"}
