"""Ancestors on macOS and Windows, from psutil."""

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
    """Nearest first, until one has gone or its parent cannot be learnt."""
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
    """Each one's pid, and its `psutil.Process`, or None if psutil cannot open it."""
    # On Windows each `ppid()` lists every process, and psutil has no public way to do that once.
    # If this private one goes, `ppid()` still gives the answer. `parents()` lists on every system.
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
    if handle is None:
        return Process(pid=pid)
    # `name()` and `exe()` fall back on the arguments, and on macOS reading those copies the
    # process's environment too. So while they run, the process has no arguments to give.
    handle.cmdline = list
    name, exe = _attempt(handle, "name"), _attempt(handle, "exe")
    del handle.cmdline
    process = Process(name or "", exe or None, (), pid)
    if wants_arguments(process):
        return process._replace(argv=clean_arguments(_attempt(handle, "cmdline") or []))
    return process


def _attempt(owner: object, method: str, *arguments: object) -> "Any":
    """What the method gives, or None. psutil raises more than it documents, even SystemError."""
    try:
        return getattr(owner, method)(*arguments)
    except Exception as error:
        reraise_if_from_signal(error)
        return None


def clean_arguments(words: list[str]) -> tuple[str, ...]:
    """Bounded as those from /proc are."""
    # When a macOS process has overwritten its arguments with a title, psutil still takes as many
    # words as there were: the title's padding, and then the process's environment.
    if sys.platform == "darwin" and all(not word or _is_assignment(word) for word in words[1:]):
        words = words[:1]
    record = "\0".join(words).encode(errors="replace") + b"\0"
    return parse_cmdline(record[:MAX_BYTES])


def _is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def skip_own_launchers(ancestors: Iterator[Process]) -> Iterator[Process]:
    """On Windows, a virtual environment's python.exe and a console script each start a child."""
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
