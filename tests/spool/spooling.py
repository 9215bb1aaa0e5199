"""A real receiver, a real proxy, and a machine of its own for each test's program."""

import contextlib
import ctypes
import datetime
import http.server
import json
import os
import re
import select
import shutil
import socket
import ssl
import subprocess
import sys
import textwrap
import threading
import uuid
from typing import NamedTuple

import psutil
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from support import PATIENCE, clean_env, copy_package, eventually, namespace, needs_linux, run

import agent_telemetry as at

FAR_HOST = "telemetry.test"  # Only our proxy knows it, so nothing looks it up.
FAR_URL = f"https://{FAR_HOST}/v1/logs"
STRICT = ("-X", "dev", "-W", "error")
sees_senders = needs_linux("finds a sender through /proc")
needs_containers = needs_linux("needs a process namespace")
UNDER_WINE = sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version")
# Windows reports a busy lock as EACCES. Without that, the spool concludes that there are no locks.
needs_locks = pytest.mark.skipif(UNDER_WINE, reason="Wine sets no errno for a busy lock")
# A sender with these times ends only when its folder goes, however slow the machine is.
FOR_EVER = dict.fromkeys(["IDLE_SECONDS", "WATCH_SECONDS", "LIFE_SECONDS"], 10 * PATIENCE)


def container():
    """The start of a command that runs the rest as process 1, with which every other one dies."""
    return namespace("--pid", "--kill-child", "--mount-proc")


class Request(NamedTuple):
    path: str
    headers: object
    body: bytes

    def events(self):
        return [json.loads(line) for line in self.body.splitlines()]


class _Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, handler):
        http.server.socketserver.TCPServer.__init__(self, ("127.0.0.1", 0), handler)
        self.port, self.requests = self.server_address[1], []
        self.released = threading.Event()  # Ends whatever hangs.

    def server_bind(self):
        self.socket.bind(self.server_address)  # Its parent would also look the host's name up.
        self.server_address = self.socket.getsockname()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exc_info()[1], OSError):  # Clients are killed, or give up.
            super().handle_error(request, client_address)


class _Quiet(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass


class _Receive(_Quiet):
    def do_POST(self):
        server, size = self.server, int(self.headers.get("Content-Length", 0))
        if server.before_body and server.before_body(self, size):
            return
        request = Request(self.path, self.headers, self.rfile.read(size))
        if len(request.body) < size:
            return
        server.requests.append(request)
        status = server.answer(request) if callable(server.answer) else server.answer
        if 200 <= status < 300:
            server.accepted.append(request)
        self.reply(status)

    do_GET = do_POST  # noqa: N815 (a redirect that is followed may become one)

    def reply(self, status):
        self.send_response(status)
        for name, value in {"Content-Length": "0", **self.server.answer_headers}.items():
            self.send_header(name, value)
        self.end_headers()


class Receiver(_Server):
    """`answer` is a status, or a function of the request. `before_body` may take a request over."""

    def __init__(self, certificate=None):
        super().__init__(_Receive)
        self.answer, self.answer_headers, self.before_body, self.accepted = 200, {}, None, []
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.port}/v1/logs"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, True, do_handshake_on_connect=False)

    def events(self):
        return [event for request in list(self.accepted) for event in request.events()]

    def numbers(self):
        return [event["n"] for event in self.events()]

    def wait_for(self, numbers):
        eventually(lambda: set(self.numbers()) >= set(numbers))

    def hang(self, request):
        self.released.wait(5 * PATIENCE)
        return 200


class _Tunnel(_Quiet):
    def do_CONNECT(self):
        self.server.requests.append(Request(self.path, self.headers, b""))
        with socket.create_connection(("127.0.0.1", self.server.target.port)) as far:
            self.send_response(200)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


class Proxy(_Server):
    """A proxy that tunnels to `target`, whichever host the client asks for."""

    def __init__(self, target):
        super().__init__(_Tunnel)
        self.target, self.url = target, f"http://127.0.0.1:{self.port}"


