"""Sending one request to a model's address, or to one of its replicas."""

from typing import Any

from .endpoint import Endpoint
from .lazy_litellm import litellm

COOLDOWN = 10  # seconds that a failing replica is left alone


class Replicas:
    """Nothing here retries: on most routes litellm and the SDKs would, unseen and unpaced."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._routers: dict[str, Any] = {}

    async def send(self, arguments: dict[str, Any]) -> Any:
        model, key = self.endpoint.model, self.endpoint.key
        arguments = arguments | {"timeout": model.timeout, "max_retries": 0}
        if len(model.api_base) > 1:
            # The Router learns that a replica is silent only if its own timeout comes before the caller's.
            routed = {"model": "replicas", "timeout": 0.8 * model.timeout}
            return await self._router(arguments["model"]).acompletion(**arguments | routed)
        return await litellm().acompletion(api_base=next(iter(model.api_base), None), api_key=key, **arguments)

    def _router(self, model: str) -> Any:
        if model not in self._routers:
            shared = {"model": model, "api_key": self.endpoint.key, "max_retries": 0}
            self._routers[model] = litellm().Router(
                model_list=[
                    {"model_name": "replicas", "litellm_params": shared | {"api_base": address}}
                    for address in dict.fromkeys(self.endpoint.model.api_base)
                ],
                num_retries=0,
                max_fallbacks=0,
                allowed_fails=2,
                cooldown_time=COOLDOWN,
            )
        return self._routers[model]

    def close(self) -> None:
        while self._routers:
            self._routers.popitem()[1].retire()
