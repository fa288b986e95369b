from .result import Result
from .selection import Selection


def power(
    selection: Selection,
    gap: float | None,
    bias: float | None,
    target: float | None,
    judge: str | None,
    prices: list[tuple[str, str]],
) -> Result:
    raise NotImplementedError
