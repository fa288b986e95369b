from .result import Result
from .selection import Selection


def controls(selection: Selection) -> Result:
    raise NotImplementedError
