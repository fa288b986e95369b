from .result import Result
from .selection import Selection


def humans(selection: Selection, epsilon: float | None) -> Result:
    raise NotImplementedError
