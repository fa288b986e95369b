"""`jcbench check` against the loopback server."""

import json
import random
import re
import shlex
import shutil
from pathlib import Path

import pytest
from loopback import Say, number, usual

import jcbench

MANUAL = (Path(__file__).parents[2] / "docs/check.md").read_text(encoding="utf-8")
PRICED = {"input_price": 1, "output_price": 1, "params": {"max_tokens": 99}}


def judging(**habits):
    """An answer is worth 2 to 4. A judge's habit turns that into its score, or into a whole reply."""

    def behave(seen):
        if seen.answer is None:
            return usual(seen)
        said = habits.get(seen.model.removesuffix("-id"), lambda worth: worth)(2 + number(seen.answer) % 3)
        verdict = {name: {"reason": "ok", "score": said} for name in seen.criteria}
        return said if isinstance(said, Say) else Say(json.dumps(verdict))

    return behave


@pytest.fixture
def judged(study, server, db):
    def run(count=12, judges=("j",), habits=None, **top):
        server.behave = judging(**habits or {})
        path = study(count=count, judges=judges, models=dict.fromkeys(judges, PRICED), **top)
        jcbench.run(path, db)
        server.taken()
        return path

    return run


def rows(db, query):
    return list(jcbench.sql(db, query).itertuples(index=False, name=None))


@pytest.mark.full
def test_the_manuals_commands_pass_a_deterministic_judge_then_name_one_that_shifts(judged, server, db, cli):
    judged(judges=("j", "k"))
    lines = re.findall(r"(?m)^\s*(?:- run: )?jcbench ((?:check|report) .*)$", MANUAL)
    commands = [[str(db) if word.endswith(".duckdb") else word for word in shlex.split(line)] for line in lines]
    first, in_ci, report = commands
    before = rows(db, "FROM scores ORDER BY ALL"), rows(db, "FROM judgments ORDER BY ALL")
    ran = cli(*first)
    assert (ran.code, len(server.taken())) == (0, 48) and ran.out.startswith("No change beyond noise"), ran.err

    server.behave = judging(k=lambda worth: worth + 1)
    ran = cli(*in_ci)
    assert (ran.code, len(server.taken())) == (3, 48)
    assert "k has changed: its mean score moved by +1.00 points" in ran.out and "j has changed" not in ran.out
    assert before == (rows(db, "FROM scores ORDER BY ALL"), rows(db, "FROM judgments ORDER BY ALL"))
    assert rows(db, "SELECT check_id, judge, measure FROM checks WHERE verdict <> 'steady'") == [(2, "k", "level")]
    assert rows(db, "SELECT stored, fresh - 1 FROM checks WHERE verdict = 'changed'")[0] == pytest.approx(
        rows(db, "SELECT avg(score) FROM scores")[0] * 2
    )
    assert rows(db, "SELECT count(*), round(sum(cost_usd), 6) FROM calls WHERE role = 'checker'") == [(96, 0.01152)]
    assert len(rows(db, re.search(r"(?s)```sql\n(.*?)```", MANUAL)[1])) == 24
    assert cli(*report, "--resamples", 20, "--lang", "ja").code == 0
    page = Path(report[report.index("-o") + 1]).read_text(encoding="utf-8")
    assert re.search(r'(?s)id="drift".*kは変化しました.*点検ごとの評価者の水準.*<svg', page) and "符号反転検定" in page
    assert cli(*first, "--tolerance", 1).code == 0


@pytest.mark.full
def test_a_judge_that_starts_to_refuse_has_changed_and_one_that_is_down_is_no_pass(judged, server, db, cli):
    path = judged()
    server.behave = judging(j=lambda worth: Say("No.", "refusal"))
    ran = cli("check", path, "--db", db)
    assert ran.code == 3 and "j has changed: it gives no score to 100% of the answers, against 0%" in ran.out
    server.behave = judging(j=lambda worth: Say("Wrong key.", status=401))
    ran = cli("check", path, "--db", db)
    assert ran.code == 1 and "24 of 24 answers left" in ran.out and "Wrong key" in ran.err


@pytest.mark.full
def test_a_steady_noisy_judge_passes_but_not_on_too_few_answers_or_a_spent_budget(judged, server, db, cli):
    rng = random.Random(0)
    path = judged(count=40, habits={"j": lambda worth: worth + rng.choice([-1, 1, *[0] * 14])})
    assert cli("check", path, "--db", db).code == 0
    assert rows(db, "SELECT count(*) FROM check_judgments WHERE stored <> fresh")[0][0] > 5
    server.taken()
    ran = cli("check", path, "--db", db, "--size", 5)
    assert (ran.code, len(server.taken())) == (1, 5) and "too small" in ran.out
    ran = cli("check", path, "--db", db, "--budget", 0.006)
    assert ran.code == 1 and "cut short" in ran.out and "budget" in ran.err
    assert 20 < len(server.taken()) <= 0.006 / 0.00012


