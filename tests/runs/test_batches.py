"""--batch, through the providers' own SDKs."""

import pytest
from loopback import Say, score_for, usual
from loopback_batches import Batches, Held

import jcbench
from jcbench.pipeline import batching

PRICE = {"input_price": 10, "output_price": 100, "params": {"max_tokens": 20, "temperature": 0}}
LIVE_COST = (100 * 10 + 20 * 100) / 1e6


@pytest.fixture
def batches(server, monkeypatch):
    monkeypatch.setattr(batching, "FIRST_POLL", 0.01)
    monkeypatch.setattr(batching, "LISTING_DELAY", 0.05)
    return Batches(server)


@pytest.fixture(params=["anthropic", "openai"])
def protocol(request):
    return request.param


@pytest.fixture
def answering(study, server, protocol):
    def write(count=5, judges=(), **more):
        base = server.url + "/v1" * (protocol == "openai")
        models = {name: {"model": f"{protocol}/{name}-id", "api_base": base} | PRICE | more for name in ("a", *judges)}
        return study(["a"], list(judges), count, models)

    return write


def interrupted(monkeypatch, path, db, method):
    """A run that dies as it enters one of Batching's methods."""

    async def die(*_):
        raise SystemError("died")

    with monkeypatch.context() as patched:
        patched.setattr(batching.Batching, method, die)
        with pytest.raises(SystemError):
            jcbench.run(path, db, batch=True)


@pytest.mark.full
def test_batches_give_a_live_runs_requests_and_scores_at_half_the_price(answering, batches, server, db, tmp_path):
    path = answering(judges=["j"])
    prices = [jcbench.plan(path, batch=batch).table["cost_usd"].sum() for batch in (True, False)]
    assert prices[0] == pytest.approx(prices[1] / 2)
    outcome = jcbench.run(path, db, batch=True)
    assert (outcome.sent, outcome.left, len(batches.held), server.seen) == (10, 0, 2, [])
    assert outcome.cost_usd == pytest.approx(10 * LIVE_COST / 2)
    rows = jcbench.sql(db, "SELECT text, criterion, score FROM scores JOIN answers USING (item, model)").to_numpy()
    assert len(rows) == 15 and all(score == score_for("j-id", text, name) for text, name, score in rows)
    assert jcbench.run(path, db).sent == 0

    jcbench.run(path, tmp_path / "live.duckdb")
    live, batched = ({seen.text: seen.body for seen in source.seen} for source in (server, batches))
    assert live == batched


@pytest.mark.parametrize(("limit", "size"), [("most_requests", 2), ("most_bytes", 700)])
def test_batches_are_split_at_the_providers_limits(answering, batches, db, monkeypatch, limit, size):
    for name in ("anthropic_api.AnthropicBatches", "openai_api.OpenAiBatches"):
        monkeypatch.setattr(f"jcbench.backends.batch.{name}.{limit}", size)
    assert jcbench.run(answering(), db, batch=True).left == 0
    assert [len(batch.requests) for batch in batches.held.values()] == [2, 2, 1]


def test_expired_and_failed_requests_go_again_and_invalid_ones_wait(answering, batches, server, db):
    def behave(seen):
        first = not any(earlier.text == seen.text for earlier in batches.seen)
        status = {"0": 408, "1": 500}.get(seen.text[-2], 200) if first else 200
        return Say("Fine\u2028.", status=400 if seen.text[-2] == "2" else status)

    server.behave = behave
    assert jcbench.run(answering(), db, batch=True).left == 1
    assert [len(batch.requests) for batch in batches.held.values()] == [5, 2]
    assert jcbench.sql(db, "FROM answers ORDER BY item")["status"].tolist() == ["ok", "ok", "error", "ok", "ok"]


@pytest.mark.parametrize("made", [True, False])
def test_a_create_that_fails_never_buys_a_second_batch(answering, batches, db, protocol, made):
    body = {"model": "x", "messages": [{"role": "user", "content": "Someone else's."}]}
    batches.held["batch_other"] = Held(protocol, [(f"other-{n}", body) for n in range(5)])
    batches.create_failures = [(500, made)]
    assert jcbench.run(answering(), db, batch=True).left == 0
    assert len(batches.held) == 2


