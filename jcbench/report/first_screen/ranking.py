"""Who wins, and under which other checks?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...errors import listing
from ...language import joined, phrase
from ...results.result_set import PAIRWISE, ResultSet, distinct, estimate_in
from ...results.wording import chance, spoken
from .answer import Answer, Tone, across_groups, judges_with, panel_of
from .citing import Place, cited

_FIRM = 0.95
_TABLES = {
    "bias_at_stake": "winner",
    "length_changes_winner": "pairs_with_length",
    "people_disagree": "by_people",
    "people_may_disagree": "by_people",
}


@dataclass(frozen=True)
class _Check:
    """Another way to rank the same models. `doubt` is empty where the leader stays clearly first."""

    condition: str
    doubt: str = ""


def who_wins(results: ResultSet) -> Answer:
    answer = across_groups(results, results.fair_ranking, lambda group: _in_group(results, group))
    if results.ran(results.fair_ranking):
        return answer
    pools = [note for note in results.summary(results.fair_ranking) if note.kind == "pools"]  # of one model each
    return replace(answer, sentences=[*pools, *answer.sentences], shown=len(pools) + 1)


def _in_group(results: ResultSet, group: str) -> Answer:
    notes = {note.kind: note for note in results.said(results.fair_ranking, group) if note.kind != "pools"}
    said: dict[str, str] = {kind: note.sentence for kind, note in notes.items()}
    for kind in said.keys() & _TABLES:
        said[kind] = cited(said[kind], Place(results.fair_ranking, table=_TABLES[kind]))
    sentences = list(said.values())
    if flaw := flaw_in(results, group):
        return Answer(Tone.BAD, phrase("The order may mean nothing."), [flaw])
    if "no_winner" in notes:
        return Answer(Tone.UNKNOWN, phrase("First place is open."), sentences)
    if "close_winner" in notes:
        return Answer(Tone.DOUBTFUL, phrase("First place is too close to call."), sentences)
    winner = str(notes["winner"].values["model"])
    checks = list(_checks(results, results.leaderboard, group, winner))
    if "people_disagree" not in notes:  # which gives people's verdict already
        checks += _corrected_by_people(results, group, winner)
    if not group and (held := [check.condition for check in checks if not check.doubt]):
        conditions = joined(filter(None, [joined(held[:-1], ", "), held[-1]]), " and ")
        sentences.append(phrase("It stays clearly first {conditions}.", conditions=conditions))
    against = [check.doubt for check in checks if check.doubt]
    reasons = [said[kind] for kind in ("people_disagree", "length_changes_winner", "too_few_to_lead") if kind in said]
    sentences = list(dict.fromkeys([*(reasons + against)[:1], *sentences, *against]))
    judges = {row["judges"] for row in results.rows(results.fair_ranking, "pairs", group)}
    if "people_disagree" in notes:
        other = notes["people_disagree"].values["model"]
        headline = phrase("{model} with the judges, but {other} with people.", model=winner, other=other)
    elif "length_changes_winner" in notes:
        headline = phrase("{model}, but not at equal length.", model=winner)
    elif "too_few_to_lead" in notes or against:
        headline = phrase("{model} leads, but not under every check.", model=winner)
    elif len(judges) == 1 and judges <= set(panel_of(results)):
        headline = phrase("{model} leads, by one judge's account.", model=winner)
    else:
        return Answer(
            Tone.GOOD, phrase("{model}, whatever the judges add for their families.", model=winner), sentences
        )
    return Answer(Tone.DOUBTFUL, headline, sentences)


def flaw_in(results: ResultSet, group: str) -> str:
    kinds = {note.kind for note in results.said(results.leaderboard, group)}
    if set(panel_of(results)) <= set(judges_with(results, "controls", "cannot_tell")) and results.ran("controls"):
        return phrase("No judge has passed the controls.")
    if "judges_disagree" in kinds:
        return phrase("The judges do not clearly agree on which answers are better.")
    if "position_confounded" in kinds:
        return phrase("A liking for one position cannot be told from strength, since pairs were shown in one order.")
    return ""


def _checks(results: ResultSet, study: str, group: str, leader: str) -> Iterator[_Check]:
    def check(condition: str, share: float, place: Place) -> _Check:
        doubt = phrase("It is first in only {share} {condition}.", share=chance(share), condition=condition)
        return _Check(condition, "" if share >= _FIRM else cited(doubt, place))

    if own := [row for row in results.rows(study, "by_judge", group) if row["model"] == leader]:
        if against := [row for row in own if row["rank_low"] > 1]:
            names = listing(distinct(against, "judge"), 3)
            doubt = phrase("It is clearly not first for {judges}.", judges=names)
            yield _Check("", cited(doubt, Place(study, table="by_judge")))
        elif all(row["p_best"] >= _FIRM for row in own):
            yield _Check(phrase("under each judge alone"))
    for source, detail, condition in (
        ("experiment", "leaderboard_without_references", phrase("without the references")),
        (PAIRWISE + study, "", phrase("head to head")),
        (study, "failures_at_floor", phrase("with failed answers at the lowest score")),
    ):
        for row in results.rows(source, detail, group):
            if row["model"] == leader and row["p_best"] >= 0:
                yield check(condition, row["p_best"], Place(source, table=detail))
    exact = distinct(results.rows(study, "against_exact_match", group), "axis")
    for row in results.rows(study, "by_axis", group):
        if row["model"] == leader and row["axis"] in exact and row["rank_low"] > 1:
            place = phrase("{low} to {high}", low=f"{row['rank_low']:.0f}", high=f"{row['rank_high']:.0f}")
            doubt = phrase(
                "On {axis}, which needs no judge, its rank is {place} (95% interval).", axis=row["axis"], place=place
            )
            yield _Check("", cited(doubt, Place(study, table="by_axis")))


def _corrected_by_people(results: ResultSet, group: str, leader: str) -> Iterator[_Check]:
    if leads := [row for row in results.rows("humans", "corrected_leads", group) if row["model_a"] == leader]:
        gaps = [(estimate_in(row, "difference"), row["model_b"]) for row in leads]
        if unsure := [(gap, name) for gap, name in gaps if gap.low is not None and gap.low <= 0]:
            gap, name = min(unsure, key=lambda pair: pair[0].value or 0)
            doubt = phrase(
                "Corrected by people's ratings, its lead over {name} is {gap}.", name=name, gap=spoken(gap, "+")
            )
            yield _Check("", cited(doubt, Place("humans", "humans-corrected", "corrected_leads")))
        elif all(gap.low is not None for gap, _ in gaps):
            yield _Check(phrase("when corrected by people's ratings"))
