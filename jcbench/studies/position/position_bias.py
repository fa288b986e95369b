"""Does the order of two answers sway a judge, and does it choose as people do?"""

from functools import partial

import numpy as np
import pandas as pd

from ...analysis.options import Options
from ...analysis.selection import Selection
from ...analysis.verdict_selection import Coded, on_verdicts, select_verdicts, without_verdicts
from ...errors import counted, listing
from ...language import Caution, Note, phrase
from ...results.result import Result, cells, frame
from ...results.wording import percent, reasons
from ...spec.dataset import HUMAN, Dataset
from ...stats.estimate import Estimate
from ...stats.pairwise.order import OrderEffects, order_effects
from ...stats.pairwise.shares import share

COLUMNS = ["judge", "consistency", "first_rate", "ci_low", "ci_high", "n_pairs"]
COLUMNS += ["consistency_low", "consistency_high", "tie_rate", "n_verdicts"]
_SHOWN = ["item", "criterion", "model_first", "model_second"]


def order_study(dataset: Dataset, options: Options) -> Result:
    if not dataset.has_verdicts:
        return without_verdicts("position", COLUMNS, dataset)
    selection = select_verdicts(dataset, options)
    people = pd.concat([selection.people, selection.scores[selection.scores["judge"].str.startswith(HUMAN)]])
    return on_verdicts("position", COLUMNS, selection, partial(_position, people))


def _position(people: pd.DataFrame, selection: Selection) -> Result:
    coded, rows, counts = Coded.of(selection), [], []
    effects: dict[str, OrderEffects] = {}
    measures: dict[str, dict[str, Estimate]] = {"repeat_consistency": {}, "accuracy": {}}
    for key, asked in selection.judgments.groupby("judge"):
        name = str(key)
        own = (coded.rows["judge"] == name).to_numpy()
        verdicts, choices = coded.verdicts.where(own), _choices(people[people["judge"] != name])
        found = effects[name] = order_effects(verdicts, coded.bootstrap)
        chosen = coded.rows[own].merge(choices, how="left", on=_SHOWN)["choice"].to_numpy(float)
        # Verdicts on one pair are not independent trials, so the counts are scaled to pairs.
        weight = np.isfinite(chosen) * len(np.unique(verdicts.pair)) / max(own.sum(), 1)
        right = np.nan_to_num(1 - np.abs(verdicts.outcome - chosen))
        measures["accuracy"][name] = share(right * weight, weight, verdicts.cluster, coded.bootstrap, "")
        measures["repeat_consistency"][name] = found.same_order
        rows.append(
            {"judge": name, **cells(found.first_rate, "first_rate"), "n_pairs": found.pairs, "n_verdicts": own.sum()}
            | _with_ends("consistency", found.consistency)
            | {"tie_rate": (verdicts.outcome == 0.5).mean() if own.any() else None}
        )
        counts.append({"judge": name, **_counting_failures(asked, choices)})

    table, notes = frame(rows, COLUMNS), list[Note]()
    for measure, estimates in measures.items():
        if any(estimate.value is not None for estimate in estimates.values()):
            table = table.join(pd.DataFrame([_with_ends(measure, estimate) for estimate in estimates.values()]))
    table = table.astype({name: float for name in table.columns if name != "judge" and not name.startswith("n_")})
    notes.append(
        Note(
            "method",
            "consistency is the share of pairs with the same verdict in both orders. first_rate is how often the "
            "first answer won in pairs seen both ways, ties aside.",
        )
    )
    if lone := [name for name, found in effects.items() if not found.pairs and found.first_rate.value is not None]:
        notes.append(
            Caution(
                "one_order",
                "{judges} saw each pair in one order, so first_rate is over all verdicts. It shows a bias only if "
                "the order was drawn at random.",
                judges=listing(lone),
            )
        )
    if (selection.judgments["status"] != "ok").any():
        notes.append(
            Caution(
                "failed_verdicts",
                "Failed verdicts are left out. counting_failures counts them as wrong, as LLMBar's tables do.",
            )
        )
    notes += reasons((name, found.consistency) for name, found in effects.items())
    notes += reasons((name, found.first_rate) for name, found in effects.items())
    summary = _leaning(effects) + _below_a_coin(measures["accuracy"])
    summary += _on_order(effects) + _on_accuracy(measures["accuracy"])
    details = {"counting_failures": pd.DataFrame(counts).astype({"consistency": float, "accuracy": float})}
    return Result("position", table, details, notes + coded.notes(), summary)


