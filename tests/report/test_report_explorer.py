"""The explorer of answers: what the page carries, and what a reader can do with it."""

import base64
import json
import random
import re
import zlib

import chromium
import pandas as pd
import pytest

import jcbench
from jcbench.report.contents import contents_of
from jcbench.report.explorer import packing
from jcbench.report.page import page
from jcbench.results.result_set import ResultSet
from jcbench.studies import declared
from jcbench.studies.inputs import Inputs


@pytest.fixture(scope="module")
def scores():
    table = jcbench.simulate(items=8, models=3, judges=4, criteria=2).replace({"sim-judge-3": "human:ann"})
    who = table["item"] + "/" + table["model"]
    reasons = "SECRET 理由 " + who + "/" + table["judge"]
    return table.drop(columns="answer_chars").assign(
        axis=(table["item"] > "sim-4").map({True: "B", False: "A"}),
        prompt="SECRET prompt " + table["item"],
        reference="SECRET reference " + table["item"],
        answer="SECRET 回答 " + who,
        reply=[json.dumps({"criterion-1": {"reason": reason, "score": 3}}) for reason in reasons],
    )


def page_of(source, studies=(), texts=True, **options):
    inputs = Inputs.read(source, {"resamples": 20, **options})
    results = ResultSet([declared()[name].in_report(inputs) for name in studies], inputs.options.by)
    return page(contents_of(results, inputs, texts), "en")


def carried(text, name):
    packed = re.search(f'id="answer-{name}">(.*?)<', text)[1]
    return [json.loads(line) for line in zlib.decompress(base64.b64decode(packed)).splitlines()]


def entries_of(text):
    """By item and models."""
    entries, texts = carried(text, "scores")[1:], carried(text, "texts")
    whole = [entry | (texts[at] if at < len(texts) else {}) for at, entry in enumerate(entries)]
    return {(*entry["values"]["item"], *entry["values"]["model"]): entry for entry in whole}


def test_every_answer_is_there_with_the_studies_own_numbers(scores):
    entries = entries_of(page_of(scores))
    given = {(*key, one["judge"]): one for key, entry in entries.items() for one in entry["opinions"]}
    means = scores.groupby(["item", "model", "judge"])["score"].mean()
    assert {key: one["score"] for key, one in given.items()} == means.to_dict()
    for row in scores.itertuples():
        assert given[row.item, row.model, row.judge]["criteria"][row.criterion] == row.score
        assert [row.judge, "", row.reply] in entries[row.item, row.model]["replies"]
        assert entries[row.item, row.model]["answers"] == [row.answer]

    panel = means.drop("human:ann", level="judge").unstack()
    level = panel - panel.mean()
    for key, row in level[panel.nunique(axis=1) > 1].iterrows():
        for judge, score in row.items():
            assert given[*key, judge]["fromPanel"] == pytest.approx(score - row.drop(judge).mean(), abs=1e-4)
    disputed = jcbench.items(scores, resamples=20).details["disputed_answers"]
    against = jcbench.humans(scores, resamples=20).details["disagreements"]
    for table, column, name in ((disputed, "spread", "spread"), (against, "difference", "fromPeople")):
        shown = [entries[row.item, row.model][name] for row in table.itertuples()]
        assert len(shown) > 10 and shown == pytest.approx(list(table[column]), abs=1e-4)


def test_failures_are_listed_by_status_and_never_as_scores(tmp_path):
    rows = [("q1", "a", "j", "4"), ("q1", "a", "k", "I cannot say."), ("q2", "a", "j", "9"), ("q3", "a", "j", "2")]
    table = pd.DataFrame(rows, columns=["item", "model", "judge", "reply"])
    jcbench.import_scores(table, tmp_path / "a.duckdb", scale=(1, 5))
    entries = entries_of(page_of(tmp_path / "a.duckdb"))
    statuses = {item: entry["values"]["status"] for (item, _), entry in entries.items()}
    assert statuses == {"q1": ["judgment_unparsed"], "q2": ["judgment_out_of_scale", "unscored"], "q3": ["ok"]}
    assert entries["q1", "a"]["opinions"] == [{"judge": "j", "score": 4}, {"judge": "k", "failed": "unparsed"}]
    assert ["k", "", "I cannot say."] in entries["q1", "a"]["replies"]


def test_a_pair_shows_both_answers_and_the_verdict_in_each_order(tmp_path):
    winners = {"steady": ("first", "second"), "swayed": ("first", "first"), "human:ann": ("second", "first")}
    rows = [
        {"item": "q", "judge": judge, "model_first": one, "model_second": other, "winner": winner}
        | {"answer_first": one * 3, "answer_second": other * 3, "reply": f"{judge} saw {one}"}
        for judge, both in winners.items()
        for (one, other), winner in zip(("ab", "ba"), both, strict=True)
    ]
    jcbench.import_scores(pd.DataFrame(rows), tmp_path / "a.duckdb")
    (entry,) = entries_of(page_of(tmp_path / "a.duckdb")).values()
    assert entry["answers"] == ["aaa", "bbb"] and entry["values"]["status"] == ["order_mattered"]
    verdicts = [(one["judge"], one["verdict"], one.get("fromPeople")) for one in entry["opinions"]]
    assert verdicts == [("steady", "a", 1), ("swayed", "verdicts differ", 0.5), ("human:ann", "b", None)]
    assert ["swayed", "with b first", "swayed saw b"] in entry["replies"]


