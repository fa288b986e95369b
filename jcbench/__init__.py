"""How far can you trust your LLM judges? Agreement, self-preference and rankings, with intervals."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from .version import __version__ as __version__

if TYPE_CHECKING:
    from .api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """The public names load on first use, so that `jcbench --help` does not wait for pandas."""
        if name == "__all__" or not name.startswith("_"):
            public = {key: one for key, one in vars(_import_module(".api", __name__)).items() if key[0] != "_"}
            if name == "__all__" or name in public:
                return public.get(name, sorted(public))
        raise AttributeError(f"module 'jcbench' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
