"""Binding a caller by hand, where no middleware does."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import Token
from typing import Any, TypeVar, cast

from .._detection import state
from .._records import OTHER
from .._text import parse_version
from .caller import OPERATORS, Caller, in_conversation
from .failures import remember_failure
from .serving import Binding, serving, unbind

_Function = TypeVar("_Function", bound=Callable[..., Any])


def bind_caller(caller: Caller | None) -> CallerBlock:
    """Serve a caller where no middleware does, as in a task queue's worker.

    Args:
        caller: The caller, or None to drop the current one. An alias becomes its agent's name, and
            an unregistered name becomes `other`.

    Returns:
        A block in which `current_caller()` gives it. It also decorates a function or a generator,
        async or not. A generator has the caller while it runs, and its consumer does not.

    Raises:
        TypeError: If `caller` is neither a Caller nor None.
        ValueError: If its operator is not known.
    """
    return CallerBlock(bounded(caller))


def bounded(caller: Caller | None) -> Caller | None:
    """A caller that the host has built, with no value left that could be a message's own text."""
    if not isinstance(caller, Caller | None):
        raise TypeError(f"caller must be a Caller or None, not {type(caller).__name__}")
    if caller is None:
        return None
    if caller.operator not in OPERATORS:
        raise ValueError(f"a caller's operator must be one of: {', '.join(OPERATORS)}")
    name, version = _bounded_name(caller.agent), caller.version
    is_numeric = isinstance(version, str) and version == parse_version(version)
    known = Caller(name, caller.operator, version if name and is_numeric else None, None)
    return in_conversation(known, caller.conversation)


def _bounded_name(name: object) -> str | None:
    if name is None:
        return None
    agent = state.registry.find(name) if isinstance(name, str) else None
    return agent.name if agent else OTHER


# Not `contextmanager`, which assigns to a passing exception and so fails on a frozen one.
class CallerBlock:
    """What `bind_caller` returns: a `with` block that gives the bound caller, or a decorator."""

    def __init__(self, caller: Caller | None) -> None:
        self._caller = caller
        # One block may be open several times. For each: the binding that it hid, and its token.
        self._open: dict[Binding, tuple[Binding, Token[Binding]]] = {}

    def __call__(self, function: _Function) -> _Function:
        from .decorating import decorated  # Loaded on first use, since it needs `inspect`.

        return cast(_Function, decorated(function, self._caller))

    def __enter__(self) -> Caller | None:
        binding, outer = Binding(self._caller), serving.get()
        self._open[binding] = outer, serving.set(binding)
        return self._caller

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is not None:
            remember_failure(error, self._caller)
        binding = serving.get()
        if binding not in self._open:  # A generator may end in another context, or out of turn.
            binding = list(self._open)[-1]
        outer, token = self._open.pop(binding)
        if not unbind(token):
            binding.replace(outer.caller())
