"""Cases, clean subprocesses and servers. Nothing here passes on the launcher's environment."""

import contextlib
import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import textwrap
import time
import types
from pathlib import Path
from unittest import mock

import pytest

import agent_telemetry as at
from agent_telemetry._detection import state
from agent_telemetry._detection.decision.ancestors import arguments_matter
from agent_telemetry._detection.machine import proc, psutil_tree

TESTS = Path(__file__).parent
ROOT = TESTS.parent
CASES = TESTS / "cases"
BIN = Path(sysconfig.get_path("scripts"))
FAULTS_FILE = Path(tempfile.gettempdir()) / f"agent-telemetry-faults-{os.getpid()}"

CLAUDE = {
    "AI_AGENT": "claude-code_2-1-358_agent",
    "CLAUDECODE": "1",
    "CLAUDE_CODE_SESSION_ATTENDED": "0",
}
CLAUDE_FIELDS = {
    "ai_agent_name": "claude-code",
    "ai_agent_version": "2.1.358",
    "ai_agent_mode": "agent",
    "ai_agent_confidence": "high",
    "ai_agent_operator": "agent",
}
WITH_TIMED_TREE = {"AGENT_TELEMETRY_PROCESS_TREE": "1"}
# The walk reaches every ancestor, however slow the machine is. See site/sitecustomize.py.
WITH_TREE = WITH_TIMED_TREE | {"TEST_STOP_OUR_CLOCK": "1"}
# Seconds. A time limit in a test is only there to end a hang, so no slow machine may reach it.
PATIENCE = 120


def needs_linux(reason):
    return pytest.mark.skipif(sys.platform != "linux", reason=reason)


def not_on_windows(reason):
    return pytest.mark.skipif(sys.platform == "win32", reason=reason)


needs_fork = not_on_windows("Windows has no fork")
needs_gunicorn = not_on_windows("gunicorn does not run on Windows")
needs_uwsgi = needs_linux("uWSGI is installed only on Linux")


def load_cases(*patterns):
    documents = [json.loads(p.read_text("utf-8")) for x in patterns for p in sorted(CASES.glob(x))]
    return [case for each in documents for case in (each if isinstance(each, list) else [each])]


def as_a_reader_delivers(ancestor):
    """With arguments only where a reader would fetch them, and then cut as it would cut them."""
    bare = ancestor._replace(argv=())
    if not arguments_matter(bare, state.registry):
        return bare
    record = "".join(f"{word}\0" for word in ancestor.argv).encode()
    return bare._replace(argv=proc.parse_cmdline(record[: proc.MAX_BYTES]))


def as_psutil_delivers(ancestor):
    """The same through psutil's reader, on macOS, which drops the most."""
    bare = ancestor._replace(argv=())
    if not arguments_matter(bare, state.registry):
        return bare
    with mock.patch.object(psutil_tree, "sys", types.SimpleNamespace(platform="darwin")):
        return bare._replace(argv=psutil_tree.clean_arguments(list(ancestor.argv)))


def detect_case(case, deliver=lambda ancestor: ancestor, **options):
    ancestors = [
        deliver(at.Process(name=a["name"], exe=a["exe"], argv=tuple(a["argv"]), pid=a.get("pid")))
        for a in case.get("ancestors", [])
    ]
    terminals = {name: case.get(name, False) for name in ("tty", "stderr_tty")}
    return at.detect(case["env"], ancestors=ancestors, **terminals, **options)


def process(command, exe=None, pid=None):
    """An ancestor, from its command line. `|` stands for a space inside an argument."""
    argv = tuple(word.replace("|", " ") for word in command.split())
    exe = exe or (argv[0] if "/" in argv[0] else f"/usr/bin/{argv[0]}")
    return at.Process(name=exe.rpartition("/")[2], exe=exe, argv=argv, pid=pid)


def clean_env(extra=None):
    """The walk is off, since the real ancestors may hold an agent."""
    return {
        "PATH": os.pathsep.join([str(BIN), os.defpath]),
        "PYTHONPATH": os.pathsep.join([str(TESTS / "site"), str(TESTS / "apps")]),
        "TEST_FAULTS_FILE": str(FAULTS_FILE),
        "PYTHONUNBUFFERED": "1",
        "GRPC_VERBOSITY": "ERROR",  # gRPC sometimes prints a notice when its server stops.
        "AGENT_TELEMETRY_PROCESS_TREE": "0",
        **{name: os.environ[name] for name in ["SYSTEMROOT"] if name in os.environ},
        **(extra or {}),
    }


def run(*command, env=None, status=0, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "input": ""} | options
    limit = 5 * PATIENCE  # Some commands, such as mypy, have real work to do.
    done = subprocess.run(command, env=clean_env(env), text=True, timeout=limit, **options)
    assert done.returncode == status, (done.stdout, done.stderr)
    return done


