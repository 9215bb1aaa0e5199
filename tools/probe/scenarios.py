"""What to run: each agent alone, then hooks, MCP servers, tracing and nested pairs."""

from dataclasses import dataclass, field, replace
from typing import Any

from .recipes import CLAUDE_SETTINGS, CLAUDE_STATE, CODEX_CONFIG, RECIPES, Recipe


@dataclass(frozen=True)
class Scenario:
    name: str
    chain: list[Recipe] = field(repr=False)  # Outermost first. Each one starts the next.
    via: str = "shell-tool"

    @property
    def agent(self) -> str:
        return self.chain[-1].agent

    @property
    def id(self) -> str:
        return f"{self.agent}--{self.name}"


def _adding(agent: str, files: dict[str, Any], **changes: Any) -> list[Recipe]:
    recipe = RECIPES[agent]
    return [replace(recipe, files=recipe.files | files, **changes)]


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
_PAIRS = [("claude-code", "codex"), ("pi", "github-copilot")]

SCENARIOS = [
    *(Scenario("headless", [recipe]) for recipe in RECIPES.values()),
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
    Scenario(
        "tracing", _adding("claude-code", {}, env=RECIPES["claude-code"].env | _CLAUDE_TRACING)
    ),
    *(
        Scenario(f"nested-in-{outer}", [RECIPES[outer], RECIPES[inner]])
        for pair in _PAIRS
        for outer, inner in (pair, pair[::-1])
    ),
]
