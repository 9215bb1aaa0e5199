"""Keeps our internal errors from the host program, and lets the program's own errors through.

Python runs a signal handler in the middle of whatever code is running, ours too. What the handler
raises, such as a time limit, belongs to the program and must reach it.
"""

import os
import sys

from ._text import is_set

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType, TracebackType

_MAX_FAULTS = 16
_TAKES_STAR_ARGS = 0x04  # A flag of a function's code, without the cost of importing `inspect`.
_told: set[str] = set()


class Guard:
    """`with guard("detecting"):` swallows an Exception, and never an exit or an interrupt.

    What the program's signal handler raises passes through too.

    The phrase says what we were doing. The test suite fails if `faults` is not empty.
    """

    def __init__(self) -> None:
        self.faults: list[str] = []

    def __call__(self, doing: str) -> "_Block":
        return _Block(doing)

    def absorb(self, fault: Exception, doing: str) -> None:
        """Swallow a caught error, unless it is a signal handler's.

        Code that runs for each log call or request calls this from a `try`, which is free.
        """
        reraise_if_from_signal(fault)
        if len(self.faults) < _MAX_FAULTS:
            self.faults.append(_origin(fault))
        debug(doing, fault)


class _Block:
    def __init__(self, doing: str) -> None:
        self._doing = doing

    def __enter__(self) -> None:
        return None

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: "TracebackType | None"
    ) -> bool:
        if error is None:
            return False
        if isinstance(error, Exception) and not is_from_signal(error):
            guard.absorb(error, self._doing)
            return True
        # The program's exception goes on, without our locals, which an error reporter would print.
        for above, frame in zip(frames := frames_of(traceback), frames[1:], strict=False):
            if is_handler(frame, above):  # From here on, the frames are the program's own.
                break
            try:
                frame.clear()
            except RuntimeError:  # It still runs, so the host has raised this exception before.
                break
        return False


def debug(doing: str, cause: BaseException | str) -> None:
    """With AGENT_TELEMETRY_DEBUG=1, say once on stderr what went wrong. Text must be our own."""
    try:
        line = f"agent-telemetry: {doing}: {cause if isinstance(cause, str) else _origin(cause)}\n"
        if line not in _told and is_set(os.environ.get("AGENT_TELEMETRY_DEBUG")):
            _told.add(line)
            if sys.__stderr__ and sys.stderr is sys.__stderr__:
                # A line that failed and stayed in the buffer would make the exit code 120.
                os.write(sys.__stderr__.fileno(), line.encode(errors="replace"))
            else:
                sys.stderr.write(line)
    except Exception as error:  # Stderr is closed or missing, so there is nobody to tell.
        reraise_if_from_signal(error)


def _origin(error: BaseException) -> str:
    """Its class and its place. Its message and its file's folder may hold a raw value."""
    place = error.__traceback__
    if place is None:
        return type(error).__name__
    while place.tb_next:
        place = place.tb_next
    code = place.tb_frame.f_code
    file = os.path.basename(code.co_filename)
    return f"{type(error).__name__} in {code.co_name}, {file}:{place.tb_lineno}"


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


guard = Guard()
