"""The host's own function that takes our events."""

import sys
from collections.abc import Callable

from .._guard import debug, reraise_if_from_signal
from .._records import Any

Event = dict[str, Any]
"""What `emit` gets: a flat dict that JSON can hold."""
Sink = Callable[[Event], object]
"""An `emit`: a function that takes an event, and is not async."""

# The flags of a function's code, without the cost of importing `inspect`.
_COROUTINE = 0x80
_GENERATOR = 0x20 | 0x200  # A plain one, or an async one.


def check_sink(emit: Sink) -> Sink:
    if not callable(emit) or _flags(emit) & _COROUTINE:
        raise TypeError("emit must be a function that takes a dict, and not an async one")
    if _flags(_function_behind(emit)) & (_COROUTINE | _GENERATOR):
        import warnings

        # No error, since programs that do this run today, only without their events.
        warnings.warn(
            "emit is async or a generator, so a call does not run it, and every event is lost: "
            "give a plain function",
            RuntimeWarning,
            stacklevel=3,  # The line that gave it.
        )
    return emit


def send(emit: Sink, event: Event) -> None:
    """A full disk or a lost network must not change how the program ends. An exit must."""
    try:
        emit(event)
    except Exception as error:
        reraise_if_from_signal(error)
        debug("calling emit, so an event is lost", error)


def _function_behind(emit: object) -> object:
    """Through any `functools.partial`, and to a callable object's method."""
    functools = sys.modules.get("functools")  # A program that has not loaded it has no partial.
    while functools and isinstance(emit, functools.partial):
        emit = emit.func
    return emit if hasattr(emit, "__code__") else type(emit).__call__


def _flags(function: object) -> int:
    return getattr(getattr(function, "__code__", None), "co_flags", 0)
