"""Reads the exception that ended a run: its exit code, its cause, and what it says of the user."""

import os
import sys
from types import TracebackType

from .._guard import frames_of

INTERRUPTED = 130  # What a shell reports for a command that SIGINT ended.
_PROMPTING_PACKAGES = ("click", "getpass", "prompt_toolkit", "rich", "typer")
# A broken pipe in one of these is a connection's or a child's, and not the program's own output.
_CONNECTING_PACKAGES = ("asyncio", "http", "multiprocessing", "socket", "ssl", "subprocess")


def exit_code_of(error: BaseException | None) -> int:
    """The code with which Python would exit for this exception."""
    if error is None:
        return 0
    if isinstance(error, SystemExit):  # Python prints any code but a number, and exits with 1.
        return error.code if isinstance(error.code, int) else int(error.code is not None)
    # Only a program that has loaded asyncio can be cancelled by it.
    cancelled = getattr(sys.modules.get("asyncio"), "CancelledError", KeyboardInterrupt)
    return INTERRUPTED if isinstance(error, (KeyboardInterrupt, cancelled)) else 1


def as_the_shell_sees(code: int) -> int:
    return code % 256 if os.name == "posix" else int(code)


def error_name(error: BaseException | None) -> str | None:
    """The name of an exception's class, or None for an exit or no exception."""
    return None if error is None or isinstance(error, SystemExit) else type(error).__name__


def is_interruption(error: BaseException | None) -> bool:
    """Whether Ctrl-C, or a reader that closed the program's output, led to this exception."""
    return any(
        isinstance(each, KeyboardInterrupt)
        or (isinstance(each, BrokenPipeError) and _raised_by(each) not in _CONNECTING_PACKAGES)
        for each in chain_of(error)
    )


def is_unanswered_prompt(error: BaseException | None) -> bool:
    """Whether a prompt that met the end of its input led to this exception.

    An EOFError alone does not show that, since pickle and gzip raise one too.
    """
    return any(
        each.args == ("EOF when reading a line",) or _raised_by(each) in _PROMPTING_PACKAGES
        for each in chain_of(error)
        if isinstance(each, EOFError)
    )


def chain_of(error: BaseException | None) -> list[BaseException]:
    """An exception, and then each one that led to it."""
    chain: list[BaseException] = []
    while error is not None and not any(error is each for each in chain):
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def class_names(thing: object) -> set[str]:
    """The names of an object's class and of its bases."""
    return {each.__name__ for each in type(thing).__mro__}


def drop_first_frame(error: BaseException) -> None:
    """Take the frame that caught an exception out of its traceback, before a bare `raise`."""
    if error.__traceback__:
        BaseException.with_traceback(error, error.__traceback__.tb_next)


def _raised_by(error: BaseException) -> str:
    """The top-level package in whose code an exception was raised."""
    frames = frames_of(error.__traceback__)
    return str(frames[-1].f_globals.get("__name__")).partition(".")[0] if frames else ""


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
