"""A user of the example CLI, with a home of their own, and what the example receiver gets."""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

from support import ROOT, eventually, run, whole_lines

SHIPIT = ROOT / "examples/cli/shipit.py"
RECEIVER = ROOT / "examples/receiver.py"


@contextlib.contextmanager
def consenting_user(url, format="otlp"):
    """Gives the user's variables. No sender outlives it."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder, "home")
        home.mkdir(0o700)
        env = {"HOME": str(home), "SHIPIT_URL": url, "SHIPIT_FORMAT": format}
        run(sys.executable, SHIPIT, "telemetry", "on", env=env)
        try:
            yield env
        finally:
            home.rename(Path(folder, "gone"))  # A sender ends when its folder has gone.
            eventually(lambda: not processes_at_home_in(home))


def processes_at_home_in(folder):
    """The senders whose HOME is that folder, or lies in it."""
    import psutil  # Not at the top, since the packagers' tests have none.

    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            is_sender = any("_spool.sender" in word for word in process.cmdline())
            if is_sender and Path(process.environ().get("HOME", "")).is_relative_to(folder):
                found.append(process)
    return found


def arrived(receiver, count):
    """Waits for that many events in the example receiver's file, which is beside its log."""

    def events():
        lines = whole_lines(receiver._log.with_name("runs.jsonl").read_text("utf-8"))
        return len(lines) >= count and [json.loads(line) for line in lines]

    return eventually(events)
