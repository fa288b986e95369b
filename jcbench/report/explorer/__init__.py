"""Every answer with each judge's score and reason, for the page to filter and sort."""

from dataclasses import dataclass, replace

from ...analysis.selection import Selection
from ...analysis.verdict_selection import select_verdicts
from ...results.result_set import PAIRWISE, ResultSet
from ...spec.dataset import Dataset
from ...studies.inputs import Inputs
from .compared_pairs import compared_pairs
from .opinions import Entry
from .scored_answers import scored_answers

_BY_CHANCE = 6  # characters up to which a name may equal a text, as item 42 does the reference 42


@dataclass(frozen=True)
class Explorer:
    entries: list[Entry]  # the most disputed first, since the last are the first to be left out
    dataset: Dataset
    by: str | None
    texts: bool

    @property
    def names_quote_texts(self) -> bool:
        """As when a table's items are known only by their questions."""
        texts = self.dataset.items.reindex(columns=["prompt", "reference"]).astype("str")
        names = {name for entry in self.entries for name in (entry.item, entry.filters.get("group", ""))}
        return bool(texts.isin({name for name in names if len(name) > _BY_CHANCE}).any(axis=None))


def explorer_of(inputs: Inputs, results: ResultSet, texts: bool) -> Explorer | None:
    entries = scored_answers(_side_by_side(inputs.scores)) if "scores" in inputs.holds else []
    if inputs.holds[0] == "verdicts" or results.ran(PAIRWISE + "leaderboard"):
        entries += compared_pairs(_side_by_side(select_verdicts(inputs.dataset, inputs.options)))
    entries.sort(key=lambda entry: (-entry.dispute, entry.item, entry.models))
    return Explorer(entries, inputs.dataset, inputs.options.by, texts) if entries else None


def _side_by_side(selection: Selection) -> Selection:
    """Groups that would only part the judges or answers are left to the filters."""
    if selection.options.by in ("item", "model", "judge"):
        return replace(selection, options=replace(selection.options, by=None))
    return selection
