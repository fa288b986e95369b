import pandas as pd
import pytest

import jcbench
from jcbench import InputError

CLEAN = "item,model,judge,score\n007,和風,j,4.5\n007,b,j,2\n7,和風,j,3\n7,b,j,1\n"
ROWS = [["007", "b", 2.0], ["007", "和風", 4.5], ["7", "b", 1.0], ["7", "和風", 3.0]]


@pytest.fixture
def table(tmp_path):
    def write(text, name="scores.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


def stored(db, columns="item, model, score"):
    return jcbench.sql(db, f"SELECT {columns} FROM scores ORDER BY ALL").to_numpy().tolist()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN, "cp932"),
        (CLEAN.replace(",", ";").replace(".", ","), "utf-8"),
        ("Our scores,,,\n\n" + CLEAN + ",,,\n\n", "utf-8"),
        (CLEAN.replace("item,model,judge,score", " Question ID ,MODEL,評価者,Rating"), "utf-8"),
        (CLEAN.replace(",j,2", " , j , ２ "), "utf-8"),
        (CLEAN + "8,b,j,N/A\n9,b,j,\n", "utf-8"),
        (CLEAN + CLEAN, "utf-8"),
    ],
)
def test_a_table_as_people_save_it(table, db, text, encoding):
    jcbench.import_scores(table(text, encoding=encoding), db)
    assert stored(db) == ROWS


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN + "8,b,j,7\n", {"scale": (1, 5)}, "line 6: score 7 is outside the scale 1-5"),
        (CLEAN + "8,b,j,good\n", {}, "line 6: score 'good' is not a number"),
        (CLEAN + "8,b,j,inf\n", {}, "line 6: score 'inf' is not a number"),
        (CLEAN + "8,,j,3\n", {}, "line 6: the model is empty"),
        (CLEAN + "7,b,j,2\n", {}, "line 6: the score of item '7'.* is 2, but 1 on line 5"),
        (CLEAN + "8,b,j,3,5\n", {}, "line 6: 5 cells under 4 headers"),
        (CLEAN + '8,"b,j,3\n', {}, "line 6: a quotation mark"),
        (CLEAN, {"columns": {"score": "scor"}}, "Did you mean 'score'"),
        ("item,model,judge,score\n", {}, "no scores"),
        ("", {}, "empty"),
        ("item,model,judge,score,answer\n1,a,j,3,Yes\n1,a,k,3,No\n", {}, "line 3.*'No', but 'Yes' on line 2"),
    ],
)
def test_a_bad_table_is_named_and_leaves_no_database(table, db, text, options, message):
    with pytest.raises(InputError, match=message):
        jcbench.import_scores(table(text), db, **options)
    assert not db.exists()


def test_flags_supply_what_a_table_lacks(cli, table, db):
    path = table("q,who,points,topic\n1,a,3,tea\n")
    roles = ["--column", "item=q", "--column", "model=who", "--column", "score=points"]
    assert cli("import", path, "--db", db, "--judge", "me", "--scale", 0, 10, *roles).code == 0
    assert stored(db, "item, model, judge, score, scale_low, scale_high") == [["1", "a", "me", 3, 0, 10]]
    assert list(jcbench.leaderboard(db, by="topic").table["topic"]) == ["tea"]


def test_importing_twice_changes_nothing(table, db):
    jcbench.import_scores(table(CLEAN), db)
    assert jcbench.import_scores(table(CLEAN), db).table["new_scores"][0] == 0
    assert stored(db) == ROWS


@pytest.mark.full
def test_an_import_is_all_or_nothing(table, db):
    jcbench.import_scores(table(CLEAN), db)
    good, clashing = (
        table("item,model,judge,score\n9,c,j,3\n", "good.csv"),
        table(CLEAN.replace("4.5", "5"), "bad.csv"),
    )
    with pytest.raises(InputError, match=r"bad.csv: 'j' gives '和風' 5 .* scores.csv gave 4.5"):
        jcbench.import_scores([good, clashing], db)
    assert stored(db) == ROWS


def test_scores_of_different_texts_are_not_scores_of_one_answer(table, db):
    jcbench.import_scores(table("item,model,judge,score,answer\n1,a,j,3,Green tea\n"), db)
    with pytest.raises(InputError, match=r"'Black tea' here but 'Green tea' in scores.csv"):
        jcbench.import_scores(table("item,model,judge,score,answer\n1,a,k,3,Black tea\n"), db)


