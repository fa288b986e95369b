"""A server on 127.0.0.1 that speaks the OpenAI, Anthropic and Gemini protocols."""

import hashlib
import json
import re
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Seen:
    protocol: str
    model: str
    text: str
    body: dict
    key: str | None

    @property
    def answer(self):
        """The answer under judgment, if this is a judge's prompt."""
        found = re.search(r"<answer>\n(.*)\n</answer>", self.text, re.DOTALL)
        return found and found[1]

    @property
    def criteria(self):
        return re.findall(r'"([^"]+)": \{"reason"', self.text)


@dataclass
class Say:
    text: str | list | None = ""
    finish: str | None = "stop"  # stop, length or refusal; any other is sent as it is
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0.0
    thinking: str | None = None
    fault: str | None = None  # cut, trickle, garbage or empty
    kind: str | None = None  # a failure's type


def number(*parts):
    return int(hashlib.sha256(repr(parts).encode()).hexdigest()[:8], 16)


def score_for(judge, answer, criterion):
    """What the default judge gives: the answer's own quality, and a little of the judge's noise."""
    return min(5, max(1, 1 + number(answer) % 5 + (number(judge, answer, criterion) % 5 - 2) // 2))


def usual(seen):
    if seen.answer is None:
        return Say(f"Answer {number(seen.model, seen.text)}.")
    verdict = {name: {"reason": "ok", "score": score_for(seen.model, seen.answer, name)} for name in seen.criteria}
    return Say(json.dumps(verdict))


def _openai(seen, say):
    message = {"role": "assistant", "content": say.text}
    if say.finish == "refusal":
        message |= {"content": None, "refusal": say.text}
    if say.thinking:
        message["reasoning_content"] = say.thinking
    choice = {
        "index": 0,
        "message": message,
        "finish_reason": "stop" if say.finish == "refusal" else say.finish,
    }
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    return {
        "id": "c",
        "object": "chat.completion",
        "created": 1,
        "model": seen.model,
        "choices": [choice],
        "usage": usage,
    }


def _completion(seen, say):
    choice = {"index": 0, "text": say.text, "finish_reason": say.finish, "logprobs": None}
    return _openai(seen, say) | {"object": "text_completion", "choices": [choice]}


def _responses(seen, say):
    part = {"type": "output_text", "text": say.text, "annotations": []}
    part = {"type": "refusal", "refusal": say.text} if say.finish == "refusal" else part
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [part]}
    return {
        "id": "r",
        "object": "response",
        "created_at": 1,
        "model": seen.model,
        "status": {"stop": "completed", "refusal": "completed", "length": "incomplete"}.get(say.finish, say.finish),
        "incomplete_details": {"reason": "max_output_tokens"} if say.finish == "length" else None,
        "output": [{"type": "reasoning", "id": "t", "summary": []}, message],
        "usage": {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120},
    }


def _anthropic(seen, say):
    content = [{"type": "thinking", "thinking": say.thinking, "signature": "s"}] if say.thinking else []
    return {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": seen.model,
        "content": content + ([{"type": "text", "text": say.text}] if say.text else []),
        "stop_reason": {"stop": "end_turn", "length": "max_tokens", "refusal": "refusal"}.get(
            say.finish, "schema_enforcement_failed" if say.finish == "unenforced" else say.finish
        ),
        "stop_details": {"type": "schema_enforcement_failed"} if say.finish == "unenforced" else None,
        "usage": {"input_tokens": 100, "output_tokens": 20},
    }


def _gemini(seen, say):
    parts = [{"text": say.thinking, "thought": True}] if say.thinking else []
    candidate = {
        "content": {"role": "model", "parts": parts + ([{"text": say.text}] if say.text else [])},
        "finishReason": {"stop": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}.get(say.finish, say.finish),
    }
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120}
    return {"candidates": [candidate], "usageMetadata": usage}


def failure(message, kind=None):
    return {"type": "error", "error": {"type": kind or "api_error", "message": message}}


def answered(protocol, body, behave):
    """For a batch: what is said to one request, and the reply in the protocol's shape."""
    seen = Seen(protocol, body["model"], "\n".join(_texts(body)), body, None)
    say = behave(seen)
    shape = _anthropic if protocol == "anthropic" else _responses if "input" in body else _openai
    return seen, say, shape(seen, say)


class _NoBatches:
    def handle(self, *_):
        return 404, json.dumps(failure("not found")).encode()


def _texts(value):
    if isinstance(value, str):
        return [value]
    if isinstance(value, list):
        return [text for part in value for text in _texts(part)]
    keys = ("system", "system_instruction", "messages", "input", "contents", "content", "parts", "text", "prompt")
    return [text for key in keys if key in value for text in _texts(value[key])]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self._send(*self.server.batches.handle("GET", self.path, self.headers, b""))

    def do_POST(self):
        server, raw = self.server, self.rfile.read(int(self.headers["content-length"]))
        if re.search("/batches|/files", self.path):
            return self._send(*server.batches.handle("POST", self.path, self.headers, raw))
        body = json.loads(raw)
        gemini = re.search(r"models/([^:]+):generateContent", self.path)
        shape = _gemini if gemini else _anthropic if self.path.endswith("/messages") else _openai
        shape = _completion if "prompt" in body else _responses if self.path.endswith("/responses") else shape
        key = self.headers.get("x-api-key") or self.headers.get("x-goog-api-key")
        key = key or self.headers.get("authorization", "").removeprefix("Bearer ")
        seen = Seen(shape.__name__[1:], gemini[1] if gemini else body["model"], "\n".join(_texts(body)), body, key)
        with server.lock:
            server.seen.append(seen)
            server.busy[seen.model] += 1
            server.peak[seen.model] = max(server.peak[seen.model], server.busy[seen.model])
            say = server.behave(seen)
        time.sleep(say.delay)
        with server.lock:
            server.busy[seen.model] -= 1
        reply = shape(seen, say) if say.status == 200 else failure(say.text, say.kind)
        if say.fault == "empty":
            reply |= {"choices": [], "content": None}
        payload = b"<html>Bad gateway" if say.fault == "garbage" else json.dumps(reply).encode()
        return self._send(say.status, payload, say.headers, say.fault)

    def _send(self, status, payload, headers=None, fault=None):
        self.send_response(status)
        for name, value in {
            "content-type": "application/json",
            "content-length": len(payload),
            **(headers or {}),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        if fault == "trickle":
            for at in range(len(payload)):
                self.wfile.write(payload[at : at + 1])
                time.sleep(0.05)
        else:
            self.wfile.write(payload[: len(payload) // 2] if fault == "cut" else payload)
        self.close_connection = fault == "cut"

    def log_message(self, *_):
        pass


class Loopback(ThreadingHTTPServer):
    """Set `behave` to a function from a Seen request to what to Say."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.behave, self.seen, self.lock = usual, [], threading.Lock()
        self.busy, self.peak, self.batches = Counter(), Counter(), _NoBatches()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, client_address):
        """A client that gave up or was killed is part of some tests."""

    def close(self):
        self.shutdown()
        self.server_close()

    def taken(self):
        """The requests since the last look."""
        with self.lock:
            seen, self.seen = self.seen, []
        return seen
