"""Ways to reach a model. Each imports its heavy libraries only when it is used."""

from ..spec.models import Model
from .protocol import Backend


def backend_for(name: str, model: Model) -> Backend:
    if model.is_local:
        from .local.local_backend import LocalBackend

        return LocalBackend(name, model)
    from .api.api_backend import ApiBackend

    return ApiBackend(name, model)
