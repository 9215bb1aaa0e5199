"""Telling what a program's signal handler raised from an error of our own.

Python runs a handler in the middle of whatever code is running, ours too. What the handler raises,
such as a time limit, belongs to the program and must reach it.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType, TracebackType

_TAKES_STAR_ARGS = 0x04  # A flag of a function's code, without the cost of importing `inspect`.


def reraise_if_from_signal(error: BaseException) -> None:
    """Raise a caught error again if it is a signal handler's. Call this before ignoring one."""
    if is_from_signal(error):
        raise error


class ignoring:  # noqa: N801 (it reads as `contextlib.suppress` does)
    """A block that ignores these errors, unless a signal handler raised them.

    A time limit is often a TimeoutError, which `suppress(OSError)` would swallow.
    """

    def __init__(self, *kinds: type[Exception]) -> None:
        self._kinds = kinds

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        return isinstance(error, self._kinds) and not is_from_signal(error)


def is_from_signal(error: BaseException) -> bool:
    """Whether a signal handler raised the error, or one that a library wrapped in it."""
    frames = frames_of(error.__traceback__)
    if any(map(is_handler, frames[1:], frames)):
        return True
    # An error that was caught outside these frames is older than the call that failed.
    wrapped = error.__context__
    caught_at = wrapped and wrapped.__traceback__
    return bool(wrapped and caught_at and caught_at.tb_frame in frames and is_from_signal(wrapped))


def frames_of(traceback: "TracebackType | None") -> "list[FrameType]":
    """The frames of a traceback, outermost first."""
    frames = []
    while traceback:
        frames.append(traceback.tb_frame)
        traceback = traceback.tb_next
    return frames


def is_handler(frame: "FrameType", above: "FrameType") -> bool:
    """Whether the frame is a signal handler's, which gets a number and the frame above it."""
    code, values = frame.f_code, frame.f_locals
    arguments = [values.get(name) for name in code.co_varnames[: code.co_argcount]]
    if code.co_flags & _TAKES_STAR_ARGS:
        rest = values.get(code.co_varnames[code.co_argcount + code.co_kwonlyargcount])
        arguments += rest if isinstance(rest, tuple) else ()
    if any(each is above for each in arguments):
        return any(isinstance(each, int) for each in arguments)
    # Some handlers delete their arguments. A program that has set one has loaded `signal`.
    signal = sys.modules.get("signal")
    handlers = map(signal.getsignal, signal.valid_signals()) if signal else ()
    return any(getattr(handler, "__code__", None) is code for handler in handlers)
