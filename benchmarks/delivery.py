"""What delivering one run costs the program: the spool, beside three SDKs.

Each run is a new process. We measure the CPU time that the run adds to a bare argparse program, or
the wall time of a run that waits. The benchmark has its own namespaces, so an SDK can reach only
our receiver on loopback. The spool sees a short container, so a run waits unless it has `wait=0`.
"""

import compileall
import contextlib
import functools
import operator
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import venv
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
from imports import ENV, SET_UP
from timing import Row, compare, interleave

import agent_telemetry

ROUNDS = 60
UP, DOWN = "127.0.0.1:4318", "127.0.0.1:4319"
HOST = "import argparse; argparse.ArgumentParser().parse_args([])"
SPOOL = """
import agent_telemetry as at
spool = at.Spool("cli", version="1.0", url="http://{address}/v1/logs", directory={directory!r},
                 wait={wait})
with at.track_run("cli", commands=["build"], details=True, emit=spool): pass
"""
# Each SDK sends one event, in the cheapest set-up that the SDK documents.
SDKS = {
    "the OTLP exporter": f"""
from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import SimpleLogRecordProcessor
provider = LoggerProvider()
provider.add_log_record_processor(SimpleLogRecordProcessor(OTLPLogExporter("http://{UP}/v1/logs")))
provider.get_logger("cli").emit(body="run_finished")
""",
    "Sentry's SDK": f"""
import sentry_sdk
sentry_sdk.init("http://key@{UP}/1", release="1.0", default_integrations=False,
                auto_enabling_integrations=False)
sentry_sdk.capture_message("run_finished"); sentry_sdk.flush()
""",
    "PostHog's SDK": f"""
import posthog
import logging; logging.disable()  # It wants a receipt that our receiver does not give.
posthog.Posthog("key", host="http://{UP}", sync_mode=True).capture("run_finished", distinct_id="a")
""",
}


class Receiver(BaseHTTPRequestHandler):
    requests = 0

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        Receiver.requests += 1
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


def rows() -> Iterator[Row]:
    isolate = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc"]
    script = 'ip link set lo up && "$0" "$1"; exit $?'  # The shell stays, to reap the senders.
    table = subprocess.check_output(
        [*isolate, "sh", "-c", script, sys.executable, __file__], text=True
    )
    for line in table.splitlines():
        yield tuple(line.split("|"))


def _measure(folder: str) -> Iterator[Row]:
    venv.create(folder, symlinks=True)
    cpu_of = functools.partial(_cpu_of, folder)

    def spool(name: str, address: str = UP, wait: float = 0) -> str:
        return SPOOL.format(address=address, directory=f"{folder}/{name}", wait=wait)

    def only_stores(name: str) -> float:
        """The CPU time of a run that stores its events and starts no sender, as in a back-off."""
        for file in Path(folder, name).rglob("*.backoff"):
            file.write_text(f"{int(time.time())} 600 0")
        seconds = cpu_of(spool(name, DOWN))
        if name == "empty":
            _delete(folder, name, "*.v1")
        return seconds

    def starts_a_sender(address: str) -> float:
        seconds = cpu_of(spool("sent", address))
        _the_sender().kill()
        _delete(folder, "sent", "*.*")
        return seconds

    for name in ("empty", "full"):
        cpu_of(spool(name, DOWN))
        while not any(Path(folder, name).rglob("*.backoff")):
            time.sleep(0.01)
        _the_sender().kill()
    fill = "with at.track_run('cli', details=True, emit=lambda event: events.append(event)): pass"
    cpu_of(f"{spool('full', DOWN)}events = []\n{fill}\nfor _ in range(10_000): spool(events[0])")

    def wall_time_of(code: str) -> float:
        start = time.perf_counter()
        cpu_of(code)
        return time.perf_counter() - start

    def delivers(code: str, measure: Callable[[str], float] = cpu_of) -> float:
        before, seconds = Receiver.requests, measure(code)
        assert Receiver.requests > before
        return seconds

    ours = {
        "A run that the spool stores": lambda: only_stores("empty"),
        "One that also starts a sender": lambda: starts_a_sender(UP),
        "The same, with the server down": lambda: starts_a_sender(DOWN),
    }
    contenders = {"bare": lambda: cpu_of(""), "full": lambda: only_stores("full"), **ours}
    contenders |= {name: functools.partial(delivers, code) for name, code in SDKS.items()}
    samples = interleave(contenders, ROUNDS)
    # One round's difference is too noisy to divide by, so the ratios here are those of medians.
    added = {
        name: [statistics.median(map(operator.sub, seconds, samples["bare"]))]
        for name, seconds in samples.items()
    }
    cheapest, *others = sorted(SDKS, key=added.__getitem__)
    against = f"the cheapest SDK, {cheapest}"
    for work in ours:
        yield compare(work, against, added[work], added[cheapest])
    waiting = {
        "ours": lambda: delivers(spool("waited", wait=2), wall_time_of),
        "theirs": lambda: delivers(SDKS[cheapest], wall_time_of),
    }
    wall = interleave(waiting, ROUNDS)
    assert not any(Path(folder, "waited").rglob("*.v1"))
    yield compare("A whole run that waits, in wall time", against, wall["ours"], wall["theirs"])
    for name in others:
        yield compare(f"For scale: a run with {name}", against, added[name], added[cheapest])
    yield compare(
        "A stored run, with 10,000 events waiting", "none", added["full"], added[next(iter(ours))]
    )

    cpu_of(spool("sent"))
    seconds, megabytes = _whole_life(_the_sender())
    yield compare(
        f"The sender's own CPU, in its whole life. It holds {megabytes:.0f} MB",
        against,
        [seconds],
        added[cheapest],
    )


def _cpu_of(folder: str, code: str) -> float:
    """The CPU time of a program that runs `code`. A sender's shell counts, but no sender does."""
    python = f"{folder}/bin/python"
    env = ENV | {"HOME": folder, "CLAUDE_CODE_SESSION_ID": "one"}
    pid = os.posix_spawn(python, [python, "-c", f"{SET_UP}; {HOST}\n{code}"], env)
    _, status, usage = os.wait4(pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime


def _the_sender() -> psutil.Process:
    """Wait until a sender is running, and return its process."""
    while True:
        for process in psutil.process_iter(["cmdline"]):
            if (process.info["cmdline"] or [])[1:2] == ["-I"]:
                return process


def _whole_life(sender: psutil.Process) -> tuple[float, float]:
    """Wait until a sender ends, and return its CPU seconds and its megabytes of memory."""
    with contextlib.suppress(psutil.Error):
        while resident := sender.memory_info().rss:
            seconds, megabytes = sum(sender.cpu_times()[:2]), resident / 1e6
            time.sleep(0.1)
    return seconds, megabytes


def _delete(folder: str, name: str, pattern: str) -> None:
    for file in Path(folder, name).rglob(pattern):
        file.unlink(missing_ok=True)


if __name__ == "__main__":
    compileall.compile_dir(Path(agent_telemetry.__file__).parent, quiet=1)
    host, port = UP.split(":")
    receiver = ThreadingHTTPServer((host, int(port)), Receiver)
    receiver.handle_error = lambda *_: None  # A sender that we kill hangs up.
    threading.Thread(target=receiver.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as temporary:
        for row in _measure(temporary):
            print(*row, sep="|")
