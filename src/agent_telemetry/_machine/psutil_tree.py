"""Ancestors on macOS and Windows, from psutil."""

from __future__ import annotations

import sys
import warnings

from .._records import Process
from .._text import base_name
from .proc import MAX_BYTES, parse_cmdline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import TypeVar

    T = TypeVar("T")


def walk_psutil(wants_arguments: Callable[[Process], bool]) -> Iterator[Process]:
    """Nearest first, until one cannot be read."""
    ancestors = _ancestors(wants_arguments)
    return skip_own_launchers(ancestors) if sys.platform == "win32" else ancestors


def _ancestors(wants_arguments: Callable[[Process], bool]) -> Iterator[Process]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            import psutil
    except Exception:  # Missing, or broken: its import runs code for each platform.
        return

    def field(read: Callable[[], T]) -> T | None:
        try:
            return read()
        except (psutil.Error, OSError):  # Another user's process still has a parent.
            return None

    # Not `parents`, which lists every process on the machine at each step.
    child = field(psutil.Process)
    seen = set()
    while child and (pid := field(child.ppid)) and pid not in seen:
        seen.add(pid)
        parent = field(lambda: psutil.Process(pid))
        if parent is None:
            return
        born, child_born = field(parent.create_time), field(child.create_time)
        if born and child_born and born > child_born:  # The pid was reused.
            return
        process = Process(name=field(parent.name) or "", exe=field(parent.exe) or None, pid=pid)
        if wants_arguments(process):
            process = process._replace(argv=clean_arguments(field(parent.cmdline) or []))
        yield process
        child = parent


def clean_arguments(words: list[str]) -> tuple[str, ...]:
    """Bounded as /proc's are, and without the environment that follows a title on macOS."""
    kept = (word for word in words if not ("=" in word and word.partition("=")[0].isidentifier()))
    record = "\0".join(kept).encode(errors="replace") + b"\0"
    return parse_cmdline(record[:MAX_BYTES])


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
