"""Do the judges agree?"""

from ...errors import listing
from ...language import phrase
from ...results.result_set import ResultSet, distinct, estimate_in
from ...results.wording import spoken
from ...stats.estimate import Estimate
from ...studies.agreement.coefficients import RELIABLE, TENTATIVE
from .answer import Answer, Tone, across_groups, panel_of
from .citing import Place, cited


def agreement(results: ResultSet) -> Answer:
    if len(panel_of(results)) < 2:
        needs = phrase("Agreement needs two judges who scored the same answers.")
        return Answer(Tone.UNKNOWN, phrase("These data cannot say."), [needs])
    if not results.ran("agreement"):
        return _on_verdicts(results)
    return across_groups(results, "agreement", lambda group: _in_group(results, group))


def _on_verdicts(results: ResultSet) -> Answer:
    sentences = [phrase("Agreement on single answers is measured on scores, and these are pairwise verdicts.")]
    by_judge = Place(results.leaderboard, table="by_judge")
    firsts = [
        row for row in results.rows(results.leaderboard, "by_judge", "") if row["rank"] == 1 and "group" not in row
    ]
    if len(leaders := distinct(firsts, "model")) == 1:
        sentences.insert(0, cited(phrase("Every judge puts {model} first.", model=leaders[0]), by_judge))
    elif leaders:
        split = phrase("Single judges put different models first: {models}.", models=listing(leaders, 3))
        sentences.insert(0, cited(split, by_judge))
    return Answer(Tone.UNKNOWN, phrase("Not measured."), sentences)


def _in_group(results: ResultSet, group: str) -> Answer:
    rows = results.rows("agreement", group=group)
    alpha = estimate_in(next(row for row in rows if row["statistic"] == "alpha_ordinal"))
    if alpha.value is None:
        needs = phrase("Agreement needs two judges who scored the same answers on one scale, with scores that vary.")
        return Answer(Tone.UNKNOWN, phrase("These data cannot say."), [needs])
    sentences: list[str] = [phrase("Alpha is {alpha}.", alpha=spoken(alpha))]
    if not group:
        sentences.append(
            phrase("Alpha is their agreement on single answers: 0 is chance, 0.667 the usual minimum and 0.8 firm.")
        )
    tone, headline = _level(alpha)
    if results.says("identical_judges") and (tone is Tone.GOOD or (alpha.low is None and alpha.value == 1)):
        tone, headline = Tone.DOUBTFUL, phrase("Some judges give identical scores, which overstates agreement.")
    # Judges who differ only in leniency rank alike, and alpha alone would hide that.
    aside = estimate_in(next(row for row in rows if row["statistic"] == "icc3_1"))
    if tone < Tone.GOOD and aside.low is not None and alpha.high is not None and aside.low > max(alpha.high, 0):
        sentences.append(phrase("With differences in leniency set aside, it is {icc}.", icc=spoken(aside)))
        if aside.low >= TENTATIVE or tone is Tone.BAD:
            tone, headline = Tone.DOUBTFUL, phrase("Only once their differences in leniency are set aside.")
            headline = headline if aside.low >= TENTATIVE else phrase("Not enough to trust a single score.")
    pairs = [] if results.says("pairs_cut") else results.rows("agreement", "pairs", group)
    orders = [row for row in pairs if row["statistic"] == "model_ranking" and row["estimate"] <= 1]
    row = min(orders, key=lambda row: row["estimate"], default={"n_units": 0})
    least = estimate_in(row)
    # Three or four models have so few orders that the interval is a single point, or most of the range.
    if row["n_units"] > 4 and least.low is not None and (least.high or 0) - least.low < 1 and not group:
        alike = phrase(
            "Their orders of the models correlate at {rho}."
            if len(orders) == 1
            else "The two least alike orders of the models correlate at {rho}.",
            rho=spoken(least),
        )
        sentences.append(cited(alike, Place("agreement", table="pairs")))
    return Answer(tone, headline, sentences)


def _level(alpha: Estimate) -> tuple[Tone, str]:
    """By the interval, so that a lucky estimate earns nothing."""
    if alpha.low is None or alpha.high is None or (alpha.low <= 0 and alpha.high >= TENTATIVE):
        return Tone.UNKNOWN, phrase("Too few data to tell.")
    if alpha.low <= 0:
        return Tone.BAD, phrase("No.")
    if alpha.high < TENTATIVE:
        return Tone.DOUBTFUL, phrase("Not enough to trust a single score.")
    if alpha.low < TENTATIVE:
        return Tone.DOUBTFUL, phrase("To a degree, but perhaps not enough.")
    return Tone.GOOD, phrase("Yes.") if alpha.low >= RELIABLE else phrase("Fairly well.")
