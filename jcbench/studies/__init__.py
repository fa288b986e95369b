"""A package for each study, which declares itself as `STUDY`. See docs/architecture.md for how to add one."""

import pkgutil
from functools import cache
from importlib import import_module

from .declaration import Study


@cache
def declared() -> dict[str, Study]:
    """By name, in the report's order."""
    found = [import_module(f"{__name__}.{one.name}").STUDY for one in pkgutil.iter_modules(__path__) if one.ispkg]
    return {study.name: study for study in sorted(found, key=lambda study: study.order)}
