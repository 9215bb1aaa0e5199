"""Checks and calls `emit`, the program's function that takes our events."""

import sys
from collections.abc import Callable

from .._guard import debug, reraise_if_from_signal
from .._records import Any

Event = dict[str, Any]
"""What `emit` gets: a flat dict that JSON can hold."""
Sink = Callable[[Event], object]
"""An `emit`: a function that takes an event, and is not async."""

# The flags that mark a function's code as a generator, a coroutine or an async generator.
# `inspect` names them, but is costly to import.
_DOES_NOT_RUN_WHEN_CALLED = 0x20 | 0x80 | 0x200


def check_sink(emit: Sink) -> Sink:
    """Return `emit`, or raise TypeError if calling it would not run it."""
    if not callable(emit) or _runs_later(emit):
        raise TypeError("emit must be a function that takes a dict, and not async or a generator")
    return emit


def send(emit: Sink, event: Event) -> None:
    """Give an event to `emit`, and ignore any error that it raises.

    A full disk or a lost network must not change how the program ends. An exit passes through.
    """
    try:
        emit(event)
    except Exception as error:
        reraise_if_from_signal(error)
        debug("calling emit, so an event is lost", error)


def _runs_later(function: object) -> bool:
    """Whether a callable is async or a generator, even inside a partial or a callable object."""
    functools = sys.modules.get("functools")  # A program that has not loaded it has no partial.
    while functools and isinstance(function, functools.partial):
        function = function.func
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    return bool(getattr(code, "co_flags", 0) & _DOES_NOT_RUN_WHEN_CALLED)
