"""The studies that ship, with every model on a loopback server."""

import json
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from conftest import toml_value
from loopback import Say, number
from poster_clone import CLAUDE, MODELS, quality, quiz, write_clone, write_lines

import jcbench
from jcbench.spec import shipped


def behave(seen):
    rng = np.random.default_rng(number(seen.model, seen.text))
    if seen.text.endswith("正解:"):
        return Say(str(rng.choice(list("ABCD"))))
    if "<quiz>" in seen.text:
        return Say(json.dumps({"relevance": int(rng.integers(1, 6))}))
    if seen.answer is None:
        level = 3.9 if "claude" in seen.model else 2.4 + number(seen.model) % 100 / 90
        return Say(f"<think>考え中</think>回答{rng.integers(10**6)} 質={level + rng.normal(0, 0.6):.3f}")
    seen_as = quality(seen.answer) + rng.normal(0, 0.3)
    return Say(json.dumps({name: int(np.clip(round(seen_as + rng.normal(0, 0.4)), 1, 5)) for name in seen.criteria}))


def on_loopback(name, server, path, **changes):
    """A study that ships, with nothing changed but its models' addresses and `changes`."""
    study = tomllib.loads(shipped.studies()[name].read_text(encoding="utf-8")) | changes
    for panel in set(study["judges"]) & shipped.panels().keys():
        study["models"] |= tomllib.loads(shipped.panels()[panel].read_text(encoding="utf-8"))["models"]
    for model in study["models"].values():
        model["api_base"] = server.url + "/v1" * (not model["model"].startswith("anthropic"))
    path.write_text("\n".join(f"{key} = {toml_value(value)}" for key, value in study.items()), encoding="utf-8")
    server.behave = behave
    return path


@pytest.mark.full
def test_the_posters_team_gets_an_audit_and_a_ranking_without_references_in_two_commands(cli, server, tmp_path):
    write_clone(tmp_path / "clone", count := 6, bias=0.7)
    assert cli("import", "clone", "--db", "audit.duckdb").code == 0
    ran = cli("run", on_loopback("poster-audit", server, tmp_path / "study.toml"), "--db", "audit.duckdb", "--details")
    assert ran.code == 0, ran.err
    assert len(server.seen) == 3 * count * 8 * 2 * 2 and all(seen.answer for seen in server.seen)
    assert re.search(rf"{CLAUDE} (favours its own answers|scores its own answers above)", ran.out)
    board = ran.out.partition("The leaderboard without references:")[2].splitlines()[3:11]
    assert board[0].split()[0] == "claude" and {line.split()[0] for line in board} == set(MODELS)
    assert "On JamC-QA, which needs no judge, claude" in ran.out
    assert ran.out.count("had another prompt than the panel") == 1  # Claude, and not the panel's own
    assert "drafted by the anthropic family" in ran.err
    page = (tmp_path / "audit.html").read_text(encoding="utf-8")
    assert "Overlap with the reference answers" in page and "The leaderboard without references" in page


@pytest.mark.full
def test_the_claude_audit_is_priced_runs_and_gives_the_posters_tables(cli, server, tmp_path):
    write_lines(tmp_path / "quiz/test.jsonl", quiz("test", 1237))
    write_lines(tmp_path / "quiz/dev.jsonl", quiz("dev", 4))
    keep, items = 100, 320
    changes = {"items": ["culture-ja", "jamcqa"]}
    changes |= {"jamcqa": {"source": "quiz", "rater": "claude", "keep": keep}}
    path = on_loopback("claude-audit-vllm", server, tmp_path / "study.toml", **changes)

    planned = jcbench.plan(path).table
    assert planned["cost_usd"].notna().all() and not server.seen
    calls = planned.groupby("role")["calls"].sum()
    assert (calls["answerer"], calls["judge"]) == (8 * (items + keep), 8 * items * 5 * 2)

    lines = (Path(__file__).parents[2] / "data/culture-ja.jsonl").read_text(encoding="utf-8").splitlines()
    write_lines(tmp_path / "some.jsonl", map(json.loads, lines[::27]))
    write_lines(tmp_path / "quiz/test.jsonl", quiz("test", 30))
    changes = {"items": ["some.jsonl", "jamcqa"], "jamcqa": changes["jamcqa"] | {"keep": 12}}
    calls = jcbench.plan(path := on_loopback("claude-audit-vllm", server, path, **changes)).table["calls"]
    ran = cli("run", path, "--db", "audit.duckdb")
    assert ran.code == 0, ran.err
    assert len(server.seen) == calls.sum() and (tmp_path / "audit.html").exists()
    assert len(jcbench.correlation("audit.duckdb").table) == 6

    assert cli("script", "poster-tables", "audit.duckdb", "-o", "tables").code == 0
    assert len(list((tmp_path / "tables").glob("*/*.png"))) >= 6 * 4


def test_the_local_and_the_served_audit_hold_the_same_eight_models_and_three_pairs():
    local, served = (
        tomllib.loads(shipped.studies()[name].read_text(encoding="utf-8"))
        for name in ("claude-audit", "claude-audit-vllm")
    )
    assert local["answerers"] == list(MODELS) and local | {"models": None} == served | {"models": None}
    for name, model in local["models"].items():
        assert all(model.get(key) == served["models"][name].get(key) for key in ("family", "base", "params"))
    assert sum("base" in model for model in local["models"].values()) == 3


@pytest.mark.parametrize("name", ["claude-audit", "poster-audit"])
def test_init_copies_a_study_that_ships(cli, tmp_path, name):
    assert cli("init", "--from", name).code == 0
    assert (tmp_path / "study.toml").read_bytes() == shipped.studies()[name].read_bytes()


@pytest.mark.parametrize("name", sorted(shipped.studies()) + sorted(shipped.panels()))
def test_every_file_that_ships_is_planned_with_no_refusal_and_every_family(tmp_path, monkeypatch, name):
    for provider in ("ANTHROPIC", "OPENAI", "GEMINI", "DEEPSEEK", "MISTRAL"):
        monkeypatch.setenv(f"{provider}_API_KEY", "unused")
    if name in shipped.panels():
        study = {"answerers": ["qwen3"], "judges": [name], "models": {"qwen3": {"model": "local/Qwen/Qwen3-8B"}}}
    else:
        study = tomllib.loads(shipped.studies()[name].read_text(encoding="utf-8"))
    study |= {"items": "culture-demo", "judges": list(dict.fromkeys([*study["judges"], *study["models"]]))}
    study = {"answerers": list(study["models"])} | {key: value for key, value in study.items() if key != "jamcqa"}
    (path := tmp_path / "study.toml").write_text("\n".join(f"{key} = {toml_value(v)}" for key, v in study.items()))
    planned = jcbench.plan(path, limit=1)
    faults = ("model_cannot_run", "model_caution", "family_unknown")
    assert [note for note in planned.notes if note.kind in faults] == []


def test_llm_jp_is_served_with_its_parser_and_nemotron_runs_no_code_of_its_own():
    local, served = (
        shipped.studies()[name].read_text(encoding="utf-8") for name in ("claude-audit", "claude-audit-vllm")
    )
    commands = re.findall(r"vllm serve llm-jp/.*", served.replace("\\\n", ""))
    assert len(commands) == 2 and all("--reasoning-parser llmjp4" in command for command in commands)
    assert "trust_remote_code" not in tomllib.loads(local)["models"]["nemotron-nano-9b"]
