"""Middleware for Django: put `agent_telemetry.http.django.CallerMiddleware` first in MIDDLEWARE.

Its settings are AGENT_TELEMETRY_COUNTER (a RequestCounter, or the dotted path of one) and
AGENT_TELEMETRY_HEADER_PREFIX.
"""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from asgiref.sync import iscoroutinefunction, markcoroutinefunction
from django.conf import settings
from django.utils.module_loading import import_string

from .._caller import bind_caller, leave_note
from .._guard import guard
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
                stream = self._async_stream if response.is_async else self._stream
                chunks = response.streaming_content
                response.streaming_content = stream(request, visit, response.status_code, chunks)
            else:
                self._count(request, visit, response.status_code)

    def _stream(
        self, request: Any, visit: Visit, status: int, chunks: Iterator[bytes]
    ) -> Iterator[bytes]:
        try:
            while True:
                with bind_caller(visit.caller):
                    chunk = next(chunks, None)
                if chunk is None:
                    return
                yield chunk
        except Exception:
            status = 500
            raise
        finally:
            self._count(request, visit, status)

    async def _async_stream(
        self, request: Any, visit: Visit, status: int, chunks: AsyncIterator[bytes]
    ) -> AsyncIterator[bytes]:
        try:
            while True:
                with bind_caller(visit.caller):
                    chunk = await anext(chunks, None)
                if chunk is None:
                    return
                yield chunk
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
