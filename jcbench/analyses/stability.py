from .result import Result
from .selection import Selection


def stability(selection: Selection) -> Result:
    raise NotImplementedError
