import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import jcbench
from jcbench.analysis.options import Options
from jcbench.analysis.selection import select
from jcbench.importers.sources import read_scores
from jcbench.language import in_language
from jcbench.readers.reading import Reading
from jcbench.report.first_screen.next_steps import _larger
from jcbench.results.result import Result
from jcbench.results.result_set import ResultSet
from jcbench.spec.families import known_family
from jcbench.stats.bias_bounds import bias_bounds
from jcbench.stats.components import variance_components
from jcbench.stats.estimate import Estimate
from jcbench.stats.judge_table import score_table
from jcbench.stats.latent.identification import Kinship
from jcbench.stats.power import Precision
from jcbench.stats.ratings import Ratings
from jcbench.stats.resampling import Bootstrap
from jcbench.studies.power.bias import SMALL_MODELS
from jcbench.studies.power.sample_size import sample_sizes

JUDGE = "sim-model-1"
AXES = {"item": 0, "model": 1, "judge": 2}
TRUTH = {"item": 0.3, "item:model": 0.25, "item:judge": 0.1, "item:model:judge": 0.2, "repeat": 0.15}


def crossed(shape, seed=0):
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, TRUTH["repeat"] ** 0.5, shape)
    for name, variance in (TRUTH | {"model": 0.5, "judge": 0.5, "model:judge": 0.3}).items():
        axes = [AXES[part] for part in name.split(":") if part in AXES]
        scores += bool(axes) * rng.normal(0, variance**0.5, [n if at in axes else 1 for at, n in enumerate(shape)])
    return scores


