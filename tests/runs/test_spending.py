"""Budgets, rates, structured output and caching: what decides the bill."""

import json
import time

import pytest
from loopback import Say, usual

import jcbench

PRICE = {"input_price": 10, "output_price": 100, "params": {"max_tokens": 20}}
COST = (100 * 10 + 20 * 100) / 1e6


@pytest.mark.full
@pytest.mark.parametrize("budget", [0, 0.02, 0.1])
def test_a_budget_is_not_overshot_by_calls_in_flight(cli, study, server, db, budget):
    server.behave = lambda seen: Say("Slow.", delay=0.05)
    path = study(["a", "b"], [], 30, dict.fromkeys("ab", PRICE | {"concurrency": 16}))
    ran = cli("run", path, "--db", db, "--budget", budget)
    assert ran.code == 1 and "budget" in ran.err
    assert budget - 2 * COST < len(server.seen) * COST <= budget
    assert jcbench.run(path, db, budget=1).left == 0 and len(server.seen) == 60


@pytest.mark.parametrize("protocol", ["openai", "anthropic"])
@pytest.mark.parametrize("fault", ["cut", "garbage", "empty"])
def test_a_try_that_may_have_been_billed_counts_against_the_budget(study, server, db, fault, protocol):
    server.behave = lambda seen: Say("Lost.", fault=fault)
    model = PRICE | {"model": f"{protocol}/a", "api_base": server.url}
    assert jcbench.run(study(["a"], [], 9, {"a": model}), db, budget=0.012).budget_reached
    assert 0 < len(server.seen) * COST <= 0.012


@pytest.mark.parametrize("status", [429, 500])
def test_a_servers_own_error_uses_no_budget(study, server, db, status):
    server.behave = lambda seen: Say("Busy.", status=status) if len(server.seen) < 4 else usual(seen)
    assert jcbench.run(study(["a"], [], 1, {"a": PRICE}), db, budget=0.005).left == 0
    assert jcbench.sql(db, "FROM calls ORDER BY call")["status"].tolist() == ["error"] * 3 + ["ok"]


@pytest.mark.parametrize(
    ("model", "message"),
    [({}, "its price is unknown"), ({"input_price": 1, "output_price": 1}, "give max_tokens")],
)
def test_a_budget_needs_a_bound_on_every_call(cli, study, server, db, model, message):
    ran = cli("run", study(["a"], [], 1, {"a": model}), "--db", db, "--budget", 5)
    assert ran.code == 2 and message in ran.err and not server.seen


@pytest.mark.parametrize("rate", [{"requests_per_minute": 1200}, {"tokens_per_minute": 120 * 1200}])
def test_rates_space_the_calls(study, server, db, rate):
    times = []
    server.behave = lambda seen: times.append(time.monotonic()) or usual(seen)
    jcbench.run(study(["a"], [], 9, {"a": rate | {"params": {"max_tokens": 120}}}), db)
    assert times[-1] - times[1] >= 0.25  # a lower bound, which a slow machine only helps


@pytest.mark.parametrize(
    ("model", "key"),
    [
        ("openai/gpt-4o-mini", "response_format"),
        ("anthropic/claude-sonnet-4-5", "output_"),
        ("gemini/gemini-2.5-flash", "generationConfig"),
        ("hosted_vllm/any", "response_format"),
        ("openai/unknown", None),
    ],
)
def test_a_judge_gets_a_schema_where_its_provider_has_them(study, server, db, model, key):
    jcbench.run(study(["a"], count=1, models={"j": {"model": model, "api_base": server.url}}), db)
    answer, judgment = (seen.body for seen in server.seen)
    holders = [name for name, value in judgment.items() if '"required"' in json.dumps(value)]
    assert [name.startswith(key) for name in holders] == [True] * bool(key)
    assert "required" not in json.dumps(answer)
    assert len(jcbench.sql(db, "FROM scores")) == 3


def test_a_refused_schema_is_dropped_with_a_note(study, server, db):
    server.behave = lambda seen: (
        Say("no response_format", status=400) if "response_format" in seen.body else usual(seen)
    )
    outcome = jcbench.run(study(["a"], models={"j": {"structured_output": True}}), db)
    assert (outcome.left, outcome.sent) == (0, 3 + 1 + 3)
    assert any("refused structured output" in note for note in outcome.notes)


def test_an_unreadable_verdict_is_asked_for_once_more_and_both_replies_are_kept(study, server, db):
    def behave(seen):
        mended = "Question 0" in seen.text and "exactly the format" in seen.text
        return Say("Nice.") if seen.answer and not mended else usual(seen)

    server.behave, path = behave, study(["a"], count=2)
    assert jcbench.run(path, db).sent == 2 + 2 + 2
    assert jcbench.sql(db, "FROM judgments ORDER BY item")["status"].tolist() == ["ok", "unparsed"]
    assert jcbench.sql(db, "FROM calls WHERE role = 'judge'")["reply"].tolist().count("Nice.") == 3
    assert jcbench.run(path, db).sent == 0


def test_a_second_asking_that_fails_is_sent_again_alone(study, server, db):
    def behave(seen):
        return Say("no", status=400) if "exactly the format" in seen.text else Say("Nice.")

    server.behave, path = behave, study(["a"], count=1)
    assert jcbench.run(path, db).left == 1
    server.behave = usual
    assert jcbench.run(path, db).sent == 1
    assert jcbench.sql(db, "FROM judgments")["status"].tolist() == ["ok"]


def test_anthropic_is_told_to_cache_the_rubric_that_all_prompts_begin_with(study, server, db):
    judge = {"model": "anthropic/claude-sonnet-4-5", "api_base": server.url}
    jcbench.run(study(items="culture-ja", models={"j": judge}), db, limit=4)
    blocks = [seen.body["messages"][0]["content"] for seen in server.seen if seen.answer]
    assert all("cache_control" in first and "cache_control" not in rest for first, rest in blocks)
    assert len(blocks) == 8 and len({first["text"] for first, _ in blocks}) == 3  # one for each type's rubric
    assert all("簡潔性" in first["text"] and "<answer>" in rest["text"] for first, rest in blocks)


def test_a_dearer_service_tier_is_priced_and_clashing_settings_are_told_before_the_run(study):
    def planned(**params):
        return jcbench.plan(study(["a"], [], 1, {"a": {"model": "openai/gpt-5.1", "params": params}}))

    assert planned(service_tier="priority").table["cost_usd"][0] == 2 * planned().table["cost_usd"][0]
    assert any("params together" in note for note in planned(temperature=0, reasoning_effort="high").notes)
