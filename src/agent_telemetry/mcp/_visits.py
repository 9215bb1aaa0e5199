"""The instrumented servers that one request has reached: several, if some are mounted."""

from contextvars import ContextVar
from types import BuiltinMethodType, MethodType

from .._runs.sink import Sink


class Visit:
    """A request's stay in one server. `outer` is its stay in the server that passed it on."""

    def __init__(
        self, session: object, observer: object, emit: Sink | None, outer: "Visit | None"
    ) -> None:
        self.session, self._observer, self._emit, self._outer = session, observer, emit, outer

    def has_reached(self, observer: object) -> bool:
        return observer is self._observer or bool(self._outer and self._outer.has_reached(observer))

    def reports_to(self, emit: Sink) -> bool:
        return _is_same(emit, self._emit) or bool(self._outer and self._outer.reports_to(emit))


visiting: ContextVar[Visit | None] = ContextVar("agent_telemetry.mcp.visit", default=None)


def _is_same(emit: Sink, other: Sink | None) -> bool:
    # Each `events.append` is a new object. Other sinks may be equal and still be two.
    return emit == other if isinstance(emit, MethodType | BuiltinMethodType) else emit is other
