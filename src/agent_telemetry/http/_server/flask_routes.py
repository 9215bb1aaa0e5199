"""The route template of a request that Flask has dispatched."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

from ..._guard import ignoring

_MAX_LAYERS = 32


def served_rule(environ: Mapping[str, Any]) -> str | None:
    """Ask as the response starts, since Flask forgets its request once it has returned."""
    rule = getattr(environ.get("werkzeug.request"), "url_rule", None)
    return rule.rule if rule else None


def matching_rule(app: Any, environ: Mapping[str, Any]) -> str | None:
    """Match the request again, after an exception that Flask let through with no response."""
    with ignoring(Exception):  # Not Flask, or no such route.
        url_map = getattr(app, "__self__", app).url_map
        return str(url_map.bind_to_environ(environ).match(return_rule=True)[0].rule)
    return None


def enter_mounts(app: Any, path: str) -> tuple[str, Any]:
    """Follow a path through Werkzeug's dispatchers, to the prefix and the application there.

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
