"""Middleware for Django."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from asgiref.sync import iscoroutinefunction, markcoroutinefunction
from django.conf import settings
from django.utils.module_loading import import_string

from .._callers.wire import DEFAULT_PREFIX
from ._server.django_request import serve, serve_async
from ._server.observer import BaseCallerMiddleware, RequestObserver

__all__ = ["CallerMiddleware"]


class CallerMiddleware(BaseCallerMiddleware):
    """Binds each request's caller, names the caller on the active span, and counts the request.

    Put `agent_telemetry.http.django.CallerMiddleware` first in `MIDDLEWARE`. The middleware has
    two optional settings. `AGENT_TELEMETRY_COUNTER` is a counter, the dotted path of a counter, or
    a list of either. `AGENT_TELEMETRY_HEADER_PREFIX` is `Fly` by default.

    Args:
        get_response: The next middleware or the view, which Django passes.

    Raises:
        TypeError: If a counter has no `observe(request)` method.
        ValueError: If the header prefix cannot start a header's name.
    """

    sync_capable: bool = True
    async_capable: bool = True

    def __init__(self, get_response: Callable[[Any], Any]) -> None:
        self.get_response: Callable[[Any], Any] = get_response
        self._observer = RequestObserver(
            _import_counters(getattr(settings, "AGENT_TELEMETRY_COUNTER", None)),
            getattr(settings, "AGENT_TELEMETRY_HEADER_PREFIX", DEFAULT_PREFIX),
        )
        self._is_async = iscoroutinefunction(get_response)
        if self._is_async:
            markcoroutinefunction(self)

    def __call__(self, request: Any) -> Any:
        serving = serve_async if self._is_async else serve
        identity = self._observer.identify_cgi(request.META)
        return serving(self.get_response, self._observer, identity, request)


def _import_counters(setting: Any) -> Any:
    """Replace each dotted path in the counter setting with the object that the path names."""
    if type(setting) in (list, tuple):
        return [_import_counters(each) for each in setting]
    return import_string(setting) if isinstance(setting, str) else setting
