"""The poster's tables, against plain pandas and SciPy, planted truths and the published figures."""

import shlex
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import jcbench

sys.path.insert(0, str(Path(__file__).parents[2] / "studies"))

from poster import parts as poster_parts
from poster.folders import folder_names
from poster.source import read_panel
from poster.statistics import across_models, discrimination
from poster_tables import main

pytestmark = pytest.mark.xdist_group("poster")

OWN_CRITERION = {"A": "要点網羅性", "B": "場面適合性", "C": "対比の明確さ"}
QUALITY = {"base": 2.5, "tuned": 3.3, "other": 3.0, "weak": 2.0}
QUICK = ["--resamples", "50", "--no-figures"]


def judged(items, judges=("j",), axes="ABC", models=tuple(QUALITY)):
    rng, rows = np.random.default_rng(0), []
    for axis, n in ((axis, n) for axis in axes for n in range(items)):
        fields = {"item": f"{axis}{n}", "axis": axis, "theme": "和美"[n % 2], "keyword": f"k{n}"}
        fields["foreign_culture"] = None if axis != "C" else "韓国" if n >= 30 else "西洋"
        ease = rng.normal(0, 0.5)
        for model in models:
            level = QUALITY[model] + ease + rng.normal(0, 0.5)
            for at, judge in enumerate(judges):
                for criterion in ("正確性", "文化的深度", OWN_CRITERION[axis], "簡潔性"):
                    score = np.clip(round(level + 0.4 * at + rng.normal(0, 0.5)), 1, 5)
                    rows.append(fields | {"model": model, "judge": judge, "criterion": criterion, "score": score})
    return pd.DataFrame(rows).assign(scale_low=1, scale_high=5)


def choices(items, axis="JamC-QA"):
    rng = np.random.default_rng(len(axis))
    rows = [
        {"item": f"{axis}-{n}", "model": model, "score": int(rng.random() < quality / 5)}
        for n in range(items)
        for model, quality in QUALITY.items()
    ]
    return pd.DataFrame(rows).assign(axis=axis, judge="exact_match", criterion="correct", scale_low=0, scale_high=1)


def stored(folder, *tables):
    jcbench.import_scores(pd.concat(tables), folder / "poster.duckdb")
    return folder / "poster.duckdb"


def panel_of(db, **options):
    return read_panel(db, db.name, {"resamples": 50, **options}, [])


def totals(scores):
    """Axis and item by model: the judges' mean total, with multiple choice in percent."""
    sums = scores.groupby(["axis", "item", "model", "judge"])["score"].sum().groupby(["axis", "item", "model"]).mean()
    return (sums * np.where(sums.index.get_level_values("axis") == "JamC-QA", 100, 1)).unstack()


@pytest.fixture(scope="module")
def scores():
    table = pd.concat([judged(37, ("strict", "org/kind")), choices(40)])
    return table.assign(model_base=table["model"].map({"tuned": "base"}))


@pytest.fixture(scope="module")
def out(scores, tmp_path_factory):
    folder = tmp_path_factory.mktemp("poster")
    db = stored(folder, scores, choices(9, "JamC-QA (official)"))
    main([str(db), "-o", str(folder), "--no-figures", "--seed", "3", "--resamples", "1000"])
    return folder


def read(out, name, *index, folder="panel"):
    return pd.read_csv(out / folder / f"{name}.csv").set_index(list(index)).sort_index()


@pytest.mark.parametrize(
    ("folder", "absent"), [("panel", ""), ("judge-strict", "org/kind"), ("judge-org-kind", "strict")]
)
@pytest.mark.full
def test_means_and_the_composite_are_plain_arithmetic(scores, out, folder, absent):
    own = scores[scores["judge"] != absent]
    means = totals(own).groupby("axis").mean()
    means.loc["composite"] = means.loc[list("ABC")].sum() + means.loc["JamC-QA"] / 5
    assert read(out, "axes", "axis", "model", folder=folder)["mean"].to_dict() == pytest.approx(means.stack().to_dict())
    own = own[own["axis"] != "JamC-QA"]
    for name, keys, factor in (
        ("criteria", ["axis", "criterion", "model"], 1),
        ("themes", ["theme", "model"], 4),
        ("cultures", ["foreign_culture", "model"], 4),
    ):
        expected = own.groupby(keys)["score"].mean() * factor
        assert read(out, name, *keys, folder=folder)["mean"].to_dict() == pytest.approx(expected.to_dict())


