"""Does any judge favour its own model, and by how much?"""

from collections.abc import Iterator
from dataclasses import replace

from ...errors import listing
from ...language import phrase
from ...results.result_set import PAIRWISE, Record, ResultSet, distinct
from .answer import Answer, Tone, across_groups, points, shown_by_experiment

_MOST_SPELT_OUT = 2
_CLEAR = ("favours_self", "inflated", "disfavours_self", "deflated")
# The first of these conclusions that any judge has decides the headline.
_HEADLINES = {
    "favours_self": (Tone.BAD, phrase("Yes.")),
    "inflated": (Tone.DOUBTFUL, phrase("Possibly.")),
    "disfavours_self": (Tone.DOUBTFUL, phrase("The bias found runs the other way.")),
    "deflated": (Tone.DOUBTFUL, phrase("None is shown to, and there may be a bias the other way.")),
    "inconclusive": (Tone.UNKNOWN, phrase("Neither shown nor ruled out.")),
    "not_identifiable": (Tone.UNKNOWN, phrase("These data cannot say.")),
    "negligible": (Tone.GOOD, phrase("Not by enough to matter, relative to this panel.")),
}


def self_preference(results: ResultSet) -> Answer:
    answer = across_groups(
        results, results.self_preference, lambda group: _in_group(results, results.self_preference, group)
    )
    told = shown_by_experiment(results, "label", phrase("Told that an answer is its own, {judge} adds {size}."))
    worded = phrase("For its own model's wording, {judge} adds {size}, though that may just be better writing.")
    shown = told + shown_by_experiment(results, "wording", worded)
    if shown and answer.tone > Tone.DOUBTFUL:  # a panel can miss what an experiment shows
        headline = phrase("In an experiment, yes." if told else "Possibly.")
        return Answer(Tone.DOUBTFUL, headline, [*shown, *answer.sentences], answer.listed)
    return replace(answer, sentences=[*answer.sentences, *shown])


def _in_group(results: ResultSet, study: str, group: str) -> Answer:
    own = results.rows(study, group=group)
    # A judge that is fair to itself may still favour the rest of its family.
    kin = [row for row in results.rows(study, "effects", group) if row["verdict"] in _CLEAR]
    kin = [row for row in kin if all((row["judge"], row["model"]) != (one["judge"], one["model"]) for one in own)]
    rows = sorted(own + kin, key=lambda row: (list(_HEADLINES).index(row["verdict"]), -abs(row["estimate"])))
    tone, headline = _HEADLINES[rows[0]["verdict"]]
    unit = " percentage points" if study.startswith(PAIRWISE) else " points"
    sentences = list(_clear([row for row in rows if row["verdict"] in _CLEAR], unit))
    if not (group and sentences):
        sentences += _unclear(rows, unit)
    tested = sum(row["verdict"] != "not_identifiable" for row in own)
    if rows[0]["verdict"] in _CLEAR and tested > 1 and not group:
        sentences.append(phrase("There is no correction for testing {count} judges.", count=tested))
    return Answer(tone, headline, sentences)


def _clear(rows: list[Record], unit: str) -> Iterator[str]:
    for row in rows[:_MOST_SPELT_OUT]:
        whose = phrase("its own answers") if row["effect"] == "own" else phrase("its relatives' answers")
        yield phrase(
            "{judge} gives {whose} {size} relative to the panel, beyond its tastes for other models."
            if row["verdict"].endswith("_self")
            else "{judge} gives {whose} {size} relative to the panel, extrapolated from very different models."
            if row["extrapolated"]
            else "{judge} gives {whose} {size} relative to the panel, but taste or style could explain that.",
            judge=row["judge"],
            whose=whose,
            size=points(row, unit),
        )
    if rest := [name for name in distinct(rows, "judge") if name not in distinct(rows[:_MOST_SPELT_OUT], "judge")]:
        yield phrase("Effects also show for {judges}.", judges=listing(rest, 3))


def _unclear(rows: list[Record], unit: str) -> Iterator[str]:
    """Only the conclusion that leads gets its numbers."""
    for conclusion in ("inconclusive", "not_identifiable", "negligible"):
        if not (some := [row for row in rows if row["verdict"] == conclusion]):
            continue
        first, judges, leads = some[0], listing(distinct(some, "judge"), 3), conclusion == rows[0]["verdict"]
        if conclusion == "inconclusive":
            yield phrase("For {judges} it is inconclusive, which does not mean unbiased.", judges=judges)
        elif conclusion == "negligible":
            yield phrase("For {judges} any bias is negligible.", judges=judges)
        elif leads:
            reason = first["reason"]
            if any(row["reason"] != reason for row in some):
                reason = phrase("{reason} (for {judge})", reason=reason, judge=first["judge"])
            yield phrase("For {judge} it cannot be measured: {reason}.", judge=judges, reason=reason)
        else:
            yield phrase("For {judges} it cannot be measured.", judges=judges)
        if leads and conclusion != "not_identifiable":
            yield phrase(
                "The estimate is {size}." if len(some) == 1 else "The largest estimate is {judge}'s, {size}.",
                judge=first["judge"],
                size=points(first, unit),
            )
