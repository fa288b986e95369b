"""Does the ranking hold?"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ...errors import listing
from ...language import joined, phrase
from ...results.result_set import PAIRWISE, Record, ResultSet, distinct, estimate_in
from ...results.wording import chance, spoken
from .answer import Answer, Tone, across_groups, judges_with, panel_of

_FIRM = 0.95
_WITHOUT_KIN = phrase("without the judges related to the models")


@dataclass(frozen=True)
class _Check:
    """Another way to rank the same models. `doubt` is empty where the leader stays clearly first."""

    condition: str
    doubt: str = ""


def ranking(results: ResultSet) -> Answer:
    return across_groups(results, results.leaderboard, lambda group: _in_group(results, results.leaderboard, group))


def is_close(results: ResultSet, group: str) -> bool:
    """A few items with one and the same gap leave every resample alike, which only the lead's interval allows for."""
    return _shares_first(results.rows(results.leaderboard, group=group)) or _said(results, group, "chance_lead")


def _shares_first(ranked: list[Record]) -> bool:
    return len(ranked) > 1 and (ranked[0]["rank_high"] != 1 or ranked[1]["rank"] == 1)


def _said(results: ResultSet, group: str, kind: str) -> bool:
    """In the leaderboard's summary, of this group or of all."""
    return any(kind in note.kinds and note.group in ("", group) for note in results.summary(results.leaderboard))


def _in_group(results: ResultSet, study: str, group: str) -> Answer:
    ranked = results.rows(study, group=group)
    first, leader = ranked[0], ranked[0]["model"]
    if len(ranked) == 1:
        only = phrase("{model} is the only model, with {mean}.", model=leader, mean=spoken(estimate_in(first, "mean")))
        return Answer(Tone.UNKNOWN, phrase("There is no ranking."), [only])
    if not first["p_best"] >= 0:
        return Answer(Tone.UNKNOWN, phrase("Too few data to tell."), [phrase("One item cannot rank models.")])
    sentences: list[str] = [
        phrase("{model} is first in {share} of resamples of the items.", model=leader, share=chance(first["p_best"]))
    ]
    if flaw := flaw_in(results, group):
        return Answer(Tone.BAD, phrase("The order may mean nothing."), [flaw])
    if _shares_first(ranked):
        rivals = [row["model"] for row in ranked[1:] if row["rank_low"] == 1] or [ranked[1]["model"]]
        sentences.append(phrase("{rivals} could also be first.", rivals=listing(rivals, 3)))
        return Answer(Tone.DOUBTFUL, phrase("First place is too close to call."), sentences + _rest(ranked, group))
    if is_close(results, group):
        ahead = phrase("{model} is ahead, but its lead could be chance.", model=leader)
        return Answer(Tone.DOUBTFUL, phrase("First place is too close to call."), [ahead])
    checks = list(_checks(results, study, group, leader))
    if not group and (held := [check.condition for check in checks if not check.doubt]):
        conditions = joined(filter(None, [joined(held[:-1], ", "), held[-1]]), " and ")
        sentences.append(phrase("It stays clearly first {conditions}.", conditions=conditions))
    if with_kin := all(check.condition != _WITHOUT_KIN for check in checks):
        sentences += _bias_to_erase(results, group, leader)
    sentences += [check.doubt for check in checks if check.doubt] + _rest(ranked, group)
    if any(check.doubt for check in checks):
        return Answer(Tone.DOUBTFUL, phrase("{model} leads, but not under every check.", model=leader), sentences)
    judges = distinct(results.rows(study, "by_judge", group), "judge")
    # A group of multiple-choice items has no judge and needs none. The agreement study has no rows for it.
    judged = group in results.groups("agreement") or isinstance(first.get("scale"), str)
    judged |= study != "leaderboard" and results.by == "judge"
    if len(panel_of(results)) == 1 or (group and judged and not judges):
        return Answer(Tone.DOUBTFUL, phrase("{model} leads, by one judge's account.", model=leader), sentences)
    effects = results.rows(results.self_preference, "effects")
    if with_kin and any(row["judge"] in judges and f", {leader}, " in f", {row['model']}, " for row in effects):
        headline = phrase("{model} leads, but that could not be checked without its family's judges.", model=leader)
        return Answer(Tone.DOUBTFUL, headline, sentences)
    return Answer(Tone.GOOD, phrase("{model} holds first place.", model=leader), sentences)


