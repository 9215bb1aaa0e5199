"""The guard, which keeps a fault of ours from the host program, and tells of it if asked."""

import os
import sys

from ._signals import frames_of, is_from_signal, is_handler, reraise_if_from_signal
from ._text import is_set

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType

_MAX_FAULTS = 16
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
        tell(doing, fault)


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


def tell(doing: str, cause: BaseException | str) -> None:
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


guard = Guard()
