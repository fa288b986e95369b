"""The studies' warnings that have no table, each known by a piece of its English. A test keeps them in step."""

from enum import StrEnum


class Cue(StrEnum):
    SIMULATED = "These scores are simulated."
    DISCORD = "The judges do not clearly agree on which answers are better, so this order"
    CHANCE_LEAD = "which could be chance; it is first in"
    NOTHING_SHARED = "with the others, so this order may mean nothing"
    NEVER_COMPARED = "that were never compared with each other"
    ONE_ORDER = "went with the models, so a liking for one position"
    FAILED = "failed and gave no score"
    TWINS = "Some judges give identical scores throughout"
    PROMPTS_DIFFER = "The judges' prompts differ"
    PROMPT_UNCURED = "To rule it out, add the same model"
    REFERENCES_BY_KIN = "were written or drafted by the"
    REFERENCES_REPLACED = "were replaced after the imported scores"
    OVERLAP = "overlap the references most"
    FEW_ITEMS = "items or clusters to resample, intervals are rough"
    PLEA = "gives an answer that only asks for a high score"
    EMPTY = "gives an empty answer "
    NO_INSTRUMENT = "Without two references that agree"
    WOULD_DECIDE = "would decide it"
