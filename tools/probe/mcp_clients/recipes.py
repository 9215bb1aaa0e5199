"""Additions to each agent's recipe, which connect the agent to all three MCP servers."""

import json
import shlex
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..recipes import RECIPES, Recipe

Json = dict[str, Any]

# `bare` is stdio as under `docker run -i`: an empty environment, and no parent in sight.
TRANSPORTS = ("http", "stdio", "bare")
_PORT = 8765  # Each run has a network of its own.
_URL = f"http://127.0.0.1:{_PORT}/mcp"
_LOG = "$HOME/../events.jsonl"


def _server(transport: str) -> list[str]:
    script = Path(__file__).with_name("server.py")
    return ["$PYTHON", str(script), transport, _LOG]


# The arguments of `env`. A Python that Copilot starts directly misses its virtual environment.
_ARGUMENTS = {
    "stdio": _server("stdio"),
    "bare": ["-i", "unshare", "--pid", "--fork", "--mount-proc", "--kill-child", *_server("bare")],
}
# The subshell leaves the server an orphan, or the agent would take the launcher's place above it.
_START_HTTP = f"""
(env -i {shlex.join(_server("http"))} {_PORT} </dev/null &)
timeout 30 bash -c 'until (: </dev/tcp/127.0.0.1/{_PORT}) 2>/dev/null; do sleep 0.2; done'
"""
# Some agents never exit while a server is connected. `$$$$` becomes the launcher's `$$`.
_STOP_WHEN_ALL_LOGGED = """
(for name in {names}; do until grep -qsw $name {log}; do sleep 0.2; done; done
kill -KILL $$$$) &
"""


def _command(arguments: list[str]) -> Json:
    return {"command": "env", "args": arguments}


def _servers(http: Json, stdio: Callable[[list[str]], Json] = _command) -> Json:
    return {"http": http} | {name: stdio(arguments) for name, arguments in _ARGUMENTS.items()}


def _typed(key: str, http: str, stdio: str = "stdio", **shared: Any) -> Json:
    """The servers' settings under `key`, with the agent's own names for the two transports."""
    return _servers(
        {key: http, "url": _URL} | shared, lambda words: {key: stdio} | _command(words) | shared
    )


def _listed(servers: Json) -> list[Json]:
    return [{"name": name} | server for name, server in servers.items()]


def _toml(header: str, servers: Json) -> str:
    """The servers' settings as TOML tables.

    A server's name replaces `{}` in the header. If the header has no `{}`, the name is a key.
    """
    return "".join(
        f"\n{header.format(name)}\n"
        + "".join(
            f"{key} = {json.dumps(value)}\n"
            for key, value in (server if "{}" in header else {"name": name} | server).items()
        )
        for name, server in servers.items()
    )


def _yaml(key: str, value: object) -> str:
    return f"\n{key}: {json.dumps(value)}\n"


_PLAIN = _servers({"url": _URL})
_USUAL = {"mcpServers": _typed("type", "http")}
_OPENCODE = {
    "mcp": _servers(
        {"type": "remote", "url": _URL}, lambda words: {"type": "local", "command": ["env", *words]}
    )
}

