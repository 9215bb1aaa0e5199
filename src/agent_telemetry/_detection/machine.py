"""Reading this process's facts: its environment, terminal, ancestors and a few files."""

import os
import sys
import time

from . import Confidence, Process, guard
from .environment import allows_tree
from .registry import Registry
from .resolve import Facts, Verdict, resolve
from .tree import arguments_matter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

MAX_ANCESTORS = 128
MAX_BYTES = 4096
WALK_SECONDS = 0.25


def examine(registry: Registry, minimum: Confidence, **given: object) -> Verdict:
    """The verdict on this process, with any given facts in place of its own."""
    verdict = resolve(read_facts(registry)._replace(**given), registry, minimum)
    found = verdict.detection
    if found.agent and not found.version and verdict.programs:
        with guard:
            from .installed import installed_version  # Most runs never get here.

            version = installed_version(registry.entry(found.agent), verdict.programs)
            return verdict._replace(detection=found._replace(version=version))
    return verdict


def read_facts(registry: Registry) -> Facts:
    return Facts(
        environ=copy_environment(),
        ancestors=read_ancestors(registry) if allows_tree(os.environ) else (),
        tty=is_terminal(1),
        stderr_tty=is_terminal(2),
        files=tuple(filter(os.path.exists, registry.by_file)),
    )


def copy_environment() -> dict[str, str]:
    # Not `os.environ.copy()`, which raises if another thread deletes a variable meanwhile.
    values = {name: os.environ.get(name) for name in list(os.environ)}
    return {name: value for name, value in values.items() if value is not None}


def is_terminal(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            os.get_terminal_size(descriptor)  # `isatty` alone is true for NUL there.
        return os.isatty(descriptor)
    except (OSError, ValueError):
        return False


def read_ancestors(registry: Registry) -> tuple[Process, ...]:
    ancestors: list[Process] = []
    with guard:  # A fault keeps the ancestors so far, and the environment still counts.
        for process in _walk(registry):
            if not ancestors:  # Counted from here, so a slow import of psutil costs no ancestor.
                deadline = time.monotonic() + WALK_SECONDS
            ancestors.append(process)
            if len(ancestors) == MAX_ANCESTORS or time.monotonic() > deadline:
                break
    return tuple(ancestors)


def _walk(registry: Registry) -> "Iterator[Process]":
    if sys.platform == "linux":
        walk = walk_proc
    else:
        from .psutil_tree import walk_psutil as walk

    return walk(lambda process: arguments_matter(process, registry))


def walk_proc(
    wants_arguments: "Callable[[Process], bool]", root: str = "/proc"
) -> "Iterator[Process]":
    """Ancestors on Linux, nearest first, until one cannot be read."""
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
    return os.fsdecode(before.partition(b"(")[2]), int(parent) if is_pid else None


def parse_cmdline(record: bytes) -> tuple[str, ...]:
    words = os.fsdecode(record).rstrip("\0").split("\0")
    if len(record) >= MAX_BYTES and not record.endswith(b"\0\0"):  # A title's padding is no cut.
        words[-1] = "..."  # Shows that more follows, such as a subcommand.
    return tuple(words) if words != [""] else ()


def read_start(path: str, size: int = MAX_BYTES) -> bytes:
    """A file's first bytes, or none if it cannot be read. A pipe in its place does not block."""
    try:
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0))
        try:
            return os.read(descriptor, size)
        finally:
            os.close(descriptor)
    except OSError:
        return b""


def _executable(link: str) -> str | None:
    try:
        return os.readlink(link).removesuffix(" (deleted)")
    except OSError:  # Another user's process.
        return None
