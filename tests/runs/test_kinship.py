"""Which family a model is of."""

import json

import pandas as pd
import pytest

import jcbench
from jcbench.spec.families import bare_name, declared_family, known_family, label_name

FAMILIES = {
    "anthropic": ["sonnet-4.5", "Opus 4.1", "bedrock/jp.anthropic.claude-sonnet-4-5-20250929-v1:0"],
    "openai": ["o3-high", "gpt-oss-120b-Claude-distill", "GPT 5.2", "us.openai.new-5.6", "ft:gpt-4o-mini:org::x"],
    "google": ["Gemma-2-Llama-Swallow-27b", "medgemma-27b", "TxGemma-9b"],
    "qwen": [
        "runs/Qwen3-8B-sft/checkpoint-500",
        "C:\\runs\\Qwen3-8B-sft\\final",
        "deepseek-r1:32b",
        "OpenReasoning-Nemotron-32B",
        "Qwen3-14B-Claude-4.5-Opus-Distill",
        "DeepSeek-R1-Distill-Qwen-32B",
        "TinySwallow",
        "Marco-o1",
        "DeepSeek R1 32B",
    ],
    "meta": ["deepseek-r1:70b", "Llama-3.1-Nemotron-70B", "Llama-3.1-Swallow-8B"],
    "mistral": ["prometheus-7b-v2.0", "devstral", "mistralai/Nemo-12B"],
    "deepseek": ["deepseek-r1:671b"],
    "zhipu": ["GLM 4.7"],
    "minimax": ["MiniMax-M2"],
    "amazon": ["nova-pro"],
    "ibm": ["granite"],
    "allenai": ["Olmo"],
    "pfn": ["plamo"],
    "sbintuitions": ["sarashina"],
    None: [
        "openai/mine",
        "anthropic/mine",
        "/home/claude/LLaMA-Factory/best",
        "gpt4all",
        "opus-mt-ja-en",
        "gpt-6.7b",
        "GPT-2",
    ],
}


@pytest.mark.parametrize("family", FAMILIES)
def test_a_name_gives_its_bases_family(family):
    assert {name: known_family(name) for name in FAMILIES[family]} == dict.fromkeys(FAMILIES[family], family)


def test_a_declared_family_is_normalised_unless_it_is_one_of_its_own():
    given = ["Anthropic", "Claude", "llama", "Llama 3", "Mistral AI", "Alibaba", "GPT", "LLM_jp", "qwen-swallow"]
    right = ["anthropic", "anthropic", "meta", "meta", "mistral", "qwen", "openai", "llm-jp", "qwen-swallow"]
    given += ["Anthropic Claude", "Google/Gemini", "Alibaba Cloud", "DeepSeek-R1", "gpt-oss", "qwen-llama", "team-1"]
    right += ["anthropic", "google", "qwen", "deepseek", "openai", "qwen-llama", "team-1"]
    assert list(map(declared_family, given)) == right


def test_a_judge_called_after_its_maker_has_relatives():
    rows = [(n, model, judge, n % 3 + 1) for n in range(4) for model in ("o3", "gemma") for judge in ("GPT", "Google")]
    audit = jcbench.self_preference(pd.DataFrame(rows, columns=["item", "model", "judge", "score"]), resamples=20)
    assert audit.details["relatives"].set_index("judge")["siblings"].to_dict() == {"GPT": "o3", "Google": "gemma"}


@pytest.mark.parametrize(
    "routed", ["bedrock/jp.anthropic.claude-sonnet-4-5-20250929-v1:0", "vertex_ai/claude-sonnet-4-5@20250929"]
)
def test_a_clouds_id_is_the_same_model_as_the_plain_one(study, db, routed):
    plain = "claude-sonnet-4-5-20250929"
    assert bare_name(routed) == plain and label_name(routed) != plain
    models = {"a": {"model": f"openai/{plain}"}, "j": {"model": f"openai/{routed}"}}
    jcbench.run(study(models=models), db)
    assert jcbench.self_preference(db).details["relatives"]["own_model"].tolist() == ["a"]


@pytest.mark.full
def test_plan_and_the_audit_show_each_family_and_name_the_unplaced(study, db):
    models = {
        "mine": {"family": "Anthropic"},
        "tuned": {"base": "q"},
        "again": {"base": "tuned"},
        "q": {"model": "openai/Qwen3-14B-Claude-4.5-Opus-Distill"},
        "small": {"family": "llama"},
    }
    judges = ["claude-sonnet-5", "Llama-3.3-70B", "qwen3-32b"]
    jcbench.run(path := study([*models, "stranger"], judges, 2, models), db)
    audit = jcbench.self_preference(db, resamples=20)
    siblings = audit.details["relatives"].set_index("judge")["siblings"]
    assert [set(siblings[judge].split(", ")) for judge in judges] == [{"mine"}, {"small"}, {"q", "tuned", "again"}]
    for result, detail in ((jcbench.plan(path), "families"), (audit, "kinship")):
        notes = {note.kind: note for note in result.notes}
        assert "known for stranger," in notes["family_unknown"] and "mentions anthropic" in notes["teacher_in_name"]
        assert result.details[detail].set_index("name").at["again", "family"] == "qwen"


def test_families_told_for_a_table_are_normalised_too():
    rows = [(item, model, "claude-3", item % 3 + 1) for item in range(4) for model in ("x", "y", "z")]
    scores = pd.DataFrame(rows, columns=["item", "model", "judge", "score"])
    audit = jcbench.self_preference(scores, family={"x": "ANTHROPIC", "y": "My Lab", "z": "my-lab"}, resamples=20)
    assert audit.details["kinship"]["family"].tolist() == ["anthropic", "anthropic", "My Lab", "My Lab"]


@pytest.mark.parametrize(
    ("file", "text", "family"),
    [
        ("config.json", json.dumps({"model_type": "qwen3"}), "qwen"),
        ("config.json", json.dumps({"model_type": "llama"}), None),  # as are SmolLM and LLM-jp
        ("config.json", json.dumps({"model_type": "llama", "_name_or_path": "llm-jp/llm-jp-3-13b"}), "llm-jp"),
        ("README.md", "---\nbase_model:\n- google/gemma-3-4b-it\n---\n", "google"),
    ],
    ids=range(4),
)
def test_a_local_models_own_files_place_it(study, tmp_path, file, text, family):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / file).write_text(text)
    planned = jcbench.plan(study(["a"], [], 1, {"a": {"model": f"local/{tmp_path / 'mine'}", "api_base": None}}))
    assert planned.details["families"]["family"].fillna("").tolist() == [family or ""]


def test_litellms_table_places_a_makers_own_model(study):
    planned = jcbench.plan(study(["a"], [], 1, {"a": {"model": "openai/gpt-daybreak-red-latest", "api_base": None}}))
    assert planned.details["families"]["family"].tolist() == ["openai"]
