from .result import Result
from .selection import Selection


def items(selection: Selection) -> Result:
    raise NotImplementedError
