import json

import pytest
from loopback import Say

import jcbench
from jcbench import InputError
from jcbench.importers.sources import read_scores
from jcbench.readers.archives import zipfile
from jcbench.readers.reading import Reading


def rows(frame, *columns):
    return frame[list(columns)].astype(object).where(frame[list(columns)].notna(), None).to_numpy().tolist()


def write_lines(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def single(question=81, model="a", answer="Tea.", score=8, reply="Rating: [[8]]"):
    prompt = (
        f"[Question]\nWhy {question}?\n\n[The Start of Assistant's Answer]\n{answer}\n[The End of Assistant's Answer]"
    )
    record = {"question_id": question, "model": model, "judge": ["gpt-4", "single-v1"], "user_prompt": prompt}
    return record | {"judgment": reply, "score": score, "turn": 1, "tstamp": 1.0}


@pytest.mark.parametrize(
    ("name", "judgments", "scores", "repeats"),
    [
        ("inspect/input-task.eval", 1, 1, 0),
        ("inspect/input-task.json", 1, 1, 0),
        ("inspect/popularity.eval", 10, 10, 0),
        ("fastchat-single/en_gpt-4_single.jsonl", 37, 33, 10),
        ("fastchat-single/ja_gpt-4_single.jsonl", 29, 29, 1),
        ("promptfoo/sample-export.json", 4, 4, 0),
        ("shaberi", 92, 74, 0),
    ],
)
def test_real_files_give_their_counts_with_every_prompt_and_answer(shared, name, judgments, scores, repeats):
    dataset = read_scores(shared / "data/native" / name, Reading())
    assert (len(dataset.judgments), len(dataset.scores), dataset.judgments["repeat"].sum()) == (
        judgments,
        scores,
        repeats,
    )
    assert dataset.answers["text"].notna().all()
    assert dataset.items["prompt"].notna().all()


def test_inspects_own_accuracy_is_reproduced(shared):
    assert read_scores(shared / "data/native/inspect/popularity.eval", Reading()).scores["score"].mean() == 0.8


@pytest.mark.parametrize(("name", "count", "errors"), [("en_gpt-4_pair", 40, 3), ("ja_vicuna_pair", 60, 0)])
def test_each_real_winner_is_the_one_that_the_reply_names_by_position(shared, name, count, errors):
    verdicts = read_scores(shared / f"data/native/fastchat-pair/{name}.jsonl", Reading()).comparisons
    assert (len(verdicts), (verdicts["status"] == "error").sum()) == (count, errors)
    for row in verdicts[verdicts["status"] == "ok"].itertuples():
        assert {row.model_first: "[[A]]", row.model_second: "[[B]]", "tie": "[[C]]"}[row.winner] in row.reply


def test_fastchats_failures_retries_and_rewritten_answers(tmp_path):
    path = write_lines(
        tmp_path / "single.jsonl",
        single(score=-1, reply="$ERROR$"),
        single(),
        single(answer="Rice.", score=-1, reply="No rating."),
        single(82, score=0, reply="[[0]]"),
    )
    dataset = read_scores(path, Reading())
    assert sorted(rows(dataset.judgments, "item", "model", "repeat", "status")) == [
        ["81", "a", 0, "error"],
        ["81", "a", 1, "ok"],
        ["81", "a#2", 0, "unparsed"],
        ["82", "a", 0, "out_of_scale"],
    ]
    assert rows(dataset.scores, "score", "scale_low", "scale_high") == [[8, 1, 10]]
    with pytest.raises(InputError, match="line 2: it lacks 'model'"):
        read_scores(write_lines(path, single(), single(model=None)), Reading())


def test_the_turns_of_one_question_are_resampled_together(tmp_path):
    talk = "### User:\nWhy 81?\n\n### Assistant A:\nTea.\n\n### User:\nAnd?\n\n### Assistant A:\nRice.\n"
    name = "Assistant A's Conversation with User"
    second = single(score=2) | {"turn": 2, "user_prompt": f"<|The Start of {name}|>\n\n{talk}\n<|The End of {name}|>"}
    path = write_lines(tmp_path / "single.jsonl", single(), second)
    assert rows(read_scores(path, Reading()).answers, "item", "text") == [
        ["81", "Tea."],
        ["81-turn2", "[Turn 1]\nTea.\n\n[Turn 2]\nRice."],
    ]
    assert rows(jcbench.leaderboard(path, resamples=50).table, "mean", "ci_low") == [[5, None]]


def test_fastchats_questions_and_answers_join_its_judgments(tmp_path):
    write_lines(tmp_path / "question.jsonl", {"question_id": 81, "category": "tea", "turns": ["Why 81?", "And?"]})
    answer = {"question_id": 81, "model_id": "a", "choices": [{"turns": ["Tea.", "Rice."]}]}
    write_lines(tmp_path / "model_answer/a.jsonl", answer)
    write_lines(tmp_path / "model_judgment/single.jsonl", single())
    dataset = read_scores(tmp_path, Reading())
    assert sorted(rows(dataset.items, "item", "category", "prompt")) == [
        ["81", "tea", "Why 81?"],
        ["81-turn2", "tea", "[Turn 1]\nWhy 81?\n\n[Turn 2]\nAnd?"],
    ]
    assert (len(dataset.answers), rows(dataset.scores, "item", "score")) == (2, [["81", 8]])


def test_mt_benchs_votes_are_by_people(tmp_path):
    a, b = ([{"content": text} for text in ("Why?", first, "And?", "So.")] for first in ("Tea.", "Rice."))
    vote = {"question_id": 81, "model_a": "a", "model_b": "b", "winner": "model_b", "judge": "expert_0", "turn": 1}
    path = write_lines(tmp_path / "human.jsonl", vote | {"conversation_a": a, "conversation_b": b})
    dataset = read_scores(path, Reading())
    assert rows(dataset.comparisons, "judge", "winner") == [["human:expert_0", "b"]]
    assert list(dataset.answers["text"]) == ["Tea.", "Rice."]


@pytest.mark.full
def test_another_judge_is_added_to_imported_answers(tmp_path, study, db):
    jcbench.import_scores(write_lines(tmp_path / "single.jsonl", single(), single(82, answer="Rice.")), db)
    jcbench.run(study(answerers=None, items=None), db)
    assert rows(
        jcbench.sql(db, "SELECT judge, count(*) AS n FROM judgments GROUP BY ALL ORDER BY 1"), "judge", "n"
    ) == [
        ["gpt-4", 2],
        ["j", 2],
    ]
    assert jcbench.sql(db, "FROM calls WHERE request LIKE '%Why 82?%Rice.%'").shape[0] == 1


@pytest.mark.full
def test_a_prefix_keeps_two_runs_apart(tmp_path, db):
    jcbench.import_scores(write_lines(tmp_path / "one.jsonl", single()), db)
    other = write_lines(tmp_path / "two.jsonl", single(answer="Rice."))
    with pytest.raises(InputError, match="`prefix"):
        jcbench.import_scores(other, db)
    jcbench.import_scores(other, db, prefix="new/")
    assert list(jcbench.sql(db, "FROM scores ORDER BY item")["item"]) == ["81", "new/81"]


def test_an_inspect_log_packed_with_zstandard(tmp_path):
    def sample(epoch, value, explanation):
        content = [{"type": "reasoning", "reasoning": "Hm"}, {"type": "text", "text": "attachment://f0"}]
        events = [{"event": "model", "model": "x/answerer"}]
        events += [{"event": "span_begin", "type": "scorer", "name": "qa"}, {"event": "model", "model": "x/grader"}]
        return {"id": 1, "epoch": epoch, "input": "Why?", "target": ["So"], "attachments": {"f0": f"Tea {epoch}"}} | {
            "output": {"choices": [{"message": {"content": content}, "stop_reason": "stop"}]},
            "scores": {"qa": {"value": value, "explanation": explanation}},
            "events": events,
        }

    with zipfile.ZipFile(tmp_path / "log.eval", "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": {"task": "t", "model": "x/answerer"}}))
        for epoch, grade in enumerate([("P", "GRADE: P"), ("I", "Grade not found in model output: Hm")], 1):
            archive.writestr(f"samples/1_epoch_{epoch}.json", json.dumps(sample(epoch, *grade)))
    dataset = read_scores(tmp_path / "log.eval", Reading())
    assert rows(dataset.answers, "item", "text") == [["t/1", "Tea 1"], ["t/1-epoch2", "Tea 2"]]
    assert rows(dataset.scores, "judge", "score") == [["x/grader", 0.5]]
    assert sorted(dataset.judgments["status"]) == ["ok", "unparsed"]


