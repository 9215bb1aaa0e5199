"""Starts the sender process, and tells whether a sender would outlive the program.

The sender inherits none of the program's streams, files or locks, nor its working folder.
"""

import json
import os
import sys
from collections.abc import Callable

from .._detection import state
from .._detection.decision.declarations import allows_tree
from .._detection.decision.programs import family_of
from .._detection.machine.this_process import copy_environment, read_ancestors
from .._guard import debug, ignoring, reraise_if_from_signal
from .._records import Process
from . import locks
from .back_off import read_back_off
from .route import Route

# The folder or archive that holds this package.
_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
# This environment variable carries the sender's settings. Any user could read a command line, and
# a pipe could block the program.
_SETTINGS = "AGENT_TELEMETRY_SENDER"
# With these options, the sender takes no module from the working folder or PYTHONPATH, runs no
# `.pth` file, and writes no bytecode.
_ARGUMENTS = (
    *("-I", "-S", "-B", "-c"),
    f"import json, os, sys; settings = json.loads(os.environ.pop('{_SETTINGS}')); "
    "sys.path += settings.pop('path'); "
    "from agent_telemetry._spool.sender import main; main(**settings)",
)
# The shell starts the sender and ends at once. The sender is then not the program's child, so the
# program's own `os.wait` never sees the sender.
_THROUGH_SHELL = ("/bin/sh", "-c", 'cd /; "$@" &', "sh")
_LOCK_DESCRIPTOR = 3  # The file descriptor under which the sender inherits the lock.

_OUTERMOST_NAMESPACE = "pid:[4026531836]"  # Linux gives its first PID namespace this number.
# A container keeps running after the program if one of these services is above the program.
_SERVICES = ("init", "systemd", "sshd", "sshd-session", "supervisord", "s6-svscan", "runsvdir")
# As a container's first process, these programs reap every orphan. Shells do so too.
_REAPERS = ("docker-init", "podman-init", "catatonit", "dumb-init", "tini", "tini-static")
_TERMINALS = ("/dev/pts/", "/dev/tty", "/dev/console")


def start_sender(route: Route, folder: str, may_send: Callable[[], bool]) -> None:
    """Start a sender for this folder, unless one is running or we are backing off."""
    if not _has_python():
        debug("starting no sender", "this program is frozen or embedded")
    elif read_back_off([folder], route.url_digest()).holds():
        debug("leaving the events for a later run", "the last delivery failed")
    else:
        try:
            if lock := locks.take(folder, route.digest(), locks.WATCHING):
                _start_with_lock(lock, route, folder, may_send)
        except OSError as error:  # There is no room for a file or a process.
            reraise_if_from_signal(error)
            debug("starting a sender", error)


def _start_with_lock(
    lock: locks.Lock, route: Route, folder: str, may_send: Callable[[], bool]
) -> None:
    """Start a sender and pass the WATCHING lock to it. Release a lock that was not passed on."""
    # Windows cannot pass a lock to a new process, so there we mark the lock as reserved.
    # Otherwise every event would start another sender until the first sender took the lock.
    hands_on, is_handed_on = lock.is_held and sys.platform != "win32", False
    try:
        if (hands_on or not lock.is_reserved()) and may_send():
            lock.set_reserved(not hands_on)
            settings = {
                "path": [_ROOT, *_truststore_folder()],
                "route": route.as_json(),
                "folder": folder,
                "lock_descriptor": _LOCK_DESCRIPTOR if hands_on else None,
            }
            # The sender needs the user's proxy and certificate variables, but no process tree.
            ours = {"AGENT_TELEMETRY_PROCESS_TREE": "0", _SETTINGS: json.dumps(settings)}
            _spawn(copy_environment(os.environ) | ours, lock.descriptor if hands_on else None)
            is_handed_on = hands_on
    finally:
        if is_handed_on:
            os.close(lock.descriptor)
        else:
            lock.release()


def _truststore_folder() -> list[str]:
    """A list of the folder that holds `truststore`, if any. The slow import is avoided."""
    for finder in sys.meta_path:
        spec = finder.find_spec("truststore", None) if hasattr(finder, "find_spec") else None
        if spec and spec.origin:
            return [os.path.dirname(os.path.dirname(os.path.abspath(spec.origin)))]
    return []


def _base_python() -> str:
    """The path of the Python that the virtual environment was made from, or else of this Python.

    On Windows, a running Python in a virtual environment would block an upgrade of the environment.
    """
    base = getattr(sys, "_base_executable", "")
    return base if base and os.path.isfile(base) else sys.executable


if sys.platform == "win32":

    def _spawn(environment: dict[str, str], lock: int | None) -> None:
        """Start the sender with no window, and outside the program's job if Windows allows."""
        import subprocess  # Loaded on first use, since the import is slow.

        def popen(flags: int) -> "subprocess.Popen[bytes]":
            # With DETACHED_PROCESS, a Python that a launcher starts would open a window.
            flags |= subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
            return subprocess.Popen(
                [_base_python(), *_ARGUMENTS],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=os.environ.get("SYSTEMROOT", os.sep),
                env=environment,
                creationflags=flags,
            )

        try:
            sender = popen(subprocess.CREATE_BREAKAWAY_FROM_JOB)  # A job may end with the program.
        except PermissionError:  # The job does not let a process leave.
            sender = popen(0)
        sender.returncode = 0  # This prevents a ResourceWarning, since we never wait.

