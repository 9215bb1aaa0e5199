"""How a sender is started: nothing blocks the program, and nothing is left behind."""

import os
import sys
import urllib.request

import psutil
import pytest
from spooling import FOR_EVER, container, needs_containers, sees_senders
from support import PATIENCE, WITH_TREE, eventually, needs_fork, serve

ASGI_APP = """
async def app(scope, receive, send):
    spool({"n": int(scope["path"][1:])})
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body"})
"""


@needs_fork
def test_no_pipe_leads_to_the_sender_however_large_its_settings_are(machine, receiver):
    """On macOS a pipe may hold only 512 bytes, and a closed one signals the whole process."""
    headers = {f"X-Key-{n}": "k" * 1000 for n in range(5)}
    machine.run("os.pipe = os.pipe2 = None; spool({'n': 0})", headers=headers)
    receiver.wait_for([0])
    assert receiver.requests[0].headers["X-Key-4"] == "k" * 1000


@needs_fork
def test_storing_does_not_wait_for_a_worker_that_is_forked_meanwhile(machine, receiver):
    """Each worker copies whatever is open around a start, and lives as long as the program."""
    code = """
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # About a fork beside threads.
        ended, alive = os.pipe()
        def fork_a_worker(frame, event, function):
            if event == "c_call" and function.__name__ in ("posix_spawn", "fork_exec"):
                if os.fork() == 0:
                    os.close(alive)
                    os.read(ended, 1)
                    os._exit(0)
                print("forked")
        sys.setprofile(fork_a_worker)
        spool({"n": 0})
    """
    assert machine.run(code) == "forked"
    receiver.wait_for([0])


@needs_containers
def test_uvicorns_workers_leave_no_zombie_in_a_container(machine, receiver):
    machine.set_senders_times(IDLE_SECONDS=0)
    (machine.work / "server.py").write_text(machine.source(ASGI_APP))
    options = ["--port={port}", "--workers=2", "--lifespan=off", f"--app-dir={machine.work}"]
    command = [*container(), sys.executable, "-m", "uvicorn", *options, "server:app"]
    with serve(*command, env=machine.env | WITH_TREE) as server:
        children = psutil.Process().children()
        [outer] = [each for each in children if each.name() == "unshare"]
        [first] = outer.children()
        try:
            server.lines("Started server process", 2)
            before = set(first.children(recursive=True))
            for n in range(2):
                urllib.request.urlopen(f"{server.url}/{n}", timeout=PATIENCE).close()
                receiver.wait_for([n])
                eventually(lambda: set(first.children(recursive=True)) <= before)
        finally:
            first.terminate()  # `unshare` passes no signal on.


@sees_senders
def test_the_sender_runs_the_python_beneath_a_virtual_environment(machine, receiver):
    """On Windows, a running one would block the environment's upgrade."""
    machine.set_senders_times(**FOR_EVER)
    base = machine.run("spool({'n': 0}); print(sys._base_executable)")
    receiver.wait_for([0])
    [sender] = machine.senders()
    assert sender.cmdline()[:3] == [base, "-I", "-S"]


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_the_sender_finds_truststore_and_a_bundle_by_a_relative_path(
    machine, tls_receiver, certificate, variable
):
    (machine.work / "bundle.pem").write_bytes(certificate.read_bytes())
    code = "spool({'n': 0}); print('truststore' in sys.modules)"
    env = {variable: os.path.join(os.curdir, "bundle.pem")}
    assert machine.run(code, env, url=tls_receiver.url) == "False"
    tls_receiver.wait_for([0])
