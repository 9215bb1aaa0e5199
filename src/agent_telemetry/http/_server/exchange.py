"""A request that runs in steps: the application's call, and then each chunk of a streamed body."""

from __future__ import annotations

import sys
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from ..._callers.caller import serving, unbind
from ..._callers.labels import remember_failure
from ..._guard import guard
from .counting import Sender

_END_OF_BODY = (StopIteration, StopAsyncIteration)


class Exchange:
    """`with exchange:` runs one step with the caller bound. The request is counted once.

    The steps run in the server's own context, never in a copy, so that the application's context
    variables live as they would without us.
    """

    def __init__(self, sender: Sender, count: Callable[[int], None]) -> None:
        self.status = 500  # Until a response says otherwise.
        self._caller, self._binding = sender.caller, sender.binding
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
        count, self._count = self._count, None
        if count is not None:
            with guard("counting a request"):
                count(self.status)


def _is_cancellation(error: BaseException) -> bool:
    """This is how Django ends a request whose client has left. A worker's exit is a failure."""
    cancelled = getattr(sys.modules.get("asyncio"), "CancelledError", GeneratorExit)
    return isinstance(error, (cancelled, GeneratorExit))


class Stream:
    """A streamed body, with each chunk made as a step of its exchange."""

    def __init__(self, chunks: Any, exchange: Exchange) -> None:
        self._chunks, self._exchange = chunks, exchange

    def __getattr__(self, name: str) -> Any:
        # An outer middleware may read the body's attributes, such as a Django response's status.
        return getattr(object.__getattribute__(self, "_chunks"), name)

    def close(self) -> None:
        """A body is closed even if the client left before its end."""
        self._exchange.finish()  # First, since the client sees nothing of the clean-up.
        if hasattr(self._chunks, "close"):
            with self._exchange:
                self._chunks.close()


class Chunks(Stream, Iterator[bytes]):
    def __next__(self) -> bytes:
        with self._exchange:
            chunk: bytes = next(self._chunks)
        return chunk


class AsyncChunks(Stream, AsyncIterator[bytes]):
    async def __anext__(self) -> bytes:
        with self._exchange:
            chunk: bytes = await anext(self._chunks)
        return chunk
