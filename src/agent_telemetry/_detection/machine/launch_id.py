"""Makes an id for one launch of an ancestor, which no other process on any machine shares."""

import os

from .proc import as_text, read_start
from .this_process import has_proc

_START_TIME = 19  # The start time's index among the fields of `stat` that follow the name.


def launch_id(pid: int, root: str = "/proc") -> str | None:
    """Join a process's pid and start time with the boot id, or return None if it has ended."""
    if has_proc():
        born, our_birth = _start_in_ticks(f"{root}/{pid}"), _start_in_ticks(f"{root}/self")
        boot = as_text(read_start(f"{root}/sys/kernel/random/boot_id")).strip()
    else:
        # A wall-clock start time differs from boot to boot, so no boot id is needed.
        born, our_birth, boot = _start_by_clock(pid), _start_by_clock(os.getpid()), ""
    # A process that is younger than this process is no ancestor: its pid was reused.
    if born is None or our_birth is None or born > our_birth:
        return None
    return f"{pid}:{born}:{boot}"


def _start_in_ticks(folder: str) -> float | None:
    """Read a process's start time, in clock ticks since boot, from its folder in /proc."""
    fields = read_start(f"{folder}/stat").rpartition(b")")[2].split()
    return int(fields[_START_TIME]) if len(fields) > _START_TIME else None


def _start_by_clock(pid: int) -> float | None:
    """Ask psutil for a process's start time, in seconds since the epoch."""
    import psutil  # The walk that found the ancestor has loaded it.

    try:
        return psutil.Process(pid).create_time()
    except psutil.Error:
        return None
