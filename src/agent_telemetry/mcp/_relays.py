"""Telling a proxy in this process from a client on stdio. Neither makes an HTTP request.

A session in memory inherits the context variables of the request during which it was opened.
They do not say who calls now, since a proxy may keep the session for its other clients.
"""

import sys

from ._visits import visiting


def is_within_a_request() -> bool:
    """Ask as a request arrives, before its own server has set anything."""
    if visiting.get() is not None:
        return True
    in_fastmcp = getattr(sys.modules.get("fastmcp.server.context"), "_current_context", None)
    return in_fastmcp is not None and in_fastmcp.get(None) is not None
