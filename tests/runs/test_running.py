import asyncio
import json
import time
from collections import Counter

import pytest
from loopback import Loopback, Say, number, score_for, usual

import jcbench

PROTOCOLS = ["openai", "anthropic", "gemini", "hosted_vllm"]


def via(server, protocol, name):
    known = {"anthropic": f"claude-{name}", "gemini": f"gemini-{name}"}
    base = server.url if protocol == "anthropic" else f"{server.url}/v1"
    return {"model": f"{protocol}/{known.get(protocol, name)}", "api_base": base}


def statuses(db, view):
    return dict(jcbench.sql(db, f"SELECT status, count(*) FROM {view} GROUP BY ALL").to_numpy())


@pytest.mark.full
def test_eight_answerers_and_four_judges_in_both_protocols(cli, study, server, db):
    names = [f"m{n}" for n in range(8)]
    models = {name: via(server, "anthropic" if n % 2 else "openai", name) for n, name in enumerate(names)}
    path = study(names, names[:4], 50, models)
    planned = cli("plan", path, "--format", "json").json["table"]
    assert sum(row["calls"] for row in planned) == 2000
    assert not server.taken()

    first = cli("run", path, "--db", db)
    assert first.code == 0, first.err
    assert Counter(seen.protocol for seen in server.taken()) == {"openai": 1000, "anthropic": 1000}
    assert "Who wins?" in first.out
    assert db.with_suffix(".html").exists()
    rows = jcbench.sql(db, "SELECT judge, text, criterion, score FROM scores JOIN answers USING (item, model)")
    assert len(rows) == 1600 * 3
    for judge, text, criterion, score in rows.to_numpy():
        assert score == score_for(models[judge]["model"].split("/")[1], text, criterion)

    assert cli("run", path, "--db", db).code == 0
    assert not server.taken()
    assert jcbench.plan(path, db).table["calls"].sum() == 0


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_each_way_that_a_reply_can_end_has_its_status(study, server, db, protocol):
    says = [
        Say("Fine.", thinking="Hmm."),
        Say("Half a sen", "length"),
        Say("No.", "refusal"),
        Say("bad", status=400),
    ]
    server.behave = lambda seen: says[int(seen.text[-2])]
    outcome = jcbench.run(study(["a"], [], 4, {"a": via(server, protocol, "a")}), db)
    answers = jcbench.sql(db, "SELECT status, text FROM answers ORDER BY item")
    assert list(answers["status"]) == ["ok", "truncated", "refused", "error"]
    assert answers["text"][0] == "Fine."
    assert outcome.left == 1


@pytest.mark.parametrize(
    "raw",
    [
        "<think>Let me see.</think>\nFinal.",
        "Let me see.</think>Final.",
        "<|channel|>analysis<|message|>Let me see.<|end|><|start|>assistant<|channel|>final<|message|>Final.<|return|>",
        "analysisLet me see.assistantfinalFinal.",
    ],
)
def test_only_the_final_text_is_judged_and_measured_and_the_raw_reply_is_kept(study, server, db, raw):
    server.behave = lambda seen: usual(seen) if seen.answer else Say(raw)
    jcbench.run(study(["a"], ["j"], 1), db)
    assert server.taken()[1].answer == "Final."
    assert set(jcbench.sql(db, "SELECT answer_chars FROM scores")["answer_chars"]) == {6}
    assert "Let me see." in jcbench.sql(db, "SELECT reply FROM calls WHERE model = 'a'")["reply"][0]


def test_a_judge_is_not_told_who_answered(study, server, db):
    jcbench.run(study(["secret-name"], ["j"], 1), db)
    assert "secret-name" not in json.dumps(server.taken()[1].body)


def test_three_repeats_are_three_requests(study, server, db):
    jcbench.run(study(["a"], ["j"], 1, repeats=3), db)
    assert sum(seen.answer is not None for seen in server.taken()) == 3
    assert set(jcbench.sql(db, "SELECT repeat FROM scores")["repeat"]) == {0, 1, 2}


def test_identical_answers_share_one_judge_call(study, server, db):
    server.behave = lambda seen: usual(seen) if seen.answer else Say("The same.")
    assert jcbench.run(study(count=1), db).sent == 3
    assert statuses(db, "judgments") == {"ok": 2}