def components(scores, cluster_size=1):
    repeats = np.isfinite(scores).sum(axis=3)
    item, model, judge = np.nonzero(repeats)
    kept, clusters = scores[item, model, judge], len(scores) // cluster_size
    ratings = Ratings(np.nanmean(kept, axis=1), item, model, judge, item // cluster_size, *scores.shape[1:3], clusters)
    count = repeats[item, model, judge] * 1.0
    return variance_components(ratings, count, np.nanvar(kept, axis=1) * count, Bootstrap(clusters, 50))


def test_on_complete_data_the_components_are_those_of_the_analysis_of_variance():
    i, m, j, r = shape = (30, 5, 4, 2)
    scores = crossed(shape)

    def mean_square(*axes):
        effect = scores.mean(axis=tuple({0, 1, 2, 3} - set(axes)), keepdims=True)
        for axis in axes:
            effect = effect - effect.mean(axis=axis, keepdims=True)
        return (effect**2).mean() * scores.size / np.prod([shape[axis] - 1 for axis in axes])

    error, triple = scores.var(axis=3, ddof=1).mean(), mean_square(0, 1, 2)
    im, ij, mj = mean_square(0, 1), mean_square(0, 2), mean_square(1, 2)
    expected = {
        "model": (mean_square(1) - im - mj + triple) / (i * j * r),
        "item": (mean_square(0) - im - ij + triple) / (m * j * r),
        "judge": (mean_square(2) - ij - mj + triple) / (i * m * r),
        "item:model": (im - triple) / (j * r),
        "item:judge": (ij - triple) / (m * r),
        "model:judge": (mj - triple) / (i * r),
        "item:model:judge": (triple - error) / r,
        "repeat": error,
    }
    assert {name: values[0] for name, values in components(scores).variances.items()} == pytest.approx(expected)


def test_gaps_do_not_bias_the_components_even_where_a_model_misses_the_hard_items():
    scores = crossed((1500, 4, 3, 2))
    scores[scores.mean(axis=(1, 2, 3)) < scores.mean(), 0] = np.nan
    scores[np.random.default_rng(1).random(scores.shape) < 0.3] = np.nan
    found = components(scores)
    assert {name: found.variances[name][0] for name in TRUTH} == pytest.approx(TRUTH, abs=0.03)


def test_what_one_judge_cannot_part_stays_together_and_copies_of_an_item_count_once():
    scores = crossed((2000, 4, 1, 1))
    found, copied = components(scores), components(np.repeat(scores, 3, axis=0), cluster_size=3)
    assert list(found.variances) == ["model", "item", "item:model"]
    gap = found.gap_variance(1, 1)
    assert gap.low < gap.value < gap.high and gap.value == pytest.approx(2 * (0.25 + 0.2 + 0.15), rel=0.06)
    assert copied.gap_variance(1, 1).value == pytest.approx(3 * gap.value, rel=0.01)


def test_the_items_are_those_of_cohens_table_for_a_paired_t_test():
    unit = Precision(Estimate(1.0))
    assert [unit.items(size, 0.8)[0] for size in (0.2, 0.5, 0.8)] == [199, 34, 15]
    assert unit.power(0.5, 20).value == pytest.approx(stats.nct.sf(stats.t.isf(0.025, 19), 19, 0.5 * 20**0.5))


@pytest.fixture(scope="module")
def pilot():
    scores = jcbench.simulate(items=30, models=5, judges=3, criteria=1, repeats=2, span=1.5)
    return select(read_scores(scores, Reading()), Options(resamples=100))


def test_with_nothing_asked_it_plans_both_goals(pilot):
    result = sample_sizes(pilot)
    assert result.table.groupby("goal")["size"].first().to_dict() == {"bias": 0.2, "gap": 0.2}
    for goal, designs in result.table.groupby("goal"):
        best, curve = designs.iloc[0], result.details["curve"].query("goal == @goal").set_index("items")["power"]
        assert designs["calls"].is_monotonic_increasing and designs["cost_usd"].isna().all()
        each = designs["models"] * (1 + designs["judges"] * designs["repeats"])
        assert (designs["calls"] == designs["items"] * each).all() and designs["items"].dtype == int
        assert best["ci_low"] < best["power"] < best["ci_high"]
        assert curve.is_monotonic_increasing and curve[best["items"]] == best["power"], goal
    assert result.table.query("goal == 'gap'")["power"].between(0.8, 0.81).all()
    assert json.loads(result.to_json())["table"][0]["families"] is None


@pytest.fixture(scope="module")
def tasteful():
    scores = jcbench.simulate(items=60, models=5, judges=3, criteria=2, taste=0.15, lead=0.2)
    scores["model"] = scores["model"].replace({"sim-model-2": "Qwen3-32B"})
    return select(read_scores(scores, Reading()), Options(resamples=20, family=(("sim-judge-2", "google"),)))


def test_where_items_cannot_help_it_gives_their_limit_and_names_unrelated_answerers(tasteful):
    result = sample_sizes(tasteful, bias=0.1, judge=JUDGE)
    first, said = result.table.iloc[0], {note.kind: note for note in result.summary}
    assert (first["families"], first["added_families"], first["judge"]) == (4, 0, JUDGE)
    assert first["power_limit"] - 0.02 <= first["power"] < first["power_limit"] < first["power_limit_high"] < 0.8
    assert result.table["power_limit"].is_monotonic_increasing and "design" not in said
    assert "cannot detect" in said["items_cannot_help"] and f"{first['power_limit']:.0%}" in said["items_cannot_help"]
    named = [known_family(name) for name in SMALL_MODELS if name in said["cheap_answerers"]]
    assert named == ["meta", "mistral", "microsoft"]
    assert [note for note in result.notes if in_language(note, "ja").isascii()] == []


def test_every_example_answerer_is_of_another_known_family():
    assert len({known_family(name) for name in SMALL_MODELS} - {None}) == len(SMALL_MODELS)


def test_families_reach_a_power_that_items_cannot_and_are_priced_like_the_pilots(tasteful):
    limits = sample_sizes(tasteful, bias=0.4).table.set_index("added_families")["power_limit"]
    result = sample_sizes(tasteful, bias=0.4, target=limits[1], price=[("*", "0.01"), ("answerer:*", "0.1")])
    best = result.table.iloc[0]
    assert best["added_families"] > 1 and best["power"] >= limits[1] > result.table.iloc[-1]["power"]
    assert best["models"] == 5 + best["added_families"] == 1 + best["families"]
    assert best["cost_usd"] == pytest.approx(best["items"] * best["models"] * (0.1 + 3 * 0.01))
    assert [note.kind for note in result.summary][1:4] == ["items_cannot_help", "design", "cheap_answerers"]


@pytest.mark.parametrize(("judge_family", "others"), [([0, 11, 12, 13], 1 / 8), ([0, 1, 2, 3], 0)])
def test_families_average_away_the_share_that_a_two_way_table_gives_them(judge_family, others):
    """A cell less its row's and column's means has 1 / M of its variance from other columns; a whole diagonal, none."""
    scores = crossed((200, 8, 4, 1))[..., 0]
    scores = 3 + 0.3 * (scores - scores.mean(axis=(0, 2), keepdims=True))
    item, model, judge = np.nonzero(np.isfinite(scores))
    table = score_table(Ratings(scores.ravel(), item, model, judge, item, 8, 4, 200), 1, 5)
    parts = bias_bounds(table, Kinship(np.array(judge_family), np.arange(8), ((),) * 4)).panel.parts
    assert parts.others == pytest.approx(others, abs=0.03)


@pytest.mark.full
def test_a_rotating_pilot_gives_the_true_components_and_is_planned_in_rotation():
    turns = np.array([np.isin(range(4), pair) for pair in combinations(range(4), 2)])[np.arange(24) % 6]
    whole = [crossed((24, 8, 4, 1), seed) for seed in range(60)]
    found = [[components(np.where(kept, one, np.nan)) for one in whole] for kept in (turns[:, None, :, None], True)]
    rotated, complete = (np.mean([one.variances["model:judge"][0] for one in each]) for each in found)
    assert rotated == pytest.approx(complete, abs=0.01)
    # Two judges of four differ from item to item by their tastes too.
    gaps = [np.nanmean(np.where(turns, one[:, 0, :, 0] - one[:, 1, :, 0], np.nan), axis=1) for one in whole]
    planned = np.mean([one.gap_variance(2, 1, among=4).value for one in found[0]])
    assert planned == pytest.approx(np.var(gaps, axis=1, ddof=1).mean(), rel=0.08)

    scores = jcbench.simulate(items=24, judges=4, criteria=1)
    scores = scores[turns[tuple(scores[name].factorize()[0] for name in ("item", "judge"))]]
    table = jcbench.power(scores, resamples=20).table
    assert (table["panel_size"] == np.maximum(table["judges"], 4)).all()
    assert set(table.query("goal == 'bias'")["judges"]) == {2}


def test_the_advice_for_a_bias_quotes_the_plans_families_or_its_limit():
    own = {"goal": "bias", "size": 0.2, "items": 90, "items_low": 20, "items_high": 90, "judges": 2, "repeats": 1}
    own |= {"panel_size": 2, "added_families": 0, "power": 0.7, "power_limit": 0.72, "power_limit_low": 0.3}
    wider = own | {"items": 40, "added_families": 3, "power": 0.8}

    def advice(*rows):
        tables = {"leaderboard": [{"model": "x", "n_items": 50}], "power": rows}
        return _larger(ResultSet([Result(name, pd.DataFrame(one)) for name, one in tables.items()]), "bias")

    assert "endless items would give 72% power" in advice(own)
    assert "40 items (95% interval from 20, with no upper limit) and answerers of new families (3)" in advice(
        wider, own
    )
    assert not advice(wider, own | {"items": 50, "power": 0.8})


def test_dear_answers_buy_more_judges_and_an_unknown_price_is_not_zero(pilot):
    best = sample_sizes(pilot, 0.2, None, 0.9, None, [("*", "0.001"), ("answerer:*", "$0.1")]).table.iloc[0]
    assert best["judges"] > 1 and best["power"] >= 0.9
    assert best["cost_usd"] == pytest.approx(best["items"] * 5 * (0.1 + best["judges"] * best["repeats"] * 0.001))
    result = sample_sizes(pilot, 0.2, None, None, None, [("sim-model-*", "0.001")])
    assert result.table["cost_usd"].isna().all()
    assert any("no price is known for sim-judge-2, sim-judge-3." in note for note in result.notes)


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"gap": 0}, "`gap` is a number"),
        ({"bias": float("nan")}, "`bias` is a number"),
        ({"gap": 20}, "points of the scale, 1 to 5"),
        ({"target": 80}, "such as 0.8"),
        ({"judge": "sim-judge-9"}, "Did you mean"),
        ({"price": [("sim-judge-9", "1")]}, "Did you mean"),
        ({"price": [(JUDGE, "cheap")]}, "dollars that one call costs"),
    ],
)
def test_bad_requests_say_the_way_out(pilot, asked, said):
    with pytest.raises(jcbench.InputError, match=said):
        sample_sizes(pilot, **asked)


