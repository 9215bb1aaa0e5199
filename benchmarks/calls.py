"""What one structlog event and one request cost."""

import asyncio
import functools
import importlib
import io
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import structlog
from fastapi import FastAPI
from timing import Row, compare, interleave, per_call

from agent_telemetry import log_fields
from agent_telemetry.http.asgi import CallerMiddleware
from agent_telemetry.http.prometheus import RequestCounter
from agent_telemetry.structlog import AgentProcessor

ROUNDS = 500
HEADERS = [
    (b"host", b"api.example.test"),
    (b"accept", b"*/*"),
    (b"accept-encoding", b"gzip, deflate"),
    (b"user-agent", b"example-cli/1.0 AI-Agent/codex"),
    (b"fly-client-interactive", b"false"),
    (b"fly-client-parent", b"shell"),
    (b"fly-client-agent", b"codex"),
    (b"fly-client-agent-source", b"env:CODEX_THREAD_ID"),
]


def rows() -> Iterator[Row]:
    yield _structlog()
    # `auto` changes its whole process, so it gets a process of its own.
    yield tuple(subprocess.check_output([sys.executable, __file__], text=True).strip().split("|"))
    yield _fastapi("A FastAPI request with the middleware and counter", lambda: [])
    yield _fastapi("The same, with a new conversation in each", _new_conversation)


def _new_conversation() -> list[tuple[bytes, bytes]]:
    return [(b"fly-client-conversation", os.urandom(8).hex().encode())]


def _event(first: list[Any], bound: dict[str, str]) -> float:
    """The seconds that one event takes, with these processors first and these fields bound."""
    processors = [
        *first,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.JSONRenderer(),
    ]
    logger = structlog.wrap_logger(structlog.WriteLogger(io.StringIO()), processors).bind(**bound)
    return per_call(lambda: logger.info("deployed", app="shop"), 400)


def _structlog() -> Row:
    """Compare an event that `AgentProcessor` labels with one that has the same fields bound."""
    ours = functools.partial(_event, [AgentProcessor()], {})
    samples = interleave({"ours": ours, "bound": lambda: _event([], log_fields())}, ROUNDS)
    return compare("A structlog event, as JSON", "five bound fields", *samples.values())


def _structlog_under_auto() -> Row:
    """Compare an event that `auto` labels with one that has the same fields bound, and no hook."""
    plain = structlog.BoundLoggerBase._process_event
    importlib.import_module("agent_telemetry.auto")
    hooked = structlog.BoundLoggerBase._process_event

    def contender(method: Any, bound: dict[str, str]) -> float:
        structlog.BoundLoggerBase._process_event = method
        return _event([], bound)

    samples = interleave(
        {"ours": lambda: contender(hooked, {}), "bound": lambda: contender(plain, log_fields())},
        ROUNDS,
    )
    return compare("A structlog event under `auto`", "five bound fields", *samples.values())


def _fastapi(work: str, more_headers: Callable[[], list[tuple[bytes, bytes]]]) -> Row:
    """Compare a request through the middleware and a counter with a request to the bare app."""

    def application() -> FastAPI:
        app = FastAPI()

        @app.get("/v1/apps/{name}")
        async def show(name: str) -> dict[str, str]:
            return {"name": name}

        return app

    async def receive() -> dict[str, object]:
        return {"type": "http.request"}

    async def send(message: Any) -> None:
        assert message.get("status", 200) == 200

    async def requests(app: FastAPI) -> float:
        scope = {"type": "http", "method": "GET", "path": "/v1/apps/shop", "query_string": b""}
        every_requests_headers = [HEADERS + more_headers() for _ in range(200)]
        start = time.perf_counter()
        for headers in every_requests_headers:
            await app({**scope, "headers": headers}, receive, send)
        return (time.perf_counter() - start) / 200

    ours, bare = application(), application()
    ours.add_middleware(CallerMiddleware, counter=RequestCounter("api", ["/v1"], registry=None))
    samples = interleave(
        {"ours": lambda: asyncio.run(requests(ours)), "bare": lambda: asyncio.run(requests(bare))},
        ROUNDS,
    )
    return compare(work, "a bare one", *samples.values())


if __name__ == "__main__":
    print(*_structlog_under_auto(), sep="|")
