"""The walk up the process tree, bounded in depth and time."""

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
    """Nearest first. Reading a process's arguments can block, so they are read only if wanted."""
    ancestors: list[Process] = []
    # A fault keeps the ancestors so far, and the environment still counts.
    with guard("reading the process tree"):
        for process in _walk(wants_arguments):
            if not ancestors:  # Counted from here, so a slow import of psutil costs no ancestor.
                deadline = time.monotonic() + WALK_SECONDS
            ancestors.append(process)
            if len(ancestors) == MAX_ANCESTORS or time.monotonic() > deadline:
                break
    return tuple(ancestors)


def has_proc() -> bool:
    """Android and Cygwin have /proc too. On Windows, that path would be anyone's folder."""
    return sys.platform == "linux" or (
        sys.platform not in ("darwin", "win32") and os.path.exists("/proc/self/stat")
    )


def _walk(wants_arguments: "Callable[[Process], bool]") -> "Iterator[Process]":
    if has_proc():
        return walk_proc(wants_arguments)
    from .psutil_tree import walk_psutil  # Loaded on first use, since psutil is costly.

    return walk_psutil(wants_arguments)
