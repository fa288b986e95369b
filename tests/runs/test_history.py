"""Undoing, renaming, removing and replacing, held against the views before and against a replay in plain Python."""

import random
import shutil
from collections import Counter

import duckdb
import pandas as pd
import pytest
from planted import behaving

import jcbench
from jcbench import InputError

VIEWS = "items models answers judgments scores experiment_judgments experiment_scores rewordings comparisons calls"
EVERYTHING = {"experiments": ["reference", "wording"], "pairwise": {"baseline": "a"}}


def rows(db, query):
    with duckdb.connect(db, read_only=True) as connection:
        return connection.execute(query).fetchall()


def views(db):
    with duckdb.connect(db, read_only=True) as connection:
        return {view: connection.execute(f"FROM {view} ORDER BY ALL").fetchall() for view in VIEWS.split()}


def scores(db):
    return rows(db, "SELECT item, model, judge, criterion, score FROM scores ORDER BY ALL")


def last(db):
    return rows(db, "SELECT count(DISTINCT change) FROM stored_changes")[0][0]


@pytest.fixture
def bring(db, tmp_path):
    """Writes a file from rows such as "q1 m j tone 4", and imports it."""

    def run(name, *lines, columns="item model judge criterion score", into=db, **options):
        (tmp_path / name).write_text("".join(",".join(line.split()) + "\n" for line in (columns, *lines)))
        return jcbench.import_scores(tmp_path / name, into, **{"scale": (1, 5)} | options)

    return run


class Replay:
    """The imported scores that should show, worked out from the changes that stand."""

    def __init__(self):
        self.changes = {}  # by id: what kind, and what it holds

    def standing(self):
        undone, found = set(), []
        for number in sorted(self.changes, reverse=True):
            kind, held = self.changes[number]
            if number not in undone:
                undone |= {held} if kind == "undo" else set()
                found.insert(0, (kind, held))
        return found

    def shown(self, name, changes=None):
        for kind, held in self.standing() if changes is None else changes:
            name = held[1] if kind == "rename" and held[0] == name else name
        return name

    def scores(self):
        changes, files, removed = self.standing(), {}, set()
        for place, (kind, held) in enumerate(changes):
            if kind == "import":
                files[held[0]] = held[1]
            elif kind == "remove":
                removed.add((held[0], self.shown(held[1], changes[place:])))
        given = {(i, self.shown(m), self.shown(j), *rest) for file in files.values() for i, m, j, *rest in file}
        return sorted(row for row in given if not removed & set(zip(("item", "model", "judge"), row, strict=False)))


@pytest.mark.full
@pytest.mark.parametrize(("seed", "steps"), [(0, 5), pytest.param(1, 14, marks=pytest.mark.full)])
def test_undoing_restores_every_view_and_no_call_is_bought_twice(study, server, db, bring, seed, steps):
    draw, replay, server.behave = random.Random(seed), Replay(), behaving()
    called, bought = {name: name for name in "abj"}, set()  # the names in the study file

    def run():
        for name in called:
            called[name] = draw.choice([called[name], replay.shown(called[name])])
        count, models = draw.randint(1, 2), {new: {"model": f"openai/{old}-id"} for old, new in called.items()}
        more = {"experiments": ["reference"], "pairwise": {"baseline": called["a"]}}
        jcbench.run(study([called["a"], called["b"]], [called["j"]], count, models, **more), db)
        for seen in server.taken():
            assert (seen.model, seen.text) not in bought
            bought.add((seen.model, seen.text))

    def an_import():
        """Each file has a criterion of its own, so files share items, answers and judgments, but no score."""
        name = draw.choice("uvw")
        slots = draw.sample([(i, m, j) for i in ("x0", "x1") for m in "mn" for j in "gh"], 4)
        file = [(*slot, name, draw.randint(1, 5)) for slot in slots]
        bring(f"{name}.csv", *(" ".join(map(str, row)) for row in file), replace=True)
        return "import", (name, file)

    def a_rename():
        old = draw.choice(rows(db, "SELECT name FROM models ORDER BY name"))[0]
        jcbench.rename(db, old, new := f"{old[0]}{last(db)}")
        return "rename", (old, new)

    def a_removal():
        kind, name = draw.choice(rows(db, "FROM current_roles UNION SELECT 'item', item FROM items ORDER BY ALL"))
        jcbench.remove(db, **{kind: name})
        return "remove", (kind, name)

    def an_undo():
        jcbench.undo(db, number := draw.choice(sorted(replay.changes) or [1]))
        return "undo", number

    run()
    acts = [an_import, a_rename, a_removal, an_undo, run]
    for act in [*draw.sample(acts, 5), *draw.choices(acts, k=steps - 5)]:
        before, count = views(db), last(db)
        try:
            change = act()
        except InputError as error:  # such as a change that is undone already
            assert (views(db), last(db)) == (before, count), error
            continue
        if change and last(db) > count:
            replay.changes[count + 1], after = change, views(db)
            jcbench.undo(db, count + 1)
            assert views(db) == before
            jcbench.undo(db, count + 2)
            assert views(db) == after
            replay.changes |= {count + 2: ("undo", count + 1), count + 3: ("undo", count + 2)}
        assert [row for row in scores(db) if row[0].startswith("x")] == replay.scores()
    assert len(views(db)["calls"]) == len(bought)


