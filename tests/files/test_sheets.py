import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import jcbench
from jcbench.stats.sampling import stratified_order

ODD = ["=1+1", "<r>x</r>", "007", "", "a_x000D_b\r\n\x07", "長い回答です。\n" * 80]
RUBRIC = 'scale = [0, 10]\nlanguage = "ja"\n[criteria."正確性"]\nquestion = "正しいか。"\n'
SCORED = ["accuracy (1-5)", "completeness (1-5)", "clarity (1-5)"]


def read(path):
    return pd.read_excel(path, engine="calamine", dtype=object, keep_default_na=False)


def answers():
    rows = [
        (f"q{n}", model, f"Question {n}?", "AB"[n % 2], ODD[n] if at == 0 and n < len(ODD) else f"Text {at}x{n}")
        for at, model in enumerate(["zebra", "quokka"])
        for n in range(8)
    ]
    return pd.DataFrame(rows, columns=["item", "model", "prompt", "axis", "answer"])


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drawn")
    jcbench.import_scores(answers(), folder / "answers.duckdb")
    jcbench.draw_sheets(folder / "answers.duckdb", folder, raters="aiko,ben", rubric="general")
    return folder


@pytest.fixture
def db(drawn, tmp_path):
    return shutil.copyfile(drawn / "answers.duckdb", tmp_path / "copy.duckdb")


@pytest.fixture
def filled(drawn):
    """Only an answer such as 'Text 1x5' gets 5s."""
    sheet = read(drawn / "aiko.xlsx")
    sheet[SCORED] = [[5 if text.endswith("x5") else 2] * 3 for text in sheet["answer"]]
    return sheet.astype(object)


@given(st.lists(st.integers(0, 2), min_size=1, max_size=12), st.integers(1, 12))
def test_every_stratum_gets_its_exact_share_on_average_at_any_size(strata, size):
    stratum, total = np.array(strata), len(strata)
    priority = np.random.default_rng(0).random(total)
    orders = [stratified_order(stratum, priority, (turn + 0.5) / total) for turn in range(total)]
    counts = np.array([np.bincount(stratum[order[:size]], minlength=3) for order in orders])
    due = np.bincount(stratum, minlength=3) * min(size, total) / total
    assert all(sorted(order) == list(range(total)) for order in orders)
    np.testing.assert_allclose(counts.mean(axis=0), due)
    assert np.abs(counts - due).max() < 2


def test_sheets_are_blind_shuffled_and_hold_text_as_text(drawn):
    aiko, ben = read(drawn / "aiko.xlsx"), read(drawn / "ben.xlsx")
    assert set(aiko["id"]) == set(ben["id"]) and list(aiko["id"]) != list(ben["id"])
    with zipfile.ZipFile(drawn / "aiko.xlsx") as book:
        content = b"".join(map(book.read, book.namelist())).decode()
    assert not any(word in content for word in ("zebra", "quokka", "<f>", 'state="hidden', "veryHidden"))
    assert content.count("<dataValidation ") == 16 * 3 and "True throughout" in content
    assert {"=1+1", "<r>x</r>", "007"} <= set(aiko["answer"].str.strip())
    assert "".join(aiko.filter(like="answer").to_numpy().ravel()).count("長い回答です。") == 80


@pytest.mark.full
def test_a_resorted_partly_filled_csv_scores_the_right_answers(db, filled, tmp_path):
    sheet = filled.sort_values("answer").assign(mood="fine", comment="Why not.").iloc[:, ::-1]
    part = sheet.copy()
    part.iloc[:3, part.columns.get_indexer(SCORED)] = ""
    part[SCORED[2]] = ""
    part.to_csv(tmp_path / "part.csv", sep=";", index=False)
    sheet.to_csv(tmp_path / "whole.csv", encoding="cp932", errors="replace", index=False)
    result = jcbench.import_scores([tmp_path / "part.csv", tmp_path / "whole.csv"], db)
    assert list(result.table["new_scores"]) == [26, 22]
    found = jcbench.sql(
        db,
        "SELECT DISTINCT item, model, judge, reply FROM scores NATURAL JOIN judgments WHERE score = 5",
    )
    assert found.to_numpy().tolist() == [["q5", "quokka", "human:aiko", "Why not."]]
    jcbench.draw_sheets(db, tmp_path / "again.xlsx", raters="aiko", rubric="general")
    assert set(read(tmp_path / "again.xlsx")[SCORED[0]]) == {2, 5}
    with pytest.raises(jcbench.InputError, match=r"row 0, column 'accuracy.*`replace=True` takes it"):
        jcbench.import_scores(filled.assign(**{SCORED[0]: 1}), db)


