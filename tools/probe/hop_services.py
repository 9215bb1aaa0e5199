"""Runs the services of examples/hops in the namespace, and gathers what every hop logged."""

import json
import shlex
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "hops"
META_TAP = Path(__file__).with_name("meta_tap.py")
_PATIENCE_SECONDS = 20


class Services:
    """The example's services, run outside the agent so that only requests and jobs name it."""

    def __init__(self, folder: Path, env: dict[str, str]) -> None:
        self._folder = folder
        self._meta_log = folder / "meta-keys"
        command = [sys.executable, str(EXAMPLE / "run.py"), str(folder)]
        self._process = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True)
        assert self._process.stdout is not None
        exports = [self._process.stdout.readline() for _ in ("HOPS_FOLDER", "HOPS_API")]
        if not all(exports):
            raise RuntimeError("examples/hops/run.py ended before it printed its variables")
        python = ["env", *(shlex.split(line)[1] for line in exports), sys.executable]
        self.cli = shlex.join([*python, str(EXAMPLE / "cli.py")])
        server = shlex.join([*python, str(EXAMPLE / "mcp_server.py")])
        tap = shlex.join([sys.executable, str(META_TAP), str(self._meta_log)])
        # For bash. With a plain pipe, the server would not be the agent's own child.
        self.mcp_server = f"exec {server} < <({tap})"

    def finish(self) -> dict[str, Any]:
        """Lets the worker empty its queue, and stops the services."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while any(self._folder.glob("queue/*.job")) and time.monotonic() < deadline:
            time.sleep(0.1)
        self._process.terminate()
        self._process.communicate()
        return {
            "lines": [line for log in self._folder.glob("*.jsonl") for line in _json_lines(log)],
            "meta_keys": _json_lines(self._meta_log),
        }


def _json_lines(path: Path) -> list[Any]:
    return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []
