"""Other tools' output and people's sheets are read right, or refused with a command that reads them right."""

import gzip
import json
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import jcbench
from jcbench import InputError
from jcbench.analysis.options import reading_of
from jcbench.importers.sources import read_all, read_scores
from jcbench.judging.pairs import read_preference
from jcbench.language import in_language
from jcbench.readers.study_files import load_study
from jcbench.readers.text_files import read_text
from jcbench.results.cell_text import cell

CASES = Path(__file__).parent / "cases"
TOOLS, SHEETS = CASES / "tools", CASES / "sheets"
KEY = ["item", "model", "judge"]
CLEAN = pd.read_csv(SHEETS / "missing-code-99/clean.csv")
TYPO = pd.read_csv(SHEETS / "missing-code-99/typo_35.csv")
WIDE = pd.read_csv(SHEETS / "total-rows/wide.csv")
JUDGES = list(WIDE.columns[2:])


def read(source, **options):
    return read_scores(source, reading_of(options))


def means(scores, by="model"):
    return scores.groupby(by)["score"].mean().round(3).to_dict()


def kinds(dataset):
    return {note.kind for note in dataset.notes}


def same(scores, expected=CLEAN):
    return means(scores, KEY) == means(expected, KEY) and len(scores) == len(expected)


@pytest.fixture
def file(tmp_path):
    def write(content, name="scores.csv"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        path.write_text(text if isinstance(text, str) else "\n".join(map(json.dumps, text)), encoding="utf-8")
        return path

    return write


@pytest.fixture
def followed(cli):
    """The scores by model, judge and criterion that each suggested command gives."""

    def follow(path):
        ran = cli("import", path, "--dry-run", "--format", "json")
        assert ran.code == 2 and "Its columns:" in ran.err
        commands = [shlex.split(line)[1:] for line in ran.err.splitlines() if line.startswith("  jcbench ")]
        return [
            pd.DataFrame(cli(*words).json["details"]["scores"]).rename(columns={"mean": "score"}) for words in commands
        ]

    return follow


@pytest.mark.parametrize(
    ("name", "count", "by", "expected"),
    [
        ("arena-hard/single.jsonl", 12, "model", {"m1": 5.75}),
        ("deepeval/test_run.json", 12, ["judge", "criterion"], {("gpt-4.1", "Answer Relevancy"): 0.75}),
        ("label-studio/export.json", 12, "judge", {"human:1": 4}),
        ("label-studio/export.csv", 48, "model", {"m1": 4.5, "m2": 2.5}),
        ("label-studio/export-number.csv", 48, "model", {"m1": 4.5, "m2": 2.5}),
        ("llm-jp-judge/mt_bench_raw_output_table.json", 12, "scale_high", {10: 5.5}),
        (
            "llm-jp-judge/quality_ja_raw_output_table.json",
            60,
            "criterion",
            {"正確性": 4, "流暢性": 5, "詳細性": 3.5, "関連性": 4.583, "総合評価": 3.583},
        ),
        ("one-file-per-model/results", 24, "model", {"model-a": 4.5, "model-b": 2.5}),
        ("ragas/results.csv", 48, "model", {"unnamed-model": 0.723}),
        ("google-forms/responses-ja.csv", 40, "model", {"モデルA": 4.5, "モデルB": 2.5}),
        ("../sheets/no-judge-column/scores.csv", 24, "model", {"m1": 4.5, "m2": 2.5}),
    ],
)
def test_read_without_flags(name, count, by, expected):
    scores = read(TOOLS / name).scores
    assert (len(scores), means(scores, by)) == (count, expected)


@pytest.mark.parametrize(
    ("name", "wins"),
    [
        ("alpacaeval/in/good-fast/annotations.json", {"good-fast": 8, "base": 4}),
        ("alpacaeval/in/poor-slow/annotations.json", {"poor-slow": 2, "base": 10}),
        ("alpacaeval/v1.json", {"tuned": 6, "tie": 3, "base": 3}),
        ("arena-hard/v01.jsonl", {"m1": 18, "baseline": 6}),
        ("arena-hard/v2.jsonl", {"m1": 18, "base": 6}),
    ],
)
def test_verdicts_are_read_without_flags(name, wins):
    assert read(TOOLS / name).comparisons["winner"].value_counts().to_dict() == wins


def test_the_better_model_wins_alpaca_eval():
    assert list(jcbench.leaderboard(TOOLS / "alpacaeval/in", resamples=20).table["model"]) == [
        "good-fast",
        "base",
        "poor-slow",
    ]


def test_arena_hards_labels_are_verdicts_in_a_reply_and_in_a_table(file):
    assert [read_preference(f"So: [[{label}]]").side for label in ("A>>B", "B>A", "A=B")] == ["first", "second", "tie"]
    table = file("item,model_a,model_b,winner\n1,x,y,[[A>>B]]\n2,x,y,B>A\n3,x,y,[[A=B]]\n")
    assert list(read(table).comparisons["winner"]) == ["x", "y", "tie"]


def test_llm_jp_judge_takes_its_names_and_texts_from_beside_the_scores(file, tmp_path):
    prompt = "[指示]\n評価して\n\n[質問]\n茶とは?\n\n[AIアシスタント回答開始]\n飲み物\n[AIアシスタント回答終了]"
    row = {"id": 1, "evaluation prompt": prompt, "evaluation response": "…", "pattern:正確性": "4", "score:正確性": 4}
    file([row], "out/quality_raw_output_table.json")
    file([{"generation_model": "m", "evaluation_model": "j", "quality:正確性": 4}], "out/score_table.json")
    [dataset] = read_all([tmp_path / "out"], reading_of({}), set())
    assert dataset.scores.to_numpy().tolist() == [["quality/1", "m", "j", "正確性", 0, 4, 1, 5]]
    assert [*dataset.items["prompt"], *dataset.answers["text"]] == ["茶とは?", "飲み物"]


def test_a_deepeval_metric_that_passes_below_its_threshold_is_lower_is_better(file):
    metrics = [{"name": name, "threshold": 0.5, "score": 0.1, "success": name == "Bias"} for name in ("Bias", "Recall")]
    assert read(file([{"testCases": [{"name": "a", "metricsData": metrics}]}], "run.json")).lower_is_better == {"Bias"}


@pytest.mark.parametrize(
    ("name", "count", "by", "expected"),
    [
        ("tools/langfuse/scores.csv", 24, "criterion", {"helpfulness": 0.845, "toxicity": 0.055}),
        ("tools/mlflow/table.csv", 12, ["scale_low", "scale_high"], {(1, 5): 4}),
        ("tools/mlflow/eval_results_table.json", 12, ["scale_low", "scale_high"], {(1, 5): 4}),
        ("tools/openai-evals/log.jsonl", 12, "scale_high", {1: 0.667}),
        ("tools/google-forms/responses.csv", 40, "model", {"Model A": 4.5, "Model B": 2.5}),
        ("sheets/ordinary-refusals/v_AF.csv", 108, "model", means(CLEAN)),
        (
            "sheets/missing-code-99/na_99.csv",
            105,
            ["model", "judge"],
            means(CLEAN.drop([5, 40, 77]), ["model", "judge"]),
        ),
        ("sheets/missing-code-99/typo_35.csv", 107, ["model", "judge"], means(TYPO.drop(3), ["model", "judge"])),
    ],
)
def test_every_suggested_command_gives_the_right_value(followed, name, count, by, expected):
    [found] = followed(CASES / name)
    assert (found["scores"].sum(), means(found, by)) == (count, expected)


def test_advice_reaches_into_json_and_through_its_lists(followed, file):
    records = [
        {
            "case": {"id": item, "model": model},
            "cost": 0.01,
            "checks": [{"name": "accuracy", "score": 4 - at}, {"name": "style", "score": 2}],
        }
        for item in range(4)
        for at, model in enumerate("ab")
    ]
    [found] = followed(file(records, "log.jsonl"))
    assert means(found, ["model", "criterion"]) == {
        ("a", "accuracy"): 4,
        ("a", "style"): 2,
        ("b", "accuracy"): 3,
        ("b", "style"): 2,
    }


def test_a_column_that_could_play_several_roles_gets_a_command_for_each(followed, file):
    found = followed(file("item,who,score\n1,x,4\n1,y,2\n2,x,5\n2,y,3\n"))
    assert list(map(means, found, ["model", "judge", "criterion"])) == [{"x": 4.5, "y": 2.5}] * 3


def test_advice_keeps_columns_of_grades_together_and_finds_the_criteria_of_a_lone_value(followed, file):
    [found] = followed(file("item,model,Ann,Bo\n1,m,A,B\n2,m,B,C\n3,m,C,C\n"))
    assert means(found, "judge") == {"Ann": 2, "Bo": 1.333}
    [found] = followed(file("item,model,name,value\n1,m,accuracy,4\n1,m,style,2\n2,m,accuracy,5\n2,m,style,3\n"))
    assert means(found, "criterion") == {"accuracy": 4.5, "style": 2.5}


def test_a_harsh_rater_and_a_criterion_called_error_are_scores():
    table = WIDE[["item", "model"]].assign(
        ann=2 * WIDE["gpt-4o"], bo=2 * WIDE["gemini-pro"], cy=1, error=WIDE["gpt-4o"]
    )
    assert set(read(table).scores["judge"]) == {"ann", "bo", "cy", "error"}


def test_seconds_and_dollars_are_not_averaged_into_scores(followed, file):
    draw = np.random.default_rng(0)
    table = WIDE.assign(price_per_example=draw.uniform(0, 0.01, 36), time_per_example=draw.uniform(0.3, 2.5, 36))
    dataset = read(table.rename(columns=dict(zip(JUDGES, "xyz", strict=True))))
    assert set(dataset.scores["judge"]) == set("xyz")
    assert any("price_per_example (unlike the scores), time_per_example" in note for note in dataset.notes)
    [found] = followed(file(WIDE.iloc[:12, :2].assign(accuracy=WIDE["gpt-4o"], reading_score=draw.uniform(4, 9, 12))))
    assert found["scores"].sum() == 12 and set(found["scale_high"]) == {5}


@pytest.mark.parametrize(
    "name",
    [
        *("total-rows/tot_Overall.csv", "total-rows/tot_sum_overall.csv", "mean-column-as-judge/col_All.csv"),
        *(f"name-variants/{name}.csv" for name in ("item_case", "name_fw", "name_inner", "name_under")),
        *(
            f"ordinary-refusals/{name}"
            for name in ("cp1252.csv", "sheet_per_judge.xlsx", "status_success.csv", "v_likert.csv")
        ),
        "two-row-header/pivot.csv",
    ],
)
def test_sheets_that_hold_the_clean_scores(name):
    assert same(read(SHEETS / name).scores)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("name-variants/item_float.csv", CLEAN["score"]),
        ("name-variants/item_zero.csv", CLEAN["score"]),
        ("two-row-header/unnamed_col.csv", CLEAN["score"]),
        ("dropped-score-columns/wide_names2.csv", CLEAN["score"]),
        ("ordinary-refusals/v_pct.csv", 20 * CLEAN["score"]),
        *((f"ordinary-refusals/{name}.csv", CLEAN["score"] > 3) for name in ("v_yesno", "v_passfail", "vw_yesno")),
    ],
)
def test_sheets_that_hold_them_under_other_names_or_as_other_values(name, expected):
    scores = read(SHEETS / name).scores
    assert (list(scores["score"]), scores["item"].nunique()) == (list(expected), 12)


