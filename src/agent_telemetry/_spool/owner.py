"""Names the process that stored a run's start, so that a sender can tell when it has ended."""

import os
import sys

from .._digest import short_hash
from .._guard import ignoring


def this_process() -> str:
    """This process's id, and the hash of the machine and namespace in which that id is valid."""
    if sys.platform == "win32":  # There, `os.kill` cannot ask about a process without harming it.
        return ""
    namespace = ""
    with ignoring(OSError):  # Only Linux has namespaces.
        namespace = os.readlink("/proc/self/ns/pid")
    return f"{os.getpid()}_{short_hash(os.uname().nodename + namespace)}"


def has_ended(owner: str) -> bool:
    """Whether the process that `this_process` named is known to have ended."""
    pid, _, scope = owner.partition("_")
    if not (scope and scope == this_process().partition("_")[2] and pid.isdecimal()):
        return False
    with ignoring(PermissionError, OverflowError):
        try:
            os.kill(int(pid), 0)
        except ProcessLookupError:
            return True
    return False