@pytest.mark.full
def test_the_composites_interval_adds_the_variances_of_its_axes(scores, out):
    errors = totals(scores).groupby("axis").sem()
    errors.loc["JamC-QA"] /= 5
    found = read(out, "axes", "axis", "model").loc["composite"]
    expected = 2 * stats.t.ppf(0.975, 36) * np.sqrt((errors**2).sum())
    assert (found["ci_high"] - found["ci_low"]).to_dict() == pytest.approx(expected.to_dict(), rel=0.1)


@pytest.mark.full
def test_clustering_widens_the_composite_when_the_axes_repeat_each_other(tmp_path):
    a = judged(30, axes="A")
    copies = [a.assign(axis=axis, item=axis + a["item"]) for axis in "ABC"]
    db = stored(tmp_path, *copies, choices(30).assign(score=1))
    table = poster_parts.four_axes(panel_of(db, cluster="keyword", resamples=1000)).tables["axes"]
    widths = (table["ci_high"] - table["ci_low"]).groupby(table["axis"]).mean()
    assert widths["composite"] == pytest.approx(3 * widths["A"], rel=0.1)


def test_a_composite_weighs_the_axes_and_ranks_the_sum(scores):
    means = totals(scores).groupby("axis").mean()
    table = jcbench.composite(scores, {"A": 1, "B": -2}, total=True, resamples=50).table.set_index("model")
    expected = (means.loc["A"] - 2 * means.loc["B"]).sort_values(ascending=False)
    assert list(table.index) == list(expected.index) and list(table["mean"]) == pytest.approx(list(expected))
    assert list(table["rank"]) == [1, 2, 3, 4] and (table["ci_low"] < table["mean"]).all()
    with pytest.raises(jcbench.InputError, match="no axis 'D'"):
        jcbench.composite(scores, {"D": 1})


@pytest.mark.full
def test_tuning_matches_scipys_wilcoxon_and_statsmodels_holm(scores, out):
    found = read(out, "tuning", "axis", "criterion")
    assert set(zip(found["base"], found["tuned"], strict=True)) == {("base", "tuned")}
    assert found["p_holm"].to_numpy() == pytest.approx(multipletests(found["p_value"], method="holm")[1])
    for axis, criterion in [("A", "overall"), ("JamC-QA", "overall"), ("C", "対比の明確さ"), ("A-C", "overall")]:
        kept = scores[scores["axis"].isin(list("ABC") if axis == "A-C" else [axis])]
        wide = totals(kept if criterion == "overall" else kept[kept["criterion"] == criterion])
        gaps, row = wide["tuned"] - wide["base"], found.loc[axis, criterion]
        test = stats.wilcoxon(gaps, method="asymptotic")
        assert row["difference"] == pytest.approx(gaps.mean())
        assert row["effect_r"] == pytest.approx(np.sign(gaps.mean()) * abs(test.zstatistic) / np.sqrt(gaps.ne(0).sum()))
        assert row["ci_low"] < row["difference"] < row["ci_high"]
    assert found.loc[("A-C", "overall"), "p_value"] == pytest.approx(test.pvalue, rel=1e-6, abs=0)