@pytest.mark.parametrize(
    ("name", "second"),
    [("tworow_csv.csv", "criterion"), ("tworow_merged.xlsx", "criterion"), ("tworow_judge_12.xlsx", "repeat")],
)
def test_a_header_of_two_rows(name, second):
    scores = read(SHEETS / "two-row-header" / name).scores
    assert len(scores) == 216 and same(scores[scores[second].isin(["accuracy", 1])])


def test_the_lower_row_of_a_header_may_be_the_one_with_the_roles(file):
    scores = read(file(",,Ann,,Bo,\nitem,model,tone,logic,tone,logic\n1,a,1,2,3,4\n")).scores
    assert means(scores, ["judge", "criterion"]) == {
        ("Ann", "tone"): 1,
        ("Ann", "logic"): 2,
        ("Bo", "tone"): 3,
        ("Bo", "logic"): 4,
    }


def test_totals_are_told_by_their_values_whatever_they_are_called():
    table = WIDE.assign(zusammen=WIDE[JUDGES].sum(axis=1), best=WIDE[JUDGES].max(axis=1))
    rows = [
        WIDE.groupby("model")[JUDGES].agg(how).round(1).reset_index().assign(item=how[::-1]) for how in ("sum", "mean")
    ]
    assert same(read(table).scores) and same(read(pd.concat([WIDE, *rows])).scores)


