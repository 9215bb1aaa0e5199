"""Starting a sender that holds nothing of the program's: no stream, file, lock or folder."""

import json
import os
import sys
from collections.abc import Callable

from .._detection.machine.environment import copy_environment
from .._guard import debug, ignoring, reraise_if_from_signal
from . import locks
from .back_off import read_back_off
from .route import Route
from .survival import has_python, orphans_become_zombies

# The folder or archive that holds this package.
_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
# The settings are in a variable, since any user can read a command line, and a pipe can block.
_SETTINGS = "AGENT_TELEMETRY_SENDER"
# With these options, the sender takes no module from the working folder or PYTHONPATH, runs no
# `.pth` file, and writes no bytecode.
_ARGUMENTS = (
    *("-I", "-S", "-B", "-c"),
    f"import json, os, sys; settings = json.loads(os.environ.pop('{_SETTINGS}')); "
    "sys.path += settings.pop('path'); "
    "from agent_telemetry._spool.sender import main; main(**settings)",
)
# The shell ends at once, so the sender is no child of the program, whose `os.wait` must not get it.
_THROUGH_SHELL = ("/bin/sh", "-c", 'cd /; "$@" &', "sh")
_LOCK_DESCRIPTOR = 3  # Where the sender finds a lock that it was handed.


def start_sender(route: Route, folder: str, may_send: Callable[[], bool]) -> None:
    """Start a sender for this folder, unless one is running or we are backing off."""
    if not has_python():
        debug("starting no sender", "this program is frozen or embedded")
    elif read_back_off([folder], route.url_digest()).holds():
        debug("leaving the events for a later run", "the last delivery failed")
    else:
        try:
            if lock := locks.take(folder, route.digest(), locks.WATCHING):
                _start_with(lock, route, folder, may_send)
        except OSError as error:  # There is no room for a file or a process.
            reraise_if_from_signal(error)
            debug("starting a sender", error)


def _start_with(lock: locks.Lock, route: Route, folder: str, may_send: Callable[[], bool]) -> None:
    # Windows cannot hand a lock on. Without a reservation, each event would start a sender.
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
            # The user's variables carry their proxy and certificates. The tree is not needed.
            ours = {"AGENT_TELEMETRY_PROCESS_TREE": "0", _SETTINGS: json.dumps(settings)}
            _spawn(copy_environment(os.environ) | ours, lock.descriptor if hands_on else None)
            is_handed_on = hands_on
    finally:
        if is_handed_on:
            os.close(lock.descriptor)
        else:
            lock.release()


def _truststore_folder() -> list[str]:
    """The folder that holds `truststore`, found without the cost of importing it."""
    for finder in sys.meta_path:
        spec = finder.find_spec("truststore", None) if hasattr(finder, "find_spec") else None
        if spec and spec.origin:
            return [os.path.dirname(os.path.dirname(os.path.abspath(spec.origin)))]
    return []


def _python() -> str:
    """The Python beneath any virtual environment. On Windows, a running one blocks an upgrade."""
    base = getattr(sys, "_base_executable", "")
    return base if base and os.path.isfile(base) else sys.executable


if sys.platform == "win32":

    def _spawn(environment: dict[str, str], lock: int | None) -> None:
        import subprocess  # Loaded on first use, since it is costly.

        def popen(flags: int) -> "subprocess.Popen[bytes]":
            # Not DETACHED_PROCESS, under which a launcher's Python opens a window.
            flags |= subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
            return subprocess.Popen(
                [_python(), *_ARGUMENTS],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=os.environ.get("SYSTEMROOT", os.sep),
                env=environment,
                creationflags=flags,
            )

        try:
            sender = popen(subprocess.CREATE_BREAKAWAY_FROM_JOB)  # A job may end with the program.
        except PermissionError:  # The job forbids that.
            sender = popen(0)
        sender.returncode = 0  # We never wait for it, and that deserves no ResourceWarning.

else:

    def _spawn(environment: dict[str, str], lock: int | None) -> None:
        """Not `Popen`, which reads a pipe to its end, and so waits for any fork that copied it."""
        import fcntl

        # A copy with a high number, since the lock's own may be one that the actions replace.
        copy = None if lock is None else fcntl.fcntl(lock, fcntl.F_DUPFD_CLOEXEC, 10)
        actions: list[tuple[int | str, ...]] = [
            *((os.POSIX_SPAWN_CLOSE, each) for each in _inheritable_descriptors()),
            *((os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)),
            *([] if copy is None else [(os.POSIX_SPAWN_DUP2, copy, _LOCK_DESCRIPTOR)]),
        ]
        stays_our_child = orphans_become_zombies()
        command = [*(() if stays_our_child else _THROUGH_SHELL), _python(), *_ARGUMENTS]
        try:  # The new group is out of reach of a signal to the program's own.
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
        found = []
        with ignoring(OSError):
            for name in os.listdir("/proc/self/fd" if sys.platform == "linux" else "/dev/fd"):
                with ignoring(OSError):  # It was the listing's own.
                    found += [int(name)] if int(name) > 2 and os.get_inheritable(int(name)) else []
        return found

    def _reap(pid: int) -> None:
        with ignoring(ChildProcessError):  # The program has reaped it.
            os.waitpid(pid, 0)
