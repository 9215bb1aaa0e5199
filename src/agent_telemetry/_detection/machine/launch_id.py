"""What tells one launch of an ancestor from every other process, on this machine or another."""

import os

from .proc import as_text, read_start
from .this_process import has_proc

_START_TIME = 19  # Its place among the fields of `stat` that follow the name.


def launch_id(pid: int, root: str = "/proc") -> str | None:
    """Its pid, its start time and the machine's boot. None once it has gone."""
    if has_proc():
        born, our_birth = _start_in_ticks(f"{root}/{pid}"), _start_in_ticks(f"{root}/self")
        boot = as_text(read_start(f"{root}/sys/kernel/random/boot_id")).strip()
    else:
        # This start time is by the clock, and so it tells the boot too.
        born, our_birth, boot = _start_by_clock(pid), _start_by_clock(os.getpid()), ""
    if born is None or our_birth is None or born > our_birth:  # A younger one has a reused pid.
        return None
    return f"{pid}:{born}:{boot}"


def _start_in_ticks(folder: str) -> float | None:
    fields = read_start(f"{folder}/stat").rpartition(b")")[2].split()
    return int(fields[_START_TIME]) if len(fields) > _START_TIME else None


def _start_by_clock(pid: int) -> float | None:
    import psutil  # The walk that found the ancestor has loaded it.

    try:
        return psutil.Process(pid).create_time()
    except psutil.Error:
        return None