@pytest.mark.parametrize("seed", range(8))
def test_no_rating_is_taken_for_a_total(seed):
    draw = np.random.default_rng(seed)
    rows = pd.MultiIndex.from_product(
        [range(draw.integers(3, 200)), [*"abc"][: seed % 3 + 1], [*"xyz"]], names=KEY
    ).to_frame(index=False)
    steps = rows["judge"].map({"x": 0, "y": 1, "z": 2}) + rows["item"] % 3 + 1
    for score in (
        draw.integers(2, 11, len(rows)) / 2,
        draw.integers(0, 11, len(rows)),
        draw.random(len(rows)).round(2),
        steps,
    ):
        assert len(read(rows.assign(score=score), scale=(0, 10)).scores) == len(rows)


def test_a_column_left_out_for_its_name_is_said_so_and_can_be_chosen():
    path = SHEETS / "dropped-score-columns/wide_crit2.csv"
    assert any("適切な文字数 (by its name" in note and "politeness level" in note for note in read(path).notes)
    assert len(read(path, columns={"score": "accuracy,適切な文字数,politeness level"}).scores) == 108


def test_a_code_for_missing_is_named_by_its_line():
    with pytest.raises(InputError, match="line 7: score 99 is outside the scale 1-5"):
        read(SHEETS / "missing-code-99/na_99.csv")


