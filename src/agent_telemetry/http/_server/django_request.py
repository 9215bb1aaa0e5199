"""Serving one request to Django."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from ..._callers.labels import ENVIRON_NOTE, note_on_request, tag_span
from ..._guard import guard
from .observer import CLIENT_LEFT, RequestIdentity, RequestObserver
from .streaming import AsyncChunks, Chunks, OpenRequest


def serve(
    get_response: Callable[[Any], Any],
    observer: RequestObserver,
    identity: RequestIdentity,
    request: Any,
) -> Any:
    """Get the response with the request's caller bound, and count the request once."""
    open_request = _begin(observer, identity, request)
    with open_request:
        response = get_response(request)
    return _follow(response, open_request)


async def serve_async(
    get_response: Callable[[Any], Any],
    observer: RequestObserver,
    identity: RequestIdentity,
    request: Any,
) -> Any:
    """Do what `serve` does, for an async `get_response`."""
    open_request = _begin(observer, identity, request)
    open_request.status = CLIENT_LEFT  # Django cancels the view when its client disconnects.
    with open_request:
        response = await get_response(request)
    return _follow(response, open_request)


def _begin(observer: RequestObserver, identity: RequestIdentity, request: Any) -> OpenRequest:
    """Name the caller on the request and on its span, and start timing the request."""
    started = time.perf_counter()
    # Django logs a 4xx or 5xx after its middleware, with the request on the record.
    note_on_request(request, identity.caller())
    # Under ASGI, `META` holds only plain values, and the program may serialise it.
    if "wsgi.input" in request.META:
        request.META[ENVIRON_NOTE] = identity.caller()
    tag_span(identity.caller())

    def count(status: int) -> None:
        if observer.counters:
            match = request.resolver_match
            template = f"/{match.route.removeprefix('^').removesuffix('$')}" if match else None
            observer.count(identity, request.method, template, request.path_info, status, started)

    return OpenRequest(identity, count)


def _follow(response: Any, open_request: OpenRequest) -> Any:
    """Count the request now, or at the end of a streamed response, which can still fail."""
    with guard("following a response"):
        open_request.status = response.status_code
        # A FileResponse runs no code of the application's, and wrapping it loses sendfile.
        if response.streaming and not getattr(response, "file_to_stream", None):
            stream = AsyncChunks if response.is_async else Chunks
            response.streaming_content = stream(response.streaming_content, open_request)
        else:
            open_request.finish()
    return response
