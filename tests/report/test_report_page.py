"""One report with most studies in it, as text, in a browser and as files. Its names are the kind that break pages."""

import html
import io
import json
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import chromium
import matplotlib.image
import pandas as pd
import pytest
from planted import Habits, behaving

import jcbench
from jcbench.figures import MissingFont, fonts
from jcbench.language import catalogue
from jcbench.report.assets import write_assets
from jcbench.report.contents import contents_of
from jcbench.report.every_study import every_study
from jcbench.report.page import page
from jcbench.report.page_tables import Table
from jcbench.studies.inputs import Inputs

NAMES = {
    "sim-model-2": "<b>$x$</b>&amp;",
    "sim-model-3": "</text></svg><script>alert(1)</script>",
    "sim-model-4": "tokyotech-llm/Llama-3.1-Swallow-70B-Instruct-v0.3-WWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW",
    "sim-model-5": "日本語で名前を付けた、とても長い名前の追加学習済みモデル",
    "sim-judge-2": '"{judge}"onload="alert(2)',
}


@pytest.fixture(scope="module")
def scores():
    table = jcbench.simulate(items=24, models=6, judges=4, criteria=1, bias=0.8, lead=0.5)
    again = table[table["judge"] == "sim-judge-3"].assign(repeat=1)
    table = pd.concat([table, again], ignore_index=True).replace(NAMES | {"sim-judge-4": "human:ann"})
    return table.assign(
        axis=(table["item"] > "sim-12").map({True: "B", False: "A"}),
        prompt="<img/src=x/onerror=alert(3)>" + table["item"],
        answer="</blockquote>答え" + table["answer_chars"].map(lambda chars: "。" * int(chars)),
        reply=[json.dumps({"criterion-1": {"reason": f"<i>why</i>-{item}", "score": 3}}) for item in table["item"]],
    )


@pytest.fixture(scope="module")
def contents(scores):
    inputs = Inputs.read(scores, {"resamples": 40})
    return contents_of(every_study(inputs), inputs)