def _with_ends(name: str, estimate: Estimate) -> dict[str, float | None]:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def _swapped(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.rename(columns={"model_first": "model_second", "model_second": "model_first"})


def _choices(people: pd.DataFrame) -> pd.DataFrame:
    """For each pair in either order, 1 if more people chose the first answer and 0 if the second. Each has one vote."""
    votes = pd.concat([people, _swapped(people).assign(score=1 - people["score"])])
    mean = votes.groupby([*_SHOWN, "judge"])["score"].mean().groupby(_SHOWN).mean().round(9)
    return (mean[mean != 0.5] > 0.5).astype(float).rename("choice").reset_index()


def _counting_failures(asked: pd.DataFrame, choices: pd.DataFrame) -> dict[str, object]:
    """A failed verdict is wrong, and two failures agree (Zeng et al. 2024)."""
    asked = asked[[*_SHOWN, "repeat"]].assign(winner=asked["winner"].where(asked["status"] == "ok", ""))
    both = asked[asked["model_first"] < asked["model_second"]].merge(_swapped(asked), on=[*_SHOWN, "repeat"])
    same, known = both["winner_x"] == both["winner_y"], asked.merge(choices, on=_SHOWN)
    right = known["winner"] == known["model_first"].where(known["choice"] == 1, known["model_second"])
    return {"n_pairs": len(both), "n_same": int(same.sum()), "consistency": same.mean(), "accuracy": right.mean()}


def _leaning(effects: dict[str, OrderEffects]) -> list[Note]:
    """The judges whose interval excludes one half, the most swayed first."""
    rates = {name: found.first_rate for name, found in effects.items() if found.pairs}
    leaning = [name for name, rate in rates.items() if _side(rate)]
    names = listing(sorted(leaning, key=lambda name: -abs((rates[name].value or 0) - 0.5)), 6)
    template = "Order sways {count} of {judges}: {names}."
    judges = counted(len(rates), "judge")
    return [Note("judges_lean", template, count=len(leaning), judges=judges, names=names)] if leaning else []


def _below_a_coin(accuracy: dict[str, Estimate]) -> list[Note]:
    below = [name for name, found in accuracy.items() if _side(found) < 0]
    template = "A coin would match people's choice more often than {judges}."
    return [Caution("below_a_coin", template, judges=listing(below, 6))] if below else []


def _side(rate: Estimate) -> int:
    """Of one half, on which the whole interval lies; 0 if on neither."""
    return 0 if rate.low is None or rate.high is None else int(rate.low > 0.5) - int(rate.high < 0.5)


def _on_order(effects: dict[str, OrderEffects]) -> list[Note]:
    tested = {name: found for name, found in effects.items() if found.pairs}
    if not tested:
        return [Note("needs_data", "No pair has a verdict in both orders, which is what tells position from quality.")]
    return [_sentence(name, found) for name, found in tested.items()]


def _sentence(judge: str, found: OrderEffects) -> Note:
    rate = found.first_rate
    kept = Note(
        "position_bias",
        "{judge} keeps its verdict when the answers change places on {share} of {pairs}.",
        judge=judge,
        share=percent(found.consistency),
        pairs=counted(found.pairs, "pair"),
    )
    if rate.low is None or rate.high is None:
        return kept
    lean = (
        phrase("It leans to the first answer, which wins {rate}.", rate=percent(rate))
        if _side(rate) > 0
        else phrase("It leans to the second answer: the first wins {rate}.", rate=percent(rate))
        if _side(rate) < 0
        else phrase("The first answer wins {rate}, which is no clear lean.", rate=percent(rate))
    )
    return kept.then(lean)


def _on_accuracy(accuracy: dict[str, Estimate]) -> list[Note]:
    known = sorted(
        (name for name in accuracy if accuracy[name].value is not None), key=lambda n: -(accuracy[n].value or 0)
    )
    shares = listing(phrase("{judge} {share}", judge=name, share=percent(accuracy[name])) for name in known)
    return (
        [Note("accuracy_against_people", "The share of verdicts that match people's choice: {shares}.", shares=shares)]
        if known
        else []
    )
