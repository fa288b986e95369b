"""Chat requests and replies as those of OpenAI's Responses API, which alone serves some models."""

from typing import Any


def response_request(chat: dict[str, Any]) -> dict[str, Any]:
    body = {"input" if name == "messages" else name: value for name, value in chat.items()}
    if limit := body.pop("max_completion_tokens", None) or body.pop("max_tokens", None):
        body["max_output_tokens"] = limit
    if effort := body.pop("reasoning_effort", None):
        body["reasoning"] = effort if isinstance(effort, dict) else {"effort": effort}
    text = {"verbosity": body.pop("verbosity")} if "verbosity" in body else {}
    if form := body.pop("response_format", None):
        text["format"] = {"type": form["type"], **form.get("json_schema", {})}
    return body | ({"text": text} if text else {})


def chat_reply(response: dict[str, Any]) -> dict[str, Any]:
    messages = [item for item in response.get("output") or [] if item.get("type") == "message"]
    content = [part for item in messages if item.get("phase") != "commentary" for part in item.get("content") or []]
    reason = (response.get("incomplete_details") or {}).get("reason") or response.get("status")
    usage = response.get("usage") or {}
    return {
        "choices": [{"index": 0, "finish_reason": reason, "message": {"role": "assistant", "content": content}}],
        "usage": {
            "prompt_tokens": usage.get("input_tokens", 0),
            "completion_tokens": usage.get("output_tokens", 0),
            "total_tokens": usage.get("total_tokens", 0),
            "prompt_tokens_details": usage.get("input_tokens_details"),
        },
    }
