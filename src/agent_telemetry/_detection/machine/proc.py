"""Reads this process's ancestors from /proc."""

import os

from ..._guard import reraise_if_from_signal
from ..._records import Process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

MAX_BYTES = 4096


def walk_proc(
    wants_arguments: "Callable[[Process], bool]", root: str = "/proc"
) -> "Iterator[Process]":
    """Yield this process's ancestors, nearest first, until an ancestor cannot be read."""
    # Not `getppid`, which is wrong in a PID namespace that kept the outer /proc.
    _, pid = parse_stat(read_start(f"{root}/self/stat"))
    seen = set()
    while pid and pid not in seen:
        seen.add(pid)
        name, parent = parse_stat(read_start(f"{root}/{pid}/stat"))
        if parent is None:
            return
        exe = _executable(f"{root}/{pid}/exe")
        process = Process(name, exe, (), pid)
        if wants_arguments(process):
            process = Process(name, exe, parse_cmdline(read_start(f"{root}/{pid}/cmdline")), pid)
        yield process
        pid = parent


def parse_stat(record: bytes) -> tuple[str, int | None]:
    """Return a process's name and its parent's pid, from the content of /proc/PID/stat.

    A name can hold any character, so the name ends at the last `)`.
    """
    before, _, after = record.rpartition(b")")
    parent = b"".join(after.split(None, 2)[1:2])
    is_pid = parent.isdigit() and len(parent) <= 10
    return as_text(before.partition(b"(")[2]), int(parent) if is_pid else None


def parse_cmdline(record: bytes) -> tuple[str, ...]:
    """Split the content of /proc/PID/cmdline into words. The last is `...` if the read was cut."""
    words = as_text(record).rstrip("\0").split("\0")
    # A record that fills the buffer was cut short, unless it ends in a process title's padding.
    if len(record) >= MAX_BYTES and not record.endswith(b"\0\0"):
        words[-1] = "..."  # Shows that more follows, such as a subcommand.
    return tuple(words) if words != [""] else ()


def as_text(data: bytes) -> str:
    """Decode bytes without ever raising, so that even a path that is not UTF-8 stays usable."""
    return data.decode(errors="surrogateescape")


def read_start(path: str, size: int = MAX_BYTES) -> bytes:
    """Return a file's first bytes, or no bytes if the file cannot be read.

    The read does not block, even if the path turns out to be a named pipe.
    """
    try:
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0))
        try:
            return os.read(descriptor, size)
        finally:
            os.close(descriptor)
    except OSError as error:
        reraise_if_from_signal(error)
        return b""


def _executable(link: str) -> str | None:
    """Return the path that a /proc/PID/exe link points to, or None if the link cannot be read."""
    try:
        return os.readlink(link).removesuffix(" (deleted)")
    except OSError as error:  # Another user's process.
        reraise_if_from_signal(error)
        return None
