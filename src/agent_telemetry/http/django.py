"""Middleware for Django: put `agent_telemetry.http.django.CallerMiddleware` first in MIDDLEWARE.

Its settings are AGENT_TELEMETRY_COUNTER (a RequestCounter, or the dotted path of one) and
AGENT_TELEMETRY_HEADER_PREFIX.
"""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from asgiref.sync import iscoroutinefunction, markcoroutinefunction
from django.conf import settings
from django.utils.module_loading import import_string

from .._caller import bind_caller, leave_note
from .._detection import guard
from ._serving import Reception, Visit, tag_span
from ._wire import DEFAULT_PREFIX

__all__ = ["CallerMiddleware"]


class CallerMiddleware:
    """Binds each request's caller, names it on the active span, and feeds the counter."""

    sync_capable = async_capable = True

    def __init__(self, get_response: Callable[[Any], Any]) -> None:
        self.get_response = get_response
        counter = getattr(settings, "AGENT_TELEMETRY_COUNTER", None)
        self._reception = Reception(
            import_string(counter) if isinstance(counter, str) else counter,
            getattr(settings, "AGENT_TELEMETRY_HEADER_PREFIX", DEFAULT_PREFIX),
        )
        self._is_async = iscoroutinefunction(get_response)
        if self._is_async:
            markcoroutinefunction(self)

    def __call__(self, request: Any) -> Any:
        visit = self._reception.identify_cgi(request.META)
        leave_note(request, visit.caller)  # Django logs a 4xx or 5xx after its middleware.
        tag_span(visit.caller)
        if self._is_async:
            return self._call_async(request, visit)
        response = None
        try:
            with bind_caller(visit.caller):
                response = self.get_response(request)
            return response
        finally:
            self._finish(request, visit, response)

    async def _call_async(self, request: Any, visit: Visit) -> Any:
        response = None
        try:
            with bind_caller(visit.caller):
                response = await self.get_response(request)
            return response
        finally:
            self._finish(request, visit, response)

    def _finish(self, request: Any, visit: Visit, response: Any) -> None:
        with guard:
            if response is None:
                self._count(request, visit, 500)
            # A FileResponse runs no code of the application's, and wrapping it loses sendfile.
            elif response.streaming and not getattr(response, "file_to_stream", None):
                stream = _async_stream if response.is_async else _stream
                counting = self._counting(request, visit, response.status_code)
                response.streaming_content = stream(response.streaming_content, visit, counting)
            else:
                self._count(request, visit, response.status_code)

    @contextmanager
    def _counting(self, request: Any, visit: Visit, status: int) -> Iterator[None]:
        """Counts a stream at its end, since it can still fail."""
        try:
            yield
        except Exception:
            status = 500
            raise
        finally:
            self._count(request, visit, status)

    def _count(self, request: Any, visit: Visit, status: int) -> None:
        if counter := self._reception.counter:
            with guard:
                match = request.resolver_match
                template = f"/{match.route.removeprefix('^').removesuffix('$')}" if match else None
                counter.observe(request.method, template, request.path_info, visit, status)


def _stream(
    chunks: Iterator[bytes], visit: Visit, counting: AbstractContextManager[None]
) -> Iterator[bytes]:
    with counting:
        while True:
            with bind_caller(visit.caller):
                chunk = next(chunks, None)
            if chunk is None:
                return
            yield chunk


async def _async_stream(
    chunks: AsyncIterator[bytes], visit: Visit, counting: AbstractContextManager[None]
) -> AsyncIterator[bytes]:
    with counting:
        while True:
            with bind_caller(visit.caller):
                chunk = await anext(chunks, None)
            if chunk is None:
                return
            yield chunk
