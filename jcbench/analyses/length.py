from .result import Result
from .selection import Selection


def length(selection: Selection) -> Result:
    raise NotImplementedError
