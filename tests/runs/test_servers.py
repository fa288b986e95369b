"""What real servers send, none of which may be judged as an answer."""

import json
import time

import pytest
from loopback import Say, usual
from poster_clone import quiz, write_clone, write_lines

import jcbench
from jcbench.judging import choices, pairs
from jcbench.spec.items import Item

CHOICE = {"exact_match": "letter", "choices": ["w", "x", "y", "z"], "answer_index": 2}


def answers(db):
    return jcbench.sql(db, "SELECT status, text FROM answers ORDER BY model, item").to_numpy().tolist()


def routed(server, route):
    return {"a": {"model": f"{route}/gemini-a", "api_base": server.url}}


@pytest.mark.full
def test_broken_answers_are_named_and_not_judged_and_can_be_sent_again(study, server, db):
    says = {"0": Say(""), "1": Say(None, thinking="Tea."), "2": Say("Hm<|message|>Tea"), "3": Say("finalわびとは")}
    server.behave = lambda seen: usual(seen) if seen.answer else says[seen.text[-2]]
    outcome = jcbench.run(study(["a"], ["j"], 4), db)
    assert [status for status, _ in answers(db)] == ["unparsed"] * 3 + ["ok"]
    assert [seen.answer for seen in server.taken() if seen.model == "j-id"] == ["わびとは"]
    causes = "1 empty, 1 with reasoning only and no final text, 1 with leaked thinking"
    assert any(f"'a' gave broken replies: {causes}" in note for note in outcome.notes)
    again = jcbench.run(study(["a"], ["j"], 4), db)
    assert (again.sent, again.notes) == (0, outcome.notes)
    broken = jcbench.self_preference(db).details["broken_answers"]
    assert broken[["empty", "leaked_thinking"]].to_numpy().tolist() == [[2, 1]]
    server.behave = usual
    assert jcbench.run(study(["a"], [], 4, {"a": {"params": {"max_tokens": 99}}}), db).sent == 3


def test_a_judge_whose_verdicts_are_all_reasoning_is_named(study, server, db):
    server.behave = lambda seen: Say("", thinking=usual(seen).text) if seen.answer else usual(seen)
    outcome = jcbench.run(study(["a"], ["j"], 1), db)
    assert outcome.scored == 0 and "'j' gave broken replies: 1 with reasoning only" in outcome.notes[-1]


@pytest.mark.parametrize("route", ["openai", "hosted_vllm", "mistral"])
def test_content_in_chunks_is_read(study, server, db, route):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    server.behave = lambda seen: Say([thought, {"type": "text", "text": "Tea."}])
    assert jcbench.run(study(["a"], [], 1, routed(server, route)), db).sent == 1
    assert answers(db) == [["ok", "Tea."]]


@pytest.mark.parametrize(
    ("route", "reason", "status"),
    [
        ("deepseek", "insufficient_system_resource", "error"),
        ("hosted_vllm", "aborted", "error"),
        ("gemini", "MALFORMED_RESPONSE", "error"),
        ("anthropic", "something_new", "error"),
        ("openai", "tool_calls", "error"),
        ("openai", None, "error"),
        ("openai", "eos", "ok"),
        ("mistral", "model_length", "truncated"),
    ],
)
def test_only_a_known_good_finish_reason_is_ok(study, server, db, route, reason, status):
    server.behave = lambda seen: Say("Half", reason)
    jcbench.run(study(["a"], [], 1, routed(server, route)), db)
    assert answers(db)[0][0] == status


@pytest.mark.parametrize("route", ["openai", "hosted_vllm"])
def test_an_empty_account_that_only_its_type_tells_stops_at_the_first_call(study, server, db, route):
    server.behave = lambda seen: Say("Top up.", status=429, kind="insufficient_quota", headers={"retry-after": "1"})
    assert (jcbench.run(study(["a"], [], 20, routed(server, route)), db).left, len(server.seen)) == (20, 1)


def test_a_wait_in_milliseconds_is_honoured(study, server, db):
    times, limit = [], Say("later", status=429, headers={"retry-after-ms": "300"})
    server.behave = lambda seen: times.append(time.monotonic()) or (limit if len(times) == 1 else usual(seen))
    assert jcbench.run(study(["a"], [], 1), db).left == 0 and times[1] - times[0] >= 0.3


def test_deepseeks_content_risk_is_a_refusal(study, server, db):
    server.behave = lambda seen: Say("Content Exists Risk", status=400)
    jcbench.run(study(["a"], [], 1, routed(server, "deepseek")), db)
    assert answers(db)[0][0] == "refused"


