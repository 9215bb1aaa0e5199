"""Binding the caller in Starlette (and so FastAPI), Flask and Django.

We wrap the method that takes a request, and never add to a framework's list of middleware.
OpenTelemetry's instrumentors inspect those lists. An unexpected entry makes them trace a request
twice, or not at all.
"""

import sys
from functools import cache, partial
from typing import Any

from .._guard import guard
from ..http._server import asgi_request, django_request, wsgi_request
from ..http._server.observer import BaseCallerMiddleware, RequestIdentity
from .ownership import HOOK_OBSERVER, OWNER_KEY, own_provisionally, scope_or_meta
from .patching import Method, patch_on_import


def install() -> None:
    """Patch each framework now, or when the program imports it."""
    patch_on_import("starlette.applications", "Starlette.__call__", _wrap_starlette)
    patch_on_import("flask.app", "Flask.wsgi_app", _wrap_flask)
    patch_on_import("django.core.handlers.base", "BaseHandler.get_response", _wrap_django)
    patch_on_import(
        "django.core.handlers.base", "BaseHandler.get_response_async", _wrap_django_async
    )


def _wrap_starlette(call: Method) -> Method:
    """Wrap `Starlette.__call__` so that each request runs with its caller bound."""

    async def serve(self: Any, scope: Any, receive: Any, send: Any) -> None:
        if identity := _own_in_starlette(self, scope):
            await asgi_request.serve(
                partial(call, self), HOOK_OBSERVER, identity, scope, receive, send
            )
        else:
            await call(self, scope, receive, send)

    return serve


def _wrap_flask(wsgi_app: Method) -> Method:
    """Wrap `Flask.wsgi_app` so that each request runs with its caller bound."""

    def serve(self: Any, environ: Any, start_response: Any) -> Any:
        if identity := _own_in_flask(environ):
            return wsgi_request.serve(
                partial(wsgi_app, self), HOOK_OBSERVER, identity, environ, start_response
            )
        return wsgi_app(self, environ, start_response)

    return serve


def _wrap_django(get_response: Method) -> Method:
    """Wrap Django's `get_response` so that each request runs with its caller bound."""

    def serve(self: Any, request: Any) -> Any:
        if identity := _own_in_django(request):
            return django_request.serve(
                partial(get_response, self), HOOK_OBSERVER, identity, request
            )
        return get_response(self, request)

    return serve


def _wrap_django_async(get_response: Method) -> Method:
    """Wrap Django's `get_response_async` so that each request runs with its caller bound."""

    async def serve(self: Any, request: Any) -> Any:
        if identity := _own_in_django(request):
            return await django_request.serve_async(
                partial(get_response, self), HOOK_OBSERVER, identity, request
            )
        return await get_response(self, request)

    return serve


def _own_in_starlette(app: Any, scope: Any) -> RequestIdentity | None:
    """Take ownership of an unowned Starlette request, unless the app has a `CallerMiddleware`."""
    with guard("taking ownership of a request"):
        is_open = scope["type"] in ("http", "websocket") and OWNER_KEY not in scope
        if is_open and not any(_is_our_middleware(each.cls) for each in app.user_middleware):
            return own_provisionally(scope)
    return None


@cache
def _lists_our_middleware(*paths: str) -> bool:
    """Tell whether any dotted path in Django's `MIDDLEWARE` names a `CallerMiddleware`."""
    from django.utils.module_loading import import_string  # Django has loaded all of this already.

    return any(_is_our_middleware(import_string(path)) for path in paths)


def _is_our_middleware(factory: object) -> bool:
    """Tell whether an entry in a list of middleware is a `CallerMiddleware` class."""
    return isinstance(factory, type) and issubclass(factory, BaseCallerMiddleware)


def _own_in_flask(environ: Any) -> RequestIdentity | None:
    """Take ownership of a Flask request, unless the request already has an owner."""
    with guard("taking ownership of a request"):
        if OWNER_KEY not in environ:
            return own_provisionally(environ, environ)
    return None


def _own_in_django(request: Any) -> RequestIdentity | None:
    """Take ownership of an unowned Django request, unless `MIDDLEWARE` lists our middleware."""
    with guard("taking ownership of a request"):
        has_own = _lists_our_middleware(*sys.modules["django.conf"].settings.MIDDLEWARE)
        if not has_own and OWNER_KEY not in scope_or_meta(request):
            return own_provisionally(scope_or_meta(request), request.META)
    return None
