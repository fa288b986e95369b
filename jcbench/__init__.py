"""How far can you trust your LLM judges? Agreement, self-preference and rankings, with intervals."""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .version import __version__ as __version__

if TYPE_CHECKING:
    from .api import *  # noqa: F403

__all__ = [  # noqa: F405
    "InputError",
    "Result",
    "agreement",
    "answer_scores",
    "build_probe",
    "compare",
    "composite",
    "controls",
    "correlation",
    "draw_sheets",
    "experiment",
    "export",
    "humans",
    "import_scores",
    "items",
    "leaderboard",
    "length",
    "merge",
    "parse_reply",
    "plan",
    "position",
    "power",
    "probe",
    "reparse",
    "run",
    "run_probe",
    "selected_scores",
    "self_preference",
    "simulate",
    "snapshot",
    "sql",
    "stability",
    "status",
    "write_report",
]


def __getattr__(name: str) -> Any:
    """The public names load on first use, so that `jcbench --help` does not wait for pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'jcbench' has no attribute '{name}'")
    return getattr(import_module(".api", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


class _Package(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        """Importing a subpackage binds it here, and `probe` would then hide the study of the same name."""
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