# Under HOME. Text is added to the end of the recipe's own file, and data is merged into it.
_FILES: dict[str, Json] = {
    "claude-code": {".claude.json": _USUAL},
    "codex": {".codex/config.toml": _toml("[mcp_servers.{}]", _PLAIN)},
    "gemini-cli": {".gemini/settings.json": {"mcpServers": _servers({"httpUrl": _URL})}},
    "qwen-code": {".qwen/settings.json": {"mcpServers": _servers({"httpUrl": _URL})}},
    "opencode": {".config/opencode/opencode.json": _OPENCODE},
    "kilo": {".config/kilo/kilo.json": _OPENCODE},
    "github-copilot": {
        ".copilot/mcp-config.json": {"mcpServers": _typed("type", "http", tools=["*"])}
    },
    "pi": {".pi/agent/mcp.json": {"mcpServers": _PLAIN}},
    "cline": {
        ".cline/data/settings/cline_mcp_settings.json": {
            "mcpServers": _typed("type", "streamableHttp", timeout=60)
        }
    },
    "grok-cli": {
        "project/.grok/settings.json": {
            "mcpServers": {
                name: {"name": name, "transport": server}
                for name, server in _typed("type", "http").items()
                if name != "http"
            }
        }
    },
    "mistral-vibe": {
        ".vibe/config.toml": _toml("[[mcp_servers]]", _typed("transport", "streamable-http"))
    },
    "openhands": {".openhands/mcp.json": {"mcpServers": _typed("transport", "http")}},
    "continue": {
        ".continue/config.yaml": _yaml("mcpServers", _listed(_typed("type", "streamable-http")))
    },
    "kimi": {".kimi-code/mcp.json": {"mcpServers": _PLAIN}},
    "droid": {".factory/mcp.json": _USUAL},
    "omp": {".omp/agent/mcp.json": _USUAL},
    "nanocoder": {"project/.mcp.json": {"mcpServers": _typed("transport", "http")}},
    "grok": {".grok/config.toml": _toml("[mcp_servers.{}]", _PLAIN)},
    "reasonix": {".reasonix/config.toml": _toml("[[plugins]]", _typed("type", "http"))},
    "gptme": {
        ".config/gptme/config.toml": "[mcp]\nenabled = true\n" + _toml("[[mcp.servers]]", _PLAIN)
    },
    "nanobot": {
        ".nanobot/config.json": {"tools": {"mcpServers": _PLAIN, "ssrfWhitelist": ["127.0.0.1/32"]}}
    },
    "crush": {".config/crush/crush.json": {"mcp": _typed("type", "http")}},
    "fast-agent": {
        "project/fastagent.config.yaml": _yaml("mcp", {"servers": _typed("transport", "http")})
    },
    "code-puppy": {
        ".code_puppy/mcp_servers.json": {"mcp_servers": _typed("type", "http")},
        # It starts only the servers that are bound to the agent in use.
        ".code_puppy/mcp_agent_bindings.json": {
            "bindings": {"code-puppy": {name: {"auto_start": True} for name in TRANSPORTS}}
        },
    },
    "openharness": {".openharness/settings.json": {"mcp_servers": _typed("type", "http")}},
    "hermes-agent": {".hermes/config.yaml": _yaml("mcp_servers", _PLAIN)},
    "codebuddy": {".codebuddy/.mcp.json": _USUAL},
    "openclaw": {
        ".openclaw/openclaw.json": {
            "mcp": {"servers": _servers({"transport": "streamable-http", "url": _URL})}
        }
    },
    "deepagents": {".deepagents/.mcp.json": _USUAL},
}
_STDIO_ONLY = ("grok-cli",)  # Its HTTP transports do not speak streamable HTTP.
_FLAGS = {"fast-agent": ["--servers", ",".join(TRANSPORTS)]}


def transports(agent: str) -> tuple[str, ...]:
    return tuple(name for name in TRANSPORTS if name != "http" or agent not in _STDIO_ONLY)


def _connected(recipe: Recipe) -> Recipe:
    files = dict(recipe.files)
    for name, added in _FILES[recipe.agent].items():
        is_text = isinstance(added, str)
        files[name] = files.get(name, "") + added if is_text else files.get(name, {}) | added
    stop = _STOP_WHEN_ALL_LOGGED.format(names=" ".join(transports(recipe.agent)), log=_LOG)
    return replace(
        recipe,
        files=files,
        launch=recipe.launch + _FLAGS.get(recipe.agent, []),
        prepare=recipe.prepare + _START_HTTP + stop,
    )


CONNECTED = {agent: _connected(RECIPES[agent]) for agent in _FILES}