@pytest.mark.full
def test_the_tests_across_models_and_discrimination_match_scipy(scores, out):
    tests, items = read(out, "model_tests", "axis"), read(out, "discrimination_by_item", "axis", "item")
    for axis, wide in totals(scores).groupby("axis"):
        columns = wide.to_numpy().T
        h, chi2 = stats.kruskal(*columns).statistic, stats.friedmanchisquare(*columns).statistic
        expected = [h, (h - 3) / (wide.size - 4), chi2, chi2 / (3 * len(wide))]
        assert list(tests.loc[axis, ["kruskal_h", "eta_squared", "friedman_chi2", "kendall_w"]]) == pytest.approx(
            expected
        )
        for key, row in wide[wide.nunique(axis=1) > 1].head(3).iterrows():
            expected = [stats.pearsonr(row, rest.mean()).statistic for rest in (wide.drop(key), wide)]
            assert list(items.loc[key, ["r_rest", "r_total"]]) == pytest.approx(expected)
    assert "ignores the pairing by item" in (out / "panel/README.md").read_text(encoding="utf-8")


def test_what_cannot_be_tested_is_empty_with_a_reason():
    items = discrimination(pd.DataFrame([[8, 9, 12], [9, 9, 9], [4, np.nan, 8], [5, 7, 9]]))
    assert list(items["r_rest"].isna()) == list(items["reason"].notna()) == [False, True, True, False]
    for rows, given in (([[1, 2, 3]], False), ([[2, 2, 2]] * 3, False), ([[1, 2], [3, 5]], True)):
        row = across_models(pd.DataFrame(rows))
        assert row["reason"] and "p_friedman" not in row and ("p_kruskal" in row) == given


@pytest.mark.full
def test_only_the_culture_with_few_items_is_flagged(out):
    flags = read(out, "cultures", "foreign_culture").groupby(["foreign_culture", "n_items"])["small_sample"].unique()
    assert {key: list(value) for key, value in flags.items()} == {("西洋", 30): [False], ("韓国", 7): [True]}
    assert "Small sample: 韓国 has only 7 items" in (out / "panel/README.md").read_text(encoding="utf-8")


@pytest.mark.full
def test_the_commands_on_the_page_give_the_same_intervals(out, cli):
    page = (out / "judge-strict/README.md").read_text(encoding="utf-8")
    commands = [shlex.split(line) for line in page.splitlines() if line.startswith("jcbench")]
    for name, words in zip(["axes", "correlations", "tuning", "themes", "cultures"], commands, strict=True):
        theirs = pd.DataFrame(cli(*words[1:3], out / words[3], *words[4:], "--format", "json").json["table"])
        ours = pd.read_csv(out / "judge-strict" / f"{name}.csv")
        if "axis" in ours:
            ours = ours[ours["axis"] != "composite"]
            theirs.loc[theirs["axis"] == "JamC-QA", ["ci_low", "ci_high"]] *= 100
        for end in ("ci_low", "ci_high"):
            assert sorted(ours[end]) == pytest.approx(sorted(theirs[end])), name


@pytest.mark.full
def test_the_published_means_give_the_posters_correlations(shared, tmp_path):
    published, rows = pd.read_csv(shared / "data/poster/scores.csv"), []
    for model, *means, percent in published.itertuples(index=False):
        for axis, mean in zip("ABC", means, strict=True):
            rows += [(f"{axis}{n}", model, "j", axis, c, mean / 4 + n / 10, 1, 5) for n in (-1, 1) for c in "wxyz"]
        rows += [(f"Q{n}", model, "exact_match", "JamC-QA", "correct", int(n < percent), 0, 1) for n in range(100)]
    columns = ["item", "model", "judge", "axis", "criterion", "score", "scale_low", "scale_high"]
    panel = panel_of(stored(tmp_path, pd.DataFrame(rows, columns=columns)))
    table = poster_parts.correlations(panel).tables["correlations"].round(3)
    assert {(row.axis_a, row.axis_b): (row.rho, row.p_value_t) for row in table.itertuples()} == {
        ("A", "B"): (0.762, 0.028),
        ("B", "JamC-QA"): (0.857, 0.007),
        ("C", "JamC-QA"): (0.690, 0.058),
        ("A", "C"): (0.214, 0.610),
        ("A", "JamC-QA"): (0.548, 0.160),
        ("B", "C"): (0.333, 0.420),
    }


