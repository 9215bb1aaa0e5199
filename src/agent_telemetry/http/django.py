"""Middleware for Django."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from asgiref.sync import iscoroutinefunction, markcoroutinefunction
from django.conf import settings
from django.utils.module_loading import import_string

from .._callers.wire import DEFAULT_PREFIX
from ._server.django_request import serve, serve_async
from ._server.reception import Middleware, Reception

__all__ = ["CallerMiddleware"]


class CallerMiddleware(Middleware):
    """Binds each request's caller, names it on the active span, and feeds the counter.

    Put `agent_telemetry.http.django.CallerMiddleware` first in `MIDDLEWARE`. It has two optional
    settings: `AGENT_TELEMETRY_COUNTER` (a counter, or the dotted path of one) and
    `AGENT_TELEMETRY_HEADER_PREFIX`.

    Args:
        get_response: The next middleware or the view, which Django passes.

    Raises:
        TypeError: If the counter has no `observe` method.
        ValueError: If the header prefix cannot start a header's name.
    """

    sync_capable: bool = True
    async_capable: bool = True

    def __init__(self, get_response: Callable[[Any], Any]) -> None:
        self.get_response: Callable[[Any], Any] = get_response
        counter = getattr(settings, "AGENT_TELEMETRY_COUNTER", None)
        self._reception = Reception(
            import_string(counter) if isinstance(counter, str) else counter,
            getattr(settings, "AGENT_TELEMETRY_HEADER_PREFIX", DEFAULT_PREFIX),
        )
        self._is_async = iscoroutinefunction(get_response)
        if self._is_async:
            markcoroutinefunction(self)

    def __call__(self, request: Any) -> Any:
        serving = serve_async if self._is_async else serve
        return serving(self.get_response, self._reception, request)
