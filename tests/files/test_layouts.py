"""Users' own tables: each container and layout gives the long CSV file's scores."""

import io
import json
import zipfile

import pandas as pd
import pytest
import xlsxwriter

import jcbench
from jcbench import InputError
from jcbench.importers.sources import read_scores
from jcbench.readers import limits
from jcbench.readers.item_files import load_items
from jcbench.readers.reading import Reading

HEADER = ["item", "model", "judge", "score"]
ROWS = [["007", "a", "j", 4.1], ["007", "b", "j", 2], ["7", "a", "j", 3], ["7", "b", "j", 1]]


@pytest.fixture
def file(tmp_path):
    def write(text, name="scores.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def workbook(tmp_path):
    def write(finish=lambda sheet: None, **sheets):
        with xlsxwriter.Workbook(tmp_path / "scores.xlsx") as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for at, row in enumerate(rows):
                    sheet.write_row(at, 0, row)
            finish(sheet)
        return tmp_path / "scores.xlsx"

    return write


def read(path, shown=HEADER, **options):
    return sorted(read_scores(path, Reading(**options)).scores[shown].to_numpy().tolist())


def test_parquet_and_json_give_the_same_scores(tmp_path, file):
    frame = pd.DataFrame(ROWS, columns=HEADER)
    frame.astype({"score": "float32"}).set_axis([5, 3, 9, 1]).to_parquet(tmp_path / "scores.parquet")
    assert read(tmp_path / "scores.parquet") == ROWS
    assert read(file(frame.to_json(orient="records", lines=True), "scores.jsonl")) == ROWS
    assert read(file(json.dumps({"data": frame.to_dict("records")}), "scores.json")) == ROWS


def test_a_workbook_with_a_cover_a_title_and_merged_cells_is_reported_on(cli, workbook):
    path = workbook(
        lambda sheet: sheet.merge_range("A4:A5", "007"),
        cover=[["Scores of March"], ["model", "reference"]],
        採点=[["採点表"], [], ["問題番号", "モデル名", "採点者", "点数（1-5）"], *ROWS],
    )
    assert read(path) == ROWS
    assert cli("report", path).code == 0


def test_sheets_with_one_header_are_one_table_and_rival_sheets_need_choosing(workbook):
    assert read(workbook(one=[HEADER, *ROWS[:2]], two=[HEADER, *ROWS[2:]])) == ROWS
    with pytest.raises(InputError, match=r"row 2 of sheet 'two'.* is 5, but 4.1 on row 2 of sheet 'one'"):
        read(workbook(one=[HEADER, *ROWS], two=[HEADER, ["007", "a", "j", 5]]))
    rivals = workbook(one=[HEADER, *ROWS], two=[[*HEADER, "remark"], ROWS[0]])
    with pytest.raises(InputError, match="sheet='NAME'"):
        read(rivals)
    assert read(rivals, sheet="two") == ROWS[:1]


@pytest.mark.parametrize(
    ("header", "options", "judges", "criteria"),
    [
        ("item,model,alice,bob,total,latency_ms", {}, ["alice", "bob"], ["overall"] * 2),
        ("item,model,score_gpt-4o,claude score,x,y", {}, ["gpt-4o", "claude"], ["overall"] * 2),
        ("item,model,正確性,流暢さ,合計,文字数", {}, ["unnamed-judge"] * 2, ["正確性", "流暢さ"]),
        ("item,model,qwen-max,gpt-4,gpt-4_tokens,n_words", {}, ["qwen-max", "gpt-4"], ["overall"] * 2),
        ("item,model,x,y,average,tokens", {"judge": "me"}, ["me"] * 2, ["x", "y"]),
        ("item,model,x,y,z,w", {"wide": "judge", "columns": {"score": "x, y"}}, ["x", "y"], ["overall"] * 2),
    ],
)
def test_a_column_per_judge_or_criterion(file, header, options, judges, criteria):
    found = read(file(f"{header}\n1,a,2,5,7,40\n2,a,,3,3,9\n"), ["score", "item", "judge", "criterion"], **options)
    expected = [(2, "1", 0), (3, "2", 1), (5, "1", 1)]
    assert found == [[score, item, judges[at], criteria[at]] for score, item, at in expected]


def test_columns_that_cross_judges_with_criteria(file):
    path = file("item,model,gpt-4_accuracy,gpt-4_depth,claude_accuracy,claude_depth\n1,a,1,2,3,4\n")
    assert read(path, ["score", "judge", "criterion"]) == [
        [1, "gpt-4", "accuracy"],
        [2, "gpt-4", "depth"],
        [3, "claude", "accuracy"],
        [4, "claude", "depth"],
    ]


def test_a_number_that_describes_the_item_is_a_field_and_no_judge(file):
    rows = [f"{item},m{model},{item % 3 + 1},{model + 1}" for item in range(5) for model in range(3)]
    dataset = read_scores(file("\n".join(["item,model,chapter,alice", *rows])), Reading())
    assert set(dataset.scores["judge"]) == {"alice"}
    assert list(dataset.items["chapter"]) == ["1", "2", "3", "1", "2"]


def test_nested_scores_keep_their_reasons(file):
    record = {"id": 1, "model": "a", "judge": "j", "scores": {"x": {"score": 4, "reason": "Fine."}, "y": 2}}
    dataset = read_scores(file(json.dumps(record), "scores.jsonl"), Reading())
    assert dataset.scores[["criterion", "score"]].to_numpy().tolist() == [["x", 4], ["y", 2]]
    assert list(dataset.judgments["reply"]) == ["Fine."]


def test_ids_that_pandas_saved_as_floats_are_whole_numbers_again(file):
    assert read(file("item,model,judge,score\n1.0,a,j,4\n2.0,a,j,3\n"), "item") == ["1", "2"]
    assert read(file("item,model,judge,score\n1.0,a,j,4\n1.1,a,j,3\n"), "item") == ["1.0", "1.1"]


def test_a_scale_in_each_row(file):
    path = file("item,model,judge,score,scale\n1,a,j,4点,1-5\n2,a,j,40,0〜100\n")
    assert read(path, ["score", "scale_low", "scale_high"]) == [[4, 1, 5], [40, 0, 100]]


def test_a_gold_answer_and_row_numbers_are_not_taken_for_the_answer_and_the_item(file):
    path = file("id,question,answer,response,model,judge,score\n1,Why?,So,Tea,a,j,3\n2,Why?,So,Rice,b,j,4\n")
    dataset = read_scores(path, Reading())
    assert list(dataset.answers["text"]) == ["Tea", "Rice"]
    assert dataset.items[["item", "reference"]].to_numpy().tolist() == [["Why?", "So"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,model,x,y\n1,a,3,4\n2,a,3,4\n3,a,3,for\n", "line 4: y 'for' is not a number"),
        ("item,model,x,y\n1,a,3,4\n2,a,3,4\nAverage,a,3,4\n", "line 4: this looks like a row of totals"),
        ("item,model,x,y\n1,a,3,4\n1,a,3,5\n", "line 3: the score .* judge 'y'.* is 5, but 4 on line 2"),
        ("item,gpt-4,claude\n1,3,4\n", "`wide='model'` or `wide='judge'`"),
        ("id,question,gpt-4,claude\n1,Why?,3,4\n", "`wide='model'` or `wide='judge'`"),
        ("item,model,gpt-4,fluency\n1,a,3,4\n", "some look like judges and some like criteria"),
        ("item,model,judge,score\n1,a,j,4²\n", "line 2: score '4²' is not a number"),
        ("item,judge,model_a,model_b,winner\n1,j,x,y,z\n", "line 2: winner 'z' is neither"),
        ("item,judge,model_a,model_b,winner\n1,j,x,y,0\n", "line 2: winner '0' is neither"),
        ("item,judge,model_a,model_b,winner\n1,j,B,A,A\n", "line 2: winner 'A' could be the model .* or a position"),
        ("item,judge,model_a,model_b,winner\n1,j,x,y,x\n1,j,x,y,tie\n", "line 3: .* is 'tie', but 'x' on line 2"),
        ('{"item": 1, "score": 2, "score": 3}', "line 1: an object gives 'score' twice"),
        ('{"a": ' * 101 + "1" + "}" * 101, "the limit is 100 levels"),
        ("PAR1 and no more", "Parquet file is damaged"),
        ("PK\x03\x04 and no more", "archive is damaged"),
    ],
    ids=range(15),
)
def test_what_is_wrong_or_ambiguous_is_named(file, text, message):
    with pytest.raises(InputError, match=message):
        read(file(text))


def test_verdicts_import_once_and_studies_say_why_they_cannot_use_them(cli, file, db):
    header = "item,judge,model_a,model_b,winner\n"
    path = file(f"{header}1,j,x,y,B\n1,j,y,x,model_b\n2,j,x,y,引き分け\n2,j,y,x,\n3,j,x,y,x\n")
    jcbench.import_scores([path, path], db)
    found = jcbench.sql(db, "SELECT coalesce(winner, status) FROM comparisons ORDER BY item, model_first")
    assert list(found.iloc[:, 0]) == ["y", "x", "tie", "unparsed", "x"]
    ran = cli("study", "agreement", path)
    assert (ran.code, "pairwise verdicts and no scores" in ran.err) == (2, True)
    with pytest.raises(InputError, match=r"is 'x' here but 'y' in scores.csv"):
        jcbench.import_scores(file(f"{header}1,j,x,y,first\n"), db)


def test_llmbar_gives_its_published_accuracy(shared, db):
    jcbench.import_scores(shared / "data/pairwise-llmbar/scores.csv", db)
    assert jcbench.sql(db, "SELECT count(*), count(winner) FROM comparisons").to_numpy().tolist() == [[5447, 5437]]
    query = """SELECT avg((c.winner = g.winner)::INT) FROM comparisons c JOIN comparisons g USING (item)
               WHERE c.judge = 'GPT-4' AND g.judge = 'human:gold' AND item LIKE 'Natural%'"""
    assert jcbench.sql(db, query).iloc[0, 0] == pytest.approx(0.955)


def test_an_imported_table_of_means_keeps_its_correlations_and_gains_no_intervals(shared, db):
    jcbench.import_scores(path := shared / "data/poster/scores.csv", db)
    rhos = [sorted(jcbench.correlation(source, resamples=50).table["rho"]) for source in (db, path)]
    assert rhos[0] == pytest.approx(rhos[1])
    assert jcbench.leaderboard(db, resamples=50).table["ci_low"].isna().all()


def test_a_study_files_items_come_through_the_same_reader(tmp_path, workbook):
    workbook(items=[["問題集"], ["問題番号", "質問", "模範解答", "文字数制限"], [7, "和とは?", "調和", "１００字"]])
    [item] = load_items(["scores.xlsx"], tmp_path, "study.toml")
    assert (item.id, item.fields) == ("7", {"prompt": "和とは?", "reference": "調和", "max_chars": 100})


def test_a_stray_cell_in_the_far_corner_takes_no_memory(workbook):
    assert read(workbook(lambda sheet: sheet.write("XFD1048576", 1), scores=[HEADER, *ROWS])) == ROWS


@pytest.mark.parametrize(
    "changes",
    [
        {
            f"schemas.openxmlformats.org/{k}/2006": f"purl.oclc.org/ooxml/{k}"
            for k in ("spreadsheetml", "officeDocument")
        },
        {'<color theme="1"/>': '<color rgb="red"/>', "<sheetView ": '<sheetView synchVertical="1" '},
    ],
    ids=["strict", "odd formatting"],
)
def test_workbooks_of_other_programs(workbook, tmp_path, changes):
    with zipfile.ZipFile(workbook(scores=[HEADER, *ROWS])) as usual, zipfile.ZipFile(tmp_path / "o.xlsx", "w") as other:
        for name in usual.namelist():
            text = usual.read(name).decode()
            for old, new in changes.items():
                text = text.replace(old, new)
            other.writestr(name, text)
    assert read(tmp_path / "o.xlsx") == ROWS


def test_a_long_text_that_every_row_shares_is_held_to_the_limit(workbook, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1_000_000)
    with pytest.raises(InputError, match="the text of its cells takes over 1 MB"):
        read(workbook(scores=[[*HEADER, "reply"], *([at, "a", "j", 3, "x" * 30_000] for at in range(50))]))


def test_errors_and_uncalculated_formulas_are_empty_and_said_so(workbook):
    def finish(sheet):
        sheet.write_formula("D2", "=1/0", None, "#DIV/0!")
        sheet.write_formula("D3", "=1+1", None, "")

    dataset = read_scores(workbook(finish, scores=[HEADER, *ROWS]), Reading())
    assert list(dataset.scores["score"]) == [3, 1]
    assert [note.kind for note in dataset.notes[:2]] == ["error_cells", "uncalculated_formulas"]


def test_an_archive_is_held_to_the_limit_whatever_its_directory_claims(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PART_BYTES", 1_000_000)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", " " * 3_000_000)
    (path := tmp_path / "log.eval").write_bytes(packed.getvalue())
    with pytest.raises(InputError, match="unpacks to 3 MB, and the limit is 1 MB"):
        read(path)
    path.write_bytes(packed.getvalue().replace((3_000_000).to_bytes(4, "little"), (10).to_bytes(4, "little")))
    with pytest.raises(InputError, match="damaged"):
        read(path)


@pytest.mark.parametrize(
    ("text", "tops"),
    [
        ("item,model,judge,score\n1,a,j,4/10\n2,a,j,3\n", [10, 10]),
        ("item,model,judge,Score (1-10)\n1,a,j,4\n", [10]),
        ("問題番号,モデル,評価者,点数（10点満点）\n1,a,j,4\n", [10]),
        ("item,model,judge,正確性(1-10),流暢性(1-5)\n1,a,j,4,2\n", [5, 10]),
        ("item,model,gpt-4,claude\n1,a,4/10,3\n", [5, 10]),
        ("item,model,x,y,最高点,最低点\n1,a,4,3,4,3\n1,b,5,2,5,2\n", [5, 5, 5, 5]),
    ],
)
def test_a_scale_that_a_header_or_a_cell_states(file, text, tops):
    assert read(file(text), "scale_high") == tops


def test_a_fraction_must_fit_the_given_scale(file):
    with pytest.raises(InputError, match="line 2: the score is out of 10"):
        read(file("item,model,judge,score\n1,a,j,4/10\n"), scale=(1, 5))


@pytest.mark.parametrize(
    ("headers", "cells", "found"),
    [
        ("accuracy,confidence,top_p,retries,response_time_s,inputTokens,flagged", "4,.9,1,0,3,20,TRUE", ["accuracy"]),
        ("logical_reasoning,relevance_to_prompt", "4,3", ["logical_reasoning", "relevance_to_prompt"]),
        (
            "gpt-4,qwen-max,gpt-4_answer,score_std,score_diff,温度,回答時間(秒)",
            "4,3,7,.5,1,.7,3",
            ["gpt-4", "qwen-max"],
        ),
        ("正確性,流暢性,総合点,総得点", "4,3,7,7", ["正確性", "流暢性"]),
        ("judge_score,human_score", "4,3", ["human", "judge"]),
        ("深さ（甲）,正確性（甲）,深さ（乙）,正確性（乙）", "4,3,2,1", ["乙", "正確性", "深さ", "甲"]),
    ],
)
def test_which_columns_of_a_wide_table_are_scores(file, headers, cells, found):
    names = read(file(f"item,model,{headers}\n1,a,{cells}\n"), ["judge", "criterion"])
    assert sorted({name for row in names for name in row} - {"overall", "unnamed-judge"}) == found


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,model,judge,accuracy,fluency\n1,a,j,4-5,3\n", "line 2: accuracy '4-5' is not a number"),
        ("item,model,judge,llm_score,human_score\n1,a,j,4,3\n", "'human_score' looks like a person's scores"),
        ("item,model,judge,points,得点\n1,a,j,10,5\n", "could both be the score"),
        ("item,model,judge,score\n1,a,j,4\n1,平均,j,4\n", "line 3: this looks like a row of totals"),
        ("item,model,judge,score\n1,a,j,4\n1,a,Average,4\n", "line 3: this looks like a row of totals"),
        ("item,model,judge,score\ntea,a,j,4\nAverage,a,j,4\n", "line 3: this looks like a row of totals"),
        ("item,turn,model,judge,score\n1,1,a,j,4\n1,2,a,j,4\n", "line 3: it differs .* in 'turn'"),
        ("Q,GPT-4,Claude\nQ1,4,3\nQ2,3,3\n", "look like models"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(file, db, text, message):
    with pytest.raises(InputError, match=message):
        jcbench.import_scores(file(text), db)


def test_no_sheet_of_scores_is_passed_over_for_one_with_a_column_more(workbook):
    with pytest.raises(InputError, match="could each be the table"):
        read(workbook(one=[HEADER, ROWS[0]], two=[[*HEADER, "reason"], [*ROWS[1], "Thin."]]))


def test_an_average_among_means_is_no_axis(file, db):
    assert jcbench.import_scores(file("model,x,y,Average\na,4,3,3.5\n"), db).table["items"][0] == 2


def test_ids_that_may_only_number_the_rows_are_pointed_out(file):
    notes = read_scores(file("id,model,judge,score\n1,a,j,4\n2,b,j,3\n"), Reading()).notes
    assert "no two models share an item" in notes[0]
