"""How a reply ended. litellm gives every provider's in OpenAI's shape, and calls any ending it does not know a stop."""

import json
from typing import Any

from ...spec.calls import Finish
from .lazy_litellm import litellm

_COMPLETE = ("stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "completed")
_CUT_OFF = ("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded", "pause_turn")
_REFUSED = ("content_filter", "refusal")


class RawReply:
    """A `logger_fn` for litellm, which keeps what the server sent before litellm translates it."""

    def __init__(self) -> None:
        self._sent: Any = None

    def __call__(self, details: dict[str, Any]) -> None:
        if isinstance(sent := details.get("original_response"), str) or hasattr(sent, "model_dump"):
            self._sent = sent

    def __deepcopy__(self, _: object) -> "RawReply":
        return self

    @property
    def body(self) -> dict[str, Any]:
        try:
            found = (
                self._sent.model_dump(warnings=False) if hasattr(self._sent, "model_dump") else json.loads(self._sent)
            )
        except (ValueError, TypeError):
            return {}
        return found if isinstance(found, dict) else {}


def with_thinking(text: str, thinking: str | None) -> str:
    """Providers, and litellm, move thinking to a field of its own. The raw reply is kept whole."""
    return f"<think>{thinking.replace('</think>', '< /think>')}</think>{text}" if thinking else text


def ending(*reasons: object) -> tuple[Finish, str | None]:
    """Given the server's finish reason and litellm's. A reply is complete only if each is known to say so."""
    names = [str(reason or "none").lower() for reason in reasons]
    if any(name in _REFUSED for name in names):
        return "refused", None
    if any(name in _CUT_OFF for name in names):
        return "truncated", None
    odd = [reason or "none" for reason, name in zip(reasons, names, strict=True) if name not in _COMPLETE]
    return ("error", f"the server ended the reply early (finish reason: {odd[0]})") if odd else ("ok", None)


def _first_choice(body: dict[str, Any]) -> dict[str, Any]:
    choices = body.get("choices")
    return choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}


def has_chunks(body: dict[str, Any]) -> bool:
    """Whether the content is a list, on which litellm fails for most providers."""
    message = _first_choice(body).get("message")
    return isinstance(message, dict) and isinstance(message.get("content"), list)


def _joined(chunks: Any, *keys: str) -> str:
    if isinstance(chunks, list):
        return "".join(_joined(chunk, *keys) for chunk in chunks)
    if isinstance(chunks, dict):
        return "".join(_joined(chunks.get(key), *keys) for key in keys)
    return chunks if isinstance(chunks, str) else ""


def as_response(body: dict[str, Any]) -> Any:
    """litellm's response for the body of a chat completion."""
    from litellm.utils import convert_to_model_response_object

    if has_chunks(body):
        message = (choice := _first_choice(body))["message"]
        kinds = [(chunk, isinstance(chunk, dict) and str(chunk.get("type"))) for chunk in message["content"]]
        thoughts = [chunk for chunk, kind in kinds if kind and kind.startswith(("think", "reason"))]
        message = message | {
            "content": _joined([chunk for chunk, _ in kinds if chunk not in thoughts], "text"),
            "reasoning_content": _joined(thoughts, "thinking", "reasoning", "text") or message.get("reasoning_content"),
            "refusal": _joined([chunk for chunk, kind in kinds if kind], "refusal") or message.get("refusal"),
        }
        body = body | {"choices": [choice | {"message": message}]}
    return convert_to_model_response_object(response_object=body, model_response_object=litellm().ModelResponse())


def outcome(response: Any, body: dict[str, Any]) -> tuple[Finish, str, str | None]:
    """`body` is what the server sent, where that is known."""
    if not response.choices:
        return "error", "", "the reply has no choices"
    choice = response.choices[0]
    message, extra = choice.message, getattr(choice, "provider_specific_fields", None) or {}
    thinking = getattr(message, "reasoning_content", None)
    text = with_thinking(message.content or "", thinking)
    fields = getattr(message, "provider_specific_fields", None) or {}
    if refusal := getattr(message, "refusal", None) or fields.get("refusal"):
        return "refused", text or refusal, None
    # A verdict that litellm asked of an older Claude as a tool call has been moved into the content.
    native = [body[key] for key in ("stop_reason", "stopReason") if body.get(key, "tool_use") != "tool_use"]
    native += [first.get("finish_reason")] if (first := _first_choice(body)) else []
    finish, error = ending(*native, *filter(None, [extra.get("native_finish_reason")]), choice.finish_reason)
    if finish == "ok" and message.content is None and not thinking:
        return "error", "", "the reply has no content"
    return finish, text, error
