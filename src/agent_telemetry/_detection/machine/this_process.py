"""Reads this process's variables, its terminals and its ancestors."""

import os
import sys
import time

from ..._guard import guard, reraise_if_from_signal
from ..._records import Process
from .proc import walk_proc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping

MAX_ANCESTORS = 128
WALK_SECONDS = 0.25


def copy_environment(environ: "Mapping[str, str]") -> dict[str, str]:
    """Copy the variables, even while another thread changes them."""
    # Not `dict(environ)`, which raises if another thread deletes a variable meanwhile.
    copy = {}
    for name in list(environ):
        try:  # noqa: SIM105 (`contextlib` is costly to import)
            copy[name] = environ[name]
        except KeyError:
            pass
    return copy


def is_terminal(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            os.get_terminal_size(descriptor)  # `isatty` alone is true for NUL there.
        return os.isatty(descriptor)
    except (OSError, ValueError) as error:
        reraise_if_from_signal(error)
        return False


def read_ancestors(wants_arguments: "Callable[[Process], bool]") -> tuple[Process, ...]:
    """Return this process's ancestors, nearest first, within a limit of depth and of time.

    Reading a process's arguments can block, so they are read only if `wants_arguments` says so.
    """
    ancestors: list[Process] = []
    # After an internal error, detection goes on with the ancestors that were read so far.
    with guard("reading the process tree"):
        for process in _walk(wants_arguments):
            if not ancestors:  # Start the clock here, after psutil's slow import.
                deadline = time.monotonic() + WALK_SECONDS
            ancestors.append(process)
            if len(ancestors) == MAX_ANCESTORS or time.monotonic() > deadline:
                break
    return tuple(ancestors)


def has_proc() -> bool:
    """Whether this system has a /proc that we can trust.

    Android and Cygwin have /proc, as Linux does. On Windows, anyone could create that folder.
    """
    return sys.platform == "linux" or (
        sys.platform not in ("darwin", "win32") and os.path.exists("/proc/self/stat")
    )


def _walk(wants_arguments: "Callable[[Process], bool]") -> "Iterator[Process]":
    """Yield the ancestors from /proc where the system has it, and otherwise from psutil."""
    if has_proc():
        return walk_proc(wants_arguments)
    from .psutil_tree import walk_psutil  # Loaded on first use, since psutil is costly.

    return walk_psutil(wants_arguments)
