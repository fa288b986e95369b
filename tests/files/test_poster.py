"""Importing a clone of the culture benchmark's repository."""

import json

import pytest
from poster_clone import CLAUDE, read_lines, write_clone, write_lines

import jcbench


@pytest.fixture
def clone(tmp_path):
    return write_clone(tmp_path / "clone", count=2, models=("claude", "qwen3-8b", "qwen3-swallow-8b"))


def edit(path, change):
    rows = read_lines(path)
    change(rows)
    write_lines(path, rows)


@pytest.mark.full
def test_the_real_sample_imports_whole(shared, db):
    folder = shared / "data/poster-repo"
    notes = jcbench.import_scores(folder, db).notes
    assert f"The judge {CLAUDE} is the answerer claude." in notes
    scores = jcbench.sql(db, "FROM scores").set_index(["item", "model", "criterion"])["score"]
    answers = jcbench.sql(db, "FROM answers JOIN judgments USING (item, model) JOIN items USING (item)")
    answers = answers.set_index(["item", "model"])
    assert (len(scores), len(answers)) == (52, 16)
    for path in folder.glob("results/type_*/scores_*.jsonl"):
        model = path.stem.removeprefix("scores_")
        for row in read_lines(path):
            stored = answers.loc[row["id"], model]
            assert (stored["text"], stored["reference"]) == (row["target_answer"], row["reference_answer"])
            assert json.loads(stored["reply"]) == row["scores"]
            assert all(scores[row["id"], model, name] == said["score"] for name, said in row["scores"].items())
    assert "儒教的調和観" in answers.loc["C-001", "claude"]["prompt"]  # the question file's wording
    board = jcbench.leaderboard(folder, axis="JamC-QA").table
    assert dict(zip(board["model"], board["mean"], strict=True)) == {"claude": 1.0, "qwen3-8b": 0.5}
    assert "had them all already" in jcbench.import_scores(folder, db).summary[0]


def test_references_and_their_drafts_are_no_answerers_and_tuned_models_know_their_base(clone, db):
    jcbench.import_scores(clone, db)
    assert set(jcbench.sql(db, "FROM answers")["model"]) == {"claude", "qwen3-8b", "qwen3-swallow-8b"}
    assert jcbench.sql(db, "SELECT reference FROM items WHERE item = 'B-001'").iloc[0, 0] == "B-001の模範 human"
    assert jcbench.sql(db, "SELECT name, base FROM models WHERE base IS NOT NULL").values.tolist() == [
        ["qwen3-swallow-8b", "qwen3-8b"]
    ]


def test_the_text_that_was_scored_is_the_one_imported(clone, db):
    path = clone / "answers/type_a/answers_qwen3-8b.jsonl"
    scored = read_lines(path)[0]["answer"]
    edit(path, lambda rows: rows[0].update(answer="書き直した回答"))
    assert any("(qwen3-8b 1) differ from the text that was scored" in n for n in jcbench.import_scores(clone, db).notes)
    assert jcbench.sql(db, "SELECT text FROM answers WHERE item = 'A-001' AND model = 'qwen3-8b'").iloc[0, 0] == scored


@pytest.mark.full
def test_broken_answers_stay_as_they_were_judged_and_are_counted(clone, db):
    for item, text in enumerate(["", "<think>終わらない"]):
        for part, prefix, key in (("answers", "answers", "answer"), ("results", "scores", "target_answer")):
            path = clone / f"{part}/type_b/{prefix}_qwen3-8b.jsonl"
            rows = read_lines(path)
            rows[item][key] = text
            write_lines(path, rows)
    jcbench.import_scores(clone, db)
    broken = jcbench.self_preference(db).details["broken_answers"].set_index("model").loc["qwen3-8b"]
    assert broken[["answers", "empty", "leaked_thinking"]].tolist() == [6, 1, 1]
    assert len(jcbench.sql(db, "FROM scores WHERE axis = 'B' AND model = 'qwen3-8b'")) == 8


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (lambda row: row["scores"]["正確性"].update(score=0), "out_of_scale"),
        (lambda row: row["scores"]["正確性"].update(score=None), "unparsed"),
        (lambda row: row["scores"].pop("簡潔性"), "unparsed"),
        (lambda row: row.pop("scores"), "unparsed"),
    ],
)
def test_a_failed_judgment_is_a_status_and_no_score(clone, db, change, status):
    edit(clone / "results/type_a/scores_claude.jsonl", lambda rows: change(rows[0]))
    jcbench.import_scores(clone, db)
    where = "WHERE item = 'A-001' AND model = 'claude'"
    assert jcbench.sql(db, f"FROM judgments {where}")["status"].tolist() == [status]
    assert jcbench.sql(db, f"FROM scores {where}").empty


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("answers/type_a/answers_claude", lambda rows: rows[1].update(id="A-999"), "line 2: 'A-999' is not among"),
        ("answers/type_a/answers_claude", lambda rows: rows[1].update(id="A-001"), "line 2: 'A-001' is also in"),
        ("answers/type_c/answers_claude", lambda rows: rows[0].update(answer=[]), "line 1: 'answer' must be text"),
        ("questions/type_b/questions", lambda rows: rows[1].pop("prompt"), "line 2: a question needs a 'prompt'"),
        ("results/jamcqa/answers_claude", lambda rows: rows[0].update(correct="D"), "line 1: .* contradicts"),
    ],
)
def test_a_damaged_file_is_named_by_its_line_and_nothing_is_imported(clone, db, file, change, message):
    edit(clone / f"{file}.jsonl", change)
    with pytest.raises(jcbench.InputError, match=message):
        jcbench.import_scores(clone, db)
    assert not db.exists()


