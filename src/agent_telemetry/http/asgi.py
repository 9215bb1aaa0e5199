"""Middleware for ASGI applications, such as FastAPI's and Starlette's."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from .._caller import serving
from .._detection import guard
from ._serving import Counter, Reception, Visit, tag_span
from ._starlette import route_template
from ._wire import DEFAULT_PREFIX

__all__ = ["CallerMiddleware"]

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


class CallerMiddleware:
    """Binds each request's caller, names it on the active span, and feeds `counter`."""

    def __init__(
        self,
        app: Callable[[Any, Any, Any], Awaitable[None]],
        *,
        counter: Counter | None = None,
        header_prefix: str = DEFAULT_PREFIX,
    ) -> None:
        self.app = app
        self._reception = Reception(counter, header_prefix)
        self._places = {name.encode(): i for i, name in enumerate(self._reception.names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] not in ("http", "websocket"):
            await self.app(scope, receive, send)
            return
        visit = self._identify(scope)
        tagged = tag_span(visit.caller)
        status = 500

        async def watch(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                if not tagged:  # The span began inside this middleware.
                    tag_span(visit.caller)
            await send(message)

        token = serving.set(visit.caller)
        try:
            await self.app(scope, receive, watch)
        except Exception:
            # The caller stays bound: the 500 handler and the server's error lines come after us,
            # and the request's task ends with them.
            status = 500
            raise
        else:
            serving.reset(token)
        finally:
            self._count(scope, visit, status)

    def _identify(self, scope: Scope) -> Visit:
        values: list[bytes | None] = [None] * len(self._places)
        try:
            for name, value in scope.get("headers", ()):
                place = self._places.get(name.lower())
                if place is not None and values[place] is None:  # The first of a repeat counts.
                    values[place] = value
        except Exception as fault:
            guard.absorb(fault)
        return self._reception.identify(tuple(values))

    def _count(self, scope: Scope, visit: Visit, status: int) -> None:
        counter = self._reception.counter
        try:
            if counter is not None and scope["type"] == "http":
                template, path = route_template(scope), scope["path"]
                if template is None:
                    path = path.removeprefix(scope.get("app_root_path", scope.get("root_path", "")))
                counter.observe(scope["method"], template, path, visit, status)
        except Exception as fault:
            guard.absorb(fault)