def test_promptfoo_gives_only_its_graders_scores_and_a_failed_grader_gives_none(tmp_path):
    def result(provider, score, reason):
        rubric = {"assertion": {"type": "llm-rubric", "value": "Kind"}, "score": score, "reason": reason}
        components = [{"assertion": {"type": "cost"}, "score": 1}, {"componentResults": [rubric]}, rubric]
        return {"provider": {"id": provider}, "prompt": {"raw": "Why?"}, "response": {"output": "Tea"}} | {
            "score": 0.9,
            "gradingResult": {"componentResults": components},
            "testCase": {"options": {"provider": "openai:chat:a"}},
        }

    results = [result("openai:a", 0.25, "Curt."), result("b", 0, "API error: 429"), result("c", 0, "Rude.")]
    dataset = read_scores(write_lines(tmp_path / "out.json", {"results": {"results": results, "stats": {}}}), Reading())
    assert rows(dataset.scores, "model", "judge", "score") == [["openai:a", "openai:a", 0.25], ["c", "openai:a", 0]]
    assert rows(dataset.judgments[dataset.judgments["status"] != "ok"], "model", "status") == [["b", "error"]]


def test_shaberis_path_gives_the_names_and_the_scale_and_its_questions_join_files(tmp_path):
    first, second = ({"Question": question, "ModelAnswer": "Tea", "score": 3} for question in ("Why?", "How?"))
    write_lines(tmp_path / "judge_x__j/elyza__ELYZA-tasks-100/org__a.json", first, second)
    write_lines(tmp_path / "judge_k/elyza__ELYZA-tasks-100/org__a.json", second | {"score": 4.0})
    scores = read_scores(tmp_path, Reading()).scores
    assert set(map(tuple, rows(scores, "model", "judge", "scale_high"))) == {("org/a", "x/j", 5), ("org/a", "k", 5)}
    assert sorted(scores.groupby("item")["score"].sum()) == [3, 7]


