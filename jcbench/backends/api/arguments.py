"""A request as litellm's arguments."""

from typing import Any

from ...spec.calls import Request, tokens_in
from .endpoint import Endpoint
from .lazy_litellm import litellm

LINE_TOKENS = 128
_FEWEST_CACHED = 1024  # tokens


def continues_text(endpoint: Endpoint) -> bool:
    return bool(endpoint.model.api_base) and endpoint.provider in ("openai", "hosted_vllm")


def chat_only(endpoint: Endpoint) -> list[str]:
    """The settings, such as reasoning_effort, that act through a chat template, and so on no plain completion."""
    chat, plain = (
        litellm().get_supported_openai_params(endpoint.model_id, provider) or ()
        for provider in (endpoint.provider, "text-completion-openai")
    )
    return [name for name in endpoint.model.params if name in (*chat, "reasoning_effort") and name not in plain]


def offers_schemas(endpoint: Endpoint) -> bool:
    model, row = endpoint.model, endpoint.listing or {}
    if "response_format" in model.params or model.structured_output is not None:
        return "response_format" not in model.params and bool(model.structured_output)
    # For older Claudes litellm forces a tool call instead, whose keys cannot be Japanese.
    flag = "supports_native_structured_output" if endpoint.provider == "anthropic" else "supports_response_schema"
    return endpoint.provider == "hosted_vllm" or bool(row.get(flag))


def arguments(endpoint: Endpoint, request: Request, structured: bool) -> dict[str, Any]:
    model = request.model
    found = {"model": model.model, "messages": _messages(endpoint, request), **model.params}
    if request.plain and continues_text(endpoint):
        # Servers stop a plain completion after 16 tokens unless they are told otherwise.
        line = {"model": f"text-completion-openai/{endpoint.model_id}", "stop": ["\n"]}
        found = {name: value for name, value in found.items() if name not in chat_only(endpoint)}
        return {"max_tokens": LINE_TOKENS} | found | line
    if request.schema and structured:
        schema = {"name": "verdict", "strict": True, "schema": request.schema}
        found["response_format"] = {"type": "json_schema", "json_schema": schema}
    return found


def _messages(endpoint: Endpoint, request: Request) -> list[dict[str, Any]]:
    """Anthropic caches a prompt's fixed beginning only where it is marked. Others find it by themselves."""
    messages: list[dict[str, Any]] = [dict(message) for message in request.messages]
    text = messages[-1]["content"]
    fixed, rest = text[: request.fixed], text[request.fixed :]
    fewest = (endpoint.listing or {}).get("prompt_cache_min_tokens", _FEWEST_CACHED)
    if endpoint.provider == "anthropic" and rest.strip() and tokens_in(fixed) >= 0.75 * fewest:
        marked = {"type": "text", "text": fixed, "cache_control": {"type": "ephemeral"}}
        messages[-1]["content"] = [marked, {"type": "text", "text": rest}]
    return messages
