"""Whether a detached sender would outlive this program. Where it would not, the program waits."""

import os
import sys

from .._detection import state
from .._detection.decision.declarations import allows_tree
from .._detection.decision.programs import family_of
from .._detection.machine.environment import copy_environment
from .._detection.machine.walk import read_ancestors
from .._guard import ignoring
from .._records import Process

_OUTERMOST_NAMESPACE = "pid:[4026531836]"  # Linux gives its first PID namespace this number.
# A container in which one of these started the program is a small machine, which goes on.
_SERVICES = ("init", "systemd", "sshd", "sshd-session", "supervisord", "s6-svscan", "runsvdir")
# As a container's first process, these and the shells wait for every orphan.
_REAPERS = ("docker-init", "podman-init", "catatonit", "dumb-init", "tini", "tini-static")
_TERMINALS = ("/dev/pts/", "/dev/tty", "/dev/console")


def sender_would_survive() -> bool:
    """False in CI, in a frozen program, under `uvx --no-cache` and in a short container."""
    return has_python() and not (state.active.ci or _is_throwaway() or _ends_with_container())


def has_python() -> bool:
    """Whether `sys.executable` is a Python, and not the frozen program or a server like uWSGI."""
    is_frozen = getattr(sys, "frozen", False) or "__compiled__" in globals()  # That is Nuitka's.
    return not is_frozen and family_of(Process(exe=sys.executable or "")) == "python"


def orphans_become_zombies() -> bool:
    """Whether a container's first process is an ordinary program, which reaps only its own."""
    if not _ends_with_container():
        return False
    first = _ancestors()[-1:]
    return not any(each.name in _REAPERS or family_of(each) == "shell" for each in first)


def _is_throwaway() -> bool:
    """Whether this package lies in one of uv's temporary folders, such as `.tmpAbC123`."""
    folders = __file__.split(os.sep)
    return any(len(each) == 10 and each[:4] == ".tmp" and each[4:].isalnum() for each in folders)


def _ends_with_container() -> bool:
    """Whether this is a container that ends with the program, or with the script that runs it."""
    if _link("/proc/self/ns/pid") in ("", _OUTERMOST_NAMESPACE) or _has_agent_above():
        return False
    if not (ancestors := _ancestors()):
        # A parent outside the container is 0, as under `docker exec`.
        return os.getpid() == 1 or os.getppid() != 0
    return ancestors[-1].pid == 1 and not any(map(_goes_on, ancestors))


def _has_agent_above() -> bool:
    """Only an agent's process counts, since its variables can be carried into any container."""
    claims = state.detected.claims
    in_tree = any(claim.source == "process" and claim.confidence != "low" for claim in claims)
    return in_tree or state.agent_pid is not None


def _ancestors() -> tuple[Process, ...]:
    if not allows_tree(copy_environment(os.environ)):
        return ()
    return read_ancestors(lambda process: family_of(process) == "shell")


def _goes_on(process: Process) -> bool:
    """Whether it is a service, or a person's shell: one with a terminal and no script."""
    if family_of(process) != "shell":
        return process.name in _SERVICES
    has_script = not all(word.startswith("-") for word in process.argv[1:])
    return not has_script and _link(f"/proc/{process.pid}/fd/0").startswith(_TERMINALS)


def _link(path: str) -> str:
    with ignoring(OSError):
        return os.readlink(path)
    return ""
