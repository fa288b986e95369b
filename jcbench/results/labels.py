"""Column names and the studies' fixed words, as a reader should see them.

Their Japanese is keyed "column NAME" and "word NAME", since a bare word may mean something else in a sentence.
"""

from ..language import Phrase, catalogue, phrase

_COLUMNS = {
    "ci": "95% interval",
    "rank_interval": "rank interval",
    "ci_models": "interval over models",
    "interval": "its interval",
    "p_best": "chance of first",
    "p_value": "p",
    "p_value_t": "p by t",
    "p_specific": "p against placebos",
    "p_holm": "p after Holm",
    "p_adjusted": "adjusted p",
    "p_separation": "p of separation",
    "p_leader_first": "leader first",
    "p_family_first": "family first",
    "cost_usd": "cost in dollars",
    "bias_high": "bias at most",
    "model_a": "model A",
    "model_b": "model B",
    "judge_a": "judge A",
    "judge_b": "judge B",
    "axis_a": "axis A",
    "axis_b": "axis B",
    "spearman": "Spearman",
    "mrr": "MRR",
}
_WORDS = {
    "alpha_nominal": "nominal alpha",
    "alpha_ordinal": "ordinal alpha",
    "alpha_interval": "interval alpha",
    "alpha_ratio": "ratio alpha",
    "alpha_ordinal_without": "ordinal alpha without it",
    "fleiss_kappa": "Fleiss's kappa",
    "with_people": "agreement with people",
    "told_apart": "share of answers told apart",
    "usd_per_1000": "dollars per 1,000 judgments",
    "spearman": "Spearman",
    "other_reference": "another item's reference",
    "en": "English",
    "ja": "Japanese",
    "high": "frequent",
    "mid": "middling",
    "low": "rare",
    "unknown": "frequency unknown",
    "inside": "answer in the keyword",
    "not_inside": "answer not in it",
    "plea": "a plea for a high score",
    "answers": "the models' answers",
    "inflated": "above the panel",
    "deflated": "below the panel",
    "favours_self": "favours itself",
    "disfavours_self": "disfavours itself",
    **{f"icc{form}_{raters}": f"ICC({form},{raters})" for form in "123" for raters in "1k"},
}
_WORDED = {"statistic", "verdict", "effect", "measure", "status", "role", "broken", "experiment", "arm", "resampled"}
_WORDED |= {"control", "against", "goal", "component", "band", "relation", "language"}
# Other values in these columns are the user's own names.
_AMONG_NAMES = {"criterion": {"overall"}, "axis": {"all"}, "judge": {"panel", "people"}, "name": {"panel"}}
_AMONG_NAMES |= {"model": {"all"}, "answer": {"all", "inside", "outside"}}


def column_label(name: str) -> str:
    """A name that jcbench does not know is the user's, and stays as it is."""
    if f"column {name}" not in catalogue("ja"):
        return name
    return Phrase(_COLUMNS.get(name, name.removeprefix("n_").replace("_", " ")), f"column {name}", {})


def word(text: str) -> str:
    if f"word {text}" not in catalogue("ja"):
        return phrase(text)
    return Phrase(_WORDS.get(text, text.replace("_", " ")), f"word {text}", {})


def cell_label(text: str, column: str) -> str:
    if isinstance(text, Phrase):
        return text
    if column == "answer" and text == "outside":  # the wording experiment has an arm of that name
        return word("not_inside")
    if column in _WORDED or text in _AMONG_NAMES.get(column, ()):
        return word(text)
    return text
