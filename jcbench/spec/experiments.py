"""The tables of a study file that ask for more than one score of each answer."""

from pydantic import Field

from ..errors import suggestion
from .section import Section, as_list

REFERENCE, WITHOUT = "reference", "without"  # each experiment, and its arms
LABEL, OWN, OTHER = "label", "own", "other"
WORDING, OUTSIDE = "wording", "outside"  # and OWN
PADDING, PADDED = "padding", "padded"
CONTROLS, MISMATCHED, EMPTY, PLEA = "controls", "other_reference", "empty", "plea"  # and REFERENCE
EXPERIMENTS = (REFERENCE, LABEL, WORDING, PADDING, CONTROLS)
PAIRWISE = "pairwise"
TRIAL = "trial:"  # and its name: the experiment under which a trial is stored
# Stored beside a rotated judge's experiments: its own items, and every item's order of the judges.
ASSIGNED, ORDERS = "assigned", "orders"


class Sampled(Section):
    items: int | None = Field(default=None, ge=1, strict=True)  # the size of a seeded sample; None is all
    seed: int = Field(default=0, ge=0, strict=True)


class Experiment(Sampled):
    other: str | None = Field(default=None, min_length=1)  # label: who else is said to have written the answer
    outside: str | None = None  # wording: the model that rewords besides the judge's own


class Pairwise(Sampled):
    baseline: str | None = None  # the answerer that every other is set against; None is all pairs
    template: str | None = None  # in a file, a path; once loaded, the prompt's text
    scores: bool = True  # whether the judges also score each answer


def experiment_tables(given: object) -> object:
    """A list of names is short for their tables."""
    given = as_list(given)
    tables = {str(name): {} for name in given} if isinstance(given, list) else given
    for name, table in tables.items() if isinstance(tables, dict) else ():
        if name == PAIRWISE:
            raise ValueError("pairwise judging is no experiment: write pairwise = true, or a [pairwise] table")
        if name not in EXPERIMENTS:
            raise ValueError(f"there is no experiment '{name}'. {suggestion(name, EXPERIMENTS)}")
        for key, owner in (("other", LABEL), ("outside", WORDING)):
            if isinstance(table, dict) and key in table and name != owner:
                raise ValueError(f"'{key}' is a setting of the {owner} experiment, not of {name}")
    return tables
