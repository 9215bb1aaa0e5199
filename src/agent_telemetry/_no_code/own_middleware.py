"""Having the program's own CallerMiddleware claim its requests.

It is patched in from here, so that a program without AGENT_TELEMETRY_CALLERS pays nothing for it.
"""

from typing import Any

from .._guard import guard
from .claims import claim_for_good, of_django, reception_in_force
from .patching import Method, patch_on_import


def install() -> None:
    for module, wrap in {"asgi": _asgi, "wsgi": _wsgi, "django": _django}.items():
        patch_on_import(f"agent_telemetry.http.{module}", "CallerMiddleware.__call__", wrap)


def _asgi(call: Method) -> Method:
    async def claiming(self: Any, scope: Any, receive: Any, send: Any) -> None:
        with guard("claiming a request"):
            if scope["type"] in ("http", "websocket"):
                caller = self._reception.identify_asgi(scope.get("headers", ())).caller
                claim_for_good(scope, self._reception, caller)
        earlier = reception_in_force.get()
        reception_in_force.set(self._reception)
        try:
            await call(self, scope, receive, send)
        finally:
            reception_in_force.set(earlier)  # `reset` raises if the garbage collector ends us.

    return claiming


def _wsgi(call: Method) -> Method:
    def claiming(self: Any, environ: Any, start_response: Any) -> Any:
        with guard("claiming a request"):
            claim_for_good(environ, self._reception, self._reception.identify_cgi(environ).caller)
        return call(self, environ, start_response)

    return claiming


def _django(call: Method) -> Method:
    def claiming(self: Any, request: Any) -> Any:
        with guard("claiming a request"):
            caller = self._reception.identify_cgi(request.META).caller
            claim_for_good(of_django(request), self._reception, caller)
        return call(self, request)

    return claiming
