import os
import subprocess
import sys

import psutil
import pytest
from spooling import Machine, Proxy, Receiver, container, write_certificate
from support import clean_env


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def machine(tmp_path, receiver, monkeypatch):
    """A Machine whose environment pytest shares. Pytest acts as frozen, so it starts no sender."""
    made = Machine(tmp_path, receiver.url)
    env = clean_env(made.env)
    for name in list(os.environ):
        if not name.startswith(("PYTEST_", "WINE")):  # Without Wine's own, OpenSSL cannot start.
            monkeypatch.delenv(name)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    yield made
    receiver.released.set()
    made.tidy()


@pytest.fixture
def docker_exec(machine):
    """The start of a command that runs the rest in a container that goes on, from outside it."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*container(), "sh", "-c", "echo; cat; true"], **pipes) as outer:
        outer.stdout.readline()
        [first] = psutil.Process(outer.pid).children()
        kinds = ["--user", "--pid", "--mount", "--preserve-credentials"]
        yield ["nsenter", f"--target={first.pid}", f"--wd={machine.work}", *kinds]


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return write_certificate(tmp_path_factory.mktemp("tls") / "certificate.pem")


@pytest.fixture
def tls_receiver(certificate):
    with Receiver(certificate) as server:
        server.url = server.url.replace("127.0.0.1", "localhost")
        yield server


@pytest.fixture
def proxy(tls_receiver):
    with Proxy(tls_receiver) as server:
        yield server