def test_past_its_size_the_page_keeps_the_most_disputed_and_says_so(scores, monkeypatch):
    table = scores[scores["judge"] != "human:ann"]
    table = table.assign(answer=[random.Random(text).randbytes(8000).hex() for text in table["answer"]])
    whole = entries_of(page_of(table))
    monkeypatch.setattr(packing, "MOST_OPINIONS", 60)
    monkeypatch.setattr(packing, "MOST_BYTES", 50_000)
    entries = entries_of(text := page_of(table))
    with_texts = [entry["spread"] for entry in entries.values() if "answers" in entry]
    assert len(entries) == 20 and 0 < len(with_texts) < 20
    assert with_texts == sorted((entry["spread"] for entry in whole.values()), reverse=True)[: len(with_texts)]
    assert "only the 20 most disputed of 24" in text and f"only the {len(with_texts)} most disputed of 20" in text


@pytest.mark.full
def test_without_texts_none_is_anywhere_in_the_page(cli, scores, tmp_path):
    scores.to_csv(tmp_path / "scores.csv", index=False)
    assert cli("report", tmp_path / "scores.csv", "--no-texts", "--resamples", 20).code == 0
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "SECRET" not in text + json.dumps(carried(text, "scores")) and carried(text, "texts") == []
    assert len(entries_of(text)) == 24 and "reasons were left out of this report" in text


def test_names_that_are_prompts_are_warned_of(tmp_path):
    table = pd.DataFrame({"item": ["q1", "q2"], "prompt": ["Why is it so?", "And then?"], "model": "a", "judge": "j"})
    with pytest.warns(UserWarning, match="named by their prompt"):
        jcbench.write_report(table.assign(score=[1, 5]), tmp_path / "r.html", texts=False, by="prompt", resamples=20)


LISTED = "[...document.querySelectorAll('.entry .what')].map(node => node.firstChild.textContent.split(' · '))"
CLICK = """new Promise(done => {
  addEventListener("hashchange", () => setTimeout(done), { once: true });
  document.querySelector(%r).dispatchEvent(new MouseEvent("click", { bubbles: true }));
})"""
CHOOSE = """{
  const control = document.querySelector(".filters [name=%s]");
  control.value = %r;
  control.dispatchEvent(new Event("input", { bubbles: true }));
}"""


@pytest.mark.full
@pytest.mark.skipif(chromium.PROGRAM is None, reason="Chromium is not on the PATH")
def test_in_a_browser_a_cell_opens_its_answers_and_a_link_opens_one(scores, tmp_path):
    (path := tmp_path / "report.html").write_text(page_of(scores, ["leaderboard"], by="axis"), encoding="utf-8")
    means = scores.groupby(["axis", "model", "judge", "item"])["score"].mean()
    with chromium.tab(tmp_path / "profile") as tab:
        tab.open(path)
        tab.wait_for(".entry")
        assert tab.value("document.querySelector('output').textContent") == "24 of 24 match, and 15 are listed."

        cell = "#figure-judge-by-model-2 a"
        model, judge = tab.value(f"document.querySelector({cell!r}).textContent").split(" × ")
        tab.value(CLICK % cell)
        own = means["B", model, judge]
        assert sorted(tab.value(LISTED)) == [[item, model] for item in own.index]
        for order, keys in (("low", own), ("people", -(own - means["B", model, "human:ann"]).abs())):
            tab.value(CHOOSE % ("sort", order))
            assert [keys[item] for item, _ in tab.value(LISTED)] == sorted(keys)

        tab.value(CHOOSE % ("judge", "human:ann"))  # who has no distance from people
        assert tab.value(
            "(({ value, options }) => [value, options[0].disabled])(document.querySelector('[name=sort]'))"
        ) == ["", False]
        assert tab.value("document.querySelector('[name=sort] [value=people]').disabled")

        item, link = tab.value(LISTED)[0][0], tab.value("document.querySelector('.entry a').hash")
        (blank := tmp_path / "blank.html").touch()
        tab.open(blank)  # so that the link loads the report afresh
        tab.open(path, link)
        tab.wait_for(".entry")
        assert tab.value(LISTED) == [[item, model]]
        assert 0 < tab.value("document.querySelector('.entry').getBoundingClientRect().top") < 500
        shown = tab.value("document.querySelector('.entry').innerText")
        said = [f"prompt {item}", f"reference {item}", f"回答 {item}/{model}"]
        assert all(text in shown for text in [*said, f"criterion-1 (3): SECRET 理由 {item}/{model}/{judge}"])
        assert tab.heard("Log.entryAdded", "Runtime.exceptionThrown") == []
