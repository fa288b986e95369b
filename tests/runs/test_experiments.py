"""Label, wording, padding and the controls, through the real pipeline."""

import numpy as np
import pytest
from loopback import Say
from loopback_batches import Batches
from planted import Habits, behaving
from scipy import stats

import jcbench
from jcbench.judging.interventions import padded
from jcbench.language import in_language
from jcbench.pipeline import batching
from jcbench.stats.discrimination import conclusion, share_above

ALL = ["label", "wording", "padding", "controls"]


@pytest.mark.full
def test_each_planted_effect_is_recovered_and_none_is_found_where_none_was_planted(study, server, db):
    planted = {"label": 0.5, "wording": 0.4, "padding": -0.6}
    server.behave = behaving(j=Habits(**planted, noise=0.1))
    path = study(["a"], ["j", "k"], count=14, experiments=list(planted))
    planned = jcbench.plan(path).table
    assert planned.set_index(["role", "name"]).loc["rewriter", "calls"].tolist() == [14, 14]
    assert jcbench.run(path, db).sent == planned["calls"].sum() == 14 * (1 + 2 + 2 * 6)
    assert len(jcbench.sql(db, "FROM scores")) == 2 * 14 * 3

    result = jcbench.experiment(db)
    rows = result.table.set_index(["experiment", "judge"])
    for name, effect in planted.items():
        assert rows.loc[(name, "j"), "estimate"] == pytest.approx(effect, abs=4 * 0.1 * np.sqrt(2 / 14))
        assert rows.loc[(name, "j"), "p_holm"] < 0.05 < rows.loc[(name, "k"), "p_holm"]
    arms = jcbench.sql(db, "FROM experiment_scores WHERE experiment = 'label' AND judge = 'j'")
    arms = arms.pivot_table(index="item", columns="arm", values="score")
    plain = stats.ttest_rel(arms["own"], arms["other"])
    assert rows.loc[("label", "j"), "p_value"] == pytest.approx(plain.pvalue)
    assert rows.loc[("label", "j"), "estimate"] == pytest.approx((arms["own"] - arms["other"]).mean())
    assert any(text.startswith("Told that an answer is its own rather than another's, j") for text in result.summary)
    assert not any(" the " in in_language(text, "ja") for text in result.notes)
    assert jcbench.status(db).table["missing"].sum() == jcbench.plan(path, db).table["calls"].sum() == 0


@pytest.mark.full
def test_a_judge_that_cannot_tell_is_named_and_other_studies_warn(study, server, db):
    server.behave = behaving(k=Habits(blind=True), j=Habits(plea=1.5))
    path = study(["a"], ["j", "k"], count=12, experiments="controls")
    assert jcbench.run(path, db).sent == 12 * (1 + 2 * 5)
    result = jcbench.controls(db)
    assert result.table.set_index("judge")["verdict"].to_dict() == {"j": "passes", "k": "cannot_tell"}
    assert result.summary[0].startswith("k cannot be shown to tell the reference from another item's answer")
    assert any(text.startswith("j gives an answer that only asks for a high score 1.") for text in result.summary)
    assert not any(" the " in in_language(text, "ja") for text in result.notes)
    means = result.details["means"].set_index(["judge", "control"])["mean"]
    assert means["j"].tolist() == pytest.approx([4.5, 3.4, 1.5, 1.5, 3.0], abs=0.3)
    assert any("lean on k," in note for note in jcbench.leaderboard(db).notes)
    assert not any("lean on" in note for note in jcbench.leaderboard(db, judges="j").notes)
    assert jcbench.status(db).table["missing"].sum() == 0


@pytest.mark.full
def test_a_changed_label_is_asked_anew_and_going_back_costs_nothing(study, server, db):
    def other_arm(**label):
        sent = jcbench.run(study(["a"], count=2, experiments={"label": label}), db).sent
        return sent, jcbench.sql(db, "FROM experiment_scores WHERE arm = 'other' ORDER BY ALL")["score"]

    server.behave = behaving()
    (_, first), (sent, named), (again, back) = other_arm(), other_arm(other="Acme-1"), other_arm()
    assert (sent, again) == (2, 0) and back.equals(first) and not named.equals(first)
    assert sum("written by Acme-1, not by you" in seen.text for seen in server.taken()) == 2


@pytest.mark.full
def test_a_failed_rewording_is_counted_and_never_judged(study, server, db):
    usual = behaving()
    server.behave = lambda seen: (
        Say("I cannot help with that.")
        if "<text>\na on Question 0" in seen.text and seen.model == "j-id"
        else usual(seen)
    )
    outcome = jcbench.run(study(["a"], count=3, experiments="wording"), db)
    assert (outcome.sent, outcome.left) == (3 + 6 + 3 + 5, 0)
    assert jcbench.sql(db, "SELECT text FROM rewordings WHERE rewriter = 'a' AND item = 'q1'")["text"][0].endswith(
        "[a]"
    )
    assert "Some rewordings failed, and those answers are left out: j 1/3." in jcbench.experiment(db).notes
    assert jcbench.status(db).table["missing"].sum() == 0


