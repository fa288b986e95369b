import csv
import zipfile

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import jcbench
from jcbench.importers.sources import read_scores
from jcbench.readers.reading import Reading

TEXTS = ["=1+1", "+81 3", "- 抹茶", "@home", "{=A1}", "<r>x</r>", "-1", "x" * 40_000]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "scores.duckdb"
    table = pd.DataFrame({"item": [f"00{at}" for at in range(8)], "model": "a", "judge": "j", "score": 2.5})
    jcbench.import_scores(table.assign(answer=[*TEXTS[:-1], ""], reply=TEXTS), path, scale=(0, 7))
    return path


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_exported_scores_read_back_as_they_were(cli, source, tmp_path, suffix):
    path = tmp_path / f"scores.{suffix}"
    assert cli("export", source, "scores", "-o", path).code == 0
    found = read_scores(path, Reading()).scores
    assert found.to_numpy().tolist() == [[f"00{at}", "a", "j", "overall", 0, 2.5, 0, 7] for at in range(8)]


def test_text_that_starts_like_a_formula_stays_text(source, tmp_path):
    jcbench.export(source, "answers", tmp_path / "answers.csv")
    with (tmp_path / "answers.csv").open(encoding="utf-8-sig", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    assert texts[:7] == ["'=1+1", "'+81 3", "'- 抹茶", "'@home", *TEXTS[4:7]]
    jcbench.export(source, "answers", book := tmp_path / "answers.xlsx")
    assert [row[2] for row in CalamineWorkbook.from_path(book).get_sheet_by_index(0).to_python()[1:8]] == TEXTS[:7]
    assert b"<f>" not in zipfile.ZipFile(book).read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize(
    ("view", "name", "message"),
    [
        ("score", "out.csv", "Did you mean 'scores'?"),
        ("scores", "out.txt", "must end in one of .csv"),
        ("judgments", "out.xlsx", "the reply of row 8 has more"),
    ],
)
def test_a_refused_export_leaves_an_earlier_file_whole(cli, source, tmp_path, view, name, message):
    (tmp_path / name).write_text("earlier")
    ran = cli("export", source, view, "-o", name)
    assert (ran.code, message in ran.err) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
