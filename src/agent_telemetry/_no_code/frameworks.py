"""Binding the caller in Starlette (and so FastAPI), Flask and Django.

We wrap the method that takes a request, and add to no list of middleware. The instrumentors look
through those lists, and trace twice or not at all if they are not as expected.
"""

import sys
from functools import cache, partial
from typing import Any

from .._guard import guard
from ..http._server import asgi_request, django_request, wsgi_request
from ..http._server.reception import Middleware, Reception
from .claims import CLAIM, claim, of_django
from .patching import Method, patch_on_import


def install() -> None:
    patch_on_import("starlette.applications", "Starlette.__call__", _starlette)
    patch_on_import("flask.app", "Flask.wsgi_app", _flask)
    patch_on_import("django.core.handlers.base", "BaseHandler.get_response", _django)
    patch_on_import("django.core.handlers.base", "BaseHandler.get_response_async", _django_async)


def _starlette(call: Method) -> Method:
    async def serve(self: Any, scope: Any, receive: Any, send: Any) -> None:
        if reception := _claim_in_starlette(self, scope):
            await asgi_request.serve(partial(call, self), reception, scope, receive, send)
        else:
            await call(self, scope, receive, send)

    return serve


def _flask(wsgi_app: Method) -> Method:
    def serve(self: Any, environ: Any, start_response: Any) -> Any:
        if reception := _claim_in_flask(environ):
            return wsgi_request.serve(partial(wsgi_app, self), reception, environ, start_response)
        return wsgi_app(self, environ, start_response)

    return serve


def _django(get_response: Method) -> Method:
    def serve(self: Any, request: Any) -> Any:
        if reception := _claim_in_django(request):
            return django_request.serve(partial(get_response, self), reception, request)
        return get_response(self, request)

    return serve


def _django_async(get_response: Method) -> Method:
    async def serve(self: Any, request: Any) -> Any:
        if reception := _claim_in_django(request):
            return await django_request.serve_async(partial(get_response, self), reception, request)
        return await get_response(self, request)

    return serve


def _claim_in_starlette(app: Any, scope: Any) -> Reception | None:
    with guard("claiming a request"):
        is_open = scope["type"] in ("http", "websocket") and CLAIM not in scope
        if is_open and not any(_is_ours(each.cls) for each in app.user_middleware):
            return claim(scope, lambda reception: reception.identify_asgi(scope.get("headers", ())))
    return None


@cache
def _names_ours(*paths: str) -> bool:
    from django.utils.module_loading import import_string  # Django has loaded it, and the paths.

    return any(_is_ours(import_string(path)) for path in paths)


def _is_ours(factory: object) -> bool:
    return isinstance(factory, type) and issubclass(factory, Middleware)


def _claim_in_flask(environ: Any) -> Reception | None:
    with guard("claiming a request"):
        if CLAIM not in environ:
            return claim(environ, lambda reception: reception.identify_cgi(environ))
    return None


def _claim_in_django(request: Any) -> Reception | None:
    with guard("claiming a request"):
        has_own = _names_ours(*sys.modules["django.conf"].settings.MIDDLEWARE)
        if not has_own and CLAIM not in of_django(request):
            return claim(of_django(request), lambda reception: reception.identify_cgi(request.META))
    return None