@pytest.fixture(scope="module")
def pages(contents, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    for language in ("en", "ja"):
        (folder / f"{language}.html").write_text(page(contents, language), encoding="utf-8")
    return {path.stem: path for path in folder.iterdir()}


def left_in_english(text):
    """Names here have no spaces, so two words in a row are English, commands and citations aside."""
    heads = re.findall(r"<(?:button|summary|option)[^>]*>([^<]*)", text)
    said = re.findall(r'(?:aria-label|data-unprinted)="([^"]*)"', text)
    said += re.split("<[^>]*>", re.sub(r"(?s)<(style|script|blockquote)\b.*?</\1>", "", text))
    kept = r"jcbench( study| probe)? [a-z]+|[A-Z]\w+ (and [A-Z]|et al)|prediction-powered inference"
    english = [one for one in said if re.search(r"[A-Za-z][a-z]+ [a-z]{2}", re.sub(kept, "", one))]
    return english + [head for head in heads if re.fullmatch("[A-Z]?[a-z_ ]{2,}", head)]


@pytest.mark.full
def test_the_japanese_report_has_no_english_sentence(pages):
    japanese, english = (pages[language].read_text(encoding="utf-8") for language in ("ja", "en"))
    assert left_in_english(japanese) == []
    assert len(left_in_english(english)) > 200
    assert '<html lang="ja">' in japanese


def test_the_templates_own_words_have_their_japanese():
    templates = "".join(path.read_text(encoding="utf-8") for path in Path(jcbench.__file__).parent.rglob("*.jinja"))
    words = [text for _, text in re.findall(r"""\bt\((["'])(.*?)\1[,)]""", templates)]
    assert len(words) > 15
    assert [text for text in words if text not in catalogue("ja")] == []


def test_each_study_has_a_figure_or_says_what_it_needs(contents):
    ran = [section.study for section in contents.sections if section.figures]
    assert ran == [
        "fair-ranking",
        "agreement",
        "self-preference",
        "leaderboard",
        "correlation",
        "length",
        "stability",
        "humans",
        "panel",
        "power",
        "items",
    ]
    needs = {section.study: " ".join(section.summary) for section in contents.not_run}
    assert list(needs) == ["controls", "experiment", "compare", "position"]
    assert 'experiments = ["controls"]' in needs["controls"] and "pairwise verdicts" in needs["position"]


def test_the_figures_show_the_plain_means_where_they_belong(contents, scores):
    panel = scores[(scores["judge"] != "human:ann") & (scores["repeat"] == 0)]
    figures = {one.name: one for section in contents.sections for one in section.figures[""]}
    expected = panel.pivot_table("score", "model", "judge")
    assert figures["judge-by-model"].chart.values.sub(expected).abs().max(axis=None, skipna=False) < 1e-9
    assert figures["judge-by-model"].chart.outlined == {("sim-model-1", "sim-model-1")}

    shapes, means = figures["leaderboard"].drawn(800, "en", False).shapes, expected.mean(axis=1).sort_values()[::-1]
    ticks = [(float(one.text), one.x) for one in shapes if re.fullmatch(r"[\d.]+", getattr(one, "text", ""))]
    (low, left), (high, right) = ticks[0], ticks[-1]
    read_off = [low + (one.x - left) * (high - low) / (right - left) for one in shapes if hasattr(one, "marker")]
    assert read_off == pytest.approx(list(means))


def test_the_grid_of_ranks_has_each_judges_own(contents, scores):
    means = scores[(scores["judge"] != "human:ann")].pivot_table("score", "model", "judge")
    grid = next(one for section in contents.sections for one in section.figures[""] if one.name == "ranks-by-judge")
    expected = means.assign(panel=means.mean(axis=1)).round(9).rank(ascending=False, method="min")
    assert grid.chart.values.to_dict() == expected.to_dict()
    assert list(grid.chart.values["panel"]) == [1, 2, 3, 4, 5, 6]
    assert "パネル" in [getattr(shape, "text", "") for shape in grid.drawn(800, "ja", False).shapes]


def test_simulated_data_is_marked_in_every_section_and_picture(pages):
    text = pages["en"].read_text(encoding="utf-8")
    parts = re.findall(r"(?s)<svg .*?</svg>|<title>.*?</title>\n<style", text)
    parts += re.findall(r'(?s)<section id="(?!not-run).*?</h2>', text)
    assert len(parts) > 30
    assert all("Simulated data" in part for part in parts)


EXPLORER = ".explorer:not([hidden])"
CLASHES = """(() => {
  const found = [];
  if (document.documentElement.scrollWidth > innerWidth) found.push("the page scrolls sideways");
  for (const svg of document.querySelectorAll("svg")) {
    const frame = svg.getBoundingClientRect(), seen = [];
    if (!frame.width) continue;
    if (frame.width / svg.viewBox.baseVal.width < 0.9) found.push("shrunk: " + svg.ariaLabel);
    for (const text of svg.querySelectorAll("text")) {
      const a = text.getBoundingClientRect(), slack = a.height / 4;
      if (a.left < frame.left - 1 || a.right > frame.right + 1 || a.bottom > frame.bottom + slack) {
        found.push("cut off: " + text.textContent);
      }
      for (const [b, other] of seen) {
        if (a.left < b.right && b.left < a.right && a.top + slack < b.bottom && b.top + slack < a.bottom) {
          found.push(text.textContent + " overlaps " + other);
        }
      }
      seen.push([a, text.textContent]);
    }
  }
  return found;
})()"""
SEARCH = """(words => {
  const input = document.querySelector("input");
  input.value = words;
  input.dispatchEvent(new Event("input", { bubbles: true }));
  return [...document.querySelectorAll(".entry .what")].map(node => node.textContent);
})(%s)"""


@pytest.mark.full
@pytest.mark.skipif(chromium.PROGRAM is None, reason="Chromium is not on the PATH")
def test_in_a_browser_nothing_is_fetched_logged_run_or_cut_off(pages, scores, tmp_path):
    with chromium.tab(tmp_path) as tab:
        for path in pages.values():
            tab.open(path)
            tab.wait_for(EXPLORER)
            tab.value("document.querySelectorAll('details').forEach(node => node.open = true)")
            for width in (1280, 390):
                tab.resize(width)
                assert tab.value(CLASHES) == [], (path.stem, width)
            assert tab.value("document.querySelectorAll('script:not([type]), img, i, [onload], [onerror]').length") == 1
            shown = tab.value("document.body.innerText")
            assert all(text in shown for text in [*NAMES.values(), "<img/src=x/onerror=alert(3)>", "<i>why</i>"])
            drawn = tab.value("document.querySelector('#leaderboard svg').textContent")
            assert all(name in drawn for name in list(NAMES.values())[:4])

            item = scores["item"].iloc[-1]
            found = tab.value(SEARCH % json.dumps(f"WHY</i>-{item} 答え"))
            assert len(found) == 6 and all(text.startswith(item) for text in found)
            assert tab.value(SEARCH % "'nowhere'") == []

            assert [one["request"]["url"] for one in tab.heard("Network.requestWillBeSent")] == [path.as_uri()]
            assert tab.heard("Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown") == []


SAVED = """(async selector => {
  const blob = await new Promise(done => {
    URL.createObjectURL = one => (done(one), "");
    HTMLAnchorElement.prototype.click = () => {};
    document.querySelector(selector).click();
  });
  return [...new Uint8Array(await blob.arrayBuffer())];
})(%r)"""
COLUMN = "[...document.querySelectorAll('#table-leaderboard tbody tr')].map(row => row.cells[%d].textContent)"
IN_VIEW = """new Promise(done => {
  const box = document.querySelector("#table-items .scroll");
  requestAnimationFrame(() => requestAnimationFrame(() => {
    box.scrollTo(9999, 9999);
    const [frame, head, name] = [box, box.querySelector("th:last-child"), box.querySelector("tr:last-child td")]
      .map(node => node.getBoundingClientRect());
    done([box.scrollLeft > 0, Math.abs(head.top - frame.top) < 1, Math.abs(name.left - frame.left) < 1]);
  }));
})"""


@pytest.mark.skipif(chromium.PROGRAM is None, reason="Chromium is not on the PATH")
def test_in_a_browser_tables_sort_and_save_and_figures_save(pages, contents, tmp_path):
    table = next(section for section in contents.sections if section.study == "leaderboard").tables[0].frame
    with chromium.tab(tmp_path) as tab:
        tab.resize(390)
        tab.open(pages["ja"], "#table-items")
        assert tab.value(IN_VIEW) == [True] * 3

        orders = []
        for _ in range(3):
            tab.value("document.querySelector('#table-leaderboard th:nth-child(2) button').click()")
            orders.append(tab.value(COLUMN % 0))
        best_first = list(table["model"])
        assert orders == [best_first[::-1], best_first, best_first]

        tab.value("document.querySelector('#table-leaderboard td').textContent = '=1+1'")
        saved = pd.read_csv(io.BytesIO(bytes(tab.value(SAVED % "#table-leaderboard [data-save=csv]"))))
        assert list(saved["model"]) == ["'=1+1", *best_first[1:]] and saved["simulated"].all()
        numbers = ["mean", "ci_low", "ci_high", "rank_low", "rank_high"]
        assert saved[numbers].to_numpy() == pytest.approx(table[numbers].to_numpy(float), abs=6e-4)

        drawn = ElementTree.fromstring(bytes(tab.value(SAVED % "#figure-judge-by-model [data-save=svg]")))
        assert "<b>$x$</b>&amp;" in "".join(drawn.itertext()) and not drawn.findall("{*}a")
        picture = matplotlib.image.imread(io.BytesIO(bytes(tab.value(SAVED % "#figure-leaderboard [data-save=png]"))))
        assert picture.shape[1] > 2400 and picture[..., 3].min() == 1 and picture[..., 0].min() < 0.2

        tab.call("Emulation.setEmulatedMedia", media="print")
        printed = tab.value("document.body.innerText")
        assert "印刷では省略" in printed and "CSVで保存" not in printed
        assert tab.heard("Log.entryAdded", "Runtime.exceptionThrown") == []


LISTED = "[...document.querySelectorAll('#table-long tbody tr:not([hidden])')].map(row => +row.cells[0].textContent)"


@pytest.mark.skipif(chromium.PROGRAM is None, reason="Chromium is not on the PATH")
def test_a_long_table_sorts_and_saves_whole_and_one_that_is_cut_does_neither(contents, tmp_path, monkeypatch):
    monkeypatch.setattr("jcbench.report.page.MOST_ROWS", 400)
    sections = [
        replace(contents.sections[0], study=name, figures={}, tables=[Table("", "", pd.DataFrame({"n": range(rows)}))])
        for name, rows in {"long": 400, "cut": 401}.items()
    ]
    contents = replace(contents, sections=sections, findings=[], explorer=None, records=[])
    (tmp_path / "page.html").write_text(page(contents, "en"), encoding="utf-8")
    with chromium.tab(tmp_path / "profile") as tab:
        tab.open(tmp_path / "page.html")
        tab.value("for (const head of document.querySelectorAll('th')) head.click(), head.click()")
        assert tab.value(LISTED) == list(range(399, 69, -1))
        saved = pd.read_csv(io.BytesIO(bytes(tab.value(SAVED % "#table-long [data-save=csv]"))))
        tab.value("document.querySelector('#table-long .more-rows button').click()")
        assert list(saved["n"]) == tab.value(LISTED) == list(range(399, -1, -1))
        assert tab.value("document.querySelectorAll('#table-cut :is([aria-sort], [data-save])').length") == 0
        assert "only the first 400 of 401 rows" in tab.value("document.getElementById('table-cut').textContent")
    write_assets(contents, tmp_path, "en")
    assert list(pd.read_csv(tmp_path / "tables/cut.csv")["n"]) == list(range(401))


def one_figure(contents):
    section = next(section for section in contents.sections if section.study == "leaderboard")
    return replace(contents, sections=[replace(section, figures={"": section.figures[""][:1]})], records=[])


@pytest.mark.filterwarnings("error:Glyph")
def test_figures_and_tables_are_saved_for_a_paper(contents, tmp_path):
    if fonts.fonts_for("順位").missing:
        pytest.skip("no Japanese font is installed")
    write_assets(one_figure(contents), tmp_path, "ja")
    assert (tmp_path / "figures/leaderboard.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "figures/leaderboard.pdf").read_bytes().startswith(b"%PDF")
    drawn = "".join(ElementTree.parse(tmp_path / "figures/leaderboard.svg").getroot().itertext())
    assert "<b>$x$</b>&amp;" in drawn and "平均スコア" in drawn and "シミュレーション" in drawn
    latex, markdown = ((tmp_path / f"tables/leaderboard.{kind}").read_text(encoding="utf-8") for kind in ("tex", "md"))
    assert r"\textless{}b\textgreater{}\$x\$" in latex and "モデル & 平均 & 95\\%区間" in latex
    assert r"\<b\>\$x\$" in markdown
    assert all("シミュレーション" in text.splitlines()[0] for text in (latex, markdown))


def test_without_a_japanese_font_no_picture_of_boxes_is_left(contents, tmp_path, monkeypatch):
    monkeypatch.setattr(fonts, "installed", list)
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/leaderboard.png").write_text("from an earlier report")
    with pytest.warns(MissingFont, match="SVG only: leaderboard. Install a Japanese font"):
        write_assets(one_figure(contents), tmp_path, "ja")
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["leaderboard.svg"]


@pytest.mark.full
def test_a_run_with_every_experiment_is_reported_in_japanese(cli, study, server, db, tmp_path):
    server.behave = behaving(a=Habits(label=0.6, padding=0.4, plea=1.5), j=Habits(first=1), k=Habits(blind=True))
    experiments = ["reference", "label", "wording", "padding", "controls"]
    path = study(["a", "b", "c"], ["a", "j", "k"], 24, {"a": {"base": "b"}}, experiments=experiments, pairwise=True)
    jcbench.run(path, db)
    ran = cli("report", db, "--lang", "ja", "--assets", "paper", "--resamples", 100)
    assert ran.code == 0, ran.err
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert left_in_english(text) == ["accuracy", "clarity", "completeness"]  # the rubric's own names
    first_screen = html.unescape(text.partition("<header")[2].partition("</header>")[0])
    for finding in ("kは、正しい回答と別の問題の", "自分の回答だと知らされると、aの", "提示順に左右されます：j"):
        assert finding in first_screen
    saved = {path.stem for path in (tmp_path / "paper/figures").glob("*.svg")}
    assert {"controls", "experiments", "references", "tuning", "position", "pairwise-leaderboard"} <= saved


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ja-rp-bench/scores.csv", {}),
        ("ja-rp-bench/scores.csv", {"judges": "human:*"}),
        ("pairwise-llmbar/scores.csv", {}),
        ("pairwise-llmbar/scores.csv", {"by": "judge"}),
        ("poster/scores.csv", {}),
        ("vicuna-repeats/scores.csv", {"by": "repeat"}),
        ("poster-repo", {"total": True}),
    ],
)
def test_public_data_fits_the_page(shared, tmp_path, name, options):
    if chromium.PROGRAM is None:
        pytest.skip("Chromium is not on the PATH")
    jcbench.write_report(shared / "data" / name, tmp_path / "report.html", resamples=40, **options)
    with chromium.tab(tmp_path / "profile") as tab:
        tab.open(tmp_path / "report.html")
        tab.wait_for(EXPLORER if name != "poster/scores.csv" else "main")
        tab.value("document.querySelectorAll('details').forEach(node => node.open = true)")
        for width in (1280, 390):
            tab.resize(width)
            assert tab.value(CLASHES) == []
