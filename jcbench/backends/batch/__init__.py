"""The providers' batch APIs, which answer within a day at half the price."""

from ..api.api_backend import ApiBackend
from ..protocol import Backend
from .batch_api import BatchApi


def has_batch_api(backend: Backend) -> bool:
    if not isinstance(backend, ApiBackend):
        return False
    endpoint = backend.endpoint
    if endpoint.needs_responses_api and "/v1/batch" not in (endpoint.listing or {}).get("supported_endpoints", ()):
        return False
    return len(backend.model.api_base) <= 1 and endpoint.provider in ("anthropic", "openai")


def batch_api(backend: Backend) -> BatchApi | None:
    if not (isinstance(backend, ApiBackend) and has_batch_api(backend)):
        return None
    if backend.endpoint.provider == "anthropic":
        from .anthropic_api import AnthropicBatches

        return AnthropicBatches(backend)
    from .openai_api import OpenAiBatches

    return OpenAiBatches(backend)