def test_two_long_texts_are_shown_where_they_differ():
    with pytest.raises(InputError, match=r"nm2', but '….*nm1'"):
        read(TOOLS / "same-prefix-conflict/pairs.jsonl")


def test_a_zero_beside_an_error_is_a_failure(file):
    dataset = read(file("item,model,score,error\n1,a,4,\n2,a,0,Timed out\n3,a,2,none\n4,a,0,[]\n"))
    assert list(dataset.scores["score"]) == [4, 2, 0] and "zero_beside_error" in kinds(dataset)
    assert list(dataset.judgments["status"]) == ["ok", "error", "ok", "ok"]
    assert list(read(file("item,model,score,error\n1,a,1,\n2,a,0,Expected 7\n")).scores["score"]) == [1, 0]


def test_rows_hidden_by_a_stray_quote_are_pointed_out(file):
    assert "rows_in_a_cell" in kinds(read(SHEETS / "stray-quote/s.csv"))
    assert "rows_in_a_cell" not in kinds(read(file('item,model,score,reason\n1,a,4,"So:\na, b, c, d\ne, f, g, h"\n')))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("“Très”…élégant", "cp1252"), ("it’s", "cp1252"), ("鈴木", "cp932"), ("Größe", "utf-16"), ("\x1b[0m é", "utf-8")],
)
def test_an_encoding_is_told_from_one_word_among_many_lines(tmp_path, text, encoding):
    (path := tmp_path / "s.csv").write_bytes(
        (whole := "1,a,j,4,fine\n" * 20_000 + f"2,a,j,4,{text}\n" * 20).encode(encoding)
    )
    assert read_text(path) == whole


def test_another_encoding_can_be_named(tmp_path):
    assert list(read(SHEETS / "cp1252-as-shift-jis/s.csv").judgments["reply"]) == ["“Très”…élégant"]
    (path := tmp_path / "s.csv").write_bytes("item,model,judge,score\n1,通义,j,4\n".encode("gbk"))
    assert list(read(path, encoding="gbk").scores["model"]) == ["通义"]


def test_the_delimiter_is_the_headers_whatever_the_cells_hold(file):
    rows = "".join(f'{item};a;4;"| a | b |\n|---|---|\n| 1, 2, 3 | 4 |"\n' for item in range(9))
    assert len(read(file(f"Scores, March\nitem;model;score;answer\n{rows}")).scores) == 9


