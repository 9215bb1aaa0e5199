"""The route template of a request that FastAPI or Starlette has dispatched."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from typing import Any


def route_template(scope: Mapping[str, Any]) -> str | None:
    route = scope.get("route")
    prefix, routes = enter_mounts(scope)
    if prefix is None:
        return None
    if "app_root_path" in scope and not routes:
        return f"{prefix}/{{path}}"  # Static files, or an application of another kind.

    included = scope.get("fastapi", {}).get("effective_route_context")
    if included is not None and included.original_route is route:  # It has its routers' prefixes.
        route = included.starlette_route or included
    if route is None and "endpoint" in scope:  # Older Starlette names only the endpoint.
        route = next((r for r in routes if getattr(r, "endpoint", None) is scope["endpoint"]), None)
    if route is None or hasattr(route, "routes"):
        return None
    path: str | None = getattr(route, "path", None)
    return None if path is None else prefix + path


def enter_mounts(scope: Mapping[str, Any]) -> tuple[str | None, Any]:
    """The template of the mounts that a request passed, if known, and the routes inside them."""
    prefix, routes = "", getattr(scope.get("router"), "routes", ())
    if "app_root_path" in scope:
        # A route lacks its mounts' prefixes, and `root_path` has them only with raw values.
        rest = scope["root_path"].removeprefix(scope["app_root_path"]) + "/"
        while rest != "/":
            mount, rest = _enter_mount(routes, rest)
            if mount is None:
                return None, ()
            prefix, routes = prefix + mount.path, mount.routes
    return prefix, routes


def _enter_mount(routes: Iterable[Any], path: str) -> tuple[Any, str]:
    """The first mount that takes the start of this path, and the rest of the path."""
    flatten = getattr(sys.modules.get("fastapi.routing"), "iter_route_contexts", iter)
    for route in flatten(routes):
        is_mount = hasattr(route, "routes") and hasattr(route, "path_regex")
        if is_mount and (match := route.path_regex.match(path)):
            return route, "/" + match["path"]
    return None, path