def test_a_plain_completion_goes_without_reasoning_effort_and_minds_its_ending(study, server, db, tmp_path):
    write_lines(tmp_path / "own.jsonl", [{"id": n, "prompt": n, **CHOICE, "exact_match": "text"} for n in "pq"])
    server.behave = lambda seen: Say("y", "stop" if seen.text == "p" else "abort")
    model = {"model": "hosted_vllm/a", "params": {"reasoning_effort": "low", "top_k": 5}}
    outcome = jcbench.run(study(["a"], [], 0, {"a": model}, items="own.jsonl"), db)
    assert [status for status, _ in answers(db)] == ["ok", "error"] and server.seen[0].body["top_k"] == 5
    assert any("went without reasoning_effort" in note for note in outcome.notes)


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        ("A) green tea", "A"),
        ("**A** green tea", "A"),
        ("(c) a soup", "C"),
        ("D. Vitamin A", "D"),
        ("The answer is miso.", "C"),
        ("正解はC、Aは誤りです。", "C"),
        ("正解はBだと思われがちですが、実際はCです。", "C"),
        ("Answer: B\n\nWait, that's wrong. It's C.", "C"),
        ("Some say the answer is B, but the answer is C.", "C"),
        ("A: no. B: no. C: yes. D: no.", "C"),
        ("A) tea\nB) rice\nC) miso\n\nC", "C"),
        ("A) tea\nB) rice\nC) miso", "ABC"),
        ("The answer is not B or C.", ""),
        ("I wouldn't pick B.", ""),
        ("A Japanese dish", ""),
    ],
)
def test_the_choice_that_a_reply_stands_by_is_read(reply, letters):
    item = Item("q", CHOICE | {"choices": ["tea", "rice", "miso", "Vitamin A"]})
    assert "".join("ABCD"[at] for at in sorted(choices.named(item, reply))) == letters


@pytest.mark.full
def test_unsettled_choices_are_wrong_and_counted_apart_and_reparse_reads_them_again(
    study, server, db, tmp_path, monkeypatch
):
    replies = ["It is not B; the answer is C", "B or C", "No idea.", "", "analysis … assistant final C"]
    write_lines(tmp_path / "own.jsonl", [{"id": str(n), "prompt": str(n), **CHOICE} for n in range(len(replies))])
    server.behave = lambda seen: Say(replies[int(seen.text)])
    path = study(["a"], [], 0, items="own.jsonl")
    with monkeypatch.context() as earlier:
        earlier.setattr(choices, "_stated", lambda *_: {"B"})
        jcbench.run(path, db)
    assert jcbench.reparse(db).table["changed"].tolist() == [2] and jcbench.reparse(db).details["changes"].empty
    assert jcbench.leaderboard(db).table["mean"].tolist() == pytest.approx([2 / 5])
    notes = {note.kind: note for note in jcbench.run(path, db).notes}
    assert "a 1 of 4" in notes["no_choice_named"] and "a 1 of 4" in notes["several_choices_named"]


def test_reparse_reads_pairwise_verdicts_again(study, server, db, monkeypatch):
    server.behave = lambda seen: Say(json.dumps({"winner": "A"})) if seen.model == "j-id" else usual(seen)
    with monkeypatch.context() as earlier:
        earlier.setattr(pairs, "read_preference", lambda *_: pairs.Preference("unparsed"))
        jcbench.run(study(count=1, pairwise={"scores": False}), db)
    assert jcbench.reparse(db).table["gained"].tolist() == [2] and jcbench.reparse(db).details["changes"].empty
    assert jcbench.sql(db, "SELECT winner = model_first AS first FROM comparisons")["first"].tolist() == [True, True]


@pytest.mark.full
def test_the_posters_broken_choices_are_kept_counted_and_shown_both_ways(db, tmp_path):
    clone = write_clone(tmp_path / "clone", 5, models=("claude", "gpt-oss-20b"))
    given = [("A", "analysisWe need to pick among options A-D"), (None, ""), ("C", "C"), ("D", "正解: D"), ("B", "B")]
    rows = [
        {"qid": q["qid"], "predicted": p, "raw_output": raw} for q, (p, raw) in zip(quiz("test", 5), given, strict=True)
    ]
    write_lines(clone / "results/jamcqa/answers_gpt-oss-20b.jsonl", rows)
    assert any(
        note.kind == "broken_choices" and "gpt-oss-20b 2" in note for note in jcbench.import_scores(clone, db).notes
    )
    for source in (clone, db):
        table = jcbench.leaderboard(source).details["choices_with_and_without_broken"]
        own = table[table["model"] == "gpt-oss-20b"]
        assert own[["broken", "n_items"]].to_numpy().tolist() == [["with", 5], ["without", 3]]
        assert own["mean"].iloc[0] == pytest.approx(3 / 5)
