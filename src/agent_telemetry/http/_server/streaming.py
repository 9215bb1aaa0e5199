"""Following a WSGI or Django request through its steps: the call, then each streamed chunk."""

from __future__ import annotations

import sys
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from ..._callers.caller import Binding, serving, unbind
from ..._callers.labels import remember_failure
from ..._guard import guard
from .observer import RequestIdentity

_END_OF_BODY = (StopIteration, StopAsyncIteration)


class OpenRequest:
    """A request that has not ended yet. Each `with` block runs one step with the caller bound.

    A step that raises, or that reaches the end of the body, finishes the request.
    The steps run in the server's own context, never in a copy, so that the application's context
    variables live as they would without us.
    """

    def __init__(self, identity: RequestIdentity, count: Callable[[int], None]) -> None:
        self.status = 500  # Until a response says otherwise.
        self._caller = identity.caller()
        self._binding: Binding = identity
        self._count: Callable[[int], None] | None = count

    def __enter__(self) -> None:
        self._token = serving.set(self._binding)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._binding = serving.get()  # A generator may be inside a `bind_caller` of its own.
        unbind(self._token)
        if error is None:
            return
        if not isinstance(error, _END_OF_BODY):
            remember_failure(error, self._caller)
            if not _is_cancellation(error):
                self.status = 500
        self.finish()

    def finish(self) -> None:
        """Count the request, unless it has been counted already."""
        count, self._count = self._count, None
        if count is not None:
            with guard("counting a request"):
                count(self.status)


def _is_cancellation(error: BaseException) -> bool:
    """Tell whether the error is a cancellation, which Django uses when a client has left.

    Other errors that are no Exception, such as a worker's exit, count as failures.
    """
    cancelled = getattr(sys.modules.get("asyncio"), "CancelledError", GeneratorExit)
    return isinstance(error, (cancelled, GeneratorExit))


class Stream:
    """The base class of our wrappers around a streamed body."""

    def __init__(self, chunks: Any, request: OpenRequest) -> None:
        self._chunks, self._request = chunks, request

    def __getattr__(self, name: str) -> Any:
        # An outer middleware may read the body's attributes, such as a Django response's status.
        return getattr(object.__getattribute__(self, "_chunks"), name)

    def close(self) -> None:
        """Count the request and close the body. A server calls this even if the client left."""
        self._request.finish()  # First, since the client sees nothing of the clean-up.
        if hasattr(self._chunks, "close"):
            with self._request:
                self._chunks.close()


class Chunks(Stream, Iterator[bytes]):
    """An iterator that makes each chunk of a body with the caller bound."""

    def __next__(self) -> bytes:
        with self._request:
            chunk: bytes = next(self._chunks)
        return chunk


class AsyncChunks(Stream, AsyncIterator[bytes]):
    """An async iterator that makes each chunk of a body with the caller bound."""

    async def __anext__(self) -> bytes:
        with self._request:
            chunk: bytes = await anext(self._chunks)
        return chunk