@pytest.mark.full
def test_an_open_batch_is_picked_up_after_a_restart_even_without_the_flag(answering, batches, server, db, monkeypatch):
    interrupted(monkeypatch, answering(), db, "_collect")
    assert any("5 calls of 'a' are in an open batch" in note for note in jcbench.plan(answering(), db).notes)
    assert jcbench.run(answering(3), db).left == 0
    assert jcbench.run(answering(6), db).sent == 1  # the two that were no longer wanted were kept too
    assert (len(batches.held), len(server.seen)) == (1, 1)


@pytest.mark.parametrize("made", [True, False])
def test_a_run_that_dies_before_it_learns_the_batchs_id_finds_it_again(answering, batches, db, monkeypatch, made):
    batches.create_failures = [(500, made)]
    interrupted(monkeypatch, answering(), db, "_find")
    assert jcbench.run(answering(), db, batch=True).left == 0
    assert len(batches.held) == 1


def test_a_batch_that_the_key_cannot_see_is_not_given_up(answering, batches, server, db, monkeypatch):
    interrupted(monkeypatch, answering(), db, "_collect")
    hidden, batches.held = batches.held, {}
    outcome = jcbench.run(answering(), db, batch=True)
    assert (outcome.sent, outcome.left, batches.held, server.seen) == (0, 5, {}, [])
    batches.held = hidden
    assert jcbench.run(answering(), db, batch=True).left == 0


def test_a_batch_keeps_to_the_budget(answering, batches, db):
    outcome = jcbench.run(answering(12), db, batch=True, budget=0.01)
    assert outcome.budget_reached and 0.007 < outcome.cost_usd <= 0.01
    assert outcome.left == 12 - outcome.sent


def test_a_refused_key_stops_the_model_and_is_written_nowhere(cli, answering, batches, db, monkeypatch):
    monkeypatch.setenv("A_KEY", "hunter2-hunter2")
    batches.create_failures = [(401, False)]
    ran = cli("run", answering(api_key_env="A_KEY"), "--db", db, "--batch")
    assert ran.code == 1 and "trouble with" in ran.err and "hunter2" not in ran.out + ran.err
    assert not any(b"hunter2" in path.read_bytes() for path in db.parent.iterdir())


def test_a_server_without_batches_is_called_one_by_one(answering, server, db):
    server.behave = usual
    outcome = jcbench.run(answering(), db, batch=True)
    assert (outcome.left, len(server.seen)) == (0, 5)
    assert any("takes no batches" in note for note in outcome.notes)


def test_a_batch_that_a_server_without_batches_never_took_blocks_nothing(answering, batches, server, db, monkeypatch):
    batches.create_failures = [(503, False)]
    interrupted(monkeypatch, answering(), db, "_find")
    monkeypatch.setattr(batches, "handle", lambda *_: (404, b"{}"))
    assert (jcbench.run(answering(), db).left, len(server.seen)) == (0, 5)


def test_an_outage_while_waiting_ends_nothing(answering, batches, db, monkeypatch):
    handle, failures = batches.handle, [503] * 7
    monkeypatch.setattr(
        batches,
        "handle",
        lambda verb, *rest: (failures.pop(), b"{}") if verb == "GET" and failures else handle(verb, *rest),
    )
    assert (jcbench.run(answering(), db, batch=True).left, failures) == (0, [])


def sizes(batches, state="completed"):
    return [len(batch.requests) for batch in batches.held.values() if batch.state == state]


openai_only = pytest.mark.parametrize("protocol", ["openai"])


@openai_only
@pytest.mark.parametrize(("stated", "refused"), [(40, 1), (900_000, 2)])  # others may have filled the queue
def test_a_full_queue_gets_smaller_batches_in_turn(answering, batches, db, stated, refused):
    batches.queue, batches.queue_tokens = 10, stated
    path = answering(10 * 3)
    assert jcbench.run(path, db, batch=True).left == 0
    assert sum(sizes(batches)) == len(batches.seen) == 30
    assert len(sizes(batches)) <= 5 and refused <= len(sizes(batches, "failed")) <= 2 * len(sizes(batches))


