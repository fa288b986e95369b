"""Which items need a second look?"""

from .study import items

__all__ = ["items"]