@pytest.mark.full
def test_gaps_stay_empty_and_figures_have_no_boxes(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("jcbench.figures.fonts.installed", list)
    monkeypatch.setattr("poster_tables.folder_names", lambda _: {})  # drawing is slow, so the panel's folder alone
    table = pd.concat([judged(2), choices(2)]).replace({"model": {"weak": "弱い$_$"}}).assign(simulated=True)
    db = stored(tmp_path, table[(table["model"] != "other") | (table["axis"] != "B")])
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        main([str(db), "-o", str(tmp_path), "--resamples", "50", "--pair", "base=other"])
    axes = read(tmp_path, "axes", "model", "axis")
    assert axes.loc["other", "reason"].dropna().to_dict() == {"B": "no scores", "composite": "no scores on B"}
    assert axes["mean"].isna().sum() == 2 and axes["simulated"].all()
    assert set(read(tmp_path, "tuning", "tuned").index) == {"other"}
    page, printed = (tmp_path / "panel/README.md").read_text(encoding="utf-8"), capsys.readouterr().out
    assert (
        "saved as SVG only: axes, criteria, themes, cultures" in page and "simulated" in page and "simulated" in printed
    )
    assert "other and base share no scored item on B" in printed
    assert [path.name for path in (tmp_path / "panel").glob("*.png")] == ["tuning.png"]  # the only one without it
    assert page.count(".svg)") == 4 and "(tuning.png)" in page
    assert "弱い$_$" in (tmp_path / "panel/axes.svg").read_text(encoding="utf-8")


@pytest.mark.full
@pytest.mark.parametrize(
    ("table", "left"),
    [
        (judged(1, axes="A", models=["base"]).drop(columns="theme"), {"criteria"}),
        (choices(2), set()),
    ],
)
def test_parts_without_data_are_skipped_and_leave_no_old_file(tmp_path, capsys, table, left):
    (tmp_path / "panel").mkdir()
    (tmp_path / "panel/tuning.csv").write_text("from an earlier run")
    main([str(stored(tmp_path, table)), "-o", str(tmp_path), *QUICK])
    always = {"axes", "model_tests", "discrimination", "discrimination_by_item"}
    assert {path.stem for path in (tmp_path / "panel").glob("*.csv")} == always | left
    printed = capsys.readouterr().out
    assert printed.count("Skipped") == 4 and "There is no composite" in printed


@pytest.mark.full
def test_a_judge_whose_totals_are_not_out_of_20_is_left_out(tmp_path):
    table = judged(2, ("fine", "ten", "three"))
    table.loc[table["judge"] == "ten", "scale_high"] = 10
    db = stored(tmp_path, table[(table["judge"] != "three") | (table["criterion"] != "簡潔性")], choices(2))
    panel = panel_of(db)
    assert panel.judges == ["fine"] and len(panel.notes) == 2
    assert panel_of(db, judges=["exact_match"]).axes == ["JamC-QA"]


@pytest.mark.parametrize(
    ("change", "arguments", "said"),
    [
        (lambda table: table.assign(language=table["theme"].map({"和": "ja", "美": "en"})), [], "edition (en, ja)"),
        (lambda table: table.assign(axis="D"), [], "no scored item has the axis"),
        (lambda table: table, ["--pair", "base=tund"], "Did you mean 'tuned'"),
        (None, [], "no such file"),
    ],
)
def test_bad_input_gets_one_message(tmp_path, cli, change, arguments, said):
    db = stored(tmp_path, change(judged(2))) if change else tmp_path / "absent.duckdb"
    ran = cli("script", "poster-tables", db, "-o", "out", *arguments)
    assert said in ran.err and (ran.code, ran.err.count("\n"), ran.out) == (2, 1, "") and not Path("out").exists()


def test_folder_names_are_safe_and_distinct():
    names = folder_names(["panel", "../up", "a/b", "a:b", "A/B", "..", "x" * 400]).values()
    assert len({name.casefold() for name in names} - {"panel"}) == 7
    assert all(Path(name).name == name and ":" not in name and len(name) < 100 for name in names)