else:

    def _spawn(environment: dict[str, str], lock: int | None) -> None:
        """Start the sender in its own process group, with `lock` as its only inherited file.

        `Popen` will not do. It reads a pipe until the pipe closes, so it would wait for any worker
        that the program forks meanwhile.
        """
        import fcntl

        # Copy the lock to a high descriptor, since the actions below replace descriptors 0 to 3.
        copy = None if lock is None else fcntl.fcntl(lock, fcntl.F_DUPFD_CLOEXEC, 10)
        actions: list[tuple[int | str, ...]] = [
            *((os.POSIX_SPAWN_CLOSE, each) for each in _inheritable_descriptors()),
            *((os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)),
            *([] if copy is None else [(os.POSIX_SPAWN_DUP2, copy, _LOCK_DESCRIPTOR)]),
        ]
        stays_our_child = _orphans_become_zombies()
        command = [*(() if stays_our_child else _THROUGH_SHELL), _base_python(), *_ARGUMENTS]
        try:  # In a new process group, the sender misses signals to the program's group.
            pid = os.posix_spawn(
                command[0], command, environment, file_actions=actions, setpgroup=0
            )
        finally:
            if copy is not None:
                os.close(copy)
        if stays_our_child:
            import threading

            with ignoring(RuntimeError):  # Python is exiting, and the container with it.
                name = "agent-telemetry reaper"
                threading.Thread(target=_reap, args=[pid], name=name, daemon=True).start()
        else:
            _reap(pid)

    def _inheritable_descriptors() -> list[int]:
        """The open file descriptors that a child would inherit, apart from the three streams."""
        found = []
        with ignoring(OSError):
            for name in os.listdir("/proc/self/fd" if sys.platform == "linux" else "/dev/fd"):
                with ignoring(OSError):  # The listing's own descriptor is closed by now.
                    found += [int(name)] if int(name) > 2 and os.get_inheritable(int(name)) else []
        return found

    def _reap(pid: int) -> None:
        """Wait for a child to end, so that the child leaves no zombie."""
        with ignoring(ChildProcessError):  # The program has reaped the child already.
            os.waitpid(pid, 0)


def sender_would_survive() -> bool:
    """Whether a sender could start, and would keep running after the program ends.

    The answer is no in CI, in a frozen program, under `uvx --no-cache` and in a short container.
    """
    return _has_python() and not (
        state.active.ci or _is_in_throwaway_environment() or _ends_with_container()
    )


def _has_python() -> bool:
    """Whether `sys.executable` is a Python, rather than a frozen program or a server like uWSGI."""
    is_frozen = getattr(sys, "frozen", False) or "__compiled__" in globals()  # Nuitka sets this.
    return not is_frozen and family_of(Process(exe=sys.executable or "")) == "python"


def _orphans_become_zombies() -> bool:
    """Whether this container's first process is an ordinary program, which reaps no orphans."""
    if not _ends_with_container():
        return False
    first = _ancestors()[-1:]
    return not any(each.name in _REAPERS or family_of(each) == "shell" for each in first)


def _is_in_throwaway_environment() -> bool:
    """Whether this package lies in one of uv's temporary folders, such as `.tmpAbC123`."""
    folders = __file__.split(os.sep)
    return any(len(each) == 10 and each[:4] == ".tmp" and each[4:].isalnum() for each in folders)


def _ends_with_container() -> bool:
    """Whether this is a container that ends with the program, or with the script that runs it."""
    if _link_target("/proc/self/ns/pid") in ("", _OUTERMOST_NAMESPACE) or _has_agent_above():
        return False
    if not (ancestors := _ancestors()):
        # The parent's id is 0 if the parent is outside the container, as under `docker exec`.
        return os.getpid() == 1 or os.getppid() != 0
    return ancestors[-1].pid == 1 and not any(map(_keeps_container_alive, ancestors))


def _has_agent_above() -> bool:
    """Whether an agent's process is above this program.

    An agent's variables do not count, since they can be copied into any container.
    """
    claims = state.detected.claims
    in_tree = any(claim.source == "process" and claim.confidence != "low" for claim in claims)
    return in_tree or state.agent_pid is not None


def _ancestors() -> tuple[Process, ...]:
    """The processes above this program, nearest first. Empty if the tree is switched off."""
    if not allows_tree(copy_environment(os.environ)):
        return ()
    return read_ancestors(lambda process: family_of(process) == "shell")


def _keeps_container_alive(process: Process) -> bool:
    """Whether a process is a service, or an interactive shell (with a terminal and no script)."""
    if family_of(process) != "shell":
        return process.name in _SERVICES
    has_script = not all(word.startswith("-") for word in process.argv[1:])
    return not has_script and _link_target(f"/proc/{process.pid}/fd/0").startswith(_TERMINALS)


def _link_target(path: str) -> str:
    """The target of a symbolic link, or an empty string if the link cannot be read."""
    with ignoring(OSError):
        return os.readlink(path)
    return ""