@pytest.mark.full
def test_a_corrected_sheet_replaces_the_earlier_one_even_after_a_rename(db, filled):
    people = "SELECT model, criterion, score FROM scores WHERE judge = 'human:aiko'"
    jcbench.import_scores(filled, db)
    jcbench.rename(db, "quokka", "wallaby")
    renaming = len(jcbench.history(db))
    jcbench.import_scores(filled.assign(**{SCORED[0]: 1}).iloc[2:], db, replace=True)
    given = jcbench.sql(db, people)
    assert len(given) == 14 * 3 and set(given["score"][given["criterion"] == "accuracy"]) == {1}
    jcbench.undo(db, renaming)
    after = jcbench.sql(db, people)
    assert (after["model"] == "quokka").sum() == (given["model"] == "wallaby").sum() > 0


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        (SCORED[1], 6, "6 is outside the scale"),
        (SCORED[1], "3 or 4", "'3 or 4' is not a score"),
        ("id", "jc-0123456789ab-012345", "which copy.duckdb lacks"),
        ("answer", "Another text", "not that of the row's id"),
    ],
)
def test_a_bad_cell_is_named(db, filled, column, cell, cause):
    filled.loc[4, column] = cell
    with pytest.raises(jcbench.InputError) as raised:
        jcbench.import_scores(filled, db)
    assert f"row 4, column '{column}'" in str(raised.value) and cause in str(raised.value)


@pytest.mark.full
def test_a_next_batch_goes_on_where_the_rated_answers_end(db, tmp_path):
    def ids(name, **options):
        result = jcbench.draw_sheets(db, tmp_path / name, rubric="general", **options)
        return set(read(tmp_path / name)["id"]), result

    first, _ = ids("first.xlsx", size=6)
    jcbench.import_scores(read(tmp_path / "first.xlsx").assign(**dict.fromkeys(SCORED, 3)), db)
    batch, result = ids("next.xlsx", more={"zebra": 2, "quokka": 2})
    assert batch == ids("whole.xlsx", size=10)[0] - first and not result.says("raters_changed")
    rest, result = ids("rest.xlsx", more="zebra=99", raters="ben")
    assert len(rest) == 5 and result.says("batch_cut_short") and result.says("raters_changed")
    for more, cause in (("zebar=1", "Did you mean 'zebra'"), ("zebra=-1", "whole number"), ("zebra=0", "nothing")):
        with pytest.raises(jcbench.InputError, match=cause):
            ids("bad.xlsx", more=more)


def test_a_sheet_that_lost_its_ids_is_recognised(db, filled):
    with pytest.raises(jcbench.InputError, match="has none of the ids"):
        jcbench.import_scores(filled.drop(columns="id"), db)


@pytest.mark.full
def test_a_larger_draw_holds_a_smaller_one_and_takes_a_rubric_of_ones_own(cli, db, tmp_path):
    (tmp_path / "own.toml").write_text(RUBRIC, encoding="utf-8")
    assert "--rubric" in cli("sheets", db, "-o", "none.xlsx").err
    small = cli("sheets", db, "-o", "small.xlsx", "--size", 8, "--rubric", "own.toml", "--format", "json").json
    assert [row["answers"] for row in small["details"]["strata"]] == [2, 2, 2, 2]
    jcbench.draw_sheets(db, "large.xlsx", size=11, rubric="own.toml")
    assert set(read("small.xlsx")["ID"]) < set(read("large.xlsx")["ID"])
    assert "exists already" in cli("sheets", db, "-o", "small.xlsx").err
    assert "no score is filled in" in cli("import", "small.xlsx", "--db", db).err
    assert "Import it" in cli("study", "humans", "small.xlsx").err
    result = jcbench.import_scores(read("small.xlsx").assign(**{"正確性 (0-10)": "７点"}), db, judge="花子")
    assert "8 scores" in result.summary[0] and "scale 0 to 10" in result.summary[0]


@pytest.mark.full
def test_items_keep_their_own_rubrics_and_a_changed_answer_is_refused(study, server, tmp_path):
    file, db = study(), tmp_path / "run.duckdb"
    (tmp_path / "own.toml").write_text(RUBRIC, encoding="utf-8")
    items = '{"id": "p", "prompt": "Why?", "rubric": "own.toml"}\n{"id": "q", "prompt": "How?"}\n'
    (tmp_path / "items.jsonl").write_text(items)
    jcbench.run(file, db)
    jcbench.draw_sheets(db, tmp_path / "s.xlsx", lang="en")
    sheet = read(tmp_path / "s.xlsx")
    with pytest.raises(jcbench.InputError, match="rubric has only"):
        jcbench.import_scores(sheet.assign(**{SCORED[0]: 3}), db)
    sheet[[*SCORED, "正確性 (0-10)"]] = sheet[[*SCORED, "正確性 (0-10)"]].replace("", 4)
    jcbench.import_scores(sheet, db)
    query = "SELECT item, model, criterion, scale_high FROM scores WHERE judge = '{}' ORDER BY ALL"
    assert jcbench.sql(db, query.format("human:rater1")).equals(jcbench.sql(db, query.format("j")))
    (tmp_path / "items.jsonl").write_text(items.replace("How?", "When?"))
    jcbench.run(file, db)
    with pytest.raises(jcbench.InputError, match="has changed or been removed since"):
        jcbench.import_scores(sheet, db)
