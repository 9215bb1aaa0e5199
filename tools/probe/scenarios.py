"""What to run: each agent alone, then SDKs, ACP, hooks, MCP, terminals, examples and nesting."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from .example import SCRIPT
from .guesses import TOOL_ARGUMENTS, TYPED
from .hops import BY_CLI, BY_MCP
from .recipes import (
    CLAUDE_SETTINGS,
    CLAUDE_STATE,
    CODEX_CONFIG,
    RECIPES,
    Recipe,
    claude_code,
    codex,
    opencode,
)
from .recipes.recipe import over_acp


@dataclass(frozen=True)
class Scenario:
    name: str
    chain: list[Recipe] = field(repr=False)  # Outermost first. Each one starts the next.
    via: str = "shell-tool"
    plants: bool = False  # Whether it also confirms context files and skill folders.
    sandboxed: bool = False  # Whether the agent's own sandbox is on.
    allows_network: bool = False  # Whether that sandbox lets a command connect.
    drives_example: bool = False
    drives_hops: bool = False
    guesses: bool = False  # Whether it guesses at the example CLI and the example MCP server.

    @property
    def runs_example_cli(self) -> bool:
        return self.drives_example or self.guesses

    @property
    def commands(self) -> list[str]:
        """The commands that the innermost agent's model asks for, one in each turn."""
        if self.via != "shell-tool":
            return ["sleep 2"]
        between = [step.typed for step in SCRIPT] if self.drives_example else []
        between += [f"$HOPS_CLI delete {BY_CLI}"] if self.drives_hops else []
        between += [TYPED] if self.guesses else []
        return ["$WITNESS", *between, "$WITNESS again"]

    @property
    def is_a_person(self) -> bool:
        return self.via == "terminal"

    @property
    def headless(self) -> bool:
        """The expected `headless` value. Over ACP, the client plays a person at an editor."""
        return self.surface != "editor"

    @property
    def surface(self) -> str:
        if "$ACP_CLIENT" in self.chain[-1].launch:
            return "editor"
        return "sdk" if self.chain[-1].carrier.startswith("sdk") else "cli"

    @property
    def agent(self) -> str:
        return self.chain[-1].agent

    @property
    def id(self) -> str:
        return f"{self.agent}--{self.name}"


def _adding(agent: str, files: dict[str, Any], **changes: Any) -> list[Recipe]:
    recipe = RECIPES[agent]
    return [replace(recipe, files=recipe.files | files, **changes)]


def _calling(agent: str, command: str, tool: str, arguments: dict[str, str]) -> list[Recipe]:
    """A recipe whose model ends by calling a tool of the MCP server that `command` starts."""
    # `alwaysLoad` and `required` make the agent offer the tool from its first turn.
    if agent == "codex":
        server = f'{{ command = "bash", args = ["-c", "{command}"], required = true }}'
        files = {".codex/config.toml": f"{CODEX_CONFIG}mcp_servers.example = {server}\n"}
        name = f"mcp__example/{tool}"
    else:
        servers = {"example": {"command": "bash", "args": ["-c", command], "alwaysLoad": True}}
        files = {
            ".claude.json": CLAUDE_STATE | {"mcpServers": servers},
            ".claude/settings.json": {"permissions": {"allow": ["Bash", "mcp__example"]}},
        }
        name = f"mcp__example__{tool}"
    return _adding(agent, files, tools=RECIPES[agent].tools | {name: arguments})


# `$WITNESS` is the program that reports. As a hook or a server, it is not the model's command.
_HOOKS = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "$WITNESS"}]}]}}
_CLAUDE_MCP = {"mcpServers": {"witness": {"command": "sh", "args": ["-c", "exec $WITNESS mcp"]}}}
_CODEX_MCP = 'mcp_servers.witness = { command = "sh", args = ["-c", "exec $WITNESS mcp"] }\n'
_CODEX_WITH_HOOKS = ["codex", "exec", "--dangerously-bypass-hook-trust"]
_CLAUDE_TRACING = {
    "CLAUDE_CODE_ENABLE_TELEMETRY": "1",
    "CLAUDE_CODE_ENHANCED_TELEMETRY_BETA": "1",
    "CLAUDE_CODE_PROPAGATE_TRACEPARENT": "1",
    "OTEL_TRACES_EXPORTER": "otlp",
    "OTEL_EXPORTER_OTLP_PROTOCOL": "http/json",
    "OTEL_EXPORTER_OTLP_ENDPOINT": "$URL",
}
# OpenHands runs commands in a detached tmux, where an outer Claude Code cannot be told from markers
# that leaked into a person's pane.
_OUTER_AND_INNER = [
    *(("claude-code", agent) for agent in RECIPES if agent not in ("claude-code", "openhands")),
    ("codex", "claude-code"),
    ("pi", "github-copilot"),
    ("github-copilot", "pi"),
]

