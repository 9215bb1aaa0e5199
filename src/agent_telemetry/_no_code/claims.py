"""Who names a request's caller: the first of our hooks, unless the program has a middleware.

One request can pass several hooks, since apps mount apps. Each leaves a claim in the request's
scope or environ for the next to find.
"""

from __future__ import annotations

from collections.abc import Callable, MutableMapping
from contextvars import ContextVar
from typing import Any, cast

from opentelemetry.trace import get_current_span

from .._callers.caller import Binding, Caller, serving
from .._callers.labels import span_attributes
from .._callers.wire import DEFAULT_PREFIX
from ..http._server.counting import Sender
from ..http._server.reception import Reception

Request = MutableMapping[str, Any]  # An ASGI scope, a WSGI environ, or Django's `META`.

CLAIM = "agent_telemetry.claim"  # A Provisional, or the Reception of the program's own middleware.
_MAX_SPANS = 32  # A middleware comes early in a request, and a websocket may open spans for ever.

# A bridge from ASGI to WSGI passes on no claim, but it does pass on the context. So does much else,
# which is why a hook takes only the header prefix from this, and still reads the request itself.
reception_in_force = ContextVar(
    "agent_telemetry.reception",
    default=Reception(None, DEFAULT_PREFIX),  # noqa: B039 (it is meant to be shared)
)


class Provisional(Binding):
    """The caller by our reading, which a middleware further in may yet overrule."""

    def __init__(self, reception: Reception, sender: Sender) -> None:
        super().__init__(sender.caller)
        self._reception, self._values = reception, sender.values
        self._spans: list[Any] = []

    def is_for(self, environ: Request) -> bool:
        """Whether that is our request past a bridge, not one that the program made meanwhile."""
        return self._reception.identify_cgi(environ).values == self._values

    def note_span(self, span: object) -> None:
        if len(self._spans) < _MAX_SPANS:
            self._spans.append(span)

    def overrule(self, caller: Caller) -> None:
        earlier, better = span_attributes(cast(Caller, self.caller())), span_attributes(caller)
        self.replace(caller)
        for span in self._spans:
            if span.is_recording():
                span.set_attributes(better)
                for key in earlier.keys() - better.keys():
                    # OpenTelemetry has no public way to take an attribute back.
                    getattr(span, "_attributes", {}).pop(key, None)


class _OneRequest:
    """Stands in for a Reception and its Sender, which like requests share and so cannot change."""

    counter = None

    def __init__(self, binding: Provisional) -> None:
        self.binding = binding

    @property
    def caller(self) -> Caller | None:
        return self.binding.caller()

    def identify_asgi(self, _: object) -> _OneRequest:
        return self

    identify_cgi = identify_asgi


def claim(request: Request, identify: Callable[[Reception], Sender]) -> Reception:
    """Claim a request for now. The result is for the `serve` of its protocol."""
    reception = reception_in_force.get()
    request[CLAIM] = binding = Provisional(reception, identify(reception))
    binding.note_span(get_current_span())
    return cast(Reception, _OneRequest(binding))


def claim_for_good(request: Request, reception: Reception, caller: Caller) -> None:
    """For the program's own middleware."""
    earlier, request[CLAIM] = request.get(CLAIM), reception
    if earlier is None and "wsgi.version" in request:  # A bridge may have dropped the claim.
        bound = serving.get()
        earlier = bound if isinstance(bound, Provisional) and bound.is_for(request) else None
    if isinstance(earlier, Provisional):
        earlier.overrule(caller)


def of_django(request: Any) -> Request:
    """Under ASGI, a middleware around Django sees the scope and not `META`."""
    return cast(Request, getattr(request, "scope", request.META))