@pytest.mark.full
def test_new_models_answer_the_imported_items_afresh(clone, db, study):
    jcbench.import_scores(clone, db)
    jcbench.run(study(answerers=["new"], items=None), db)
    counts = jcbench.sql(db, "SELECT judge, count(*) FROM judgments WHERE model = 'new' GROUP BY 1 ORDER BY 1")
    assert counts.values.tolist() == [["exact_match", 2], ["j", 6]]
    assert len(jcbench.sql(db, "FROM scores WHERE judge = 'exact_match'")) == 8


def test_another_model_cannot_take_the_imported_claudes_name(clone, db, study):
    jcbench.import_scores(clone, db)
    with pytest.raises(jcbench.InputError, match="imported answers of 'claude' are by anthropic/claude-sonnet-4-5"):
        jcbench.run(study(answerers=None, judges=["claude"], items=None), db)


@pytest.mark.full
def test_their_own_prompt_serves_as_a_template_and_the_same_claude_cures_the_difference(clone, db, study, server):
    jcbench.import_scores(clone, db)
    (db.parent / "own.jinja").write_text(
        "{{ keyword }}/{{ axis }} {{ reply_format }}\n<answer>\n{{ answer }}\n</answer>"
    )
    jcbench.run(study(answerers=None, items=None, template="own.jinja"), db)
    assert {seen.text[:4] for seen in server.taken()} == {"配慮/A", "配慮/B", "配慮/C"}
    assert any("add the same model to the study's judges" in text for text in jcbench.self_preference(db).summary)

    again = {"again": {"model": f"anthropic/{CLAUDE}", "api_base": server.url}}
    jcbench.run(study(answerers=None, judges=["again"], items=None, models=again), db)
    result = jcbench.self_preference(db)
    assert result.table.set_index("judge").loc["again", ["model", "effect"]].tolist() == ["claude", "own"]
    assert any("again, of its family, had the panel's prompt" in text for text in result.summary)


@pytest.mark.full
def test_swapped_references_are_flagged_beside_imported_scores_and_can_be_undone(clone, db, study):
    def run(**more):
        return jcbench.run(study(answerers=None, items=None, **more), db).sent

    def reference():
        return jcbench.sql(db, "SELECT reference FROM items WHERE item = 'A-001'").iloc[0, 0]

    jcbench.import_scores(clone, db)
    (db.parent / "mine.csv").write_text("id,reference\nA-001,Mine.\n")
    assert (run(), run(references="mine.csv"), reference()) == (18, 3, "Mine.")
    assert jcbench.leaderboard(db).note_kinds[0] == "stale_scores"
    assert (run(), reference()) == (0, "A-001の模範 human")
    assert len(jcbench.sql(db, "FROM judgments WHERE judge = 'j'")) == 18


def test_a_template_that_hard_codes_coverage_cannot_serve_the_experiment(clone, db, study):
    jcbench.import_scores(clone, db)
    (db.parent / "own.jinja").write_text("要点網羅性 {{ reference }} {{ answer }}", encoding="utf-8")
    with pytest.raises(jcbench.InputError, match="names the criterion '要点網羅性'"):
        jcbench.plan(study(answerers=None, items=None, template="own.jinja", experiments="reference"), db)
