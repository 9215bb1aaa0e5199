"""Middleware for Django: put `agent_telemetry.http.django.CallerMiddleware` first in MIDDLEWARE.

Its settings are AGENT_TELEMETRY_COUNTER (a RequestCounter, or the dotted path of one) and
AGENT_TELEMETRY_HEADER_PREFIX.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from asgiref.sync import iscoroutinefunction, markcoroutinefunction
from django.conf import settings
from django.utils.module_loading import import_string

from .._callers.failures import note_on_request
from .._callers.spans import tag_span
from .._guard import guard
from ._counting import IdentifiedHeaders
from ._exchange import AsyncChunks, Chunks, Exchange
from ._serving import CLIENT_LEFT, RequestReader
from ._wire import DEFAULT_PREFIX

__all__ = ["CallerMiddleware"]


class CallerMiddleware:
    """Binds each request's caller, names it on the active span, and feeds the counter."""

    sync_capable = async_capable = True

    def __init__(self, get_response: Callable[[Any], Any]) -> None:
        self.get_response = get_response
        counter = getattr(settings, "AGENT_TELEMETRY_COUNTER", None)
        self._reader = RequestReader(
            import_string(counter) if isinstance(counter, str) else counter,
            getattr(settings, "AGENT_TELEMETRY_HEADER_PREFIX", DEFAULT_PREFIX),
        )
        self._is_async = iscoroutinefunction(get_response)
        if self._is_async:
            markcoroutinefunction(self)

    def __call__(self, request: Any) -> Any:
        headers, started = self._reader.identify_cgi(request.META), time.perf_counter()
        # Django logs a 4xx or 5xx after its middleware, with the request on the record.
        note_on_request(request, headers.caller)
        tag_span(headers.caller)
        exchange = Exchange(
            headers, lambda status: self._count(request, headers.finished(started), status)
        )
        if self._is_async:
            return self._call_async(request, exchange)
        with exchange:
            response = self.get_response(request)
        return _follow(response, exchange)

    async def _call_async(self, request: Any, exchange: Exchange) -> Any:
        exchange.status = CLIENT_LEFT  # Django cancels the view when its client disconnects.
        with exchange:
            response = await self.get_response(request)
        return _follow(response, exchange)

    def _count(self, request: Any, headers: IdentifiedHeaders, status: int) -> None:
        if (counter := self._reader.counter) is not None:
            match = request.resolver_match
            template = f"/{match.route.removeprefix('^').removesuffix('$')}" if match else None
            counter.observe(request.method, template, request.path_info, headers, status)


def _follow(response: Any, exchange: Exchange) -> Any:
    """Count the response now, or a stream at its end, since that can still fail."""
    with guard("following a response"):
        exchange.status = response.status_code
        # A FileResponse runs no code of the application's, and wrapping it loses sendfile.
        if response.streaming and not getattr(response, "file_to_stream", None):
            stream = AsyncChunks if response.is_async else Chunks
            response.streaming_content = stream(response.streaming_content, exchange)
        else:
            exchange.finish()
    return response
