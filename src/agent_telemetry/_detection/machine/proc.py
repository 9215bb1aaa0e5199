"""Ancestors, from /proc."""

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
    """Nearest first, until one cannot be read."""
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
    """The name and the parent's pid. A name can hold anything, so its end is the last `)`."""
    before, _, after = record.rpartition(b")")
    parent = b"".join(after.split(None, 2)[1:2])
    is_pid = parent.isdigit() and len(parent) <= 10
    return as_text(before.partition(b"(")[2]), int(parent) if is_pid else None


def parse_cmdline(record: bytes) -> tuple[str, ...]:
    words = as_text(record).rstrip("\0").split("\0")
    # A full record was cut short, unless it ends in the padding of a process that set its title.
    if len(record) >= MAX_BYTES and not record.endswith(b"\0\0"):
        words[-1] = "..."  # Shows that more follows, such as a subcommand.
    return tuple(words) if words != [""] else ()


def as_text(data: bytes) -> str:
    """It never raises, even on a character that was cut in half, and a path stays usable."""
    return data.decode(errors="surrogateescape")


def read_start(path: str, size: int = MAX_BYTES) -> bytes:
    """A file's first bytes, or none if it cannot be read. A pipe in its place does not block."""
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
    try:
        return os.readlink(link).removesuffix(" (deleted)")
    except OSError as error:  # Another user's process.
        reraise_if_from_signal(error)
        return None