def write_certificate(path):
    """Write a self-signed certificate for `localhost` and FAR_HOST, with its key.

    The certificate is marked as an authority, since Windows takes no other kind from a bundle.
    """
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
    hosts = x509.SubjectAlternativeName([x509.DNSName("localhost"), x509.DNSName(FAR_HOST)])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.BasicConstraints(True, None), critical=True)
    certificate = builder.add_extension(hosts, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(certificate.public_bytes(pem) + private)
    return path


class Machine:
    """A home, a temporary folder and a program's name that no other test has."""

    def __init__(self, root, url):
        self.root, self.url, self.name = root, url, f"cli-{uuid.uuid4().hex[:12]}"
        self.home, self.temporary, self.work = root / "home", root / "tmp", root / "work"
        for folder in (self.home, self.temporary, self.work):
            folder.mkdir(mode=0o700)
        self.env = {
            "HOME": str(self.home),
            "LOCALAPPDATA": str(self.home),
            "TMPDIR": str(self.temporary),
            "TEST_PROGRAM": self.name,
        }
        state = {"win32": "", "darwin": "Library/Application Support"}.get(
            sys.platform, ".local/state"
        )
        self.folder = self.home / state / self.name / "agent-telemetry"
        user = os.geteuid() if hasattr(os, "geteuid") else "user"
        self.temporary_folder = self.temporary / f"agent-telemetry-{user}-{self.name}"

    def _options(self, options):
        return {"url": self.url, "format": "ndjson", "wait": 0} | options

    def spool(self, count=0, **options):
        """A Spool in this process, holding `count` events that are numbered from 0."""
        spool = at.Spool(self.name, **self._options(options))
        for n in range(count):
            spool({"n": n})
        return spool

    def source(self, code, **options):
        """A program in which `spool` is ready."""
        head = "import os, sys, time\nimport agent_telemetry as at\n"
        head += f"spool = at.Spool({self.name!r}, **{self._options(options)!r})\n"
        return head + textwrap.dedent(code)

    def command(self, code, **options):
        return [sys.executable, *STRICT, "-c", self.source(code, **options)]

    def run(self, code, env=None, through=(), **options):
        """Run a program, and return its output. The program must be silent on stderr."""
        done = self.execute(*through, *self.command(code, **options), env=env)
        assert not done.stderr
        return done.stdout.strip()

    def execute(self, *command, env=None, **options):
        return run(*command, env=self.env | (env or {}), cwd=self.work, **options)

    def start(self, code, **options):
        env = clean_env(self.env)
        return subprocess.Popen(self.command(code), env=env, cwd=self.work, text=True, **options)

    def set_senders_times(self, **seconds):
        """Change the sender's time limits, in a copy of the package that programs then use."""
        copy_package(self.root / "lib")
        path = self.root / "lib/agent_telemetry/_spool/sender.py"
        for name, value in seconds.items():
            text, count = re.subn(rf"(?m)^{name} = .*", f"{name} = {value}", path.read_text())
            assert count == 1
            path.write_text(text)
        self.env["PYTHONPATH"] = f"{self.root / 'lib'}{os.pathsep}{clean_env()['PYTHONPATH']}"

    def senders(self):
        """The running senders that this machine's programs started."""
        found = []
        for process in psutil.process_iter() if sys.platform == "linux" else ():
            with contextlib.suppress(psutil.Error):
                words = process.cmdline()
                is_sender = words[1:2] == ["-I"] and "_spool.sender" in words[-1]
                if is_sender and process.environ().get("TEST_PROGRAM") == self.name:
                    found.append(process)
        return found

    def files(self):
        return sorted(path for path in self.root.rglob("*") if path.is_file())

    def tidy(self):
        """Delete the spool's folders, which ends their senders, and wait until all are gone."""

        def is_clean():
            at.Spool(self.name).clear()  # This leaves the file `cleared`, which goes next.
            for folder in self.root.rglob("agent-telemetry*"):
                shutil.rmtree(folder, ignore_errors=True)
            return not self.senders() and not self.folder.exists()

        eventually(is_clean)
