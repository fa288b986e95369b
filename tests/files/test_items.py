import pytest

from jcbench import InputError
from jcbench.readers.item_files import load_items
from jcbench.readers.rubric_files import load_rubric
from jcbench.readers.study_files import load_study
from jcbench.spec import shipped
from jcbench.spec.families import known_family


def items_from(tmp_path, text, name="items.jsonl"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return load_items([name], tmp_path, "study.toml")


def test_json_lines_a_json_list_and_csv_give_the_same_items(tmp_path):
    one = '{"id": 7, "prompt": "和とは?", "max_chars": 100, "keyword": "wa"}'
    lines = items_from(tmp_path, f"\ufeff{one}\r\n\r\n")
    assert lines[0].fields == {"prompt": "和とは?", "max_chars": 100, "keyword": "wa"}
    assert items_from(tmp_path, f"[\n{one}\n]", "items.json") == lines
    assert items_from(tmp_path, "ID,Prompt,Max chars,keyword,reference\n7,和とは?,100,wa,\n", "items.csv") == lines


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ('{"id": "a", "prompt": "Again?"}', "line 2: the id 'a' is already used in .*line 1"),
        ('{"id": "b", "question": "Why?"}', "line 2: an item needs 'prompt'"),
        ('{"prompt": "Why?"}', "line 2: an item needs 'id'"),
        ('{"id": "b", "prompt": "Why?", "max_chars": "short"}', "line 2: max_chars 'short'"),
        ('{"id": "b", "prompt": ', "line 2: not valid JSON"),
        ("[1]", "line 2: expected a JSON object"),
        ("[" * 100_000, "line 2: .*nested too deeply"),
    ],
    ids=range(7),
)
def test_a_bad_item_is_named_by_its_line(tmp_path, second, message):
    with pytest.raises(InputError, match=message):
        items_from(tmp_path, f'{{"id": "a", "prompt": "Why?"}}\n{second}\n')


def test_the_items_that_ship_keep_their_own_limits(tmp_path):
    items = load_items(["culture-demo"], tmp_path, "")
    assert sorted(item.fields["axis"] for item in items) == ["A"] * 8 + ["B"] * 8 + ["C"] * 8
    assert all(len(item.fields["reference"]) <= item.fields["max_chars"] for item in items)
    assert {item.fields["rubric"] for item in items} <= shipped.rubrics().keys()


def test_every_rubric_and_panel_that_ships_loads(tmp_path):
    assert all(load_rubric(name, tmp_path, "").criteria for name in shipped.rubrics())
    for panel in shipped.panels():
        (tmp_path / "study.toml").write_text(f'judges = "{panel}"')
        assert len(load_study(tmp_path / "study.toml").judges) >= 3


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("anthropic.claude-3-5-sonnet-20240620-v1:0", "anthropic"),
        ("tokyotech-llm/Qwen3-Swallow-8B-RL-v0.2", "qwen"),
        ("openai/Qwen/Qwen3-8B", "qwen"),
        ("openai/gpt-oss-20b", "openai"),
        ("o1-mini-2024-09-12", "openai"),
        ("ollama/some-model", None),
        ("openai/some-model", None),
        ("GPT-2", None),
        ("dolphin-7b", None),
    ],
)
def test_families_go_by_the_base_model_not_the_route(name, family):
    assert known_family(name) == family
