"""`bind_caller`, and what any binding does to an exception."""

import asyncio
import contextvars
import dataclasses
import gc
import logging
import sys
import weakref

import pytest
from fastapi import Depends, FastAPI
from fastapi.responses import StreamingResponse
from fastapi.testclient import TestClient

from agent_telemetry import AgentFilter
from agent_telemetry.http import Caller, asgi, bind_caller, current_caller, wsgi

CODEX = Caller("codex", "agent")


def test_it_nests_and_checks():
    with bind_caller(CODEX):
        with bind_caller(None):
            assert current_caller() is None
        assert current_caller() == CODEX
    with pytest.raises(TypeError, match="Caller"), bind_caller("codex"):
        pass
    with pytest.raises(ValueError, match="uninstrumented"), bind_caller(Caller("codex", "CANARY")):
        pass


@pytest.mark.parametrize(
    ("given", "bound"),
    [
        ("Codex", "codex"),
        ("claude", "claude-code"),
        ("CANARY", "other"),
        ([], "other"),
        (None, None),
    ],
)
def test_a_name_becomes_the_registrys(given, bound):
    with bind_caller(Caller(given, "ci")) as caller:
        assert caller == current_caller() == Caller(bound, "ci")


def test_it_decorates_a_function_that_calls_itself():
    @bind_caller(CODEX)
    def callers(depth):
        return [*(callers(depth - 1) if depth else []), current_caller()]

    assert callers(2) == [CODEX] * 3
    assert current_caller() is None


def rows():
    with bind_caller(CODEX):
        yield "a"
        yield "b"


def test_a_block_may_end_in_another_thread_of_a_framework():
    def dependency():
        with bind_caller(CODEX):
            yield

    app = FastAPI()
    app.get("/", dependencies=[Depends(dependency)])(lambda: StreamingResponse(rows()))
    assert TestClient(app).get("/").text == "ab"


def test_a_block_that_ends_in_another_context_ends_in_its_own_too():
    began, generator = contextvars.Context(), rows()
    began.run(next, generator)
    assert began.run(current_caller) == CODEX
    generator.close()
    assert began.run(current_caller) is None


def in_block(error):
    with bind_caller(CODEX):
        raise error


def in_wsgi(error):
    def app(environ, start_response):
        raise error

    wsgi.CallerMiddleware(app)({"HTTP_USER_AGENT": "codex-tui/1", "wsgi.file_wrapper": id}, None)


def in_asgi(error):
    async def app(scope, receive, send):
        raise error

    scope = {"type": "http", "headers": [(b"user-agent", b"codex-tui/1")]}
    contextvars.Context().run(asgi.CallerMiddleware(app)(scope, None, None).send, None)


@dataclasses.dataclass(frozen=True)
class FrozenError(Exception):
    left: int


def logged_caller():
    record = logging.LogRecord("app", 40, "", 0, "failed", (), sys.exc_info())
    AgentFilter(caller=True, patch_logging=False).filter(record)
    return record.ai_agent_caller_name


@pytest.mark.parametrize("serve", [in_block, in_wsgi, in_asgi])
@pytest.mark.parametrize("kind", [FrozenError, ValueError, asyncio.CancelledError])
def test_an_exception_passes_unchanged_and_its_late_line_names_the_caller(serve, kind):
    error = kind(0)
    before = dict(vars(error))
    try:
        serve(error)
    except BaseException as caught:
        assert (caught is error, vars(caught), logged_caller()) == (True, before, "codex")  # noqa: PT017
    else:
        pytest.fail("the exception was swallowed")


@pytest.mark.parametrize("serve", [in_block, in_wsgi, in_asgi])
def test_an_exception_is_not_kept_alive(serve):
    references = []

    def make():
        error = FrozenError(0)
        references.append(weakref.ref(error))
        return error

    with pytest.raises(FrozenError):
        serve(make())
    gc.collect()
    assert references[0]() is None


def test_a_later_exception_at_the_same_address_has_no_caller():
    def fail():
        raise ValueError

    callers = []
    for work in [bind_caller(CODEX)(fail), fail] * 50:
        try:
            work()
        except ValueError:
            callers.append(logged_caller())
    assert callers == ["codex", "none"] * 50
