"""Process 1 of the namespace: it serves the models, starts the editor, and plays one scene."""

import json
import shlex
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..inside import KEY, WITNESS, fill, write_files
from ..model_server import ModelServer
from ..recipes import RECIPES, Recipe
from .scenes import CLI_AGENT, SCENES
from .settings import ADDRESS, EDITOR
from .window import open_window

PATH = "/usr/local/bin:/usr/bin:/bin"
PROMPT = "run the app"
_TIMEOUT_SECONDS = 120


def main(folder: Path) -> None:
    plan = json.loads((folder / "plan.json").read_text())
    scene, report = SCENES[plan["scene"]], folder / "report.json"
    home, project = folder / "home", folder / "home" / "project"
    project.mkdir(parents=True)
    (folder / "tmp").mkdir()
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["git", "init", "--quiet", project], check=True, capture_output=True)
    # A login shell would bring in this machine's variables. The mount is the namespace's own.
    subprocess.run(["mount", "-t", "tmpfs", "none", "/etc/profile.d"], check=True)

    def set_up(template: Recipe, command: str) -> dict[str, Any]:
        """Gives the program its settings, and a model that asks it to run `command`."""
        server = ModelServer()
        values = {"HOME": str(home), "PROJECT": str(project), "PATH": PATH, "PROMPT": PROMPT}
        values |= {"KEY": KEY, "URL": server.url, "COMMAND": command}
        prefix = plan["prefixes"][template.agent]
        recipe: dict[str, Any] = fill(asdict(template), values | {"PREFIX": prefix})
        server.calls = list(recipe["tools"].items())
        write_files(home, recipe["files"])
        return recipe | {"program": str(Path(prefix, "bin", recipe["launch"][0]))}

    witness = shlex.join([sys.executable, str(WITNESS), str(report)])
    editor = set_up(EDITOR, witness)
    env = {"HOME": str(home), "PATH": PATH, "SHELL": "/bin/bash", "LANG": "C.UTF-8"}
    env |= {"TMPDIR": str(folder / "tmp")} | editor["env"]
    if scene.opened_by_agent:  # As with `code .`, the editor outlives the agent.
        detached = f"setsid nohup {shlex.join(editor['launch'])} >/dev/null 2>&1 & sleep 2"
        agent = set_up(RECIPES[CLI_AGENT], detached)
        launch = [agent["program"], *agent["launch"][1:]]
        subprocess.run(launch, cwd=project, env=env | agent["env"], timeout=_TIMEOUT_SECONDS)
    else:
        subprocess.Popen(editor["launch"], cwd=project, env=env)
    _wait_until(_editor_listens, "the editor did not start")

    with open_window(plan["chromium"], f"http://{ADDRESS}/?folder={project}") as window:
        if scene.place == "chat":
            window.ask_agent()
        elif scene.place == "cli":
            window.type_in_terminal(_interactive(set_up(RECIPES[CLI_AGENT], witness)))
        else:
            window.type_in_terminal(witness)
        _wait_until(lambda: report.exists() and report.stat().st_size > 0, "no witness reported")


def _interactive(agent: dict[str, Any]) -> str:
    """The command line with which a person starts a chat with Claude Code."""
    settings = (f"{name}={value}" for name, value in agent["env"].items())
    return shlex.join(["env", *settings, agent["program"], "--permission-mode", "default", PROMPT])


def _editor_listens() -> bool:
    host, _, port = ADDRESS.partition(":")
    with socket.socket() as client:
        return client.connect_ex((host, int(port))) == 0


def _wait_until(done: Callable[[], bool], complaint: str) -> None:
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while not done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{complaint} in {_TIMEOUT_SECONDS} seconds")
        time.sleep(0.2)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