def test_a_pilot_of_one_judge_plans_only_what_it_can():
    result = jcbench.power(jcbench.simulate(items=12, models=3, judges=1, criteria=1), resamples=50)
    assert result.table[["goal", "judges", "repeats"]].to_numpy().tolist() == [["gap", 1, 1]]
    assert "no judge outside its family" in result.summary[-1]
    assert result.details["components"]["includes"].iloc[-1] == "item:model:judge, repeat"


@pytest.mark.full
def test_a_database_gives_the_prices_that_were_paid(study, db):
    prices = {name: {"input_price": price, "output_price": 0} for name, price in (("a", 10), ("b", 20), ("j", 50))}
    jcbench.run(study(count=8, models=prices), db)
    best = jcbench.power(db, gap=0.5).table.iloc[0]
    assert best["cost_usd"] == pytest.approx(best["items"] / 8 * jcbench.status(db).table["cost_usd"].sum())


@pytest.mark.full
@pytest.mark.parametrize("study", ["length", "stability", "power"])
@pytest.mark.parametrize(
    ("settings", "change", "options"),
    [
        ({"items": 1}, {}, {}),
        ({"judges": 1}, {}, {}),
        ({}, {"score": 3}, {}),
        ({}, {"answer_chars": 100, "max_chars": 50}, {}),
        ({}, {}, {"exclude": "sim-model-[23]"}),
        ({"missing": 0.8}, {"max_chars": 200, "criterion": "conciseness"}, {}),
        ({}, {"max_chars": 200}, {"by": "judge"}),
        ({"criteria": 2}, {"axis": "A"}, {"total": True, "cluster": "axis"}),
        ({"criteria": 2}, {}, {"by": "criterion"}),
    ],
)
def test_thin_data_give_a_result_that_can_be_said_in_japanese(study, settings, change, options):
    scores = jcbench.simulate(**({"items": 14, "models": 3, "judges": 3, "criteria": 1, "repeats": 2} | settings))
    result = getattr(jcbench, study)(scores.assign(**change), resamples=20, **options)
    assert len(result.summary) > 1 and result.to_json()
    assert [note for note in result.notes if in_language(note, "ja").isascii()] == []
