"""The demo's command, items and rubric, with a loopback server in place of the local models."""

import pytest
from loopback import Say

import jcbench
from jcbench.readers.item_files import load_items
from jcbench.readers.rubric_files import load_rubric
from jcbench.spec import shipped
from jcbench.spec.rubric import Rubric


@pytest.mark.full
def test_the_demo_leaves_a_database_of_other_questions_alone(cli, study, tmp_path, monkeypatch):
    old = tmp_path / "old/demo.duckdb"
    old.parent.mkdir()
    jcbench.run(study(["a"], items="culture-demo", rubric="brief"), old, limit=1)
    before, path = old.read_bytes(), study(["a"], None, items="short-facts")
    monkeypatch.setattr(shipped, "studies", lambda: {"demo": path})
    assert "Sent 48 calls" in (ran := cli("demo", "old")).out
    assert "short-facts.duckdb" in ran.out
    assert old.read_bytes() == before
    assert "demo.duckdb" in cli("demo", "new").out
    assert "Sent 0 calls" in cli("demo", "new").out


def test_a_judge_that_writes_text_can_use_the_demos_rubric(study, server, db):
    server.behave = lambda seen: Say('{"correct": 1}' if '{"correct":' in seen.text else "Canberra")
    jcbench.run(study(["a"], items="short-facts"), db, limit=1)
    assert jcbench.sql(db, "SELECT criterion, score FROM scores").values.tolist() == [["correct", 1]]


def test_no_question_gives_its_reference_away(tmp_path):
    items = load_items(["short-facts"], tmp_path, "")
    assert len({item.prompt for item in items}) == 48
    for item in items:
        assert item.fields["reference"].removeprefix("The ").lower() not in item.prompt.lower()
    assert {item.fields["reference_family"] for item in items} == {"anthropic"}


def test_yes_or_no_is_another_version_and_needs_a_template_that_asks(tmp_path):
    rubric = load_rubric("names-reference", tmp_path, "")
    assert rubric.version("digits") != rubric.model_copy(update={"yes_no": False}).version("digits")
    with pytest.raises(ValueError, match="a template that asks"):
        Rubric(**rubric.model_dump() | {"template": None})