@pytest.mark.full
def test_texts_can_follow_their_scores(table, db):
    jcbench.import_scores(table("item,model,judge,score\n1,a,j,3\n"), db)
    jcbench.import_scores(table("item,model,prompt,answer\n1,a,Why?,Tea\n"), db)
    assert stored(db, "score, answer_chars") == [[3, 3]]
    assert list(jcbench.sql(db, "FROM items")["prompt"]) == ["Why?"]


@pytest.mark.parametrize(("score", "options"), [(-1, {}), (9, {"scale": (1, 5), "off_scale": "missing"})])
def test_a_failure_code_is_a_status_not_a_score(table, db, score, options):
    jcbench.import_scores(table(f"{CLEAN}8,b,j,{score}\n"), db, **options)
    assert stored(db) == ROWS
    failed = jcbench.sql(db, "SELECT status, reply FROM judgments WHERE item = '8'")
    assert failed.to_numpy().tolist() == [["out_of_scale", f"overall: {score}"]]


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        ([0, 1], [0, 1]),
        ([2, 3, 4], [1, 5]),
        ([1, 2, 3], [1, 3]),
        ([3, 9], [1, 10]),
        ([0, 7], [0, 10]),
        ([40, 85], [0, 100]),
    ],
)
def test_the_usual_scales_are_recognised(db, values, scale):
    scores = values * 60
    jcbench.import_scores(pd.DataFrame({"item": range(len(scores)), "model": "a", "judge": "j", "score": scores}), db)
    assert stored(db, "DISTINCT scale_low, scale_high") == [scale]


def test_a_stray_score_does_not_widen_a_guessed_scale():
    scores = pd.DataFrame({"item": range(51), "model": "a", "judge": "j", "score": [1, 2, 3, 4, 5] * 10 + [7]})
    with pytest.raises(InputError, match="row 50: score 7 is outside the scale 1-5"):
        jcbench.leaderboard(scores)


@pytest.mark.parametrize(("name", "rows"), [("ja-rp-bench", 31_120), ("hanna", 50_688), ("vicuna-repeats", 960)])
def test_public_panels_import_whole(shared, db, name, rows):
    jcbench.import_scores(shared / "data" / name / "scores.csv", db)
    assert stored(db, "count(*)") == [[rows]]


def test_grouped_counts_and_full_width_names(table, db):
    jcbench.import_scores(table("item;model;judge;score;answer_chars\n1;ＧＰＴ;j;3,5;1.904\n2;GPT;j;2;2 000\n"), db)
    assert stored(db, "model, score, answer_chars") == [["GPT", 2, 2000], ["GPT", 3.5, 1904]]


def test_spellings_are_one_name_unless_an_answer_is_scored_under_both(table):
    joined, apart = (jcbench.leaderboard(table(f"{CLEAN}{item},B,j,3\n"), resamples=20) for item in (8, 7))
    assert set(joined.table["model"]) == {"和風", "b"} and any("B = b" in note for note in joined.notes)
    assert set(apart.table["model"]) == {"和風", "b", "B"} and any("B, b" in note for note in apart.notes)


def test_a_table_of_means_may_have_remarks_and_percentages_but_no_total(table):
    text = "name,x,y,remark\na,1,10%,checked\nb,2,30%,\nc,3,20%,\n"
    assert jcbench.correlation(table(text)).table[["axis_a", "axis_b", "rho"]].to_numpy().tolist() == [["x", "y", 0.5]]
    with pytest.raises(InputError, match="line 5: this looks like a row of totals"):
        jcbench.correlation(table(text + "Total,6,60%,\n"))


def test_answers_alone_keep_their_empty_and_cut_off_ones(table, db):
    jcbench.import_scores(table("item,model,answer,status\n1,a,Tea,\n2,a,,\n3,a,Hal,truncated\n"), db)
    found = jcbench.sql(db, "SELECT text, status FROM answers ORDER BY item").to_numpy().tolist()
    assert found == [["Tea", "ok"], ["", "ok"], ["Hal", "truncated"]]


def test_ids_that_recur_across_axes_are_different_items(table, db):
    jcbench.import_scores(table("item,axis,model,judge,score\n1,A,a,j,3\n1,B,a,j,4\n"), db)
    assert stored(db, "item, score") == [["A/1", 3], ["B/1", 4]]
    with pytest.raises(InputError, match="is called 'A/1'"):
        jcbench.import_scores(table("item,axis,model,judge,score\n1,A,a,k,3\n"), db)
