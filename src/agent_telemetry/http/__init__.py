"""The agent's identity over HTTP: clients send it, and servers learn who calls them.

The middleware is in `asgi`, `wsgi` and `django`, and the metrics are in `prometheus` and `otel`.
"""

from .._callers.binding import bind_caller
from .._callers.caller import Caller, current_caller
from .._callers.compatible import classify_request, classify_user_agent, parse_invoking_agent
from .._callers.identify import identify_caller
from ._client.identity import caller_headers, client_headers, user_agent
from ._client.instrument import instrument
from ._server.counting import tracked_route
from ._server.served_request import ServedRequest

__all__ = [
    "Caller",
    "ServedRequest",
    "bind_caller",
    "caller_headers",
    "classify_request",
    "classify_user_agent",
    "client_headers",
    "current_caller",
    "identify_caller",
    "instrument",
    "parse_invoking_agent",
    "tracked_route",
    "user_agent",
]