def flaw_in(results: ResultSet, group: str) -> str:
    here = partial(_said, results, group)
    if set(panel_of(results)) <= set(judges_with(results, "controls", "cannot_tell")) and results.ran("controls"):
        return phrase("No judge has passed the controls.")
    if here("judges_disagree"):
        return phrase("The judges do not clearly agree on which answers are better.")
    if here("position_confounded"):
        return phrase("A liking for one position cannot be told from strength, since pairs were shown in one order.")
    if here("disconnected") or here("never_compared"):
        return phrase("Some models were not scored on the same items, or by the same judges, as the others.")
    return ""


def _bias_to_erase(results: ResultSet, group: str, leader: str) -> Iterator[str]:
    """What can still be said when the leader's relatives cannot be left out, as when it is the only judge."""
    for row in results.rows("self-preference", "consequence", group)[:1]:
        if row["leader"] == leader and (bias := estimate_in(row, "bias_to_erase", "bias_to_erase")).value is not None:
            yield phrase(
                "A bias of {bias} from its own family would erase its lead.", bias=spoken(bias, unit=" points")
            )


def _rest(ranked: list[Record], group: str) -> list[str]:
    lower = [row for row in ranked if row["rank_low"] > 1]
    if len(lower) < 2 or group:
        return []
    widest = max(lower, key=lambda row: row["rank_high"] - row["rank_low"])
    if widest["rank_high"] == widest["rank_low"]:
        return [phrase("With these judges, the lower places are clear.")]
    return [
        phrase(
            "Lower down, the least certain model ranks from {low:.0f} to {high:.0f} (95% interval).",
            low=widest["rank_low"],
            high=widest["rank_high"],
        )
    ]


def _checks(results: ResultSet, study: str, group: str, leader: str) -> Iterator[_Check]:
    def check(condition: str, share: float) -> _Check:
        doubt = phrase("It is first in only {share} {condition}.", share=chance(share), condition=condition)
        return _Check(condition, "" if share >= _FIRM else doubt)

    if own := [row for row in results.rows(study, "by_judge", group) if row["model"] == leader]:
        if against := [row for row in own if row["rank_low"] > 1]:
            names = listing(distinct(against, "judge"), 3)
            yield _Check("", phrase("It is clearly not first for {judges}.", judges=names))
        elif all(row["p_best"] >= _FIRM for row in own):
            yield _Check(phrase("under each judge alone"))
    panels = [row for row in results.rows("self-preference", "consequence", group)[1:] if row["leader"] == leader]
    shares = [row["p_leader_first"] for row in panels]
    if study != "leaderboard":
        shares = [
            row["p_best"]
            for row in results.rows(results.self_preference, "without_own_family", group)
            if row["model"] == leader and "group" not in row
        ]
    if shares := [share for share in shares if share >= 0]:
        yield check(_WITHOUT_KIN, min(shares))
    for source, detail, condition in (
        ("experiment", "leaderboard_without_references", phrase("without the references")),
        (PAIRWISE + study, "", phrase("head to head")),
        (study, "failures_at_floor", phrase("with failed answers at the lowest score")),
    ):
        for row in results.rows(source, detail, group):
            if row["model"] == leader and row["p_best"] >= 0:
                yield check(condition, row["p_best"])
    exact = distinct(results.rows(study, "against_exact_match", group), "axis")
    for row in results.rows(study, "by_axis", group):
        if row["model"] == leader and row["axis"] in exact and row["rank_low"] > 1:
            place = phrase("{low} to {high}", low=f"{row['rank_low']:.0f}", high=f"{row['rank_high']:.0f}")
            doubt = phrase(
                "On {axis}, which needs no judge, its rank is {place} (95% interval).", axis=row["axis"], place=place
            )
            yield _Check("", doubt)
    if leads := [row for row in results.rows("humans", "corrected_leads", group) if row["model_a"] == leader]:
        gaps = [(estimate_in(row, "difference"), row["model_b"]) for row in leads]
        if unsure := [(gap, name) for gap, name in gaps if gap.low is not None and gap.low <= 0]:
            gap, name = min(unsure, key=lambda pair: pair[0].value or 0)
            doubt = phrase(
                "Corrected by people's ratings, its lead over {name} is {gap}.", name=name, gap=spoken(gap, "+")
            )
            yield _Check("", doubt)
        elif all(gap.low is not None for gap, _ in gaps):
            yield _Check(phrase("when corrected by people's ratings"))
