"""An error spells an option as its user writes it: a keyword in Python, a flag on the command line."""

import re

import pandas as pd
import pytest

import jcbench

ROW = {"item": "q", "model": "a", "judge": "j", "score": 7}


def imported(row, **options):
    return jcbench.import_scores(pd.DataFrame([row]), "new.duckdb", **options)


@pytest.mark.parametrize(
    ("call", "spelled"),
    [
        (lambda: imported(ROW, scale=(1, 5)), "`off_scale='missing'`"),
        (lambda: imported(ROW, scale=(5, 1)), "`scale=(1, 5)`"),
        (lambda: imported(ROW, off_scale="drop"), "`off_scale`"),
        (lambda: imported(ROW, columns={"mark": "score"}), "`columns`"),
        (lambda: imported({"model": "a", "score": 1}), "`columns={'item': 'HEADER'}`"),
        (lambda: imported({"item": "q", "gpt-4": 3, "claude": 4}), "`wide='model'`"),
        (lambda: jcbench.import_scores("items.jsonl", "new.duckdb", sheet="one"), "`sheet`"),
        (lambda: jcbench.plan("study.toml", only="rate"), "`only='rate'`"),
        (lambda: jcbench.plan("study.toml", shard="3/2"), "`shard`"),
        (lambda: jcbench.run("study.toml", "new.duckdb", budget=-1), "`budget`"),
        (lambda: jcbench.draw_sheets("new.duckdb", "sheets", size=0), "`size`"),
        (lambda: jcbench.draw_sheets("new.duckdb", "sheets.csv"), "`output`"),
        (lambda: jcbench.build_probe("entries.tsv", counts="a", corpus="b"), "`counts` or `corpus`"),
        (lambda: jcbench.run_probe("entries.tsv", "new.duckdb", split="train"), "`split`"),
    ],
)
def test_an_error_in_python_names_the_keyword_and_no_flag(study, monkeypatch, call, spelled):
    monkeypatch.chdir(study().parent)
    with pytest.raises(jcbench.InputError, match=re.escape(spelled)) as raised:
        call()
    assert not re.search(r"(?<!\S)--?[a-z]", str(raised.value))
