"""Instrumenting a requests session, which has no request hook.

Each request and redirect passes through `send`, which mocks and tracers also patch. To keep the
`send` of the moment would freeze their patches and make a reference cycle. So the session gets a
subclass, which looks `send` up afresh each time.
"""

from __future__ import annotations

from collections.abc import Callable
from types import new_class
from typing import Any, SupportsIndex
from weakref import WeakValueDictionary

from .._guard import guard
from ._host_rules import HostRules

_subclasses: WeakValueDictionary[type, type] = WeakValueDictionary()


def attach_to_session(session: Any, rules: HostRules) -> None:
    if not isinstance(session, _Instrumented):
        object.__setattr__(session, "__class__", _subclass_of(type(session)))
    vars(session)["_agent_telemetry"] = session._agent_telemetry | rules


def rebuild_session(create: Callable[..., Any], rules: HostRules, *arguments: Any) -> Any:
    """Pickles refer to this function and to `HostRules` by module and name."""
    session = create(*arguments)
    attach_to_session(session, rules)
    return session


def _subclass_of(base: type) -> type:
    subclass = _subclasses.get(base)
    if subclass is None:
        looks = {name: getattr(base, name) for name in ("__module__", "__qualname__", "__doc__")}
        subclass = _subclasses[base] = new_class(
            base.__name__, (_Instrumented, base), exec_body=lambda body: body.update(looks)
        )
    return subclass


class _StampingSend:
    """Stamps a request and calls `send`. All else is `send`'s own, such as a mock's assertions."""

    def __init__(self, send: Callable[..., Any], session: _Instrumented) -> None:
        object.__setattr__(self, "_stamping", (send, session))

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        send, session = self._stamping
        request = arguments[0] if arguments else options.get("request")
        # What is no prepared request is left for requests to reject.
        if request is not None and hasattr(request, "path_url"):
            with guard:
                session._agent_telemetry.stamp(request.url, request.headers)
        return send(*arguments, **options)

    def __getattribute__(self, name: str) -> Any:
        if name in ("_stamping", "__call__"):
            return object.__getattribute__(self, name)
        return getattr(self._stamping[0], name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._stamping[0], name, value)

    def __eq__(self, other: object) -> bool:
        return bool(self._stamping[0] == _unwrapped(other))

    def __hash__(self) -> int:
        return hash(self._stamping[0])


def _unwrapped(send: object) -> object:
    return send._stamping[0] if type(send) is _StampingSend else send


class _SendAttribute:
    """Unlike a method, this also sees a `send` set on the session itself, such as for a timeout."""

    def __get__(self, session: _Instrumented | None, owner: type[_Instrumented]) -> Any:
        inherited: Any = super(_Instrumented, owner if session is None else session)
        if session is None:
            return inherited.send
        return _StampingSend(vars(session).get("send", inherited.send), session)

    def __set__(self, session: _Instrumented, send: object) -> None:
        vars(session)["send"] = _unwrapped(send)

    def __delete__(self, session: _Instrumented) -> None:
        if "send" not in vars(session):
            raise AttributeError("send")
        del vars(session)["send"]


class _Instrumented:
    _agent_telemetry = HostRules({})
    send = _SendAttribute()

    def __init_subclass__(cls) -> None:
        """The session's class is not told of our subclass: it may list it, or want arguments."""

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        """For `copy` and `pickle`. Another process has only the original class, so name that."""
        ours = type(self)
        original = ours.__bases__[1] if ours.__bases__[0] is _Instrumented else ours
        recipe: Any = super().__reduce_ex__(protocol)
        create, *arguments = (original if x is ours else x for x in (recipe[0], *recipe[1]))
        return (rebuild_session, (create, self._agent_telemetry, *arguments), *recipe[2:])