SCENARIOS = [
    *(Scenario(r.carrier or "headless", [r], plants=True) for r in RECIPES.values()),
    Scenario("sdk-python", [claude_code.PYTHON_SDK]),
    Scenario("sdk-typescript", [claude_code.TYPESCRIPT_SDK]),
    Scenario("sdk-typescript", [codex.SDK]),
    Scenario("sdk-typescript-sandbox", [codex.SANDBOXED_SDK], sandboxed=True),
    Scenario("acp", [claude_code.ACP]),
    Scenario("acp", [codex.ACP]),
    Scenario("acp", [over_acp(RECIPES["gemini-cli"], "$PREFIX/bin/gemini --acp")]),
    Scenario(
        "hook", _adding("claude-code", {".claude/settings.json": CLAUDE_SETTINGS | _HOOKS}), "hook"
    ),
    Scenario(
        "mcp", _adding("claude-code", {".claude.json": CLAUDE_STATE | _CLAUDE_MCP}), "mcp-stdio"
    ),
    Scenario(
        "hook",
        _adding(
            "codex",
            {".codex/hooks.json": _HOOKS},
            launch=_CODEX_WITH_HOOKS + RECIPES["codex"].launch[2:],
        ),
        "hook",
    ),
    Scenario(
        "mcp", _adding("codex", {".codex/config.toml": CODEX_CONFIG + _CODEX_MCP}), "mcp-stdio"
    ),
    Scenario("mcp", [opencode.with_mcp_server(opencode.V1)], "mcp-stdio"),
    Scenario("terminal", [opencode.V1_TERMINAL], "terminal"),
    Scenario("headless-v2", [opencode.V2]),
    Scenario("mcp-v2", [opencode.with_mcp_server(opencode.V2)], "mcp-stdio"),
    Scenario("terminal-v2", [opencode.V2_TERMINAL], "terminal"),
    Scenario(
        "tracing", _adding("claude-code", {}, env=RECIPES["claude-code"].env | _CLAUDE_TRACING)
    ),
    *(
        Scenario("example", [RECIPES[agent]], drives_example=True)
        for agent in ("claude-code", "codex", "gemini-cli", "opencode")
    ),
    *(
        Scenario("example-sandbox", [recipe], sandboxed=True, drives_example=True)
        for recipe in (claude_code.SANDBOXED_CLI, codex.SANDBOXED_CLI)
    ),
    Scenario(
        "example-sandbox-network",
        [codex.SANDBOXED_CLI_WITH_NETWORK],
        sandboxed=True,
        allows_network=True,
        drives_example=True,
    ),
    *(
        Scenario(
            "hops", _calling(agent, "$HOPS_SERVER", "delete", {"name": BY_MCP}), drives_hops=True
        )
        for agent in ("claude-code", "codex")
    ),
    *(
        Scenario(
            "mistakes", _calling(agent, "$MCP_SERVER", "release", TOOL_ARGUMENTS), guesses=True
        )
        for agent in ("claude-code", "codex")
    ),
    Scenario("nested-in-claude-code-v2", [RECIPES["claude-code"], opencode.V2]),
    *(
        Scenario(f"nested-in-{outer}", [RECIPES[outer], RECIPES[inner]])
        for outer, inner in _OUTER_AND_INNER
    ),
]


def choose(agents: Collection[str], runs: Collection[str]) -> list[Scenario]:
    """Selects scenarios by agent and by run. An empty selection means all.

    A run is matched by its first words, so `sdk` selects `sdk-python`.
    """
    return [
        scenario
        for scenario in SCENARIOS
        if (not agents or scenario.agent in agents)
        and (not runs or any(f"{scenario.name}-".startswith(f"{run}-") for run in runs))
    ]