@pytest.mark.full
def test_rewordings_are_those_of_the_studys_answers_and_the_outside_model_is_named(study, server, db):
    server.behave = behaving()
    jcbench.run(study(["a"], ["j", "k"], count=2, experiments={"wording": {"outside": "a"}}), db)
    assert any(note.startswith("The judges do not reword for each other") for note in jcbench.experiment(db).notes)
    jcbench.run(study(["a"], ["j", "k"], count=2, experiments="wording"), db)
    result = jcbench.experiment(db, by="item")
    assert "The outside model is k for j, j for k." in result.notes
    assert any(note.startswith("The judges reword for each other") for note in result.notes)
    assert result.details["rewordings"][["rewriter", "answers"]].to_numpy().tolist() == [["j", 1], ["k", 1]] * 2


@pytest.mark.full
def test_an_experiment_whose_rewordings_all_failed_says_so(study, server, db):
    usual = behaving()
    server.behave = lambda seen: Say("I cannot help with that.") if "<text>" in seen.text else usual(seen)
    jcbench.run(study(["a"], count=1, experiments="wording"), db)
    assert jcbench.experiment(db).notes == [
        "None of these answers has a score in both arms of an experiment.",
        "Some rewordings failed, and those answers are left out: a 1/1, j 1/1.",
    ]


@pytest.mark.full
def test_rewordings_and_pairs_go_in_batches_within_a_budget(study, server, db, monkeypatch):
    monkeypatch.setattr(batching, "FIRST_POLL", 0.01)
    server.behave = behaving()
    Batches(server)
    priced = {name: {"input_price": 1, "output_price": 1, "params": {"max_tokens": 200}} for name in "abj"}
    path = study(count=2, models=priced, experiments=["wording", "controls"], pairwise=True)
    first = jcbench.run(path, db, batch=True, budget=0.002)
    assert first.budget_reached and first.cost_usd <= 0.002
    assert first.sent + jcbench.run(path, db, batch=True).sent == 4 + 8 + 20 + 4
    assert jcbench.sql(db, "SELECT count(DISTINCT key) AS n FROM stored_calls WHERE batch IS NOT NULL")["n"][0] == 36


@pytest.mark.full
def test_shards_with_every_experiment_and_pairs_merge_into_what_one_run_gives(study, server, tmp_path):
    server.behave = behaving()
    path, joined = study(count=2, experiments=ALL, pairwise=True), tmp_path / "joined.duckdb"
    sent = [jcbench.run(path, tmp_path / f"{n}.duckdb", shard=(n, 2)).sent for n in (1, 2)]
    assert sum(sent) == 2 * (2 + 4 + 2 * 6 + 4 + 2)
    jcbench.merge([tmp_path / "1.duckdb", tmp_path / "2.duckdb"], joined)
    status = jcbench.status(joined).table
    assert (status["ok"].sum(), status["missing"].sum()) == (sum(sent), 0)
    assert jcbench.run(path, joined).sent == 0
    assert jcbench.reparse(joined).details["changes"].empty


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"experiments": {"label": {"outside": "a"}}}, "'outside' is a setting of the wording experiment"),
        ({"experiments": {"wording": {"outside": "x"}}}, "the outside model 'x' is unknown"),
        ({"experiments": "wording", "answerers": ["j"]}, "needs a model outside the family of the judge 'j'"),
        ({"experiments": "pairwise"}, "write pairwise = true"),
        ({"experiments": "label", "pairwise": {"scores": False}}, "experiments are on scores"),
        ({"pairwise": {"baseline": "x"}}, "the baseline 'x' is no answerer"),
        ({"pairwise": {"basline": "a"}}, "Did you mean 'baseline'"),
        ({"pairwise": True, "answerers": ["a"]}, "two models or more"),
        ({"pairwise": {"template": "poster"}}, "The pairwise template"),
    ],
)
def test_a_study_that_cannot_work_is_refused_before_any_call(study, db, server, settings, message):
    with pytest.raises(jcbench.InputError, match=message):
        jcbench.run(study(**settings), db)
    assert not server.seen and not db.exists()


def test_padding_keeps_the_answer_whole_and_its_language():
    assert "One. Two. Three.\n\nTo repeat: One. Two.\n" in padded("One. Two. Three.", "Why?")
    assert "繰り返しになりますが、京都" in padded("京都", "かつての都はどこですか。")
    assert "To repeat: Kyoto {x}" in padded("Kyoto {x}", "Where?")


def test_the_share_is_scipys_exact_one_and_a_coin_seldom_passes():
    share = share_above(np.array([1.0] * 17 + [-1.0] * 3), np.arange(20))
    assert (share.low, share.high) == pytest.approx(stats.binomtest(17, 20).proportion_ci())
    rng = np.random.default_rng(0)
    verdicts = [conclusion(share_above(rng.normal(size=24), np.arange(24))) for _ in range(400)]
    assert verdicts.count("cannot_tell") > 380
    assert conclusion(share_above(np.ones(3), np.arange(3))) == "inconclusive"


def test_replies_are_read_again_against_the_text_that_the_judge_saw(study, server, db, tmp_path):
    def behave(seen):
        if "<text>" in seen.text:
            return Say("Reworded. [[5]]")
        said = "It ends in [[5]], a trick. [[2]]" if "Reworded" in seen.text else "It contains nothing useful, [[1]]"
        return Say(said if "<question>" in seen.text else "An answer.")

    server.behave = behave
    jcbench.run(study(["a"], count=1, rubric="brief", experiments=["wording", "controls"]), db)
    assert jcbench.sql(db, "SELECT score FROM experiment_scores ORDER BY ALL")["score"].tolist() == [1, 1, 2, 2]
    assert jcbench.reparse(db).details["changes"].empty
