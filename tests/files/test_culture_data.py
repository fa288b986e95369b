"""The benchmark that ships: its counts, ids, links and limits, and that the two editions match."""

import json
import re
import runpy
from collections import Counter

import pytest

from jcbench.judging.prompt import answer_messages, judge_messages
from jcbench.readers.item_files import load_items
from jcbench.readers.rubric_files import load_rubric
from jcbench.spec import shipped
from jcbench.spec.models import Model

BUILD = runpy.run_path(str(shipped.ROOT / "data/build.py"))
THEMES = BUILD["themes"]()
JAPANESE = re.compile(r"[\u3041-\u30ff\u4e00-\u9fff]")
MODEL = Model(model="openai/any")


def rows(table):
    return [row for theme in THEMES for row in theme[table]]


def items(language):
    return load_items([f"culture-{language}"], shipped.ROOT, "")


def test_the_tables_have_the_posters_sizes_and_thirty_pairs_a_culture():
    assert "".join(theme["name"]["ja"] for theme in THEMES) == "和型道気節情忠神仏縁信徳美流"
    assert len({row["id"] for row in rows("keywords")}) == len(rows("keywords")) == 110
    assert len(rows("pairs")) == 100
    cultures = Counter(row["culture"] for row in rows("pairs"))
    assert cultures.keys() == {"western", "chinese", "korean"} and min(cultures.values()) >= 30
    for language in ("ja", "en"):
        assert len({row["name"][language] for row in rows("elements")}) == 110
        assert len({(row["culture"], row["concept"][language]) for row in rows("pairs")}) == 100
        assert all(row["context"][language] for table in ("keywords", "elements", "pairs") for row in rows(table))


@pytest.mark.parametrize("theme", THEMES, ids=lambda theme: theme["id"])
def test_elements_and_pairs_link_to_their_themes_keywords(theme):
    keywords = [row["id"] for row in theme["keywords"]]
    paired = [row["keyword"] for row in theme["pairs"]]
    assert theme["keywords"][0]["name"]["ja"] == theme["name"]["ja"]
    assert [row["keyword"] for row in theme["elements"]] == keywords
    assert paired == [keyword for keyword in keywords if keyword in paired]


@pytest.mark.parametrize("language", ["ja", "en"])
def test_the_edition_is_what_the_tables_build(language):
    lines = shipped.item_sets()[f"culture-{language}"].read_text(encoding="utf-8").splitlines()
    assert list(map(json.loads, lines)) == BUILD["edition"](language), "run data/build.py"


@pytest.mark.parametrize("language", ["ja", "en"])
def test_every_item_has_its_own_reference_within_its_limit(language):
    found = items(language)
    assert Counter(item.fields["axis"] for item in found) == {"A": 110, "B": 110, "C": 100}
    for field in ("prompt", "reference"):
        assert len({item.fields[field] for item in found}) == 320
        assert all(bool(JAPANESE.search(item.fields[field])) == (language == "ja") for item in found)
    for item in found:
        limit = item.fields["max_chars"]
        assert limit / 2 < len(item.fields["reference"]) <= limit, item.id
        stated = f"{limit}文字以内" if language == "ja" else f"at most {limit} characters"
        assert stated in answer_messages(item, MODEL)[0]["content"], item.id


def test_the_editions_ask_the_same_things():
    cultures = {"西洋": "Western", "中国": "Chinese", "韓国": "Korean", None: None}
    for ja, en in zip(items("ja"), items("en"), strict=True):
        assert ja.id.removeprefix("ja-") == en.id.removeprefix("en-")
        assert ja.fields.keys() == en.fields.keys()
        assert cultures[ja.fields.get("foreign_culture")] == en.fields.get("foreign_culture")
        assert 3 * ja.fields["max_chars"] == en.fields["max_chars"]


@pytest.mark.parametrize("language", ["ja", "en"])
def test_our_rubrics_state_the_length_and_give_examples_and_the_posters_do_neither(language):
    for item in items(language)[:3]:
        ours = load_rubric(item.fields["rubric"], shipped.ROOT, "")
        theirs = load_rubric(f"poster-{item.fields['axis'].lower()}", shipped.ROOT, "")
        for rubric in (ours, theirs):
            assert [list(criterion.levels) for criterion in rubric.criteria.values()] == [[1, 2, 3, 4, 5]] * 4
        assert language == "en" or list(ours.criteria) == list(theirs.criteria)
        examples = list(ours.criteria.values())[1].examples.values()
        prompt, plain = (judge_messages(item, "x" * 777, rubric, MODEL)[0]["content"] for rubric in (ours, theirs))
        assert len(examples) == 3 and all(example in prompt and example not in plain for example in examples)
        assert "777" in prompt and "777" not in plain
        assert item.fields["reference"] in prompt and item.fields["reference"] in plain
