"""How a table is to be read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ..errors import InputError, option

Scale = tuple[float, float]


@dataclass(frozen=True)
class Reading:
    """What a table may not say for itself."""

    scale: Scale | None = None
    judge: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    off_scale: str = "refuse"
    sheet: str | None = None
    wide: str | None = None  # what the score columns of a wide table are
    prefix: str = ""  # of every item's id
    known_scale: Scale | None = None
    replaces: bool = False  # whether it takes the place of an earlier import

    def __post_init__(self) -> None:
        if self.scale is not None and not (len(self.scale) == 2 and -np.inf < self.scale[0] < self.scale[1] < np.inf):
            raise InputError(
                f"{option('scale')} takes the lowest and then the highest score, as in {option('scale', (1, 5))}."
            )
        if self.off_scale not in ("refuse", "missing"):
            raise InputError(f"{option('off_scale')} takes 'refuse' or 'missing', not '{self.off_scale}'.")
        if self.wide not in (None, "judge", "criterion", "model"):
            raise InputError(f"{option('wide')} takes 'judge', 'criterion' or 'model', not '{self.wide}'.")

    def check_judges(self, source: str, count: int) -> None:
        if self.judge and count > 1:
            raise InputError(f"{source}: it names several judges, so {option('judge')} cannot stand for them all.")
