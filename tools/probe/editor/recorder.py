"""Turns a scene's run into a test case, through the probe's own recorder."""

from dataclasses import replace
from typing import Any

from ..install import Installed
from ..recipes import RECIPES
from ..recorder import record
from ..runner import Run
from ..scenarios import Scenario
from .scenes import CLI_AGENT, Scene
from .settings import EDITOR


def record_scene(scene: Scene, installs: dict[str, Installed], run: Run) -> dict[str, Any]:
    assert run.report is not None
    report = run.report | {
        "env": {
            name: f"CANARY-{name.lower().replace('_', '-')}" if "NONCE" in name else value
            for name, value in run.report["env"].items()
        },
        "ancestors": [p for p in run.report["ancestors"] if "probe.editor.inside" not in p["argv"]],
    }
    # The recorder hides the paths and settings of the whole chain, and names its last package.
    via = "shell-tool" if scene.agent else "terminal"
    scenario = Scenario(scene.name, [RECIPES[CLI_AGENT], EDITOR], via)
    case = record(scenario, installs, replace(run, report=report))
    truth = scene.truth(installs[CLI_AGENT].version)
    return {
        "id": scene.id,
        "recorded": case["recorded"],
        **truth,
        **{key: case[key] for key in ("tty", "stderr_tty", "env", "ancestors")},
    }
