"""Who wins, what it would take to change that, and which judge is lacking, in words."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...analysis.relatives import Relatives
from ...errors import counted, listing
from ...language import Caution, Note, Phrase, phrase
from ...results.result import cells
from ...results.wording import spoken
from ...stats.bias_bounds import bias_bounds
from ...stats.estimate import Estimate
from ...stats.recusal import Recusal, bias_to_erase, recusal
from .contest import Contest

# Families whose models are commonly used as judges.
_JUDGES = {"google": "Gemini", "openai": "GPT", "anthropic": "Claude", "mistral": "Mistral", "deepseek": "DeepSeek"}


@dataclass(frozen=True)
class Winner:
    """`model` is None unless one model beats every other. `rival` is the next that could be ahead, or the second."""

    contenders: list[str]
    model: str | None = None
    rival: str | None = None
    lead: Estimate = field(default_factory=Estimate)

    @classmethod
    def of(cls, found: Recusal, models: list[str], ranked_only: bool = False) -> "Winner":
        ranks = found.ranks
        order = np.argsort(np.where(ranks.rank > 0, ranks.rank, np.inf), kind="stable").tolist()
        first, contenders = order[0], [models[at] for at in order if ranks.low[at] == 1]
        rivals = [at for at in order[1:] if at not in found.held and (ranks.rank[at] or not ranked_only)]
        leads = {at: found.pairs[first, at].difference for at in rivals}
        # A pair without a judge stands in the way only if no third model lies between the two.
        behind = [
            (lead.value or 0) > 1e-9 if lead.value is not None else ranks.low[at] > 1 for at, lead in leads.items()
        ]
        if not all(behind) or not (known := [at for at, lead in leads.items() if lead.value is not None]):
            return cls(contenders)
        rival = next((at for at in known if leads[at].side < 1), known[0])
        return cls(contenders, models[first], models[rival], leads[rival])

    def cells(self) -> dict[str, object]:
        return {"winner": self.model, "rival": self.rival, **cells(self.lead, "lead")}

    def in_words(self, unit: str, plain_leader: str, related: bool) -> Note:
        if self.model is None:
            return Note(
                "no_winner",
                "No model is shown to beat every other when no judge scores its own family. "
                "The contenders are {models}.",
                models=listing(self.contenders, 4),
            )
        lead = spoken(self.lead, "", unit)
        if self.lead.side < 1:
            lead = phrase("{lead}, which could be chance", lead=lead)
        return Note(
            "winner" if self.lead.side > 0 else "close_winner",
            "{model} is first, ahead of {rival} by {lead}. No judge is related to any of the models."
            if not related
            else "{model} stays first when no judge scores its own family: ahead of {rival} by {lead}."
            if self.model == plain_leader
            else "{model} is first when no judge scores its own family: ahead of {rival} by {lead}. With every "
            "judge's scores, {leader} is.",
            model=self.model,
            rival=self.rival,
            lead=lead,
            leader=plain_leader,
        )


def among_the_rest(found: Recusal, contest: Contest) -> list[Phrase]:
    """What a lone judge can still tell, whose own model has no rank."""
    rest = Winner.of(found, contest.models, ranked_only=True)
    if found.ranks.rank.all() or rest.lead.side < 1:
        return []
    template = "Of the models that have a rank, {model} is first, ahead of {rival} by {lead}."
    return [phrase(template, model=rest.model, rival=rest.rival, lead=spoken(rest.lead, "", contest.unit))]


def missing_judge(found: Recusal, contest: Contest, relatives: Relatives) -> list[Note]:
    names = contest.models
    pairs = [(names[a], names[b]) for (a, b), pair in found.pairs.items() if a < b and pair.difference.value is None]
    if not pairs:
        return []
    families = sorted({relatives.family[name] for pair in pairs for name in pair})
    unused = [name for family, name in _JUDGES.items() if family not in relatives.family.values()]
    fitting = unused or [name for family, name in _JUDGES.items() if family not in families]
    note = Caution(
        "pairs_without_judge",
        "No unrelated judge compares {count}: {pairs}. Add a judge from outside those models' families{example}.",
        count=counted(len(pairs), "pair"),
        pairs=listing((phrase("{a} and {b}", a=a, b=b) for a, b in pairs), 3),
        example=phrase(", such as {judge}", judge=fitting[0]) if fitting else "",
    )
    return [note]


def bias_at_stake(whole: Contest, relatives: Relatives) -> tuple[dict[str, Any], list[Note]]:
    """With every judge's scores: the leader, the bias that would make its lead, and the most that there can be."""
    ratings, kinship = whole.ratings, relatives.kinship(whole.judges, whole.models)
    nobody = np.zeros((ratings.models, ratings.judges), dtype=bool)
    leader = int(recusal(ratings, nobody, whole.bootstrap, whole.span).ranks.rank.argmin())
    favoured = whole.related(relatives)[ratings.model, ratings.judge] & (ratings.model == leader)
    # A verdict that is won is also not lost.
    needed = bias_to_erase(ratings, leader, favoured * (1.0 + whole.of_verdicts), whole.bootstrap, whole.span)
    judges = np.unique(whole.seats[ratings.judge[favoured]]).tolist()
    bounds = bias_bounds(whole.table(), kinship).shifts if needed.value is not None else {}
    own = [bound for shift, bound in bounds.items() if shift.judge in judges and leader in shift.models]
    highs = [bound.bias.high for bound in own if bound.bias.high is not None]
    most = max(highs) if own and len(highs) == len(own) else None
    row: dict[str, Any] = {"plain_leader": whole.models[leader], "bias_to_erase": needed.value}
    row |= {"bias_to_erase_low": needed.low, "bias_to_erase_high": needed.high, "bias_high": most}
    row["extrapolated"] = any(bound.extrapolated for bound in own)
    if needed.value is None:
        return row, []
    note = Note(
        "bias_at_stake",
        "With every judge's scores, it would take a bias of {needed:.2f}{unit} from {judges} to make all of "
        "{leader}'s lead; {bound}.",
        needed=needed.value,
        unit=phrase(whole.unit),
        judges=listing((whole.judges[judge] for judge in judges), 3),
        leader=whole.models[leader],
        bound=phrase("these data put no bound on it")
        if most is None
        else phrase(
            "the bias for that model is at most {most:.2f}, extrapolated from very different models"
            if row["extrapolated"]
            else "the bias for that model is at most {most:.2f}",
            most=max(most, 0),
        ),
    )
    return row, [note]
