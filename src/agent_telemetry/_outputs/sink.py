"""The host's own function that takes our events."""

from collections.abc import Callable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
else:  # `typing` is costly to import.
    Any = object

Event = dict[str, Any]
Sink = Callable[[Event], object]

_COROUTINE_FLAG = 0x80  # `inspect.CO_COROUTINE`, without the cost of importing `inspect`.


def check_sink(emit: Sink) -> Sink:
    flags = getattr(getattr(emit, "__code__", None), "co_flags", 0)
    if not callable(emit) or flags & _COROUTINE_FLAG:
        raise TypeError("emit must be a function that takes a dict, and not an async one")
    return emit


def send(emit: Sink, event: Event) -> None:
    """A full disk or a lost network must not change how the program ends."""
    try:
        emit(event)
    except (Exception, SystemExit):
        return
