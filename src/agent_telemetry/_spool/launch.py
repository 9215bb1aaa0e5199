"""Starting a sender that holds nothing of the program's: no stream, file, lock or folder."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress

from .._decision.programs import family_of
from .._guard import tell
from .._machine.environment import copy_environment
from .._records import Process
from . import locks
from .back_off import read_back_off
from .destination import Destination
from .places import Place

# The folder or archive that holds this package.
_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
# With these options, it takes no module from the working folder, PYTHONPATH or site-packages, and
# writes no bytecode. Its settings come on stdin, since any user can read a command line.
_ARGUMENTS = (
    *("-I", "-S", "-B", "-c"),
    "import json, sys; settings = json.load(sys.stdin); sys.path.append(settings.pop('root')); "
    "import agent_telemetry; sys.path.pop(); "
    "from agent_telemetry._spool.sender import main; main(**settings)",
)
# The shell ends at once, so the sender is no child of the program, whose `os.wait` must not get it.
_THROUGH_SHELL = ("/bin/sh", "-c", 'exec 3<&0; "$@" <&3 3<&- &', "sh")


def start_sender(
    destination: Destination, places: list[Place], folder: str, may_send: Callable[[], bool]
) -> None:
    """Unless one is there, or could do nothing."""
    digest = destination.digest()
    if not _has_python():
        tell("leaving the events for flush()", "this program is frozen or embedded")
    elif read_back_off([folder], digest).holds():
        tell("leaving the events for a later run", "the last delivery failed")
    else:
        settings: dict[str, object] = {
            "root": _ROOT,
            "destination": destination._asdict(),
            "places": [place._asdict() for place in places],
            "folder": folder,
        }
        try:
            with ExitStack() as stack:
                if (lock := locks.take(folder, digest, locks.WATCHING)) is not None:
                    stack.callback(os.close, lock)
                    if may_send():
                        _start(settings, lock)
        except OSError as error:  # There is no room for a file or a process.
            tell("starting a sender", error)


def _has_python() -> bool:
    """Otherwise `sys.executable` is the program itself, or a server such as uWSGI."""
    is_frozen = getattr(sys, "frozen", False) or "__compiled__" in globals()  # That is Nuitka's.
    return not is_frozen and family_of(Process(exe=sys.executable or "")) == "python"


def _environment() -> dict[str, str]:
    """For the user's proxy and certificate settings. The sender need not read the process tree."""
    return copy_environment(os.environ) | {"AGENT_TELEMETRY_PROCESS_TREE": "0"}


if sys.platform == "win32":

    def _start(settings: dict[str, object], lock: int) -> None:
        if not locks.reserve(lock):
            return
        import subprocess  # Loaded on first use, since it is costly.

        def popen(flags: int) -> "subprocess.Popen[bytes]":
            # Not DETACHED_PROCESS, under which a virtual environment's Python opens a window.
            flags |= subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
            return subprocess.Popen(
                [sys.executable, *_ARGUMENTS],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=os.environ.get("SYSTEMROOT", os.sep),
                env=_environment(),
                creationflags=flags,
            )

        try:
            sender = popen(subprocess.CREATE_BREAKAWAY_FROM_JOB)  # A job may end with the program.
        except PermissionError:  # The job forbids that.
            sender = popen(0)
        sender.returncode = 0  # We never wait for it, and that deserves no ResourceWarning.
        assert sender.stdin
        with sender.stdin:
            # A lock cannot be handed on here, so the sender takes it once we have let go.
            sender.stdin.write(json.dumps(settings | {"lock": None}).encode())

else:

    def _start(settings: dict[str, object], lock: int) -> None:
        import fcntl
        import subprocess  # Loaded on first use, since it is costly.

        is_init = os.getpid() == 1  # Every orphan is then our child, so a shell would not help.
        with ExitStack() as stack:
            handed_on = fcntl.fcntl(lock, fcntl.F_DUPFD_CLOEXEC, 10)  # Clear of the shell's own.
            stack.callback(os.close, handed_on)
            reading, writing = os.pipe()
            stack.callback(os.close, reading)
            # Written before the sender starts, so this can neither block nor raise SIGPIPE.
            with open(writing, "wb") as pipe:
                os.set_blocking(writing, False)
                pipe.write(json.dumps(settings | {"lock": handed_on}).encode())
            child = subprocess.Popen(
                [*(() if is_init else _THROUGH_SHELL), sys.executable, *_ARGUMENTS],
                stdin=reading,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env=_environment(),
                pass_fds=[handed_on],
                start_new_session=True,
            )
        if is_init:
            child.returncode = 0  # It may outlive us, and that deserves no ResourceWarning.
            _reap_later(child.pid)
        else:
            child.wait()

    def _reap_later(pid: int) -> None:
        import threading

        def reap() -> None:
            with suppress(ChildProcessError):  # The program has reaped it.
                os.waitpid(pid, 0)

        threading.Thread(target=reap, name="agent-telemetry reaper", daemon=True).start()
