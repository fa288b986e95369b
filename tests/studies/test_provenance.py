import hashlib
import re

import pytest
from loopback import Say, usual
from planted import behaving

import jcbench
from jcbench.language import in_language
from jcbench.report.every_study import every_study
from jcbench.report.provenance import provenance
from jcbench.results.redaction import public, public_settings
from jcbench.studies.inputs import Inputs


@pytest.mark.full
def test_a_runs_record_is_what_the_server_saw_without_its_address_or_folders(study, server, db, tmp_path):
    server.behave = lambda seen: Say("No.", "refusal") if seen.answer and "Question 0" in seen.text else usual(seen)
    params = {"temperature": 0, "extra_headers": {"X-Team": "hush"}, "user": "hush"}
    models = {
        "a": {"model": f"openai/{tmp_path}/tuned", "revision": "r7", "family": "acme"},
        "j": {"params": params, "system": "hush", "input_price": 10, "output_price": 50},
    }
    jcbench.run(study(judges=["j"], models=models), db)
    sent = sum(seen.model == "j-id" for seen in server.taken())
    options = {"resamples": 20, "seed": 5}
    found = provenance(Inputs.read(db, options), [jcbench.leaderboard(db, **options)])

    tables = found.tables
    first = tables["Models and judges"].iloc[0]
    assert list(first) == ["a", "answerer", "acme", "openai/…/tuned", "r7"]
    assert "temperature=0" in tables["Settings of the calls"]["settings"].iloc[-1]
    spent = tables["All calls in the database"].set_index("name").loc["j"]
    assert (spent["calls"], spent["input_tokens"]) == (sent, 100 * sent)
    assert spent["cost_usd"] == pytest.approx(sent * (100 * 10 + 20 * 50) / 1e6)
    assert tables["What failed"].to_numpy().tolist() == [["judge", "j", "refused", 2]]
    stored = jcbench.sql(db, "SELECT DISTINCT rubric FROM judgments")["rubric"].item()
    assert tables["Rubrics and prompts"]["rubric_hash"].item() == stored[:12]
    for fact in ("2 models to 2 items", "No judge was told", "temperature 0", "Of 6 judgments, 2 gave", "(seed 5)"):
        assert fact in found.methods
    japanese = in_language(found.methods, "ja")
    assert not re.search("[a-z]{2} [a-z]{2}", japanese)
    everything = found.methods + japanese + "".join(table.to_csv() for table in tables.values())
    assert not re.search(rf"hush|127\.0\.0\.1|{re.escape(tmp_path.name)}", everything)


@pytest.mark.full
def test_a_table_gives_what_is_known_and_claims_only_the_methods_that_ran(tmp_path):
    path, options = tmp_path / "scores.csv", {"resamples": 20, "total": True}
    jcbench.simulate(items=3, models=2, judges=1, criteria=2).to_csv(path, index=False)
    results = [jcbench.agreement(path, **options), jcbench.compare(path, **options)]
    found = provenance(Inputs.read(path, options), results)
    assert list(found.tables) == ["Models and judges", "This analysis"]
    assert hashlib.sha256(path.read_bytes()).hexdigest() in set(found.tables["This analysis"]["value"])
    for fact in ("simulated", "2 models to 3 items", "the sum over", "Wilcoxon"):
        assert fact in found.methods
    assert not re.search("Krippendorff|Samejima|was told|least-squares", found.methods)


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("local/google/gemma-3-1b", "local/google/gemma-3-1b"),
        ("bedrock/anthropic.claude-v2:1", "bedrock/anthropic.claude-v2:1"),
        ("local//home/me/my work/tuned/", "local/…/tuned"),
        ("/data/run 3/ckpt", "…/ckpt"),
        ("local/C:\\Users\\me\\tuned", "local/…/tuned"),
        ("~/tuned", "…/tuned"),
        ("../up/tuned", "…/tuned"),
        ("huggingface/https://me:key@host.example/v1", "huggingface/…"),
        ("bedrock/arn:aws:bedrock:us-east-1:123456789012:custom-model/mine", "bedrock/…/mine"),
    ],
)
def test_an_id_loses_its_folders_and_addresses(name, shown):
    assert public(name) == shown


def test_settings_show_numbers_and_known_words_only():
    params = {"top_p": 0.9, "reasoning_effort": "low", "extra_body": {"top_k": 5, "route": "https://in.example"}}
    assert public_settings({"params": params, "adapter": "/home/me/lora", "concurrency": 4}) == (
        "extra_body.route=…, extra_body.top_k=5, reasoning_effort=low, top_p=0.9, adapter=…/lora"
    )


@pytest.mark.full
def test_every_experiment_and_pairwise_study_that_ran_is_described_in_both_languages(study, server, db):
    server.behave = behaving()
    experiments = ["reference", "label", "padding", "controls"]
    jcbench.run(study(list("abc"), list("jk"), 3, experiments=experiments, pairwise=True, repeats=2), db)
    inputs = Inputs.read(db, {"resamples": 20})
    methods = provenance(inputs, every_study(inputs).all).methods
    # 3 items, 3 pairs of models, 2 orders, 2 judges and 2 repeats.
    facts = ["72 pairwise verdicts", "Bradley-Terry", "least-squares", "As a control", "stability", "Position bias"]
    assert [fact for fact in facts + [f"{name} experiment" for name in experiments[:3]] if fact not in methods] == []
    assert not re.search("[a-z]{3} [a-z]{3}", re.sub("（.*?）", "", in_language(methods, "ja")))