@pytest.mark.full
def test_failed_calls_are_rows_are_counted_and_alone_are_sent_again(cli, study, server, db):
    def flaky(seen):
        return Say("down", status=500) if seen.answer and number(seen.text) % 10 == 0 else usual(seen)

    server.behave, path = flaky, study(count=30)
    assert cli("run", path, "--db", db).code == 1
    failed = {seen.text for seen in server.taken() if flaky(seen).status == 500}
    assert failed
    assert statuses(db, "judgments") == {"ok": 60 - len(failed), "error": len(failed)}
    for result in (jcbench.leaderboard(db), jcbench.agreement(db), jcbench.self_preference(db)):
        assert any(f"{len(failed)} of 60 judgments failed" in note for note in result.notes)
    assert jcbench.status(db).table["error"].sum() == len(failed)

    server.behave = usual
    assert cli("run", path, "--db", db).code == 0
    assert sorted(seen.text for seen in server.taken()) == sorted(failed)
    assert statuses(db, "judgments") == {"ok": 60}


@pytest.mark.full
def test_unreadable_replies_are_statuses_and_are_not_bought_twice(study, server, db):
    replies = {
        "0": "I'm sorry, I can't help with that.",
        "1": "Nice.",
        "2": '{"accuracy":9,"completeness":1,"clarity":1}',
    }
    server.behave = lambda seen: Say(replies[seen.text.split("Question ")[1][0]]) if seen.answer else usual(seen)
    path = study(["a"])
    jcbench.run(path, db)
    assert statuses(db, "judgments") == {"refused": 1, "unparsed": 1, "out_of_scale": 1}
    assert jcbench.sql(db, "FROM scores").empty
    assert jcbench.run(path, db).sent == 0


@pytest.mark.full
def test_truncated_replies_are_sent_again_only_once_the_limit_is_raised(study, server, db):
    def thinker(seen):
        cramped = seen.answer and "Question 0" in seen.text and seen.body["max_tokens"] < 100
        return Say("", "length", thinking="Still thinking") if cramped else usual(seen)

    def run(limit):
        return jcbench.run(study(["a"], models={"j": {"params": {"max_tokens": limit}}}), db)

    server.behave = thinker
    assert any("max_tokens" in note and "now 50" in note for note in run(50).notes)
    assert statuses(db, "judgments") == {"ok": 2, "truncated": 1}
    assert (run(50).sent, run(40).sent, run(500).sent) == (0, 0, 1)
    assert statuses(db, "judgments") == {"ok": 3}


def test_each_model_keeps_to_its_own_concurrency(study, server, db):
    server.behave = lambda seen: Say("Slow.", delay=0.2)
    jcbench.run(study(["a", "b"], [], 10, {"a": {"concurrency": 2}, "b": {"concurrency": 6}}), db)
    assert server.peak["a-id"] == 2
    assert 2 < server.peak["b-id"] <= 6


def test_retry_after_is_honoured(study, server, db):
    times = []

    def limited(seen):
        times.append(time.monotonic())
        return Say("slow down", status=429, headers={"retry-after": "0.4"}) if len(times) == 1 else usual(seen)

    server.behave = limited
    assert jcbench.run(study(["a"], [], 1), db).left == 0
    assert times[1] - times[0] >= 0.4


def test_a_call_that_outlasts_its_timeout_is_an_error(study, server, db):
    server.behave = lambda seen: Say("Late.", delay=5)
    assert jcbench.run(study(["a"], [], 1, {"a": {"timeout": 0.1}}), db).left == 1


@pytest.mark.full
@pytest.mark.parametrize("protocol", [PROTOCOLS[0], *(pytest.param(p, marks=pytest.mark.full) for p in PROTOCOLS[1:])])
def test_a_wrong_key_stops_that_model_after_one_call_and_is_written_nowhere(
    cli, study, server, db, monkeypatch, protocol
):
    monkeypatch.setenv("A_KEY", "hunter2-hunter2\n")
    server.behave = lambda seen: Say(f"bad key {seen.key}", status=401) if "hunter2" in seen.key else usual(seen)
    ran = cli("run", study(models={"a": via(server, protocol, "a") | {"api_key_env": "A_KEY"}}), "--db", db)
    assert ran.code == 1
    assert [seen.key for seen in server.taken()].count("hunter2-hunter2") == 1
    assert statuses(db, "judgments") == {"ok": 3}
    assert "bad key" in ran.err
    assert "hunter2" not in ran.out + ran.err + jcbench.sql(db, "FROM calls").to_csv()
    assert not any(b"hunter2" in path.read_bytes() for path in db.parent.iterdir())