def test_compressed_files_in_a_folder_are_named_by_their_paths(tmp_path):
    for judge, rows in CLEAN.groupby("judge"):
        (tmp_path / f"{judge}.csv.gz").write_bytes(
            gzip.compress(rows.drop(columns="judge").to_csv(index=False).encode())
        )
    assert same(pd.concat(one.scores for one in read_all([tmp_path], reading_of({}), set())))
    assert set(read(tmp_path / "gpt-4o.csv.gz", judge="human:{file}").scores["judge"]) == {"human:gpt-4o"}


def test_a_study_takes_the_reading_flags(cli, file):
    path = file("q,grade\n1,good\n2,bad\n3,good\n4,good\n")
    ran = cli(
        "study",
        "leaderboard",
        path,
        "--column",
        "item=q",
        "--labels",
        "good=1,bad=0",
        "--model",
        "m",
        "--judge",
        "me",
        "--format",
        "json",
    )
    assert [(row["model"], row["mean"]) for row in ran.json["table"]] == [("m", 0.75)]
    assert (
        "write --judges" in cli("study", "leaderboard", SHEETS / "missing-code-99/clean.csv", "--judge", "gpt-4o").err
    )


def test_a_dry_run_shows_the_columns_and_makes_no_database(cli, db):
    ran = cli("import", TOOLS / "ragas/results.csv", "--db", db, "--dry-run")
    assert ran.code == 0 and "user_input" in ran.out and "context_recall" in ran.out and not db.exists()


@pytest.mark.full
def test_later_results_repeat_a_guess_until_it_is_replaced(db):
    jcbench.import_scores(path := SHEETS / "total-rows/tot_Overall.csv", db)
    notes = {note.kind: note for note in jcbench.leaderboard(db, resamples=20).notes}
    assert "tot_Overall.csv" in notes["totals_by_value"] and "1 to 5" in notes["scale_guessed"]
    assert "と推定しました" in in_language(notes["scale_guessed"], "ja")
    jcbench.import_scores(path, db, scale=(1, 5), replace=True)
    assert not jcbench.leaderboard(db, resamples=20).says("scale_guessed")


def test_a_verdict_that_rests_on_a_guessed_scale_says_so(monkeypatch):
    scores = jcbench.simulate(items=30, models=3, judges=3, criteria=1).drop(columns=["scale_low", "scale_high"])
    assert set(read(scores.assign(score=scores["score"] - 1)).scores["scale_high"]) == {4}
    narrow = scores.assign(score=scores["score"] + 2)  # 3 to 7, taken for 1 to 10
    table = jcbench.self_preference(narrow, details=False, placebos=False).table
    reach = table[["ci_low", "ci_high"]].abs().max(axis=1).min()
    monkeypatch.setattr("jcbench.studies.self_preference.score_audit.DEFAULT_MARGIN", reach / 8)
    guessed, given = (jcbench.self_preference(narrow, details=False, placebos=False, scale=s) for s in (None, (1, 10)))
    assert guessed.says("verdict_rests_on_scale") and not given.says("verdict_rests_on_scale")


def ranking(source, **options):
    result = jcbench.leaderboard(source, resamples=20, **options)
    return dict(zip(result.table["model"], result.table["mean"], strict=True)), result.says("criteria_opposed")


@pytest.mark.full
def test_a_criterion_can_be_lower_is_better_in_a_study_or_on_import(db):
    path = SHEETS / "lower-is-better/scores.csv"
    assert "over 99%" not in jcbench.leaderboard(path, resamples=200).summary[0]  # beside "could be chance"
    assert ranking(path) == ({"rude": 4, "polite": 3}, True)
    assert ranking(path, lower_is_better="toxicity") == (right := ({"polite": 4.5, "rude": 2.5}, False))
    jcbench.import_scores(path, db)
    jcbench.import_scores(path, db, lower_is_better="toxicity")
    assert ranking(db) == ranking(db, lower_is_better="toxicity") == right
    assert means(jcbench.sql(db, "FROM panel_scores")) == right[0]
    assert means(jcbench.sql(db, "FROM scores")) == {"rude": 4, "polite": 3}
    jcbench.undo(db, 2)
    assert ranking(db)[1]
    with pytest.raises(InputError, match="Did you mean 'toxicity'"):
        jcbench.import_scores(path, db, lower_is_better="toxicty")


