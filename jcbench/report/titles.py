"""What the report calls each study and each of its tables."""

from ..language import Phrase, phrase

# The question that a study answers, and its name in the list of contents.
STUDIES = {
    "agreement": (phrase("Do the judges agree?"), phrase("Agreement")),
    "self-preference": (phrase("Does a judge favour its own model?"), phrase("Self-preference")),
    "leaderboard": (phrase("Which model is best?"), phrase("Leaderboard")),
    "controls": (phrase("Can the judges judge at all?"), phrase("Controls")),
    "experiment": (phrase("What changes when the judges are shown something else?"), phrase("Experiments")),
    "correlation": (phrase("Do different measures rank the models alike?"), phrase("Correlations")),
    "compare": (phrase("Did tuning help?"), phrase("Base and tuned")),
    "length": (phrase("Do the judges reward length?"), phrase("Length")),
    "stability": (phrase("Does a judge agree with itself?"), phrase("Stability")),
    "position": (phrase("Does the order of two answers sway a judge?"), phrase("Position")),
    "pairwise-leaderboard": (phrase("Which model wins head to head?"), phrase("Head to head")),
    "pairwise-self-preference": (
        phrase("Does a judge favour its own model head to head?"),
        phrase("Self-preference, head to head"),
    ),
    "humans": (phrase("Do the judges score as people do?"), phrase("People")),
    "power": (phrase("How large should the next study be?"), phrase("The next study")),
    "items": (phrase("Which items need a second look?"), phrase("Items")),
    "probe": (phrase("Which words do the masked models know?"), phrase("Lexical probe")),
}

_DETAILS = {
    "pairs": phrase("Each pair of judges"),
    "judges": phrase("Each judge's leniency, and agreement without it"),
    "within_models": phrase("Agreement within models"),
    "relatives": phrase("Who is related to whom"),
    "effects": phrase("Own and family effects"),
    "placebos": phrase("Placebos: the same estimate for unrelated models"),
    "simpler_measures": phrase("Simpler measures, which raise false alarms when the own model is the best"),
    "by_criterion": phrase("By criterion"),
    "by_axis": phrase("By axis"),
    "by_judge": phrase("By judge"),
    "against_people": phrase("With people as the only reference"),
    "consequence": phrase("The leader under other panels"),
    "without_own_family": phrase("Leaderboards without the judges' own families"),
    "reference_overlap": phrase("Overlap with the reference answers"),
    "broken_answers": phrase("Broken answers"),
    "with_and_without_broken": phrase("Results with and without broken answers"),
    "failures_at_floor": phrase("With failed answers at the lowest score"),
    "against_exact_match": phrase("The judged order against the multiple-choice order"),
    "leaderboard_without_references": phrase("The leaderboard without references"),
    "leaderboard_with_references": phrase("The same answers, judges and criteria, with references"),
    "without_references_by_judge": phrase("Without references, by judge"),
    "means": phrase("The means"),
    "reliability": phrase("Each axis's reliability"),
    "leniency": phrase("How far above people each judge scores"),
    "between_people": phrase("People against each other"),
    "beside_people": phrase("Each judge in a person's place"),
    "annotator_test": phrase("The alternative annotator test"),
    "annotator_test_by_person": phrase("The alternative annotator test, by person"),
    "corrected_means": phrase("Means corrected by people's ratings"),
    "corrected_leads": phrase("The leader's corrected leads"),
    "raw_slopes": phrase("Points for twice the length, with no allowance for quality"),
    "over_limit": phrase("Conciseness within and over the length limit"),
    "answers_over_limit": phrase("The answers that are over their limit"),
    "statistics": phrase("Every statistic, with its interval"),
    "rankings": phrase("The leaderboard of each repeat"),
    "components": phrase("Where the scores' variance comes from"),
    "curve": phrase("Power by the number of items"),
    "gaps": phrase("Differences between the controls"),
    "against_ordinary": phrase("Each arm against the ordinary judgments"),
    "by_model": phrase("By model"),
    "counting_failures": phrase("With failed verdicts counted as wrong"),
    "head_to_head": phrase("Win rates, pair by pair"),
    "win_rates": phrase("The own model's plain win rate, by its judge and by the others"),
    "rewordings": phrase("The rewordings"),
}


def detail_title(name: str) -> Phrase:
    return _DETAILS.get(name) or phrase(name.replace("_", " ").capitalize())
