"""Which items need a second look?"""

from .item_flags import items

__all__ = ["items"]