def at_a_terminal(*command, env=None, typed=b"", status=0, **options):
    """What a person sees who runs it."""
    screen, terminal = os.openpty()
    os.write(screen, typed)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(command, env=clean_env(env), **streams, **options) as child:
        os.close(terminal)
        shown = b""
        # Linux raises an error once the last writer has gone.
        with open(screen, "rb", buffering=0) as file, contextlib.suppress(OSError):
            while chunk := file.read(65536):
                shown += chunk
    assert child.returncode == status, shown
    return shown.decode()


def namespace(*kinds):
    """The start of a command that runs the rest in new namespaces."""
    command = ["unshare", "--map-root-user", *kinds]
    if subprocess.run([*command, "true"], env=clean_env(), capture_output=True).returncode:
        pytest.skip("needs user namespaces")
    return command


def python(code, *flags, **options):
    """What the code prints. It must be silent on stderr."""
    done = run(sys.executable, *flags, "-c", textwrap.dedent(code), **options)
    assert not done.stderr
    return done.stdout.strip()


def cli(*arguments, **options):
    return run(sys.executable, "-m", "agent_telemetry", *arguments, **options)


def copy_package(folder):
    """A copy that is not installed. Without `__pycache__`, where other processes rename files."""
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(at.__file__).parent, folder / "agent_telemetry", ignore=caches)


def eventually(read):
    """The first true result of `read`, for what another process does in its own time."""
    deadline = time.monotonic() + PATIENCE
    while True:
        with contextlib.suppress(OSError):
            if result := read():
                return result
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


def whole_lines(text):
    """Without the last line if its writer is still at work on it."""
    return text[: text.rfind("\n") + 1].splitlines()


def _private_ports(block_size=100):
    """Ports that nobody takes in the seconds that a server needs to start.

    They lie below those that a system gives to a client, or for port 0. Each test process has
    blocks of its own: it claims one by listening on the first port for as long as it lives.
    """
    with contextlib.ExitStack() as claims:
        for first in range(20_000, 32_000, block_size):
            try:
                claims.enter_context(socket.create_server(("127.0.0.1", first)))
            except OSError:
                continue
            for port in range(first + 1, first + block_size):
                with contextlib.suppress(OSError):  # Some other program may have it.
                    socket.create_server(("127.0.0.1", port)).close()
                    yield port


_PORTS = _private_ports()


def free_port():
    return next(_PORTS)


class Server:
    def __init__(self, port, log):
        self.port, self.url, self._log = port, f"http://127.0.0.1:{port}", log

    def log(self):
        return self._log.read_text(errors="replace")

    def lines(self, text, count=1):
        """Waits for that many lines that hold the text."""

        def found():
            lines = [line for line in whole_lines(self.log()) if text in line]
            return len(lines) >= count and lines

        return eventually(found)


@contextlib.contextmanager
def serve(*command, env=None):
    """Runs a server on 127.0.0.1. `{port}` in the command is its port."""
    port = free_port()
    # On Windows a server outlives its launcher by a moment, and holds on to its folder.
    temporary = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    with temporary as folder, open(f"{folder}/log", "wb") as log:
        words = [str(word).replace("{port}", str(port)) for word in command]
        env = clean_env({"HOME": folder} | (env or {}))
        child = subprocess.Popen(words, env=env, cwd=folder, stdout=log, stderr=log)
        server = Server(port, Path(log.name))

        def listening():
            assert child.poll() is None, server.log()
            socket.create_connection(("127.0.0.1", port), PATIENCE).close()
            return True

        try:
            eventually(listening)
            yield server
        finally:
            child.terminate()
            child.wait(PATIENCE)


def serve_workers(folder, app, workers, env=None):
    """Runs uvicorn, and keeps idle connections open so that a test can return to a worker."""
    options = [f"--app-dir={folder}", f"--workers={workers}", f"--timeout-keep-alive={PATIENCE}"]
    return serve(sys.executable, "-m", "uvicorn", "--port={port}", *options, app, env=env)


def serve_example_api(workers=1):
    return serve_workers(ROOT / "examples" / "api", "server:app", workers)


def fetch(connection, path, headers=None):
    connection.request("GET", path, headers=headers or {})
    with connection.getresponse() as response:
        return response.read().decode()


@contextlib.contextmanager
def connections_to_workers(server, workers):
    """Gives one open connection to each worker. Left to chance, one might serve every request."""
    import psutil  # Not at the top, since the packagers' tests have none.

    by_pid = {}

    def reach_another():
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE)
        opened.callback(connection.close)
        fetch(connection, "/not-counted")
        ends = (connection.sock.getpeername(), connection.sock.getsockname())
        (pid,) = [c.pid for c in psutil.net_connections("tcp4") if (c.laddr, c.raddr) == ends]
        if by_pid.setdefault(pid, connection) is not connection:
            connection.close()
        return len(by_pid) == workers

    with contextlib.ExitStack() as opened:
        eventually(reach_another)
        yield list(by_pid.values())
