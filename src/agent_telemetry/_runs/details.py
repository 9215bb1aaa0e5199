"""What `details=True` adds to a run: whether it asked for help, and what led to its exit."""

import sys
from types import TracebackType


def asks_for_help(words: list[str]) -> bool:
    """Whether the arguments ask for help.

    `-h` counts only as the last word, since `-h` with a value often names a host.
    """
    options = words[: words.index("--")] if "--" in words else words
    return "--help" in options or options[-1:] == ["-h"]


def cause_of(error: BaseException | None) -> str:
    """The class of the exception that led to a failing exit, and never its message."""
    if not isinstance(error, SystemExit) or error.code in (0, None):
        return "none"
    cause = error.__cause__ or error.__context__
    if cause is not None:
        return type(cause).__name__
    return _cause_in_click(error.__traceback__) or "none"


def _cause_in_click(place: TracebackType | None) -> str | None:
    """The class of the exception for which Click exited, or None if Click did not exit.

    From 8.5.1, Click exits after its `except` blocks, so only a private local holds the exception.
    """
    while place and place.tb_next:
        place = place.tb_next
    if place is None or place.tb_frame.f_globals.get("__name__") != "click.core":
        return None
    report = place.tb_frame.f_locals.get("report")
    if isinstance(shown := getattr(report, "__self__", None), Exception):
        return type(shown).__name__
    if getattr(report, "__name__", None) == "_echo_aborted":
        return "Abort"
    # After a closed pipe, Click wraps stdout so that Python's last flush is silent.
    return "BrokenPipeError" if type(sys.stdout).__name__ == "_PacifyFlushWrapper" else None
