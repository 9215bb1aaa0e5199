"""Watches the example CLI's spool from inside the namespace: its senders, and what they send."""

import json
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from .example import LATER_RUN

SHIPIT = Path(__file__).resolve().parents[2] / "examples" / "cli" / "shipit.py"
_SETTLING_SECONDS = 2  # For a live sender to take the last event, which it does twice a second.
_HELD_SECONDS = 60  # Until a killed run's start may leave, if a sandbox hid its process.
_PATIENCE_SECONDS = 20


class Receiver(ThreadingHTTPServer):
    """A loopback server that collects OTLP/HTTP logs in JSON."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/v1/logs"
        self.events: list[dict[str, Any]] = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    server: Receiver

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.events += [
            {each["key"]: _plain(each["value"]) for each in record["attributes"]}
            for resource in body["resourceLogs"]
            for scope in resource["scopeLogs"]
            for record in scope["logRecords"]
        ]
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """Logs nothing, since `events` keeps what arrived."""


def _plain(value: dict[str, Any]) -> Any:
    ((kind, held),) = value.items()
    return int(held) if kind == "intValue" else held


class Watch:
    """Plays the CLI's user, who opts in before the agent starts and runs the CLI after it ends."""

    def __init__(self) -> None:
        self._receiver = Receiver()
        self._turns: list[dict[str, Any]] = []
        self.command = ["env", f"SHIPIT_URL={self._receiver.url}", sys.executable, str(SHIPIT)]

    def agree(self, env: dict[str, str]) -> None:
        self._run(["telemetry", "on"], env)

    def note_turn(self) -> None:
        """Notes that the agent asked for its next command, so its last tool call has returned."""
        self._turns.append({"time": time.time(), "senders": _senders()})

    def finish(self, env: dict[str, str], sandboxed: bool = False) -> dict[str, Any]:
        """Ends the watch, and returns the observations for `example.judge_delivery`."""
        time.sleep(_HELD_SECONDS if sandboxed else _SETTLING_SECONDS)
        events = self._receiver.events
        seen = {"turns": self._turns, "senders_left": _senders(), "early": len(events)}
        self._run([LATER_RUN, "show"], env)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline and not any(map(_ends_later_run, events)):
            time.sleep(0.1)
        return seen | {"events": events}

    def _run(self, arguments: list[str], env: dict[str, str]) -> None:
        subprocess.run([*self.command, *arguments], env=env, check=True, stdout=subprocess.DEVNULL)


def _ends_later_run(event: dict[str, Any]) -> bool:
    return (event["event"], event["run_command"]) == ("run_finished", LATER_RUN)


def _senders() -> list[int]:
    """Finds the running spool senders in /proc, including those inside a sandbox."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):  # It has just ended.
            if b"agent_telemetry._spool.sender" in path.read_bytes():
                found.append(int(path.parent.name))
    return found
