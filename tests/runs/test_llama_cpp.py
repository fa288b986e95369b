"""A small study against a real server."""

import json
import shutil

import pytest
from llama_server import MODEL, convert, serving

import jcbench

RUBRIC = 'scale = [1, 5]\n[criteria.accuracy]\nquestion = "Is the answer right?"\n'
CAPITALS = {"France": "Paris", "Japan": "Tokyo"}


@pytest.mark.full
@pytest.mark.local
@pytest.mark.skipif(not shutil.which("llama-server"), reason="needs llama.cpp's llama-server on PATH; .ci/run adds it")
def test_a_study_runs_on_llama_cpp(study, db, tmp_path):
    rows = [{"id": land, "prompt": f"What is the capital of {land}?"} for land in CAPITALS]
    choice = {"choices": ["Rome.", "Paris."], "answer_index": 0, "exact_match": "text"}
    rows.append({"id": "plain", "prompt": "Spain: Madrid.\nGreece: Athens.\nItaly:", **choice})
    (tmp_path / "own.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (tmp_path / "rubric.toml").write_text(RUBRIC)

    with serving(convert(tmp_path / "model.gguf"), tmp_path / "log") as address:

        def model(route, **params):
            return {"model": f"{route}/{MODEL}", "api_base": address, "params": {"temperature": 0, **params}}

        models = {
            # Whether it would go on after its first sentence depends on the processor's rounding.
            "whole": model("openai", max_tokens=40, stop=[". ", "\n"]),
            "cut": model("openai", max_tokens=2) | {"system": "Think aloud."},
            "judge": model("hosted_vllm", max_tokens=200),
        }
        path = study(["whole", "cut"], ["judge"], 0, models, items="own.jsonl", rubric="rubric.toml")
        outcome = jcbench.run(path, db)
        assert outcome.left == 0, outcome.notes
        assert jcbench.run(path, db).sent == 0

    answers = jcbench.sql(db, "FROM answers").set_index(["model", "item"])
    for land, capital in CAPITALS.items():
        assert answers.at[("whole", land), "status"] == "ok" and capital in answers.at[("whole", land), "text"]
        assert answers.at[("cut", land), "status"] == "truncated"
    assert jcbench.sql(db, "FROM scores WHERE model = 'whole' AND item = 'plain'")["score"].tolist() == [1]
    verdicts = jcbench.sql(db, "FROM judgments JOIN scores USING (item, model, judge) WHERE judge = 'judge'")
    assert len(verdicts) == 2  # so small a model keeps to the format only if the server enforces the schema
    assert [json.loads(reply)["accuracy"]["score"] for reply in verdicts["reply"]] == verdicts["score"].tolist()
    assert jcbench.sql(db, "FROM calls")["input_tokens"].min() > 0
