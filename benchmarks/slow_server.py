"""An OpenAI-protocol server on 127.0.0.1 that replies after a fixed delay, for the benchmarks of runs."""

import asyncio
import itertools
import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import get_context

from aiohttp import web

CRITERIA = ("accuracy", "completeness", "clarity")
_JUDGMENT = json.dumps(
    {name: {"reason": "It says what was asked, and is right. " * 3, "score": 4} for name in CRITERIA}
)


def _serve(listener: socket.socket, delay: float) -> None:
    numbers = itertools.count()

    async def complete(request: web.Request) -> web.Response:
        body = await request.read()
        await asyncio.sleep(delay)
        text = _JUDGMENT if b"<answer>" in body else f"Answer {next(numbers)}. " + "It is so, for this reason. " * 20
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        usage = {"prompt_tokens": 600, "completion_tokens": 120, "total_tokens": 720}
        return web.json_response(
            {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}
        )

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    web.run_app(app, sock=listener, print=None, access_log=None)


@contextmanager
def serving(delay: float) -> Iterator[str]:
    """Its address, while it runs in a process of its own."""
    with socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
        process = get_context("spawn").Process(target=_serve, args=(listener, delay), daemon=True)
        process.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        finally:
            process.kill()
