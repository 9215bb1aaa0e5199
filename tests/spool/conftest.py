import os
import sys

import pytest
from spooling import Machine, Proxy, Receiver, write_certificate
from support import clean_env


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def machine(tmp_path, receiver, monkeypatch):
    """This process lives on it too, as a frozen program, so that it starts no sender."""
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