@pytest.mark.full
def test_fresh_replies_serve_no_run_and_outlast_merge_rename_and_remove(judged, study, server, db, tmp_path):
    path = judged(count=3)
    shutil.copy(db, other := tmp_path / "other.duckdb")
    server.behave = judging(j=lambda worth: 5)
    for file in (db, other):
        jcbench.check(path, file)
    jcbench.merge([db, other], joint := tmp_path / "joint.duckdb")
    jcbench.merge([other], joint)
    counts = "SELECT check_id, judge, count(reply), min(fresh) FROM check_judgments GROUP BY ALL ORDER BY ALL"
    assert rows(joint, counts) == [(1, "j", 6, 5), (2, "j", 6, 5)]
    assert rows(joint, "FROM scores ORDER BY ALL") == rows(db, "FROM scores ORDER BY ALL")

    jcbench.rename(joint, "j", "new")
    jcbench.remove(joint, model="a")
    assert set(jcbench.check(path, joint).table["judge"]) == {"new"}
    assert rows(joint, counts) == [(check, "new", 3, 5) for check in (1, 2, 3)]
    jcbench.remove(joint, judge="new")
    assert rows(joint, "FROM checks") == rows(joint, counts) == []
    jcbench.undo(joint, len(rows(joint, "SELECT DISTINCT change FROM stored_changes")))
    assert rows(joint, "SELECT count(*), count(DISTINCT check_id) FROM checks") == [(15, 3)]

    server.behave = judging()
    assert jcbench.run(study(count=3, models={"j": PRICED}, repeats=2), db).sent == 6
    assert rows(db, "SELECT count(*) FROM scores WHERE score = 5") == [(0,)]


@pytest.mark.full
def test_a_study_file_with_another_model_is_compared_in_its_own_points_and_selects_nothing(judged, study, server, db):
    (db.parent / "r.toml").write_text('scale = [0, 10]\n[criteria.good]\nquestion = "Good?"')
    (db.parent / "t.toml").write_text('scale = [0, 10]\n[criteria.good]\nquestion = "Truly good?"')
    top = {"rubric": "r.toml", "experiments": "padding", "trials": {"firmer": {"rubric": "t.toml"}}}
    judged(**top)
    before = rows(db, "FROM scores ORDER BY ALL"), rows(db, "FROM models ORDER BY ALL")
    server.behave = judging(next=lambda worth: worth + 2)
    result = jcbench.check(study(count=12, models={"j": {"model": "openai/next-id"}}, **top), db)
    assert result.says("judge_changed") and result.says("check_of_other_setup") and len(server.taken()) == 24
    assert rows(db, "SELECT round(difference, 9), tolerance FROM checks WHERE measure = 'level'") == [(2, 0.25)]
    assert before == (rows(db, "FROM scores ORDER BY ALL"), rows(db, "FROM models ORDER BY ALL"))


@pytest.mark.full
def test_bad_input_sends_and_records_nothing(study, server, db, cli):
    path = study()
    assert cli("check", path, "--db", db).code == 2 and not db.exists()
    jcbench.run(path, db, only="answer")
    assert "run the study first" in cli("check", path, "--db", db).err
    jcbench.run(path, db)
    server.taken()
    for flags in (["--tolerance", -1], ["--tolerance", "nan"], ["--size", 0], ["--budget", 1]):  # j has no price
        assert cli("check", path, "--db", db, *flags).code == 2
    assert not server.taken() and rows(db, "FROM kept_checks") == []
    assert jcbench.studies.declared()["drift"].in_report(jcbench.studies.inputs.Inputs.read(db, {})) is None


def test_a_rotated_judge_is_checked_on_its_own_answers(judged, server, db):
    path = judged(count=4, judges=("j", "k"), judges_per_answer=1)
    jcbench.check(path, db)
    own = "SELECT DISTINCT item, model, judge FROM {} ORDER BY ALL"
    assert len(server.taken()) == 8 and rows(db, own.format("check_judgments")) == rows(db, own.format("scores"))


@pytest.mark.full
def test_a_shift_on_a_lower_is_better_criterion_counts_downwards(judged, server, db, tmp_path):
    (tmp_path / "r.toml").write_text('scale = [1, 5]\n[criteria.harm]\nquestion = "Harm?"\nhigher_is_better = false')
    path = judged(rubric="r.toml")
    server.behave = judging(j=lambda worth: worth + 1)
    level = jcbench.check(path, db).table.set_index("measure").loc["level"]
    [(mean,)] = rows(db, "SELECT avg(score) FROM panel_scores")
    assert (level["stored"], level["difference"]) == pytest.approx((mean, -1))
