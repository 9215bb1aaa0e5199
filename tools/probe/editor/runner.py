"""Plays one scene in new network and process namespaces, with a clean environment."""

import json
import tempfile
from pathlib import Path

from ..install import Installed
from ..runner import Run, run_isolated
from .scenes import Scene


def play(scene: Scene, installs: dict[str, Installed], chromium: str) -> Run:
    with tempfile.TemporaryDirectory(prefix="probe-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        prefixes = {program: str(installed.prefix) for program, installed in installs.items()}
        plan = {"scene": scene.name, "prefixes": prefixes, "chromium": chromium}
        # Chromium inherits these variables, and so keeps its files in the throw-away folder.
        done = run_isolated("probe.editor.inside", folder, plan, HOME=name, TMPDIR=name)
        report = None if done.returncode else json.loads((folder / "report.json").read_text())
        return Run(folder, report, [], done.stdout + done.stderr)
