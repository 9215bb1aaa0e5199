"""The route template of a request that Litestar has dispatched."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from . import starlette_routes


def route_template(scope: Mapping[str, Any]) -> str | None:
    """Give the whole template, also if Litestar is mounted in Starlette or Starlette in it."""
    handler = scope.get("route_handler")
    if handler is None:
        return None
    is_mount = getattr(handler, "is_mount", False)
    if is_mount and scope.get("app") is not scope["litestar_app"] and "router" in scope:
        inner = starlette_routes.route_template(scope)
        return None if inner is None else _mount_path(scope) + inner
    own = f"{_mount_path(scope)}/{{path}}" if is_mount else scope.get("path_template")
    prefix, _ = starlette_routes.enter_mounts(scope)
    return None if prefix is None or not own else prefix + own


def _mount_path(scope: Mapping[str, Any]) -> str:
    """Litestar gives a mount no template, and takes the mount's path off `scope["path"]`."""
    paths: list[str] = [
        route.path
        for route in scope["litestar_app"].routes
        if getattr(route, "route_handler", None) is scope["route_handler"]
    ]
    # One handler may be mounted at several paths.
    asked = unquote(scope.get("raw_path") or b"").removeprefix(scope.get("root_path", ""))
    return max(paths, key=lambda path: (asked.startswith(path), len(path))).removesuffix("/")