@pytest.mark.full
def test_a_renamed_model_costs_no_call_under_either_name(study, server, db):
    server.behave, panel = behaving(), {"judges_per_answer": 1, **EVERYTHING}
    jcbench.run(study(judges=["j", "k"], count=2, **panel), db)
    before = views(db)
    for old, new in (("a", "z"), ("j", "y"), ("k", "x")):
        jcbench.rename(db, old, new)
    renamed = views(db)
    assert {row[1:3] for row in renamed["scores"]} == {(model, judge) for model in "zb" for judge in "xy"}
    assert {row[4] for row in renamed["comparisons"]} <= {"z", "b", "tie"}
    outcome = jcbench.run(study(judges=["j", "k"], count=2, **panel), db)
    assert outcome.sent == 0 and "a is z" in " ".join(outcome.notes) and views(db) == renamed
    models = {new: {"model": f"openai/{old}-id"} for old, new in ("az", "jy", "kx")}
    path = study(["z", "b"], ["y", "x"], 2, models, **panel | {"pairwise": {"baseline": "z"}})
    assert jcbench.run(path, db).sent == jcbench.status(db).table["missing"].sum() == 0 and views(db) == renamed
    with pytest.raises(InputError, match="'a' was renamed 'z', which is openai/a-id"):
        jcbench.plan(study(models={"a": {"model": "openai/else"}}), db)
    with pytest.raises(InputError, match="'b' and 'z' cannot be one: they are different models"):
        jcbench.rename(db, "z", "b")
    for number in (2, 3, 4):
        jcbench.undo(db, number)
    assert views(db) == before


@pytest.mark.full
def test_what_is_removed_is_not_asked_and_what_was_paid_for_comes_back(study, server, db):
    jcbench.run(study(count=2), db)
    before = views(db)
    assert "lose 1 model, 2 answers, 2 judgments, 6 scores" in jcbench.remove(db, model="a").summary[0]
    assert views(db)["calls"] == before["calls"]
    assert jcbench.plan(study(count=3), db).table["calls"].sum() == 2
    outcome = jcbench.run(study(count=3), db)
    assert (outcome.sent, outcome.left) == (2, 0) and "the model a" in " ".join(outcome.notes)
    assert {row[1] for row in scores(db)} == {"b"} and "a" not in {row[0] for row in views(db)["models"]}
    jcbench.undo(db, 2)
    assert set(before["scores"]) < set(views(db)["scores"])
    with pytest.raises(InputError, match="change 1 is a run, which cannot be undone"):
        jcbench.undo(db, 1)


@pytest.mark.full
def test_answers_to_imported_items_outlast_the_import(study, db, bring):
    bring("old.csv", "q m h tone 4 Why?", columns="item model judge criterion score prompt")
    jcbench.run(study(["a"], None, items=None), db)
    jcbench.undo(db, 1)
    assert rows(db, "SELECT prompt, model FROM answers JOIN items USING (item)") == [("Why?", "a")]


@pytest.mark.full
def test_undoing_one_import_leaves_all_that_another_gave(db, bring):
    bring("one.csv", "q m j tone 4 Why? So.", columns="item model judge criterion score prompt answer")
    bring("two.csv", "q m j tone 4 A", "q m j logic 2 A", columns="item model judge criterion score axis")
    assert rows(db, "SELECT prompt, axis, text FROM items, answers") == [("Why?", "A", "So.")]
    jcbench.undo(db, 1)
    assert scores(db) == [("q", "m", "j", "logic", 2), ("q", "m", "j", "tone", 4)]
    assert rows(db, "SELECT prompt, axis, text FROM items, answers") == [(None, "A", None)]
    bring("three.csv", "q m k tone 1 Else.", columns="item model judge criterion score answer")
    with pytest.raises(InputError, match=r"is 'Else.' in three.csv but 'So.' in one.csv. Undo the change"):
        jcbench.undo(db, 3)


