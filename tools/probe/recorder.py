"""Turns a run into a test case, without secrets, local paths or the probe's own processes."""

import datetime
import platform
import re
import sys
from pathlib import Path
from typing import Any

from .inside import ACP_CLIENT, KEY, TYPIST, WITNESS
from .install import CACHE, RUNTIMES, Installed
from .judge import truth
from .runner import Run
from .scenarios import Scenario

_SECRET_NAME = re.compile("TOKEN|KEY|SECRET|PASSW|CREDENTIAL|AUTH|COOKIE", re.IGNORECASE)
_LAUNCHER_VARIABLES = {"TMPDIR", "TMUX_TMPDIR"}
_MAX_LENGTH = 200


def record(scenario: Scenario, installs: dict[str, Installed], run: Run) -> dict[str, Any]:
    assert run.report is not None
    env, installed = run.report["env"], installs[scenario.agent]
    canaries = {n: f"CANARY-{n.lower().replace('_', '-')}" for n in env if _SECRET_NAME.search(n)}
    # A secret can turn up again in an argument, or inside another value. A flag is no secret.
    rewrites = {KEY: "CANARY-key"} | {env[n]: c for n, c in canaries.items() if len(env[n]) >= 8}
    rewrites |= _usual_paths(scenario, installs, run)
    pattern = re.compile("|".join(map(re.escape, sorted(rewrites, key=len, reverse=True))))

    def clean(text: str) -> str:
        return pattern.sub(lambda match: rewrites[match[0]], text)[:_MAX_LENGTH]

    settings = _LAUNCHER_VARIABLES.union(*(recipe.env for recipe in scenario.chain))
    return {
        "id": scenario.id,
        "recorded": {
            "date": datetime.date.today().isoformat(),
            "platform": f"{sys.platform}-{platform.machine()}",
            "package": scenario.chain[-1].package,
            "version": installed.carrier_version or installed.version,
            "via": scenario.via,
        },
        **truth(scenario, installed.version),
        "tty": run.report["tty"],
        "stderr_tty": run.report["stderr_tty"],
        "env": {
            name: canaries.get(name) or clean(value)
            for name, value in sorted(env.items())
            if name in canaries or name not in settings
        },
        "ancestors": [
            {
                "pid": process["pid"],
                "name": process["name"],
                "exe": clean(process["exe"] or ""),
                "argv": [clean(word) for word in process["argv"]],
            }
            for process in run.report["ancestors"]
            if "probe.inside" not in process["argv"]
        ],
    }


def _usual_paths(scenario: Scenario, installs: dict[str, Installed], run: Run) -> dict[str, str]:
    """Maps each path of this machine to the path that a typical user would have."""
    return {
        f"{WITNESS} {run.folder}/report.json": "app.py",
        str(WITNESS): "app.py",
        str(ACP_CLIENT): "editor.py",
        str(TYPIST): "terminal.py",
        sys.executable: "/usr/bin/python3",
        str(Path(sys.executable).resolve()): "/usr/bin/python3",
        f"{run.folder}/home": "/home/dev",
        f"{run.folder}/tmp": "/tmp",
        str(run.folder): "/tmp",
        run.folder.name: "probe",  # Some agents spell a path with dashes.
        **{str(CACHE / name): "/usr/local" for name in RUNTIMES},
        **{
            str(installs[r.agent].prefix): "/home/dev/.venv"
            if r.registry == "pypi"
            else "/usr/local"
            for r in scenario.chain
        },
    }
