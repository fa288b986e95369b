"""Providers that fail, and runs that are killed or run out of disk."""

import asyncio
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter

import pytest
from loopback import Say, number, score_for, usual

import jcbench
from jcbench.backends.throttle import Throttle
from jcbench.store.journal import journal_path

SCORES = "SELECT item, model, judge, criterion, score FROM scores ORDER BY ALL"
FAULTS = [
    Say("slow down", status=429, headers={"retry-after": "0.01"}),
    Say("oops", status=500),
    Say("overloaded", status=529),
    *(
        Say('{"accuracy": 1, "completeness": 1, "clarity": 1}', fault=kind)
        for kind in ("cut", "trickle", "garbage", "empty")
    ),
]

# litellm is imported once, and each run is a fork of that process: twenty imports would take a minute.
FORKING = """
import os, sys
import jcbench.api
from jcbench.backends.api.lazy_litellm import litellm
from jcbench.cli import main
from jcbench.pipeline import running
litellm().get_optional_params(model="m", custom_llm_provider="openai")
running.FOLD_SECONDS = 0.05
for line in sys.stdin:
    if pid := os.fork():
        print(pid, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
        continue
    sys.stdout = sys.stderr
    try:
        exec(line)
        main(sys.argv[1:])
    except SystemExit as ended:
        sys.stderr.flush()
        os._exit(ended.code or 0)
"""


class Runs:
    def __init__(self, *arguments, log):
        command = [sys.executable, "-c", FORKING, *map(str, arguments)]
        self.parent = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True)

    def start(self, first="pass"):
        print(first, file=self.parent.stdin, flush=True)
        return int(self.parent.stdout.readline())

    def exit_code(self):
        return int(self.parent.stdout.readline())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.parent.communicate("")


@pytest.mark.full
def test_every_judgment_ends_right_when_a_fifth_of_the_calls_meet_a_fault(study, server, db):
    items, timeout = 25, 8  # 1,000 calls; on a busy machine, a shorter timeout would be a fault of its own
    tries, refused = Counter(), set()

    def behave(seen):
        tries[seen.model, seen.text] += 1
        lot = number(seen.model, seen.text, tries[seen.model, seen.text]) % 40
        if lot == len(FAULTS) and seen.answer:
            refused.add((seen.model, seen.answer))
            return Say("No.", "refusal")
        return FAULTS[lot] if lot < len(FAULTS) and tries[seen.model, seen.text] < 4 else usual(seen)

    server.behave, names = behave, [f"m{n}" for n in range(8)]
    models = {
        name: {
            "model": f"{'anthropic' if n % 2 else 'openai'}/{name}",
            "api_base": server.url,
            "timeout": timeout,
        }
        for n, name in enumerate(names)
    }
    outcome = jcbench.run(path := study(names, names[:4], items, models), db)
    assert outcome.left == 0 and len(tries) == 40 * items and outcome.sent == tries.total() > 45 * items
    judgments = jcbench.sql(db, "SELECT judge, text, j.status FROM judgments j JOIN answers USING (item, model)")
    assert len(judgments) == 32 * items and refused
    assert all(status == ("refused" if (judge, text) in refused else "ok") for judge, text, status in judgments.values)
    rows = jcbench.sql(db, "SELECT judge, text, criterion, score FROM scores JOIN answers USING (item, model)").values
    assert len(rows) == 3 * (32 * items - len(refused))
    assert all(score == score_for(judge, text, criterion) for judge, text, criterion, score in rows)
    assert jcbench.run(path, db).sent == 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.full
def test_kills_at_random_moments_end_in_a_clean_runs_scores(study, server, db, tmp_path):
    kills, rng = 20, random.Random(0)
    path = study(count=8 * kills, models={name: {"concurrency": 3} for name in "abj"})
    jcbench.run(path, tmp_path / "clean.duckdb")
    server.taken()
    stored, arrived = set(), threading.Semaphore(0)
    server.behave = lambda seen: arrived.release() or usual(seen)
    with (tmp_path / "log").open("w") as log, Runs("run", path, "--db", db, "--shard", "1/1", log=log) as runs:
        for kill in range(kills):
            pid = runs.start()
            for _ in range(rng.randrange(0 if kill else 1, 25)):
                assert arrived.acquire(timeout=120), (tmp_path / "log").read_text()
            time.sleep(rng.random() * 0.03)
            os.kill(pid, signal.SIGINT if kill % 3 == 2 else signal.SIGKILL)
            runs.exit_code()
            sent = {(seen.model, seen.text) for seen in server.taken()}
            while arrived.acquire(blocking=False):
                pass
            assert not sent & stored
            query = "SELECT model || '-id', request->>'$.messages[0].content' FROM calls WHERE status = 'ok'"
            stored = set(map(tuple, jcbench.sql(db, query).values))
            assert len(sent - stored) <= 9  # the calls in flight
    assert 0 < len(stored) < 32 * kills
    assert jcbench.run(path, db).sent == 32 * kills - len(stored)
    assert jcbench.sql(db, SCORES).equals(jcbench.sql(tmp_path / "clean.duckdb", SCORES))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.full
def test_a_full_disk_stops_the_run_clearly_and_keeps_the_earlier_replies(study, server, db, tmp_path):
    path = study(["a"], [], 40, {"a": {"concurrency": 1}})
    jcbench.run(path, db, limit=1)
    server.behave = lambda seen: Say("x" * 5000)
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"
    with (tmp_path / "log").open("w") as log, Runs("run", path, "--db", db, log=log) as runs:
        runs.start(full)
        assert runs.exit_code() == 1
    said, sent = (tmp_path / "log").read_text(), len(server.taken())
    assert "File too large" in said and "Traceback" not in said and journal_path(db).exists()
    assert 5 < sent < 40 and sent - 1 <= len(jcbench.sql(db, "FROM calls")) <= sent
    assert jcbench.run(path, db).sent <= 41 - sent


