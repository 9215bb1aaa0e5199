"""Instrumenting a requests session, which has no request hook.

Every request and redirect passes through `Session.send`, so we wrap that method. Changing the
session's class could break a subclass. Keeping the bound `send` would hide later patches by mocks
and tracers, and would make a reference cycle. So each wrapper is an instance attribute, which
refers to the session weakly and looks up the real method again on every call.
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
    """Return the exchange in progress if this request belongs to it, or else None."""
    exchange = _exchange.get()
    return exchange if exchange and exchange.hooks is getattr(request, "hooks", None) else None


def is_from_instrumented_session(request: object) -> bool:
    """Tell whether a session that was given to `instrument` is sending this request.

    A transport adapter needs this function, because an adapter does not know its session.
    """
    return _exchange_of(request) is not None


def is_instrumented_session(session: object) -> bool:
    return _RULES in vars(session)


def attach_to_session(session: Any, rules: HostRules) -> None:
    """Add the rules to a session, and wrap the session's methods if they are not wrapped yet."""
    state = vars(session)
    state[_RULES] = state.get(_RULES, HostRules({})) | rules
    _add_hooks(session)


def rebuild_session(create: Method, rules: HostRules, *arguments: Any) -> Any:
    """Create the copy of an instrumented session, for `copy` and `pickle`."""
    session = create(*arguments)
    attach_to_session(session, rules)
    return session


def _send(session: Any, send: Method, /, *arguments: Any, **options: Any) -> Any:
    """Write our headers on a request, and then call the session's real `send`."""
    request = arguments[0] if arguments else options.get("request")
    # Anything but a prepared request is passed on, for requests to reject.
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
    """Call the real `prepare_request`, after wrapping `send` again if the program replaced it."""
    _add_hooks(session)
    return prepare(*arguments, **options)


def _reduce(session: Any, reduce: Method, protocol: int) -> tuple[Any, ...]:
    """Wrap `__reduce_ex__`, so that a copied or unpickled session gets our rules and new hooks."""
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
    """Put a `_Hook` in front of each method in `_HOOKS` that does not have one."""
    state = vars(session)
    for name in _HOOKS:
        if type(state.get(name)) is not _Hook:
            state[name] = _Hook(_MethodSlot(session, name))


def _without_hooks(state: dict[str, Any]) -> dict[str, Any]:
    """Return a session's attributes as they would be if we had added no hooks."""
    kept = {name: each for name, each in state.items() if type(each) is not _Hook}
    slots = [each._slot for each in state.values() if type(each) is _Hook]
    return kept | {slot.name: slot.own for slot in slots if slot.own is not None}


class _MethodSlot:
    """One method of one session, which can be looked up without keeping the session alive."""

    def __init__(self, session: Any, name: str) -> None:
        self.name, self._class, self._state = name, type(session), vars(session)
        self.own = self._state.get(name)  # The program's own override, such as for a timeout.
        # This object and the session's attributes refer to each other. The callback breaks that
        # cycle when the session is freed.
        state = self._state
        self._session = weakref.ref(session, lambda _: state.pop(name, None))

    def session(self) -> Any:
        """Return the session, or a rebuilt session if the original has been freed.

        A method may outlive its session, as in `make_session().send(request)`.
        """
        session = self._session()
        if session is None:
            session = object.__new__(self._class)
            vars(session).update(_without_hooks(self._state))
            _add_hooks(session)
        return session

    def method(self, session: Any) -> Any:
        """Return the method that the session would have without our hook."""
        if self.own is not None:
            return self.own
        found = inspect.getattr_static(type(session), self.name)
        is_bindable = hasattr(type(found), "__get__")  # A mock has no `__get__`.
        return found.__get__(session, type(session)) if is_bindable else found


class _Hook:
    """A proxy for a session's method, which sends calls through our function in `_HOOKS`.

    Attributes and comparisons go to the real method, so that a mock's assertions still work.
    """

    _slot: _MethodSlot

    def __init__(self, slot: _MethodSlot) -> None:
        object.__setattr__(self, "_slot", slot)

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        slot = self._slot
        session = slot.session()
        return _HOOKS[slot.name](session, slot.method(session), *arguments, **options)

    def __getattribute__(self, name: str) -> Any:
        if name in ("_slot", "__call__"):
            return object.__getattribute__(self, name)
        return getattr(_method_behind(self), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(_method_behind(self), name, value)

    def __eq__(self, other: object) -> bool:
        return bool(_method_behind(self) == _method_behind(other))

    def __hash__(self) -> int:
        return hash(_method_behind(self))


def _method_behind(hook: object) -> object:
    """Return the real method behind a `_Hook`. Any other object is returned unchanged."""
    return hook._slot.method(hook._slot.session()) if type(hook) is _Hook else hook
