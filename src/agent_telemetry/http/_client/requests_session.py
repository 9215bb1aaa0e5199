"""Instrumenting a requests session, which has no request hook.

Each request and redirect passes through `send`, which mocks and tracers also patch. We may not
change the session's class, on which a subclass can rely, nor keep the bound `send` of the moment,
which would freeze those patches and make a reference cycle. So the session gets attributes of its
own, which hold it weakly and look the method up afresh for each call.
"""

from __future__ import annotations

import inspect
import weakref
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

from ..._guard import guard
from .header_edits import Lines
from .hosts import HostRules
from .stamped_copy import copy_of
from .stamping import stamp

Method = Callable[..., Any]

_RULES = "_agent_telemetry"


class _Exchange(NamedTuple):
    """A request that an instrumented session is sending, with its redirects and retries."""

    hooks: object  # Every copy of a prepared request shares this dict, and no other request does.
    withheld: Lines


_exchange: ContextVar[_Exchange | None] = ContextVar("agent_telemetry.exchange", default=None)
_in_flight: dict[int, _Exchange] = {}  # By the id of each request that is being sent.


def _exchange_of(request: object) -> _Exchange | None:
    exchange = _exchange.get()
    return exchange if exchange and exchange.hooks is getattr(request, "hooks", None) else None


def is_from_instrumented_session(request: object) -> bool:
    """Tell an adapter, which does not know its session, whether that has hosts of its own."""
    return _exchange_of(request) is not None


def is_instrumented_session(session: object) -> bool:
    return _RULES in vars(session)


def attach_to_session(session: Any, rules: HostRules) -> None:
    state = vars(session)
    state[_RULES] = state.get(_RULES, HostRules({})) | rules
    _add_hooks(session)


def rebuild_session(create: Method, rules: HostRules, *arguments: Any) -> Any:
    """Pickles refer to this function and to `HostRules` by module and name."""
    session = create(*arguments)
    attach_to_session(session, rules)
    return session


def _send(session: Any, send: Method, /, *arguments: Any, **options: Any) -> Any:
    request = arguments[0] if arguments else options.get("request")
    # What is no prepared request is left for requests to reject.
    if request is None or not hasattr(request, "path_url"):
        return send(*arguments, **options)
    exchange = _exchange_of(request) or _Exchange(getattr(request, "hooks", None), {})
    key, token = id(request), _exchange.set(exchange)
    try:
        with guard("writing a request's headers"):
            # Another thread may be sending this very request, for another caller.
            if _in_flight.setdefault(key, exchange) is not exchange:
                request = copy_of(request)
                if arguments:
                    arguments = (request, *arguments[1:])
                else:
                    options["request"] = request
            stamp(vars(session)[_RULES], request.url, request.headers, exchange.withheld)
        return send(*arguments, **options)
    finally:
        if _in_flight.get(key) is exchange:
            del _in_flight[key]
        _exchange.reset(token)


def _prepare_request(session: Any, prepare: Method, /, *arguments: Any, **options: Any) -> Any:
    _add_hooks(session)  # The host may have set a `send` of its own in the place of ours.
    return prepare(*arguments, **options)


def _reduce(session: Any, reduce: Method, protocol: int) -> tuple[Any, ...]:
    """For `copy` and `pickle`. The new session gets our rules, and hooks of its own."""
    create, arguments, *rest = reduce(protocol)
    if rest and isinstance(rest[0], dict):
        rest[0] = _without_hooks(rest[0])
    return rebuild_session, (create, vars(session)[_RULES], *arguments), *rest


_HOOKS: dict[str, Method] = {
    "send": _send,
    "prepare_request": _prepare_request,
    "__reduce_ex__": _reduce,
}


def _add_hooks(session: Any) -> None:
    state = vars(session)
    for name in _HOOKS:
        if type(state.get(name)) is not _Hook:
            state[name] = _Hook(_Place(session, name))


def _without_hooks(state: dict[str, Any]) -> dict[str, Any]:
    kept = {name: each for name, each in state.items() if type(each) is not _Hook}
    places = [each._place for each in state.values() if type(each) is _Hook]
    return kept | {place.name: place.own for place in places if place.own is not None}


class _Place:
    """One method of one session."""

    def __init__(self, session: Any, name: str) -> None:
        self.name, self._class, self._state = name, type(session), vars(session)
        self.own = self._state.get(name)  # The host may have set one, such as for a timeout.
        # The session's attributes hold us, and we hold them. That ends when the session does.
        state = self._state
        self._session = weakref.ref(session, lambda _: state.pop(name, None))

    def session(self) -> Any:
        """A method may outlive its session, as in `make_session().send(request)`."""
        session = self._session()
        if session is None:
            session = object.__new__(self._class)
            vars(session).update(_without_hooks(self._state))
            _add_hooks(session)
        return session

    def method(self, session: Any) -> Any:
        """What the session would give without us."""
        if self.own is not None:
            return self.own
        found = inspect.getattr_static(type(session), self.name)
        is_bindable = hasattr(type(found), "__get__")  # A mock is not.
        return found.__get__(session, type(session)) if is_bindable else found


class _Hook:
    """Stands in for a method. All but the call is the method's own, such as a mock's assertions."""

    _place: _Place

    def __init__(self, place: _Place) -> None:
        object.__setattr__(self, "_place", place)

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        place = self._place
        session = place.session()
        return _HOOKS[place.name](session, place.method(session), *arguments, **options)

    def __getattribute__(self, name: str) -> Any:
        if name in ("_place", "__call__"):
            return object.__getattribute__(self, name)
        return getattr(_method_behind(self), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(_method_behind(self), name, value)

    def __eq__(self, other: object) -> bool:
        return bool(_method_behind(self) == _method_behind(other))

    def __hash__(self) -> int:
        return hash(_method_behind(self))


def _method_behind(hook: object) -> object:
    return hook._place.method(hook._place.session()) if type(hook) is _Hook else hook