@pytest.mark.full
def test_imported_replies_are_read_again_and_the_file_still_imports_as_before(cli, tmp_path, db):
    path = write_lines(
        tmp_path / "single.jsonl",
        single(1, score=-1, reply="Rating: 7"),
        single(2, score=8, reply="FINAL SCORE: 8.5"),
        single(3, score=6, reply="It was cut o"),
        single(4, score=-1, reply="$ERROR$"),
    )
    jcbench.import_scores(path, db)
    counts = cli("reparse", db, "--format", "json").json["table"]
    assert counts == [{"judge": "gpt-4", "replies": 3, "gained": 1, "changed": 1, "lost": 0, "kept": 1}]
    assert jcbench.import_scores(path, db).table["new_scores"][0] == 0
    assert jcbench.reparse(db).details["changes"].empty
    assert rows(jcbench.sql(db, "FROM scores ORDER BY item"), "item", "score") == [["1", 7], ["2", 8.5], ["3", 6]]


@pytest.mark.full
def test_a_runs_replies_are_read_again_without_a_call(monkeypatch, study, db):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("jcbench.judging.stated_scores.in_json", lambda *_: [])
        jcbench.run(study(count=1), db)
    counts = "SELECT (SELECT count(*) FROM calls), count(*) FILTER (status = 'ok') FROM judgments"
    [(calls, read)] = jcbench.sql(db, counts).to_numpy()
    assert (read, jcbench.reparse(db).table["gained"].sum()) == (0, 2)
    jcbench.run(study(count=1), db)
    assert jcbench.sql(db, counts).to_numpy().tolist() == [[calls, 2]]


def test_a_table_of_replies_is_scored(tmp_path):
    (path := tmp_path / "replies.csv").write_text("item,model,judge,reply\n1,a,j,Score: 4\n2,a,j,Hm\n")
    dataset = read_scores(path, Reading(scale=(1, 5)))
    assert (list(dataset.scores["score"]), sorted(dataset.judgments["status"])) == ([4], ["ok", "unparsed"])
    with pytest.raises(InputError, match="`scale="):
        read_scores(path, Reading())


def test_a_verdict_that_was_asked_for_twice_is_read_again_as_one(monkeypatch, study, server, db):
    said = iter([2, 4])

    def behave(seen):
        score = seen.answer and next(said)
        return Say("\n".join(f"{name}: {score}" for name in seen.criteria) or "Tea.")

    server.behave, path = behave, study(answerers=["a"], count=1)
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("jcbench.judging.stated_scores.on_lines", lambda *_: [])
        jcbench.run(path, db)
    assert (len(server.taken()), jcbench.reparse(db).table["gained"].sum()) == (3, 1)
    assert jcbench.reparse(db).details["changes"].empty
    jcbench.run(path, db)
    assert (server.taken(), set(jcbench.sql(db, "FROM scores")["score"])) == ([], {4})