@openai_only
def test_a_queue_with_no_room_at_all_stops_the_model_and_blocks_no_later_run(answering, batches, db, monkeypatch):
    batches.queue = 0
    outcome = jcbench.run(answering(), db, batch=True)
    assert outcome.left == 5 and "queue has no room" in outcome.notes[-1]
    interrupted(monkeypatch, answering(), db, "_collect")
    batches.queue = 3
    assert jcbench.run(answering(), db, batch=True).left == 0


@pytest.mark.parametrize("meanwhile", [False, True])
def test_a_cancelled_batch_is_not_sent_again_unasked(answering, batches, server, db, monkeypatch, meanwhile):
    if meanwhile:
        interrupted(monkeypatch, answering(), db, "_collect")
    batches.cancel_after = 2
    outcome = jcbench.run(answering(), db, batch=True)
    assert (outcome.left, len(batches.held), server.seen) == (3, 1, [])
    assert "cancelled at the provider" in outcome.notes[-1]
    batches.cancel_after = None
    assert (jcbench.run(answering(), db, batch=True).left, sizes(batches)) == (0, [3])


def test_an_empty_account_ends_the_rounds(answering, batches, server, db, protocol):
    kind = "billing_error" if protocol == "anthropic" else "insufficient_quota"
    server.behave = lambda seen: Say("Top up.", status=429, kind=kind)
    outcome = jcbench.run(answering(), db, batch=True)
    assert (outcome.left, len(batches.held)) == (5, 1) and "It was stopped: Top up." in outcome.notes[-1]


def test_a_batch_whose_id_was_lost_is_found_on_a_later_page(answering, batches, db, monkeypatch, protocol):
    batches.create_failures, batches.page = [(500, True)], 2
    interrupted(monkeypatch, answering(), db, "_find")
    batches.held |= {f"batch_other{n}": Held(protocol, [("other", {})]) for n in range(5)}
    assert (jcbench.run(answering(), db, batch=True).left, len(batches.held)) == (0, 6)


def test_only_a_known_good_ending_is_a_complete_reply(answering, batches, server, db):
    server.behave = lambda seen: Say("Half", "aborted") if "Question 1" in seen.text else usual(seen)
    assert jcbench.run(answering(), db, batch=True).left == 1


@pytest.mark.full
@openai_only
def test_a_model_of_the_responses_api_has_its_batches_there(answering, batches, server, db, tmp_path):
    endings = {"0": Say("No.", "refusal"), "1": Say("Half", "length")}
    server.behave = lambda seen: endings.get(seen.text[-2]) or usual(seen)
    path = answering(judges=["j"], model="openai/gpt-5.4-pro", params={"max_tokens": 20, "reasoning_effort": "high"})
    outcome = jcbench.run(path, db, batch=True)
    assert (outcome.left, outcome.scored, server.seen) == (0, 3, [])
    assert outcome.cost_usd == pytest.approx(8 * LIVE_COST / 2)
    assert jcbench.sql(db, "FROM answers ORDER BY item")["status"].tolist()[:3] == ["refused", "truncated", "ok"]
    jcbench.run(path, tmp_path / "live.duckdb")
    live, batched = (
        {seen.text: [seen.body.get(key) for key in ("max_output_tokens", "reasoning", "text")] for seen in source.seen}
        for source in (server, batches)
    )
    assert live == batched


@openai_only
def test_a_model_of_the_responses_api_without_batches_goes_live(answering, batches, server, db):
    outcome = jcbench.run(answering(model="openai/gpt-5.3-codex", params={}), db, batch=True)
    assert (outcome.left, batches.held, outcome.notes[0].kind) == (0, {}, "no_batch_api")


@pytest.mark.full
@openai_only
def test_a_budget_covers_many_calls_of_a_model_without_max_tokens(answering, batches, server, db):
    def behave(seen):
        long = "Question 7?" in seen.text and "max_completion_tokens" in seen.body
        return Say("Half", "length") if long else usual(seen)

    server.behave = behave
    path = answering(200, model="openai/gpt-5.4", params={}, input_price=None, output_price=None)
    assert jcbench.run(path, db, batch=True, budget=40).left == 0
    assert sizes(batches) == [200, 1] and set(jcbench.sql(db, "FROM answers")["status"]) == {"ok"}
    assert jcbench.run(path, db).sent == 0
