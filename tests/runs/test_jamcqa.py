"""JamC-QA: its two protocols, the choice of questions, and scoring without a judge."""

import json
import re

import pytest
from loopback import Say
from poster_clone import quiz, write_lines

import jcbench
from jcbench.judging.choices import chosen, is_decided, named
from jcbench.readers import jamcqa_files
from jcbench.readers.study_files import load_study
from jcbench.spec import jamcqa
from jcbench.spec.items import Item

RATINGS = [2, 5, 3, 5, 1, 3]


@pytest.fixture
def quiz_study(study, tmp_path, server):
    write_lines(tmp_path / "quiz/test.jsonl", quiz("test", 6, "custom"))
    write_lines(tmp_path / "quiz/dev.jsonl", quiz("dev", 4) + quiz("custom", 4, "custom"))

    def behave(seen):
        """Model a knows every answer, and b always takes the first choice."""
        number = int(re.findall(r"問(\d+)", seen.text)[-1])
        if "<quiz>" in seen.text:
            return Say(json.dumps({"relevance": RATINGS[::-1][number] if seen.model == "s-id" else RATINGS[number]}))
        choice = number % 4 if seen.model == "a-id" else 0
        return Say(f" 選択肢{choice}\n質問::" if seen.text.endswith("回答::") else f"正解: {'ABCD'[choice]}")

    server.behave = behave
    return lambda models=None, **settings: study(
        judges=None, items="jamcqa", jamcqa={"source": "quiz", **settings}, models={"r": {}, "s": {}, **(models or {})}
    )


def means(db):
    table = jcbench.leaderboard(db, by="axis").table
    return {(row.axis, row.model): row.mean for row in table.itertuples()}


@pytest.mark.full
def test_both_protocols_are_scored_as_axes_of_their_own(quiz_study, db, server):
    assert jcbench.run(quiz_study(protocol=["poster", "official"]), db).sent == 24
    assert means(db) == pytest.approx(
        {(axis, m): v for axis in jamcqa.AXES.values() for m, v in (("a", 1), ("b", 1 / 3))}
    )
    seen = server.taken()
    lettered = next(one for one in seen if one.text.endswith("正解:"))
    plain = next(one for one in seen if one.text.endswith("回答::"))
    assert re.findall(r"問題: (\D+)", lettered.text) == ["devの問"] * 4 + ["testの問"]  # the culture examples
    assert re.findall(r"質問:: (\D+)", plain.text) == ["customの問"] * 4 + ["testの問"]  # its own category's
    assert "選択肢::\n 選択肢0\n 選択肢1\n" in plain.body["prompt"] and plain.body["stop"] == ["\n"]
    assert jcbench.run(quiz_study(protocol=["poster", "official"]), db).sent == 0
    assert jcbench.status(db).table["missing"].sum() == 0


def test_a_chat_only_provider_gets_the_plain_prompt_as_a_message(quiz_study, db, server):
    outcome = jcbench.run(
        quiz_study({"a": {"model": "anthropic/a-id", "api_base": server.url}}, protocol="official"), db
    )
    assert "Plain completion is not offered for a, so such prompts go as chat messages." in outcome.notes
    assert means(db)["JamC-QA (official)", "a"] == 1


@pytest.mark.full
def test_the_most_relevant_are_kept_by_a_stable_sort_and_choices_never_mix(quiz_study, db):
    def asked():
        return sorted(set(jcbench.sql(db, "FROM scores")["item"]))

    assert jcbench.plan(quiz_study(rater="r", keep=3)).table["calls"].tolist() == [6, 3, 3]
    outcome = jcbench.run(quiz_study(rater="r", keep=3), db)
    assert (outcome.sent, asked()) == (12, ["test-1", "test-2", "test-3"])
    assert any("Another 1 were rated 3 too" in note for note in outcome.notes)
    assert jcbench.sql(db, "FROM relevance ORDER BY qid")["score"].tolist() == RATINGS
    jcbench.run(quiz_study(rater="s", keep=3), db)
    assert asked() == ["test-0", "test-2", "test-4"]
    assert (jcbench.run(quiz_study(rater="r", keep=3), db).sent, asked()) == (0, ["test-1", "test-2", "test-3"])


@pytest.mark.full
def test_nothing_is_chosen_while_a_rating_is_missing(quiz_study, db, server):
    path, usual = quiz_study(rater="r", keep=3), server.behave
    server.behave = lambda seen: Say("no", status=400) if "問3" in seen.text else usual(seen)
    assert jcbench.run(path, db).left == 1
    assert jcbench.sql(db, "FROM answers").empty
    server.behave = usual
    assert jcbench.run(path, db).sent == 1 + 6


def test_a_reply_without_a_choice_is_wrong_and_one_cut_off_after_its_choice_counts(quiz_study, db, server):
    path = quiz_study()
    server.behave = lambda seen: Say("A です。解説", "length") if seen.model == "a-id" else Say("分かりません")
    assert "Replies that name no choice count as wrong: b 6 of 6." in jcbench.run(path, db).notes
    assert means(db) == pytest.approx({("JamC-QA", "a"): 1 / 3, ("JamC-QA", "b"): 0})


