"""One request to Django, from its middleware."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from ..._callers.labels import ENVIRON_NOTE, note_on_request, tag_span
from ..._guard import guard
from .exchange import AsyncChunks, Chunks, Exchange
from .reception import CLIENT_LEFT, Reception


def serve(get_response: Callable[[Any], Any], reception: Reception, request: Any) -> Any:
    exchange = _begin(reception, request)
    with exchange:
        response = get_response(request)
    return _follow(response, exchange)


async def serve_async(
    get_response: Callable[[Any], Any], reception: Reception, request: Any
) -> Any:
    exchange = _begin(reception, request)
    exchange.status = CLIENT_LEFT  # Django cancels the view when its client disconnects.
    with exchange:
        response = await get_response(request)
    return _follow(response, exchange)


def _begin(reception: Reception, request: Any) -> Exchange:
    sender, started = reception.identify_cgi(request.META), time.perf_counter()
    # Django logs a 4xx or 5xx after its middleware, with the request on the record.
    note_on_request(request, sender.caller)
    if "wsgi.input" in request.META:  # Under ASGI it holds plain values, and may be serialised.
        request.META[ENVIRON_NOTE] = sender.caller
    tag_span(sender.caller)

    def count(status: int) -> None:
        if reception.counter is not None:
            match = request.resolver_match
            template = f"/{match.route.removeprefix('^').removesuffix('$')}" if match else None
            reception.count(request.method, template, request.path_info, sender, status, started)

    return Exchange(sender, count)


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
