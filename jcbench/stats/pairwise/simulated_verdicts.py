"""A panel's pairwise verdicts with known truth. Judge 0 is model 0, the one that is audited."""

from dataclasses import dataclass

import numpy as np

from ..estimate import FloatArray
from ..latent.identification import Kinship
from .verdicts import Verdicts


@dataclass(frozen=True)
class Contest:
    """Quality is in log-odds for a judge of slope 1. The noise is logistic, which the audit does not assume."""

    items: int = 100
    models: int = 6
    judges: int = 3
    answering: int = 1  # how many of the judges are also models
    span: float = 1.5  # of the other models' means
    lead: float = 1.0  # of model 0 over the best of them
    answer: float = 1.0  # standard deviation of a model's quality from item to item, which every judge sees
    own_spread: float = 1.0  # times that, for model 0
    skew: bool = False
    view: float = 0.5  # of a judge's own view of an answer, which holds in both orders
    shared_view: float = 0.0  # of a view that all the anchors share
    taste: float = 0.0  # of a judge's liking for a model
    slope: float = 1.0  # of judge 0; the others' is 1
    bias: float = 0.0
    panel_bias: float = 0.0  # the other judges', for their own models
    position: float = 0.5
    tie: float = 0.0
    both_orders: bool = True
    missing: float = 0.0

    @property
    def kinship(self) -> Kinship:
        judge = np.arange(self.judges)
        own = tuple((at,) if at < self.answering else () for at in range(self.judges))
        return Kinship(np.where(judge < self.answering, judge, self.models + judge), np.arange(self.models), own)


def draw(contest: Contest, seed: int) -> tuple[Verdicts, float]:
    """The verdicts, and the percentage points that the bias added to model 0's win rate under judge 0."""
    rng, c = np.random.default_rng(seed), contest
    means = np.append(c.span + c.lead, np.linspace(c.span, 0, c.models - 1))
    shape = (c.items, c.models, 1)
    error = (rng.gamma(2, size=shape) - 2) / -np.sqrt(2) if c.skew else rng.normal(size=shape)
    error[:, 0] *= c.own_spread
    audited = np.arange(c.judges) == 0
    seen = (means[:, None] + c.answer * error + c.shared_view * rng.normal(size=shape) * ~audited) * c.slope**audited
    seen += c.view * rng.normal(size=seen.shape) + c.taste * rng.normal(size=seen.shape[1:])
    seen[:, range(1, c.answering), range(1, c.answering)] += c.panel_bias

    item, first, second, judge = np.indices((c.items, c.models, c.models, c.judges)).reshape(4, -1)
    keep = (first != second) & (rng.random(len(item)) >= c.missing)
    if not c.both_orders:
        coin = rng.random((c.items, c.models, c.models, c.judges)) < 0.5
        keep &= coin[item, np.minimum(first, second), np.maximum(first, second), judge] == (first < second)
    item, first, second, judge = item[keep], first[keep], second[keep], judge[keep]
    liking = c.position * np.resize([1.0, 0.4, -0.6], c.judges)
    level = seen[item, first, judge] - seen[item, second, judge] + liking[judge] + rng.logistic(size=len(item))
    own = ((first == 0) * 1.0 - (second == 0)) * (judge == 0)

    def outcome(shift: float) -> FloatArray:
        return ((level + shift * own > c.tie) * 1.0 + (level + shift * own > -c.tie)) / 2

    same = np.zeros_like(item)
    verdicts = Verdicts(outcome(c.bias), item, first, second, judge, same, same, item, c.models, c.judges, c.items)
    return verdicts, float(100 * (verdicts.outcome - outcome(0.0)) @ own / max(np.abs(own).sum(), 1))