@pytest.mark.parametrize(
    ("how", "reply", "choice", "decided"),
    [
        ("letter", "正解: B\n解説: Aは違う", 1, True),
        ("letter", "Answer: C.", 2, True),
        ("letter", "**Ｄ**", 3, True),
        ("letter", "A", 0, False),  # it may have been the start of "Answer"
        ("letter", "まず選択肢を見る。Aは違いそうだ。次にBを", 1, False),  # thinking, cut off
        ("letter", "NHKのCM", None, False),
        ("text", " ＢＳ放送 \n質問::", 1, True),
        ("text", "BS放送です", None, False),
    ],
)
def test_which_choice_a_reply_names(how, reply, choice, decided):
    item = Item("q", {"exact_match": how, "choices": ["月見", "BS放送", "紅葉", "麗か"], "answer_index": 1})
    assert (chosen(item, reply), is_decided(item, reply)) == (choice, decided)


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        ("A quick check shows that the answer is C", "C"),
        ("It is not B; the answer is C", "C"),
        ("AでもBでもなく、正解はCです", "C"),
        ("Neither A nor B fits. C does.", "C"),
        ("A and B are wrong, so C.", "C"),
        ("Aは誤りで、Cが正しい。", "C"),
        ("正解はAではなくCです。", "C"),
        ("A. no\nB. no\nC. yes\nD. no\n\n**Answer: (C)**", "C"),
        ("The answer is B. Wait, no: the answer is C.", "C"),
        ("Between A and C, I choose C.", "C"),
        ("B tempts, but $\\boxed{C}$", "C"),
        ("正解: C\n\n問題: 次は\n正解: A", "C"),
        ("**正解**  \nC. 紅葉  \nBは放送です。", "C"),
        ("C. B is a broadcast.", "C"),
        ("The answer is C, and B is a broadcast.", "C"),
        ("The answer is A because B is a broadcast.", "A"),
        ("Answer: A quick look says C.", "C"),
        ("(c)", "C"),
        ("紅葉", "C"),
        ("The answer is B or C.", "BC"),
        ("正解はAかCです", "AC"),
        ("A. 月見\nB. BS放送", "AB"),
        ("The answer is not B.", ""),
        ("A hard question.", ""),
    ],
)
def test_outside_the_posters_protocol_the_stated_choice_is_read(reply, letters):
    item = Item("q", {"exact_match": "letter", "choices": ["月見", "BS放送", "紅葉", "麗か"], "answer_index": 1})
    assert "".join("ABCD"[at] for at in sorted(named(item, reply))) == letters


def test_the_posters_protocol_takes_the_first_letter(quiz_study):
    assert chosen(load_study(quiz_study()).items[0], "AでもBでもなく、正解はCです") == 0


@pytest.mark.full
def test_a_model_does_not_gain_by_running_out_of_tokens_on_hard_questions(quiz_study, db, server):
    path, usual = quiz_study(), server.behave
    server.behave = lambda seen: usual(seen) if "testの問0" in seen.text else Say("<think>ええと", "length")
    jcbench.run(path, db)
    assert means(db)["JamC-QA", "a"] == pytest.approx(1 / 6)
    assert any("cut off or refused count as wrong: a 5, b 5" in note for note in jcbench.leaderboard(db).notes)


def test_a_question_is_never_its_own_example(shared, study):
    found = load_study(study(items=str(shared / "data/jamcqa-dev")))
    assert len(found.items) == 32
    for item in found.items:
        assert (item.prompt.count(item.fields["question"]), item.prompt.count("正解:")) == (1, 5)


def test_the_hub_is_read_through_datasets(study, tmp_path, monkeypatch):
    pytest.importorskip("datasets", reason="needs the 'hub' extra")
    folder = tmp_path / "repository"
    write_lines(folder / "a.jsonl", quiz("test", 3) + quiz("law", 2, "law") + quiz("x", 1, "custom"))
    write_lines(folder / "b.jsonl", quiz("dev", 4))
    files = "  - {split: test, path: a.jsonl}\n  - {split: dev, path: b.jsonl}"
    (folder / "README.md").write_text(f"---\nconfigs:\n- config_name: v1.0\n  data_files:\n{files}\n---\n")
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(jamcqa_files, "HUB_ID", str(folder))
    assert len(load_study(study(items="jamcqa", jamcqa={"categories": ["culture", "custom"]})).items) == 4

    monkeypatch.setattr(jamcqa_files, "HUB_CONFIG", "v9")
    path = study(items=["items.jsonl", "jamcqa"])
    assert "JamC-QA is not counted" in jcbench.plan(path).summary[0]
    with pytest.raises(jcbench.InputError, match="could not be downloaded"):
        jcbench.run(path, tmp_path / "none.duckdb")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rater": "nobody"}, "the rater 'nobody' is unknown"),
        ({"categories": "costum"}, "Did you mean 'custom'"),
        ({"protocol": "flexeval"}, r"'protocol' in \[jamcqa\]"),
        ({"kep": 3}, "Did you mean 'keep'"),
        ({"shots": "items.jsonl"}, "need the columns qid"),
    ],
)
def test_a_bad_setting_is_named(quiz_study, settings, message):
    with pytest.raises(jcbench.InputError, match=message):
        jcbench.plan(quiz_study(**settings))
