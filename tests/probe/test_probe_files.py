import gzip
import json
import lzma

import pandas as pd
import pytest

from jcbench.errors import InputError
from jcbench.lexical_probe import templates
from jcbench.lexical_probe.counts import count_corpus, read_counts
from jcbench.lexical_probe.entries import Entry, sample
from jcbench.lexical_probe.entry_files import read_entries, write_entries

WNLAMPRO = (
    "0\ttest\tdog (n,5.1,100)\thypernym\tanimal (n,4.9,3000)\tpet (n,4.1,200)\n"
    "1\tdev\tnew (a,5.1,99)\tantonym\told (a,4.9,3000)\n"
    "2\ttest\tdgo (n,0.0,0)\tcorruption\tdog (n,5.1,100)\n"
)


def written(tmp_path, name, text):
    pack = {"gz": gzip.compress, "xz": lzma.compress}.get(name.rsplit(".")[-1], bytes)
    (tmp_path / name).write_bytes(pack(text.encode()))
    return tmp_path / name


def test_the_bands_change_at_ten_and_a_hundred_and_no_count_is_not_rare():
    bands = [Entry("en", "antonym", "a", "", ("b",), count).band for count in (None, 1, 9, 10, 99, 100)]
    assert bands == ["unknown", "low", "low", "mid", "mid", "high"]


def test_wnlampro_gives_its_test_split_and_says_so(tmp_path):
    path = written(tmp_path, "WNLaMPro.txt.gz", WNLAMPRO)
    found = read_entries(path)
    assert found.entries == [
        Entry("en", "hypernym", "dog", "n", ("animal", "pet"), 100),
        Entry("en", "corruption", "dgo", "n", ("dog",), 0),
    ]
    assert "1 line of the dev split" in found.notes[0]
    assert [entry.keyword for entry in read_entries(path, split="dev").entries] == ["new"]


def test_the_published_hypernyms_fall_into_the_slides_bands(shared):
    entries = read_entries(shared / "data/wnlampro/hypernym-test.tsv.gz").entries
    assert pd.Series([entry.band for entry in entries]).value_counts().tolist() == [4750, 1785, 1191]


def test_wnlampros_templates_are_the_published_ones(shared):
    assert templates.read_templates(shared / "data/wnlampro/templates.json", []) == templates.shipped("wnlampro", "en")


@pytest.mark.parametrize("suffix", ["tsv", "csv", "jsonl"])
def test_written_entries_come_back_as_they_were(tmp_path, suffix):
    entries = [
        Entry("en", "hypernym", "null", "n", ("nan", "none"), 1200),
        Entry("ja", "antonym", "男", "n", ("女", "女性")),
        Entry("en", "cohyponym", "007", "n", ("1,000",), 3),
    ]
    write_entries(entries, tmp_path / f"entries.{suffix}")
    assert read_entries(tmp_path / f"entries.{suffix}").entries == entries


def test_a_table_may_be_headed_in_japanese_and_give_a_target_a_row(tmp_path):
    path = written(tmp_path, "e.csv", "関係,キーワード,正解候補\n対義語,男,女、女性\n対義語,男,婦人\n")
    assert read_entries(path).entries == [Entry("ja", "antonym", "男", "", ("女", "女性", "婦人"))]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("e.txt", WNLAMPRO + "3\ttest\tcat\thypernym\tpet\n", "e.txt, line 4: not a line of WNLaMPro"),
        ("e.csv.gz", "keyword,targets\ndog,pet\n", "e.csv.gz: no column for relation"),
        ("e.csv", "keyword,relation,targets\ndog,hypernym,\n", "line 2: targets is empty"),
        ("e.csv", "keyword,relation,targets,count\ndog,hypernym,pet,4.5\n", "line 2: 4.5 is no count"),
        ("e.csv", "keyword,relation,targets,count\na,antonym,b,4\na,antonym,c,5\n", "line 3: 'a' has the count 4"),
    ],
)
def test_bad_entries_name_their_place(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read_entries(written(tmp_path, name, text))


def test_a_sample_ignores_row_order_and_holds_every_smaller_one():
    entries = [Entry("en", "antonym", f"w{at}", "", ("b",), 5 + 100 * (at % 2)) for at in range(40)]
    assert set(sample(entries, 3, 0)) == set(sample(entries[::-1], 3, 0)) < set(sample(entries, 5, 0))
    assert sorted(entry.band for entry in sample(entries, 2, 1)) == ["high", "high", "low", "low"]
    assert set(sample(entries, 3, 0)) != set(sample(entries, 3, 1))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.tsv.xz", 'word\tcount\tdocuments\nDog\t1000\t3\n"\t9\t9\ndog\t200\t3\nnull\t7\t3\n'),
        ("c.txt", '   1000 Dog\n      9 "\n    200 dog\n      7 null\n'),
        ("c.csv", 'ｄｏｇ,"1,200",\n"""",9,\nnull,7.0,\ncat,n/a,\n'),
        ("c.json", json.dumps([{"word": w, "count": n} for w, n in [("dog", 1200), ('"', 9), ("null", 7)]])),
    ],
)
def test_count_lists_are_read_in_their_usual_forms(tmp_path, name, text):
    assert read_counts(written(tmp_path, name, text)) == {"dog": 1200, '"': 9, "null": 7}


def test_shares_are_not_taken_for_counts(tmp_path):
    with pytest.raises(InputError, match=r"line 2: 0\.05 is no count"):
        read_counts(written(tmp_path, "c.tsv", "word\tfrequency\nthe\t0.05\n"))


def test_a_corpus_counts_whole_words(tmp_path):
    corpus = written(tmp_path, "text.gz", "Dog, dog’s dogs.\nA hot-dog and a hotdog")
    assert count_corpus([corpus], "en", {"dog", "hot-dog", "cat"}) == {"dog": 2, "hot-dog": 1}


def test_a_japanese_compound_is_counted_where_morphemes_start_and_end(tmp_path):
    pytest.importorskip("fugashi", reason="needs the 'probe' extra")
    corpus = written(tmp_path, "text.txt", "金管楽器は楽器です。東京都に住む。")
    assert count_corpus([corpus], "ja", {"金管楽器", "楽器", "京都"}) == {"金管楽器": 1, "楽器": 2}


def test_own_templates_are_completed_and_filled(tmp_path):
    text = "# mine\n[hypernym]\n<art> <w> is a <mask>\n[対義語]\n＜W＞の反対は[MASK]\n<W>? [MASK]!\n"
    found = templates.read_templates(written(tmp_path, "t.txt", text), ["hypernym", "antonym"])
    assert [templates.sentence(one, "owl") for texts in found.values() for one in texts] == [
        "an owl is a [MASK].",
        "owlの反対は[MASK]。",
        "owl? [MASK]!",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[antonym]\n<W> is not", "line 2: .* is no template"),
        ("[antonym]\n<W> [MASK] [MASK]", "line 2: .* is no template"),
        ("<W> is a [MASK]", "line 1: the entries have several relations"),
        ('{"antonym": "<W> [MASK]"}', "expected lists"),
    ],
)
def test_bad_templates_name_their_place(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        templates.read_templates(written(tmp_path, "t.txt", text), ["hypernym", "antonym"])
