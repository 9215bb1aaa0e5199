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

_MAX_RECORDED_ERRORS = 16
_TAKES_STAR_ARGS = 0x04  # A flag of a function's code, without the cost of importing `inspect`.
_printed_lines: set[str] = set()


class Guard:
    """Swallows our internal errors, as in `with guard("detecting"):`.

    The phrase says what we were doing, for the debug line. An exit, an interrupt and whatever the
    program's signal handler raises all pass through.

    `faults` lists where the swallowed errors came from. The test suite fails if that list is not
    empty.
    """

    def __init__(self) -> None:
        self.faults: list[str] = []

    def __call__(self, doing: str) -> "_Block":
        return _Block(doing)

    def absorb(self, error: Exception, doing: str) -> None:
        """Swallow a caught error, or raise it again if a signal handler raised it.

        Code that runs for each log call or request calls this from an `except` clause, because a
        `try` is cheaper than a `with` block.
        """
        reraise_if_from_signal(error)
        if len(self.faults) < _MAX_RECORDED_ERRORS:
            self.faults.append(_origin(error))
        debug(doing, error)


class _Block:
    """The `with` block that calling the guard returns."""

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
        # The exception is the program's, so it passes. Clear our locals, which reporters print.
        for above, frame in zip(frames := frames_of(traceback), frames[1:], strict=False):
            if is_handler(frame, above):  # From here on, the frames are the program's own.
                break
            try:
                frame.clear()
            except RuntimeError:  # A frame that still runs is the host's, from an earlier raise.
                break
        return False


def debug(doing: str, cause: BaseException | str) -> None:
    """Print one line on stderr about what went wrong, if AGENT_TELEMETRY_DEBUG is set.

    Each distinct line is printed once. A `cause` that is text must never hold a user's value.
    """
    try:
        line = f"agent-telemetry: {doing}: {cause if isinstance(cause, str) else _origin(cause)}\n"
        if line not in _printed_lines and is_set(os.environ.get("AGENT_TELEMETRY_DEBUG")):
            _printed_lines.add(line)
            if sys.__stderr__ and sys.stderr is sys.__stderr__:
                # Bypass the buffer: a failed line left there would make the exit code 120.
                os.write(sys.__stderr__.fileno(), line.encode(errors="replace"))
            else:
                sys.stderr.write(line)
    except Exception as error:  # Stderr is closed or missing, so there is nobody to tell.
        reraise_if_from_signal(error)


def _origin(error: BaseException) -> str:
    """Describe an error by its class, function, file name and line.

    The error's message and the file's folder are left out, since either may hold a raw value.
    """
    place = error.__traceback__
    if place is None:
        return type(error).__name__
    while place.tb_next:
        place = place.tb_next
    code = place.tb_frame.f_code
    file = os.path.basename(code.co_filename)
    return f"{type(error).__name__} in {code.co_name}, {file}:{place.tb_lineno}"


def reraise_if_from_signal(error: BaseException) -> None:
    """Raise a caught error again if a signal handler raised it. Call this before ignoring it."""
    if is_from_signal(error):
        raise error


class ignoring:  # noqa: N801 (it reads as `contextlib.suppress` does)
    """A `with` block that ignores the given errors, unless a signal handler raised them.

    A program's time limit is often a TimeoutError, which `suppress(OSError)` would swallow.
    """

    def __init__(self, *kinds: type[Exception]) -> None:
        self._kinds = kinds

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        return isinstance(error, self._kinds) and not is_from_signal(error)


def is_from_signal(error: BaseException) -> bool:
    """Whether a signal handler raised the error, or an earlier error that this error wraps."""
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
    """Whether the frame belongs to a signal handler.

    Python calls a handler with the signal's number and the interrupted frame, which is `above`.
    """
    code, values = frame.f_code, frame.f_locals
    arguments = [values.get(name) for name in code.co_varnames[: code.co_argcount]]
    if code.co_flags & _TAKES_STAR_ARGS:
        rest = values.get(code.co_varnames[code.co_argcount + code.co_kwonlyargcount])
        arguments += rest if isinstance(rest, tuple) else ()
    if any(each is above for each in arguments):
        return any(isinstance(each, int) for each in arguments)
    # Some handlers delete their arguments, so also compare with the installed handlers.
    # A program that has installed a handler has already loaded `signal`.
    signal = sys.modules.get("signal")
    handlers = map(signal.getsignal, signal.valid_signals()) if signal else ()
    return any(getattr(handler, "__code__", None) is code for handler in handlers)


guard = Guard()
