"""Checks and calls `emit`, the program's function that takes our events."""

import sys
from collections.abc import Callable

from .._guard import debug, reraise_if_from_signal
from .._records import Any

Event = dict[str, Any]
"""What `emit` gets: a flat dict that JSON can hold."""
Sink = Callable[[Event], object]
"""An `emit`: a function that takes an event, and is not async."""

# Flags of a function's code. `inspect` names them, but is costly to import.
COROUTINE, GENERATORS = 0x80, 0x20 | 0x200


def check_sink(emit: Sink) -> Sink:
    """Return `emit`, or raise TypeError if calling it would not run it."""
    if not callable(emit) or code_flags(emit) & (COROUTINE | GENERATORS):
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


def code_flags(function: object) -> int:
    """The flags of the code that a callable runs, or 0 if that code is not Python."""
    functools = sys.modules.get("functools")  # A program that has not loaded it has no partial.
    while functools and isinstance(function, functools.partial):
        function = function.func
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    return getattr(code, "co_flags", 0)
