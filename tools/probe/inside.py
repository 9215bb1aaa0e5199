"""Process 1 of the namespace: it writes the agents' settings, serves the model, and starts them."""

import json
import shlex
import subprocess
import sys
from pathlib import Path
from string import Template
from typing import Any

from .delivery import SHIPIT, Watch
from .guesses import MCP_SERVER, SERVER_LOG
from .hop_services import Services
from .model_server import ModelServer

WITNESS = Path(__file__).with_name("witness.py")
ACP_CLIENT = Path(__file__).with_name("acp_client.py")
TYPIST = Path(__file__).with_name("typist.py")
KEY = "made-up-key"


def fill(data: Any, values: dict[str, str]) -> Any:
    if isinstance(data, str):
        return Template(data).safe_substitute(values)
    if isinstance(data, dict):
        return {fill(key, values): fill(value, values) for key, value in data.items()}
    return [fill(item, values) for item in data] if isinstance(data, list) else data


def write_files(root: Path, files: dict[str, Any]) -> None:
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content if isinstance(content, str) else json.dumps(content))


def script_model(server: ModelServer, recipe: dict[str, Any], commands: list[str]) -> None:
    """Gives the model one turn for each command, and then any call that ends the agent's run."""
    running = {name: call for name, call in recipe["tools"].items() if "$COMMAND" in str(call)}
    for values in ({"COMMAND": command} for command in commands):
        server.calls += fill(running, values).items()
        server.texts += [fill(recipe["says"], values)] if recipe["says"] else []
    server.calls += [call for call in recipe["tools"].items() if call[0] not in running]
    server.texts += fill(recipe["then_says"], {"COMMAND": "; ".join(commands)})


def launcher(recipe: dict[str, Any], path: str) -> str:
    """A shell script that starts the agent with its own environment.

    The script is needed because an outer agent's login shell resets PATH and filters variables.
    """
    env = {"PATH": path} | recipe["env"]
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in env.items())
    program, *arguments = recipe["launch"]
    command = shlex.join([str(Path(recipe["prefix"], "bin", program)), *arguments])
    stdin = f"<<'END'\n{recipe['stdin']}\nEND" if recipe["stdin"] else "</dev/null"
    return f"{exports}{recipe['prepare']}\nexec {command} {stdin}\n"


def mount_own_tmp(own: Path, needed: list[str]) -> None:
    """Mounts a private /tmp, and keeps the paths in it that the run needs.

    A spool reads /tmp, and must not find another run's events there.
    """
    own.mkdir()
    for entry in Path("/tmp").iterdir():
        if any(Path(path).is_relative_to(entry) for path in needed):
            (own / entry.name).mkdir()
            subprocess.run(["mount", "--rbind", entry, own / entry.name], check=True)
    subprocess.run(["mount", "--rbind", own, "/tmp"], check=True)


def main(folder: Path) -> None:
    plan = json.loads((folder / "plan.json").read_text())
    home, project = folder / "home", folder / "home" / "project"
    project.mkdir(parents=True)
    (folder / "tmp").mkdir()
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["git", "init", "--quiet", project], check=True, capture_output=True)
    write_files(project, plan["planted"])
    env = {"HOME": str(home), "PATH": plan["path"], "SHELL": "/bin/bash", "LANG": "C.UTF-8"}
    env |= {"TERM": "xterm-256color", "TMPDIR": f"{folder}/tmp", "TMUX_TMPDIR": f"{folder}/tmp"}

    # Through `env`: started directly by Copilot, a Python does not find its virtual environment.
    witness = shlex.join(["env", sys.executable, str(WITNESS), str(folder / "report.json")])
    shared = {"HOME": str(home), "PROJECT": str(project), "WITNESS": witness, "KEY": KEY}
    shared |= {"PATH": plan["path"], "NODE": plan["node"], "PYTHON": sys.executable}
    shared |= {"ACP_CLIENT": str(ACP_CLIENT), "TYPIST": str(TYPIST), "PROMPT": "run the app"}
    serve = shlex.join([sys.executable, str(MCP_SERVER), "stdio"])
    shared["MCP_SERVER"] = f"exec {serve} 2>>{shlex.quote(str(folder / SERVER_LOG))}"
    watch = Watch() if plan["runs_example_cli"] else None
    if watch:
        needed = [sys.prefix, sys.base_prefix, str(SHIPIT), plan["node"]]
        mount_own_tmp(folder / "own-tmp", needed)
        (folder / "report.json").symlink_to(project / "report.json")  # A sandbox may write there.
        shared["SHIPIT"] = shlex.join(watch.command)
        watch.agree(env)
    services = Services(folder / "hops", env) if plan["drives_hops"] else None
    if services:
        shared |= {"HOPS_CLI": services.cli, "HOPS_SERVER": services.mcp_server}
    commands = fill(plan["commands"], shared)
    servers = []
    for template in reversed(plan["chain"]):
        server = ModelServer()
        servers.append(server)
        own = {"URL": server.url, "PREFIX": template["prefix"], "COMMAND": "; ".join(commands)}
        recipe = fill(template, shared | own)  # An agent with no model turn gets all at once.
        script_model(server, template, commands)
        write_files(home, recipe["files"])
        script = folder / f"launch-{recipe['agent']}.sh"
        script.write_text(launcher(recipe, plan["path"]))
        commands = [shlex.join(["/bin/sh", str(script)])]

    if watch:
        servers[0].before_call = watch.note_turn
    try:
        subprocess.run(shlex.split(commands[0]), cwd=project, env=env, timeout=plan["timeout"])
    except subprocess.TimeoutExpired:
        print("timed out", file=sys.stderr)
    requests = [request for server in servers for request in server.requests]
    (folder / "requests.json").write_text(json.dumps(requests))
    if watch:
        (folder / "delivery.json").write_text(json.dumps(watch.finish(env, plan["sandboxed"])))
    if services:
        (folder / "hops.json").write_text(json.dumps(services.finish()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
