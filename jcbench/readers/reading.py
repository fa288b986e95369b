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
    model: str | None = None
    labels: Mapping[str, float] = field(default_factory=dict)  # the score of each word, by its header_key
    lower_is_better: tuple[str, ...] = ()
    encoding: str | None = None
    replaces: bool = False  # whether it takes the place of an earlier import

    def __post_init__(self) -> None:
        if self.scale is not None and not (len(self.scale) == 2 and -np.inf < self.scale[0] < self.scale[1] < np.inf):
            raise InputError(
                f"{option('scale')} takes the lowest and then the highest score, as in {option('scale', (1, 5))}."
            )
        if self.off_scale not in ("refuse", "missing"):
            raise InputError(f"{option('off_scale')} takes 'refuse' or 'missing', not '{self.off_scale}'.")
        kinds = (self.wide or "judge").split(",")
        if not len(kinds) == len(set(kinds) & {"judge", "criterion", "model", "item", "repeat"}) <= 2:
            raise InputError(
                f"{option('wide')} takes 'judge', 'criterion' or 'model', or for headers of two parts, two of these, "
                f"'item' and 'repeat', as in 'judge,criterion'; not '{self.wide}'."
            )
        try:
            b"\0\0\0\0".decode(self.encoding or "utf-8", "replace")
        except (LookupError, ValueError):
            raise InputError(
                f"{option('encoding')} takes a name such as cp932 or gbk, not '{self.encoding}'."
            ) from None

    def check_names(self, source: str, role: str, count: int) -> None:
        if getattr(self, role) and count > 1:
            hint = f" To choose the panel of a study, write {option('judges')}." * (role == "judge")
            raise InputError(f"{source}: it names several {role}s, so {option(role)} cannot stand for them all.{hint}")