@pytest.mark.full
def test_names_are_joined_unless_they_conflict_and_the_family_follows(db, bring, cli):
    bring("s.csv", "q1 lama j x 4", "q2 llama j x 5", "q1 other j x 3")
    assert cli("rename", db, "lama", "other").code == 2
    assert cli("rename", db, "lama", "llama", "--dry-run").code == 0 and last(db) == 1
    assert cli("rename", db, "lama", "llama").out.startswith("Joined 'lama' with 'llama'.")
    assert "had them all" in bring("s.csv", "q1 lama j x 4", "q2 llama j x 5", "q1 other j x 3").summary[0]
    jcbench.rename(db, "other", "qwen3")
    assert rows(db, "SELECT name, family IS NULL FROM models ORDER BY 1") == [("j", 1), ("llama", 0), ("qwen3", 0)]
    listed = cli("history", db, "--format", "json").json
    assert [(row["id"], row["command"]) for row in listed] == [(1, "import"), (2, "rename"), (3, "rename")]
    assert list(listed[0]) == ["id", "time", "command", "summary"]
    for arguments, said in (
        (["rename", db, "lama", "x"], "It is now 'llama'"),
        (["rename", db, "llama", "tie"], "cannot be the new name"),
        (["remove", db, "--model", "j"], "Did you mean --judge j?"),
        (["remove", db], "Name one thing"),
        (["undo", db, 9], "there is no change 9"),
        (["undo", "none.duckdb", 1], "no such file"),
    ):
        ran = cli(*arguments)
        assert ran.code == 2 and said in ran.err


@pytest.mark.full
def test_a_mended_file_is_refused_by_naming_the_flag_that_takes_it(db, bring):
    bring("other.csv", "q1 m k x 1")
    bring("v1.csv", "q1 m j x 4", "q2 m j x 5")
    with pytest.raises(InputError, match=r"v1.csv gave 4 .* `replace=True` takes it") as raised:
        bring("v3.csv", "q1 m j x 3")
    assert "repeat" not in str(raised.value)
    assert "takes the place of v1.csv" in bring("v3.csv", "q1 m j x 3", replace=True).summary[0]
    assert scores(db) == [("q1", "m", "j", "x", 3), ("q1", "m", "k", "x", 1)]
    assert rows(db, "SELECT item FROM items") == [("q1",)]
    bring("v3.csv", "q1 m j x 3", replace=True)
    with pytest.raises(InputError, match="with rows that it no longer has"):
        bring("v3.csv", "q1 typo j x 3")
    assert jcbench.history(db)["summary"].str.endswith("Replaced by 3.").tolist() == [False, True, False]


def test_a_few_corrections_do_not_replace_a_large_file(db, bring):
    bring("all.csv", *(f"q{n} m j x 4" for n in range(3)))
    with pytest.raises(InputError, match="covers under half of that one"):
        bring("fix.csv", "q0 m j x 3", replace=True)


@pytest.mark.full
def test_a_file_read_in_another_way_is_never_doubled(db, bring):
    wide = "wide.csv", "q1 a 4 3", "q1 b 2 5"
    bring(*wide, columns="item model Tone Logic", wide="judge")
    for options in ({"wide": "criterion", "judge": "j"}, {"wide": "judge", "prefix": "p-"}):
        with pytest.raises(InputError, match="read in another way"):
            bring(*wide, columns="item model Tone Logic", **options)
    bring(*wide, columns="item model Tone Logic", wide="criterion", judge="j", replace=True)
    assert Counter(row[2:4] for row in scores(db)) == {("j", "Tone"): 2, ("j", "Logic"): 2}


def test_a_replacement_does_not_inherit_the_scale_that_a_typo_gave(db, bring):
    bring("s.csv", "q1 m j x 4", "q2 m j x 99", scale=None)
    bring("s.csv", "q1 m j x 4", "q2 m j x 5", scale=None, replace=True)
    assert rows(db, "SELECT DISTINCT scale_low, scale_high FROM scores") == [(1, 5)]


@pytest.mark.full
def test_changes_survive_a_merge_with_a_copy_that_lacks_them(db, bring, tmp_path):
    bring("right.csv", "q1 lama j x 4", "q2 lama j x 4")
    bring("wrong.csv", "q1 lama k x 1")
    copy, joint = shutil.copy(db, tmp_path / "copy.duckdb"), tmp_path / "joint.duckdb"
    bring("more.csv", "q3 lama j x 2", into=copy)
    jcbench.undo(db, 2)
    jcbench.rename(db, "lama", "llama")
    jcbench.remove(db, item="q2")
    jcbench.merge([copy, db], joint)
    assert scores(joint) == [("q1", "llama", "j", "x", 4), ("q3", "llama", "j", "x", 2)]
    history = jcbench.history(joint)
    assert history["command"].tolist() == ["import"] * 3 + ["undo", "rename", "remove", "merge"]
    jcbench.undo(joint, 4)
    jcbench.merge(db, joint)
    assert ("q1", "llama", "k", "x", 1) in scores(joint) and last(joint) == 8
    jcbench.rename(copy, "lama", "alpaca")
    with pytest.raises(InputError, match="Undo one of the renames"):
        jcbench.merge(copy, db)


@pytest.mark.full
def test_a_data_frame_replaces_the_one_whose_rows_it_has(db):
    table = pd.DataFrame({"item": ["q1", "q2"], "model": "m", "judge": "j", "score": [4, 5]})
    jcbench.import_scores([table, table.assign(judge="k", score=1)], db, scale=(1, 5))
    jcbench.import_scores(table.assign(score=2), db, scale=(1, 5), replace=True)
    assert [row[2::2] for row in scores(db)] == [("j", 2), ("k", 1)] * 2
