"""Runs one scenario in new network and process namespaces, with a clean environment."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .guesses import SERVER_LOG
from .install import Installed, runtime
from .scenarios import Scenario

TIMEOUT_SECONDS = 300
TOOLS = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Run:
    folder: Path  # Gone by now, but the report's paths name it.
    report: dict[str, Any] | None  # What the witness saw, if the agent ran it.
    requests: list[dict[str, str]]
    output: str
    events: list[dict[str, Any]] = field(default_factory=list)  # From the MCP servers.
    delivery: dict[str, Any] | None = None  # What became of the example CLI's events.
    hops: dict[str, Any] | None = None  # What the programs of examples/hops logged.
    server_log: str = ""  # What the example MCP server logged.


def run(
    scenario: Scenario,
    installs: dict[str, Installed],
    planted: dict[str, str],
    timeout: int = TIMEOUT_SECONDS,
) -> Run:
    """Runs a scenario and returns what it showed. `planted` holds files to put in the project."""
    # Codex's sandbox lets a command write in /tmp, where no user's state folder is.
    root = "/var/tmp" if scenario.runs_example_cli else None
    with tempfile.TemporaryDirectory(prefix="probe-", dir=root, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        runtimes = ["node", *(name for recipe in scenario.chain for name in recipe.runtimes)]
        plan = {
            "commands": scenario.commands,
            "chain": [
                asdict(r) | {"prefix": str(installs[r.agent].prefix)} for r in scenario.chain
            ],
            "planted": planted,
            "runs_example_cli": scenario.runs_example_cli,
            "sandboxed": scenario.sandboxed,
            "drives_hops": scenario.drives_hops,
            "path": ":".join(
                [*(str(runtime(n)) for n in runtimes), "/usr/local/bin:/usr/bin:/bin"]
            ),
            "node": str(runtime("node") / "node"),
            "timeout": timeout,
        }
        done = run_isolated("probe.inside", folder, plan)
        report, requests = _read(folder / "report.json"), _read(folder / "requests.json")
        lines = folder / "events.jsonl"
        events = list(map(json.loads, lines.read_text().splitlines())) if lines.exists() else []
        delivery, hops = _read(folder / "delivery.json"), _read(folder / "hops.json")
        output = done.stdout + done.stderr
        log = folder / SERVER_LOG
        server_log = log.read_text() if log.exists() else ""
        return Run(folder, report, requests or [], output, events, delivery, hops, server_log)


def run_isolated(
    module: str, folder: Path, plan: dict[str, Any], **env: str
) -> subprocess.CompletedProcess[str]:
    """Runs a module in new namespaces, and passes it the plan as a file in `folder`."""
    (folder / "plan.json").write_text(json.dumps(plan))
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    isolate = ["unshare", *as_root, "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
    return subprocess.run(
        [*isolate, sys.executable, "-m", module, folder],
        env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", **env},
        cwd=TOOLS,
        input="",
        capture_output=True,
        text=True,
        errors="replace",
    )


def _read(path: Path) -> Any:
    return json.loads(path.read_text()) if path.exists() else None
