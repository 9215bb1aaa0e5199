"""Finding the template of a request's route, in FastAPI, Starlette, Litestar and Flask."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import unquote

from ..._guard import ignoring

_MAX_LAYERS = 32  # How many WSGI middlewares we look through, in case they form a circle.


def starlette_template(scope: Mapping[str, Any]) -> str | None:
    """Return the template of the route that FastAPI or Starlette chose, or None."""
    route, prefix = scope.get("route"), ""
    routes: Any = None
    if "app_root_path" in scope:  # The request passed a mount.
        mounts, routes = _enter_starlette_mounts(scope)
        if mounts is None:
            return None
        if not routes:
            return f"{mounts}/{{path}}"  # Static files, or an application of another kind.
        prefix = mounts

    included = scope.get("fastapi", {}).get("effective_route_context")
    if included is not None and included.original_route is route:
        # Only the included route's path has the prefixes of its routers.
        route = included.starlette_route or included
    if route is None and "endpoint" in scope:  # Older Starlette names only the endpoint.
        routes = routes or getattr(scope.get("router"), "routes", ())
        route = next((r for r in routes if getattr(r, "endpoint", None) is scope["endpoint"]), None)
    if route is None or hasattr(route, "routes"):
        return None
    path: str | None = getattr(route, "path", None)
    return None if path is None else prefix + path


def _enter_starlette_mounts(scope: Mapping[str, Any]) -> tuple[str | None, Any]:
    """Return the template of the mounts that a request passed, and the routes inside them.

    The template is None if we cannot tell which mounts the request passed.
    """
    prefix, routes = "", getattr(scope.get("router"), "routes", ())
    if "app_root_path" in scope:
        # A route's path lacks the prefixes of its mounts. `root_path` has those prefixes, but with
        # the client's own text in place of each parameter.
        rest = scope["root_path"].removeprefix(scope["app_root_path"]) + "/"
        while rest != "/":
            mount, rest = _enter_mount(routes, rest)
            if mount is None:
                return None, ()
            prefix, routes = prefix + mount.path, mount.routes
    return prefix, routes


def _enter_mount(routes: Iterable[Any], path: str) -> tuple[Any, str]:
    """Return the first mount that matches the start of the path, and the rest of the path."""
    flatten = getattr(sys.modules.get("fastapi.routing"), "iter_route_contexts", iter)
    for route in flatten(routes):
        is_mount = hasattr(route, "routes") and hasattr(route, "path_regex")
        if is_mount and (match := route.path_regex.match(path)):
            return route, "/" + match["path"]
    return None, path


def litestar_template(scope: Mapping[str, Any]) -> str | None:
    """Return the template of the route that Litestar chose, or None.

    The template is whole even if Litestar is mounted in Starlette, or Starlette in Litestar.
    """
    handler = scope.get("route_handler")
    if handler is None:
        return None
    is_mount = getattr(handler, "is_mount", False)
    if is_mount and scope.get("app") is not scope["litestar_app"] and "router" in scope:
        inner = starlette_template(scope)
        return None if inner is None else _litestar_mount_path(scope) + inner
    own = f"{_litestar_mount_path(scope)}/{{path}}" if is_mount else scope.get("path_template")
    prefix, _ = _enter_starlette_mounts(scope)
    return None if prefix is None or not own else prefix + own


def _litestar_mount_path(scope: Mapping[str, Any]) -> str:
    """Return the path of the Litestar mount that served the request.

    Litestar gives a mount no template, and takes the mount's path off `scope["path"]`.
    """
    paths: list[str] = [
        route.path
        for route in scope["litestar_app"].routes
        if getattr(route, "route_handler", None) is scope["route_handler"]
    ]
    # One handler may be mounted at several paths.
    asked = unquote(scope.get("raw_path") or b"").removeprefix(scope.get("root_path", ""))
    return max(paths, key=lambda path: (asked.startswith(path), len(path))).removesuffix("/")


def served_flask_rule(environ: Mapping[str, Any]) -> str | None:
    """Return the URL rule that Flask is serving, or None.

    Call this function as the response starts, since Flask forgets the request when it returns.
    """
    rule = getattr(environ.get("werkzeug.request"), "url_rule", None)
    return rule.rule if rule else None


def match_flask_rule(app: Any, environ: Mapping[str, Any]) -> str | None:
    """Return the URL rule that matches a request, by asking the Flask application again.

    This is for an exception that Flask let through, when no response started.
    """
    with ignoring(Exception):  # Not Flask, or no such route.
        url_map = getattr(app, "__self__", app).url_map
        return str(url_map.bind_to_environ(environ).match(return_rule=True)[0].rule)
    return None


def enter_werkzeug_mounts(app: Any, path: str) -> tuple[str, Any]:
    """Follow a path through Werkzeug's dispatchers. Return its prefix and the application there.

    `SCRIPT_NAME` has the prefix too, but other middleware fills it with the client's own text.
    """
    dispatcher = sys.modules.get("werkzeug.middleware.dispatcher")
    prefix, mounted = "", app
    for _ in range(_MAX_LAYERS):
        if dispatcher and isinstance(app, dispatcher.DispatcherMiddleware):
            rest = path.removeprefix(prefix) + "/"
            mount = max((m for m in app.mounts if rest.startswith(f"{m}/")), key=len, default="")
            app = mounted = app.mounts.get(mount, app.app)
            prefix += mount
        elif (app := getattr(app, "wsgi_app", None) or getattr(app, "app", None)) is None:
            break
    return prefix, mounted
