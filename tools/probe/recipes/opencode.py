"""OpenCode 1 and 2: the agent's own command, its MCP server, and a person's terminal."""

import json
from dataclasses import replace

from .npm import OPENCODE
from .recipe import Recipe

_CONFIG = ".config/opencode/opencode.json"
# Version 1 has a terminal only in its web page and its app, which ask the server for one like this.
_OPEN_A_TERMINAL = """
import json, os, subprocess, time, urllib.request

server = subprocess.Popen(["$PREFIX/bin/opencode", "serve"], stdout=subprocess.PIPE, text=True)
url = next(line for line in server.stdout if "http://" in line).split()[-1]
shell = {"command": "bash", "args": ["-ic", "$WITNESS; touch $HOME/done"]}
headers = {"Content-Type": "application/json"}
urllib.request.urlopen(urllib.request.Request(url + "/pty", json.dumps(shell).encode(), headers))
while not os.path.exists("$HOME/done"):
    time.sleep(0.2)
"""
_CONTROL_P = "\x10"
_KEYS_TO_A_TERMINAL = [
    ("commands", "$PROMPT\r"),  # Only a conversation has a terminal.
    ("Done.", _CONTROL_P),
    ("", "New terminal"),
    ("", "\r"),
    ("project", "$WITNESS; expr 12300 + 45\r"),
    ("12345", ""),
]

V1 = OPENCODE
V2 = replace(
    V1,
    carrier="v2",
    package="@opencode/cli",
    version="2.2.5",
    tools={"shell": {"command": "$COMMAND"}},
)
V1_TERMINAL = replace(
    V1, launch=["$PYTHON", "$HOME/app.py"], files=V1.files | {"app.py": _OPEN_A_TERMINAL}
)
V2_TERMINAL = replace(
    V2,
    launch=["$PYTHON", "$TYPIST", "$PREFIX/bin/opencode"],
    tools={},
    stdin=json.dumps(_KEYS_TO_A_TERMINAL),
)


def with_mcp_server(recipe: Recipe) -> Recipe:
    server = {"type": "local", "command": ["sh", "-c", "exec $WITNESS mcp"]}
    return replace(recipe, files={_CONFIG: recipe.files[_CONFIG] | {"mcp": {"witness": server}}})
