"""Whatever a model or a user wrote is shown as that text, in every format."""

import re
import sys
from html.parser import HTMLParser

import pandas as pd
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len

import jcbench
from jcbench.cli.flags import Format
from jcbench.cli.printing import print_table
from jcbench.results import terminal
from jcbench.results.result import Result

PIECES = [*"\\`*_[]()<>|&~$#^{}%!-+=:.,'\" \n\ta1日–", "**", "__", "---", "1. ", "<b>", "&amp;", "    ", "\\|", "\\\\"]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
prose = st.lists(st.sampled_from(["word ", "日本語の文。", "x" * 30, "\n", "\x1b[2J", "😀"]), max_size=60).map("".join)


def holding(text):
    return Result("s", pd.DataFrame({"cell": [text], "n": [1]}), summary=[text], notes=["Next.", text + " "])


def spaced(text):
    return " ".join(text.split())


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.words = [], []
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.tags.append(tag)

    def handle_data(self, data):
        self.words += data.split()


@given(texts.filter(str.strip))
@example("# [a](b) ![c](d) <i> `e` *f* _g_ ~~h~~ a\\|b")
@example("- - -")
@example("12) x")
@example("+")
def test_a_markdown_reader_gets_the_text_back(text):
    def read(value):
        return Page(MarkdownIt().enable(["table", "strikethrough"]).render(holding(value).to_markdown()))

    page = read(text)
    assert page.tags == read("x").tags
    assert " ".join(page.words) == spaced(f"{text} cell n {text} 1 Next. {text}")


@given(texts)
@example("</td><script>alert(1)</script><!--")
def test_a_notebook_gets_the_text_back(text):
    page = Page(holding(text)._repr_html_())
    assert page.tags == Page(holding("x")._repr_html_()).tags
    assert " ".join(page.words) == spaced(f"s {text} cell n {text} 1 Next. {text}")


@given(texts)
@example("[1] \\input{x} ^^M -- a&b % ``q''")
def test_latex_holds_only_commands_that_print_a_character(text):
    *comments, begin, _, _, _, row, _, _ = holding(text).to_latex().splitlines()
    assert all(line.startswith("%") for line in comments) and begin == r"\begin{tabular}{lr}"
    names = "backslash|asciitilde|asciicircum|asciigrave|less|greater|bar|quotesingle"
    glyph = rf"\\text(?:{names})\{{\}}|\\texttt\{{\\char34\}}|\\[&%$#_{{}}]|\{{[\[*]\}}|--|[^\\&%$#_{{}}~^\[*`'\"<>|]"
    written = re.fullmatch(rf"((?:(?:{glyph})(?:\{{\}})?)*) & 1 \\\\", row)[1]
    assert len(re.findall(rf"(?:{glyph})(?:\{{\}})?", written)) == len(text)


@given(prose, st.integers(60, 200))
def test_prose_fits_a_terminal_and_a_query_loses_none_of_it(text, width):
    table = pd.DataFrame({"model": ["a-name-of-some-length"], "reason": [text + "." * 81], "score": [0.5]})
    whole, cut = terminal.table_text(table, width=width), Result("s", table).to_text(width)
    for shown in (whole, cut):
        assert "\x1b" not in shown and "a-name-of-some-length" in shown and "0.500" in shown
        assert max(map(cell_len, shown.splitlines())) <= width
    assert all(whole.count(char) == text.count(char) for char in "wx語😀")
    assert len(cut.splitlines()) <= 7
    assert ("--format json" in cut) == (cut != whole)


def test_a_wide_table_goes_on_below_with_its_names():
    table = pd.DataFrame({"model": ["日本"], **{f"column_{at}": [at] for at in range(6)}})
    blocks = terminal.table_text(table, width=40).split("\n\n")
    assert [block.splitlines()[2].split() for block in blocks] == [["日本", "0", "1", "2"], ["日本", "3", "4", "5"]]
    assert len(terminal.table_text(table).splitlines()) == 3


def test_csv_is_exact_in_a_pipe_and_harmless_on_a_terminal(capsys, monkeypatch):
    table = pd.DataFrame({"reply": ["\x1b[2J"]})
    print_table(table, Format.csv)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_table(table, Format.csv)
    assert capsys.readouterr().out == "reply\n\x1b[2J\nreply\n\ufffd[2J\n"


def test_a_notebook_joins_intervals_folds_details_and_owns_up_to_missing_rows():
    table = pd.DataFrame({"mean": [3.0, 2.0], "ci_low": [2.5, None], "ci_high": [3.25, None]})
    page = Page(Result("s", table, {"many": pd.DataFrame({"n": range(100)})})._repr_html_())
    assert " ".join(page.words).startswith("s mean 95% interval 3.000 2.500 to 3.250 2.000 – .details['many'] n 0 1")
    assert "59 The first 60 of 100 rows." in " ".join(page.words)
    assert page.tags.count("details") == 1


def test_the_public_result_writes_itself():
    result = jcbench.Result("s", pd.DataFrame({"cell": ["<b>50%\x1b"]}))
    assert r"\<b\>50%" in result.to_markdown()
    assert r"50\%" in result.to_latex()
    assert "&lt;b&gt;" in result._repr_html_()
    assert "<b>50%\ufffd" in repr(result)
