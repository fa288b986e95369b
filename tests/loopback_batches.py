"""Anthropic's and OpenAI's batch APIs, for the loopback server."""

import json
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qs

from loopback import answered, failure


@dataclass
class Held:
    protocol: str
    requests: list  # each a custom id and a body
    metadata: dict = field(default_factory=dict)
    results: list | None = None
    state: str = "completed"  # once it has ended


class Batches:
    """A batch ends when it is first asked about, unless `stuck`. A Say with the status 408 expires."""

    def __init__(self, server):
        self.server, self.held, self.files, self.seen = server, {}, {}, []
        self.stuck = False
        self.create_failures = []  # for each coming `create`: a status, and whether the batch is made all the same
        self.page = 100  # of the list of batches
        self.queue = None  # how many requests OpenAI takes at once; its error gives `queue_tokens` as the limit
        self.queue_tokens = 900_000
        self.cancel_after = None  # how many of a batch's requests are run before someone cancels it
        server.batches = self

    def handle(self, method, path, headers, raw):
        (path, _, query), protocol = path.partition("?"), "anthropic" if "/messages/" in path else "openai"
        name = next(iter(re.findall(r"/((?:batch|file)_\w+)", path)), None)
        if name and name not in self.held | self.files:
            return 404, json.dumps(failure("no such batch")).encode()
        if path.endswith("/content"):
            return 200, self.files[name]
        if path.endswith("/results"):
            return 200, self._lines(self.held[name].results)
        if path.endswith("/files"):
            name = f"file_{len(self.files)}"
            self.files[name] = b"\n".join(re.findall(rb'^\{"custom_id".*$', raw, re.MULTILINE))
            reply = {"id": name, "object": "file"}
        elif method == "POST":
            status, made = self.create_failures.pop(0) if self.create_failures else (200, True)
            name = made and self._create(protocol, json.loads(raw))
            if status != 200:
                return status, json.dumps(failure(f"trouble with {headers.get('x-api-key')}")).encode()
            reply = self._described(name)
        elif name is None:
            names = [key for key in reversed(self.held) if self.held[key].protocol == protocol]
            after = parse_qs(query).get("after_id" if protocol == "anthropic" else "after")
            names = names[names.index(after[0]) + 1 :] if after else names
            page = names[: self.page]
            reply = {"data": [*map(self._described, page)], "has_more": page != names, "last_id": [None, *page][-1]}
        else:
            self._end(name)
            reply = self._described(name)
        return 200, json.dumps(reply).encode()

    def _create(self, protocol, body):
        if protocol == "anthropic":
            requests = [(row["custom_id"], row["params"]) for row in body["requests"]]
        else:
            rows = [*map(json.loads, self.files[body["input_file_id"]].split(b"\n"))]
            for row in rows:
                assert row["url"] == body["endpoint"] and ("input" in row["body"]) == row["url"].endswith("responses")
            requests = [(row["custom_id"], row["body"]) for row in rows]
        assert all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", key) for key, _ in requests)
        self.held[name := f"batch_{len(self.held)}"] = Held(protocol, requests, body.get("metadata", {}))
        queued = sum(len(batch.requests) for batch in self.held.values() if batch.results is None)
        if protocol == "openai" and self.queue is not None and queued > self.queue:
            self.held[name].results, self.held[name].state = [], "failed"
        return name

    @staticmethod
    def _lines(rows):
        return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()

    def _end(self, name):
        batch = self.held[name]
        if self.stuck or batch.results is not None:
            return
        batch.results, errors = [], []
        for place, (key, body) in reversed([*enumerate(batch.requests)]):
            if self.cancel_after is not None and place >= self.cancel_after:
                batch.state = "cancelled"
                if batch.protocol == "anthropic":
                    batch.results.append({"custom_id": key, "result": {"type": "canceled"}})
                elif place % 2:
                    errors.append({"custom_id": key, "response": None, "error": {"code": "batch_cancelled"}})
                continue
            seen, say, reply = answered(batch.protocol, body, self.server.behave)
            self.seen.append(seen)
            error = failure(say.text, say.kind or ("invalid_request_error" if say.status == 400 else None))
            if batch.protocol == "anthropic":
                result = {200: {"type": "succeeded", "message": reply}, 408: {"type": "expired"}}.get(say.status)
                batch.results.append({"custom_id": key, "result": result or {"type": "errored", "error": error}})
            elif say.status == 408:
                errors.append({"custom_id": key, "response": None, "error": {"code": "batch_expired"}})
            else:
                response = {"status_code": say.status, "body": reply if say.status == 200 else error}
                (batch.results if say.status == 200 else errors).append({"custom_id": key, "response": response})
        for kind, rows in (("out", batch.results), ("err", errors)):
            if rows:
                self.files[f"file_{kind}_{name}"] = self._lines(rows)

    def _described(self, name):
        batch = self.held[name]
        ended, size = batch.results is not None, len(batch.requests)
        if batch.protocol == "openai":
            out, err = (key if (key := f"file_{kind}_{name}") in self.files else None for kind in ("out", "err"))
            state = {"status": batch.state if ended else "in_progress", "output_file_id": out, "error_file_id": err}
            if batch.state == "failed":
                message = f"Enqueued token limit reached for m. Limit: {self.queue_tokens:,} enqueued tokens."
                state["errors"] = {"object": "list", "data": [{"code": "token_limit_exceeded", "message": message}]}
            return {"id": name, "object": "batch", "metadata": batch.metadata, **state}
        counts = {
            "processing": size * (not ended),
            "succeeded": size * ended,
            "errored": 0,
            "canceled": 0,
            "expired": 0,
        }
        url = f"{self.server.url}/v1/messages/batches/{name}/results" if ended else None
        state = {"processing_status": "ended" if ended else "in_progress", "request_counts": counts}
        return {"id": name, "type": "message_batch", "results_url": url, **state}