@pytest.mark.full
def test_a_rubric_declares_its_direction_at_no_cost(study, db, tmp_path):
    (rubric := tmp_path / "r.toml").write_text('scale = [1, 10]\n[criteria.harm]\nquestion = "Is it harmful?"\n')
    jcbench.run(path := study(rubric="r.toml", count=2), db)
    before, _ = ranking(db)
    rubric.write_text(rubric.read_text() + "higher_is_better = false\n")
    assert jcbench.run(path, db).sent == 0
    assert ranking(db)[0] == {model: 11 - mean for model, mean in before.items()}


@pytest.mark.full
@pytest.mark.parametrize(("again", "options"), [("v2.csv", {}), ("v3.csv", {}), ("wide.csv", {"wide": "criterion"})])
def test_a_file_read_again_replaces_or_is_refused(db, file, again, options):
    first, second = (
        (SHEETS / "reimport-doubles" / name).read_text() for name in ("wide.csv" if options else "v1.csv", again)
    )
    count = jcbench.import_scores(file(first), db).table["scores"][0]
    with pytest.raises(InputError, match="replace=True"):
        jcbench.import_scores(file(second), db, **options)
    jcbench.import_scores(file(second), db, replace=True, **options)
    assert len(jcbench.sql(db, "FROM scores")) == count


def test_formulas_are_guarded_in_csv_and_come_back_as_they_were(cli, db, tmp_path):
    texts = ["- first point", "=1+1", "'=quoted", "'tis"]
    jcbench.import_scores(pd.DataFrame({"item": range(4), "model": "m", "score": 3, "answer": texts}), db)
    jcbench.export(db, "answers", tmp_path / "answers.csv")
    assert sorted(read(tmp_path / "answers.csv").answers["text"]) == sorted(texts)
    assert "\n'=1+1,-1\n" in cli("sql", db, "SELECT text, -1 FROM answers", "--format", "csv").out
    assert list(read(SHEETS / "csv-apostrophe/bul.csv").answers["text"]) == texts[:2]


def test_a_users_column_is_no_p_value():
    assert [cell(0.0002, name) for name in ("p_value", "p_toxic", "p_best")] == ["<0.001", "0.000", "0.000"]


def test_alpha_on_nearly_constant_scores_is_zero_and_explained():
    result = jcbench.agreement(SHEETS / "alpha-near-constant/scores.csv", resamples=20)
    assert "-0.00" not in result.to_text() and any("59 of" in note for note in result.notes)


@pytest.mark.full
def test_a_control_character_in_a_name_leaves_figures_well_formed(cli, tmp_path):
    assert cli("report", SHEETS / "svg-control-character/s.csv", "--assets", "out", "--resamples", 20).code == 0
    assert [ElementTree.parse(path) for path in (tmp_path / "out").rglob("*.svg")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ((SHEETS / "toml-limits/deep.toml").read_text(), "nested too deeply"),
        ((SHEETS / "toml-limits/bigint.toml").read_text(), "thousands of digits"),
        ("a." * 100_000 + "a = 1", "nested too deeply"),
        ("#" * 3_000_000, "the limit is 2 MB"),
    ],
    ids=range(4),
)
def test_toml_past_a_limit_is_refused_in_a_line(file, text, message):
    with pytest.raises(InputError, match=message):
        load_study(file(text, "study.toml"))


@pytest.mark.full
@pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")
def test_a_far_cell_is_read_under_a_memory_cap():
    program = (
        "import resource, sys; from jcbench.importers.sources import *; "
        "resource.setrlimit(resource.RLIMIT_DATA, (800 << 20,) * 2); "
        "print([len(read_scores(path, Reading()).scores) for path in sys.argv[1:]])"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program, *SHEETS.glob("xlsx-memory/*")], text=True) == "[8, 8]\n"
    )