def test_a_stalled_answerer_holds_up_no_judge_of_the_others(study, server, db):
    def behave(seen):
        judged = sum(earlier.answer is not None for earlier in server.seen)
        return (
            Say("wait", status=429, headers={"retry-after": "1"})
            if seen.model == "b-id" and judged < 3
            else usual(seen)
        )

    server.behave = behave
    assert jcbench.run(study(), db).left == 0


@pytest.mark.full
def test_a_provider_that_dies_is_stopped_and_the_others_finish(study, server, db):
    server.behave = lambda seen: (
        Say("down", status=503) if seen.model == "b-id" and len(server.seen) > 6 else usual(seen)
    )
    outcome = jcbench.run(study(["a", "b"], [], 60, {"b": {"concurrency": 2}}), db)
    assert any("calls in a row failed" in note for note in outcome.notes)
    assert sum(seen.model == "b-id" for seen in server.seen) < 100  # of 300, had each been tried five times
    assert len(jcbench.sql(db, "FROM answers WHERE model = 'a' AND status = 'ok'")) == 60


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "Your credit balance is too low to access the API."),
        (429, "insufficient_quota"),
        (400, "Unsupported parameter: 'logit_bias' is not supported with this model."),
        (400, "`temperature` and `top_p` cannot both be specified for this model."),
    ],
)
def test_an_empty_account_or_a_refused_setting_stops_a_model_after_one_call(study, server, db, status, message):
    server.behave = lambda seen: Say(message, status=status)
    outcome = jcbench.run(study(["a"], [], 20), db)
    assert (len(server.seen), outcome.left) == (1, 20)
    assert message[:20] in outcome.notes[-1]


def test_a_prompt_that_is_too_long_stops_nothing(study, server, db):
    too_long = Say("This model's maximum context length is 8192 tokens; lower max_tokens.", status=400)
    server.behave = lambda seen: too_long if "Question 0" in seen.text else usual(seen)
    assert jcbench.run(study(["a"], [], 5), db).left == 1


def test_no_try_starts_after_the_deadline(study, server, db):
    server.behave = lambda seen: Say("later", status=429, headers={"retry-after": "30"})
    assert jcbench.run(study(["a"], [], 1, {"a": {"deadline": 20}}), db).left == 1
    assert len(server.seen) == 1


def test_concurrency_halves_once_for_a_burst_of_rate_limits_and_recovers():
    async def admitted(throttle):
        entering = [asyncio.create_task(throttle.enter(0)) for _ in range(20)]
        done, waiting = await asyncio.wait(entering, timeout=0.05)
        for task in waiting:
            task.cancel()
        for _ in done:
            throttle.leave()
        return len(done)

    async def story():
        throttle, started = Throttle(16, None, None), time.monotonic()
        counts = [await admitted(throttle)]
        for _ in range(16):
            throttle.slow_down(started)
        counts.append(await admitted(throttle))
        for _ in range(200):
            throttle.succeeded(0)
        return [*counts, await admitted(throttle)]

    assert asyncio.run(story()) == [16, 8, 16]


@pytest.mark.full
def test_a_run_contacts_only_the_studys_server(study, server, db, tmp_path):
    watching = """
import socket, sys
def watch(event, arguments):
    if event == "socket.getaddrinfo" or (event == "socket.connect" and arguments[0].family != socket.AF_UNIX):
        host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]
        print("HOST", host.decode() if isinstance(host, bytes) else host)
        assert "127.0.0.1" in str(host)
sys.addaudithook(watch)
import jcbench
print("LEFT", jcbench.run(*sys.argv[1:]).left)
"""
    ids = {"a": "anthropic/claude-sonnet-4-5", "b": "gemini/gemini-2.5-flash", "j": "hosted_vllm/meta-llama/Llama-3-8B"}
    path = study(count=1, models={name: {"model": model, "api_base": server.url} for name, model in ids.items()})
    ran = subprocess.run([sys.executable, "-c", watching, path, db], capture_output=True, text=True, check=True)
    assert set(ran.stdout.splitlines()) == {"HOST 127.0.0.1", "LEFT 0"}


def test_geminis_limit_per_minute_is_no_empty_account(study, server, db):
    limit = Say("You exceeded your current quota, please check your plan. Please retry in 0.01s.", status=429)
    server.behave = lambda seen: limit if len(server.seen) == 1 else usual(seen)
    assert jcbench.run(study(["a"], [], 2, {"a": {"model": "gemini/gemini-a"}}), db).left == 0


def test_a_proxys_content_filter_is_an_error_and_no_refusal(study, server, db):
    server.behave = lambda seen: Say("Access denied by the content filter", status=403)
    assert jcbench.run(study(["a"], [], 3), db).left == 3


def test_a_call_that_always_stops_its_model_starves_no_other(study, server, db):
    path = study(["a"], [], 3)
    server.behave = lambda seen: Say("no", status=400)
    jcbench.run(path, db)
    server.behave = lambda seen: Say("forbidden", status=403) if "Question 0" in seen.text else usual(seen)
    assert [jcbench.run(path, db).left for _ in range(2)] == [3, 1]


def test_anthropics_failed_schema_is_no_complete_reply(study, server, db):
    server.behave = lambda seen: Say("{", "unenforced") if len(server.seen) == 1 else usual(seen)
    jcbench.run(study(["a"], [], 1, {"a": {"model": "anthropic/a", "api_base": server.url}}), db)
    assert jcbench.sql(db, "FROM calls ORDER BY call")["status"].tolist() == ["error", "ok"]
