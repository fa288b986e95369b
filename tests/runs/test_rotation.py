"""`judges_per_answer`, through the real pipeline."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from planted import behaving

import jcbench
from jcbench.pipeline.judge_rotation import judge_orders
from jcbench.spec.items import Item
from jcbench.stats.balanced_orders import balanced_orders

PANEL = ["j", "k", "l", "m"]


def judges_of(db):
    rows = jcbench.sql(db, "SELECT item, model, list(DISTINCT judge) AS judges FROM judgments GROUP BY ALL")
    by_item = {(item, frozenset(judges)) for item, _, judges in rows.to_numpy()}
    assert len(by_item) == rows["item"].nunique(), "all models meet the same judges on an item"
    return dict(by_item)


def shares(panels, size=1):
    return sorted(Counter(some for panel in panels for some in combinations(sorted(panel), size)).values())


def missing(db):
    return jcbench.status(db).table["missing"].sum()


@pytest.mark.parametrize("judges", range(2, 9))
def test_the_first_seats_are_even_whatever_their_number(judges):
    orders = balanced_orders(judges, 30 * judges)
    assert (np.sort(orders) == np.arange(judges)).all()
    for seats in range(1, judges):
        assert shares(orders[:, :seats]) == [30 * seats] * judges
        so_far = np.cumsum(orders.argsort(axis=1) < seats, axis=0)
        assert np.ptp(so_far, axis=1).max() <= (1 if judges < 5 else 3)
        if seats > 1:
            pairs = shares(orders[:, :seats], 2)
            assert len(pairs) == judges * (judges - 1) / 2 and pairs[-1] - pairs[0] <= 4


def test_axes_are_even_and_no_order_of_rows_or_judges_matters():
    items = [Item(f"q{n}", {"axis": "ABC"[n % 3]}) for n in range(36)]
    orders = judge_orders(PANEL, items, {})
    assert orders == judge_orders(PANEL[::-1], items[::-1], {})
    for axis in range(3):
        assert shares([orders[item.id][:2] for item in items[axis::3]], 2) == [2] * 6


def test_a_change_of_judges_buys_only_one_judges_share_and_stays_even():
    items = [Item(f"q{n}") for n in range(120)]
    before = judge_orders(PANEL, items, {})
    for panel, bought, each in (([*PANEL, "a"], 48, 48), (PANEL[1:], 60, 80), (["z", *PANEL[1:]], 60, 60)):
        after = judge_orders(panel, items, before)
        assert sum(len({*after[item][:2]} - {*before[item][:2]}) for item in before) == bought
        assert shares(order[:2] for order in after.values()) == pytest.approx([each] * len(panel), abs=2)


@pytest.mark.full
def test_a_rotation_is_priced_finished_and_raised_for_only_the_rest(study, server, db, cli):
    path = study(judges=PANEL, count=12, judges_per_answer=2)
    assert jcbench.plan(path).table["calls"].tolist() == [12] * 6
    assert jcbench.run(path, db, limit=5).sent == 10 + 20 and missing(db) == 14
    assert cli("run", study(judges=PANEL[::-1], count=12, judges_per_answer=2), "--db", db).code == 0
    two = judges_of(db)
    assert shares(two.values()) == [6] * 4 and shares(two.values(), 2) == [2] * 6 and missing(db) == 0
    assert jcbench.run(study(judges=PANEL, count=12, judges_per_answer=1), db).sent == missing(db) == 0
    for size in (3, None):
        path = study(judges=PANEL, count=12, judges_per_answer=size)
        assert jcbench.plan(path, db).table["calls"].sum() == jcbench.run(path, db).sent == 24
    sent = Counter((seen.model, seen.text) for seen in server.taken())
    assert len(sent) == sent.total() == 24 + 96


@pytest.mark.full
def test_shards_make_the_same_rotation(study, db, tmp_path):
    path, parts = study(judges=PANEL, count=8, judges_per_answer=2), [tmp_path / f"{n}.duckdb" for n in (1, 2)]
    jcbench.run(path, db)
    for place, part in enumerate(parts):
        jcbench.run(path, part, shard=(place, 2))
    jcbench.merge(parts, merged := tmp_path / "merged.duckdb")
    assert judges_of(merged) == judges_of(db) and jcbench.run(path, merged).sent == missing(merged) == 0


@pytest.mark.full
def test_added_and_removed_items_move_no_others(study, db):
    jcbench.run(study(judges=PANEL, count=7, judges_per_answer=2), db)
    assert jcbench.run(study(judges=PANEL, count=5, judges_per_answer=2), db).sent == missing(db) == 0
    assert jcbench.run(study(judges=PANEL, count=12, judges_per_answer=2), db).sent == 5 * (2 + 4)
    assert shares(judges_of(db).values(), 2) == [2] * 6


@pytest.mark.full
def test_a_judge_that_returns_has_its_old_items(study, db):
    for judges, sent in ((PANEL, 24), (PANEL[1:], 4), (PANEL, 0)):
        assert jcbench.run(study(judges=judges, count=4, judges_per_answer=2), db).sent == sent


@pytest.mark.full
def test_judgments_beyond_the_rotation_hide_none_that_is_missing(study, db):
    jcbench.run(study(judges=PANEL, count=8), db, limit=2)
    jcbench.run(path := study(judges=PANEL, count=8, judges_per_answer=1), db, only="answer")
    jcbench.run(path, db, limit=1)
    assert missing(db) == jcbench.plan(path, db).table["calls"].sum() == 12


@pytest.mark.full
def test_arms_repeats_and_pairs_follow_the_items_judges_and_controls_go_to_all(study, server, db):
    server.behave = behaving()
    experiments = ["reference", "label", "wording", "padding", "controls"]
    path = study(judges=PANEL[:3], judges_per_answer=1, repeats=2, experiments=experiments, pairwise=True)
    planned = jcbench.plan(path).table.groupby("role")["calls"].sum().to_dict()
    assert planned == {"answerer": 6, "rewriter": 12, "judge": 6 * 7 * 2 + 3 * 3 * 4 * 2, "comparer": 12}
    assert jcbench.run(path, db).left == missing(db) == 0
    assert jcbench.status(db).table.groupby("role")["ok"].sum().to_dict() == planned
    assigned = {(item, judge) for item, (judge,) in judges_of(db).items()}
    for rows in ("comparisons", "experiment_judgments WHERE experiment <> 'controls'"):
        assert {*map(tuple, jcbench.sql(db, f"SELECT item, judge FROM {rows}").to_numpy())} == assigned
    assert jcbench.controls(db).table["n_items"].tolist() == [3, 3, 3] and len(jcbench.position(db).table) == 3
    assert jcbench.stability(db).table["n_units"].eq(2).all()
    assert jcbench.experiment(db).table["experiment"].nunique() == 4


@pytest.mark.parametrize("value", [0, -1, 1.5, "2", True, 5])
def test_a_bad_number_is_refused(study, server, cli, value):
    ran = cli("plan", study(judges=PANEL, judges_per_answer=value))
    assert ran.code == 2 and "judges_per_answer" in ran.err and not server.taken()