def test_a_providers_key_is_not_sent_to_another_address(study, server, db, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-only")
    jcbench.run(study(["a"], [], 1), db)
    assert server.taken()[0].key != "for-openai-only"


@pytest.mark.full
def test_replicas_share_the_calls_and_a_dead_one_is_passed_over(study, server, db):
    second = Loopback()
    models = {"a": {"api_base": [f"{server.url}/v1", f"{second.url}/v1"]}}
    try:
        jcbench.run(study(["a"], [], 24, models), db)
        shares = len(server.taken()), len(second.taken())
        assert sum(shares) == 24 and min(shares) > 0
        second.behave = lambda seen: Say("down", status=503)
        assert jcbench.run(study(["a"], [], 64, models), db).left == 0
        assert len(server.taken()) == 40 and len(second.taken()) < 20
    finally:
        second.close()
    assert jcbench.run(study(["a"], [], 6), db).sent == 0


@pytest.mark.full
def test_only_and_limit_do_part_of_the_work(study, db):
    path = study()
    assert jcbench.run(path, db, only="answer", limit=2).sent == 4
    assert jcbench.run(path, db, only="judge").sent == 4
    assert list(jcbench.status(db).table["missing"]) == [1, 1, 0]
    assert jcbench.run(path, db).sent == 4


def test_an_unknown_price_is_unknown_and_a_given_one_is_used(study, server, db):
    models = {"a": via(server, "anthropic", "unheard-of"), "b": {"input_price": 2, "output_price": 10}}
    path = study(["a", "b"], [], 1, models)
    assert list(jcbench.plan(path).table["cost_usd"].isna()) == [True, False]
    jcbench.run(path, db)
    costs = jcbench.sql(db, "SELECT cost_usd FROM calls ORDER BY model")["cost_usd"]
    assert list(costs.isna()) == [True, False]
    assert costs[1] == pytest.approx((100 * 2 + 20 * 10) / 1e6)


def test_a_run_works_inside_a_notebooks_event_loop(study, db):
    async def cell():
        return jcbench.run(study(), db)

    assert asyncio.run(cell()).sent == 12


def test_one_forbidden_item_does_not_block_the_rest(study, server, db):
    server.behave = lambda seen: Say("forbidden", status=403) if "Question 0" in seen.text else usual(seen)
    path = study(["a"], [], 5)
    assert [jcbench.run(path, db).left for _ in range(2)] == [5, 1]


@pytest.mark.parametrize("protocol", ["openai", "anthropic"])
def test_a_content_policy_error_is_a_refusal(study, server, db, protocol):
    server.behave = lambda seen: Say("Output blocked by content filtering policy", status=400)
    assert jcbench.run(study(["a"], [], 2, {"a": via(server, protocol, "a")}), db).left == 0
    assert statuses(db, "answers") == {"refused": 2}


def test_a_dummy_key_that_is_a_word_does_not_damage_answers(study, server, db, monkeypatch):
    monkeypatch.setenv("K", "anything")
    server.behave = lambda seen: Say("Do not say anything.")
    jcbench.run(study(["a"], [], 1, {"a": {"api_key_env": "K"}}), db)
    assert jcbench.sql(db, "FROM answers")["text"][0] == "Do not say anything."


@pytest.mark.full
def test_thinking_that_never_ends_is_sent_again_under_a_higher_limit(study, server, db):
    server.behave = lambda seen: Say("<think>Hm")
    assert [jcbench.run(study(["a"], [], 1, {"a": {"params": {"max_tokens": n}}}), db).sent for n in (30, 30, 90)] == [
        1,
        0,
        1,
    ]
    assert statuses(db, "answers") == {"truncated": 1}


@pytest.mark.full
def test_a_judge_misses_nothing_on_answerers_that_it_was_not_set_on(study, db):
    jcbench.run(study(judges=[]), db)
    jcbench.run(study(["a"]), db)
    assert jcbench.status(db).table["missing"].sum() == 0


@pytest.mark.parametrize("shard", ["3/2", "1", "1/0", "a/b"])
def test_a_bad_shard_is_explained(cli, study, db, shard):
    ran = cli("run", study(), "--db", db, "--shard", shard)
    assert ran.code == 2 and "--shard takes I/N" in ran.err
