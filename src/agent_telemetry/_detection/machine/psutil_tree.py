"""Reads this process's ancestors through psutil, on macOS and Windows."""

import sys
import warnings
from collections.abc import Callable, Iterator

from ..._guard import debug, reraise_if_from_signal
from ..._records import Process
from ..._text import base_name
from .proc import MAX_BYTES, parse_cmdline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def walk_psutil(wants_arguments: Callable[[Process], bool]) -> Iterator[Process]:
    """Yield the ancestors, nearest first, until an ancestor has ended or its parent is unknown."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            import psutil
    except Exception as error:  # Missing, or broken: its import runs code for each platform.
        reraise_if_from_signal(error)
        debug("importing psutil", error)
        return iter(())
    ancestors = (_read(pid, handle, wants_arguments) for pid, handle in _ancestors(psutil))
    return skip_own_launchers(ancestors) if sys.platform == "win32" else ancestors


def _ancestors(psutil: "Any") -> "Iterator[tuple[int, Any]]":
    """Yield each ancestor's pid with its `psutil.Process`, which is None if access fails."""
    # On Windows each `ppid()` lists every process, and psutil has no public way to do that once.
    # So we use the private `_ppid_map`, and fall back on `ppid()` if a release removes it.
    # `parents()` is no better: it lists every process on every system.
    parents = (_attempt(psutil, "_ppid_map") if sys.platform == "win32" else None) or {}
    handle = _attempt(psutil, "Process")
    pid, born, seen = handle and handle.pid, _attempt(handle, "create_time"), set()
    while (pid := parents.get(pid) if parents else _attempt(handle, "ppid")) and pid not in seen:
        seen.add(pid)
        handle = _attempt(psutil, "Process", pid)
        child_born, born = born, _attempt(handle, "create_time") or born
        has_gone = handle is None and pid not in parents
        if has_gone or (child_born and born > child_born):  # A younger parent has a reused pid.
            return
        yield pid, handle


def _read(pid: int, handle: "Any", wants_arguments: Callable[[Process], bool]) -> Process:
    """Build a Process from a psutil handle, with the arguments only if they are wanted."""
    if handle is None:
        return Process(pid=pid)
    # `name()` and `exe()` fall back on the arguments, and on macOS reading those copies the
    # process's environment too. So `cmdline` is replaced by an empty list while they run.
    handle.cmdline = list
    name, exe = _attempt(handle, "name"), _attempt(handle, "exe")
    del handle.cmdline
    process = Process(name or "", exe or None, (), pid)
    if wants_arguments(process):
        return process._replace(argv=clean_arguments(_attempt(handle, "cmdline") or []))
    return process


def _attempt(owner: object, method: str, *arguments: object) -> "Any":
    """Call a psutil method, and return None if the call fails.

    Any Exception is caught, because psutil raises more than it documents, even SystemError.
    """
    try:
        return getattr(owner, method)(*arguments)
    except Exception as error:
        reraise_if_from_signal(error)
        return None


def clean_arguments(words: list[str]) -> tuple[str, ...]:
    """Cut psutil's arguments to the size that we read from /proc, and drop any leaked variables."""
    # When a macOS process has overwritten its arguments with a title, psutil still takes as many
    # words as there were: the title's padding, and then the process's environment.
    if sys.platform == "darwin" and all(not word or _is_assignment(word) for word in words[1:]):
        words = words[:1]
    record = "\0".join(words).encode(errors="replace") + b"\0"
    return parse_cmdline(record[:MAX_BYTES])


def _is_assignment(word: str) -> bool:
    """Whether a word looks like an environment entry, `NAME=value`."""
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def skip_own_launchers(ancestors: Iterator[Process]) -> Iterator[Process]:
    """Yield the ancestors, without the Windows launchers that only started this program.

    On Windows, a virtual environment's python.exe and a console script's .exe each run the real
    interpreter as a child.
    """
    script = base_name(sys.argv[0]) if sys.argv else ""
    is_script_file = "." in script
    process = next(ancestors, None)
    in_venv = sys.prefix != sys.base_prefix
    if process and in_venv and (process.exe or "").lower() == sys.executable.lower():
        process = next(ancestors, None)
    if process and base_name(process.exe or "?") == script and not is_script_file:
        process = next(ancestors, None)
    if process:
        yield process
        yield from ancestors
