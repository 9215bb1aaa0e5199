"""Plays one scene in new network and process namespaces, with nothing of ours inherited."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from ..install import Installed
from ..runner import TOOLS, Run
from .scenes import Scene


def play(scene: Scene, installs: dict[str, Installed], chromium: str) -> Run:
    with tempfile.TemporaryDirectory(prefix="probe-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        prefixes = {program: str(installed.prefix) for program, installed in installs.items()}
        plan = {"scene": scene.name, "prefixes": prefixes, "chromium": chromium}
        (folder / "plan.json").write_text(json.dumps(plan))
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        isolate = ["unshare", *as_root, "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
        done = subprocess.run(
            [*isolate, sys.executable, "-m", "probe.editor.inside", name],
            # Chromium inherits these, and so keeps its files in the throw-away folder.
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": name, "TMPDIR": name},
            cwd=TOOLS,
            input="",
            capture_output=True,
            text=True,
            errors="replace",
        )
        report = None if done.returncode else json.loads((folder / "report.json").read_text())
        return Run(folder, report, [], done.stdout + done.stderr)
