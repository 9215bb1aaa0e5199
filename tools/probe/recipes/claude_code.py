"""Claude Code: its own command with and without the sandbox, its two SDKs and its ACP adapter."""

from dataclasses import replace

from .recipe import Recipe, over_acp

CLAUDE_SETTINGS = {"permissions": {"allow": ["Bash"]}}
CLAUDE_STATE = {
    "hasCompletedOnboarding": True,
    "projects": {"$PROJECT": {"hasTrustDialogAccepted": True}},
}
_PYTHON_BOT = """
import asyncio
from claude_agent_sdk import ClaudeAgentOptions, query

async def main():
    options = ClaudeAgentOptions(allowed_tools=["Bash"])
    async for message in query(prompt="$PROMPT", options=options):
        print(message)

asyncio.run(main())
"""
_TYPESCRIPT_BOT = """
import {query} from "$PREFIX/lib/node_modules/@anthropic-ai/claude-agent-sdk/sdk.mjs";
for await (const message of query({prompt: "$PROMPT", options: {allowedTools: ["Bash"]}}))
  console.log(message.type);
"""
_CARRIED_IN_NPM = "lib/node_modules/*/*/node_modules/@anthropic-ai/claude-agent-sdk-*/claude"

CLI = Recipe(
    "claude-code",
    "npm",
    "@anthropic-ai/claude-code",
    "2.1.358",
    ["claude", "-p", "$PROMPT"],
    # A nested agent can take longer than the usual two minutes.
    {"Bash": {"command": "$COMMAND", "timeout": 600_000}},
    env={
        "ANTHROPIC_BASE_URL": "$URL",
        "ANTHROPIC_AUTH_TOKEN": "$KEY",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    },
    files={".claude.json": CLAUDE_STATE, ".claude/settings.json": CLAUDE_SETTINGS},
)
_SANDBOX = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
SANDBOXED_CLI = replace(
    CLI,
    files=CLI.files | {".claude/settings.json": CLAUDE_SETTINGS | {"sandbox": _SANDBOX}},
    runtimes=["bwrap", "socat"],
)
PYTHON_SDK = replace(
    CLI,
    carrier="sdk-python",
    registry="pypi",
    package="claude-agent-sdk",
    version="0.2.205",
    carried="lib/*/site-packages/claude_agent_sdk/_bundled/claude",
    launch=["python", "$HOME/bot.py"],
    files=CLI.files | {"bot.py": _PYTHON_BOT},
)
TYPESCRIPT_SDK = replace(
    CLI,
    carrier="sdk-typescript",
    package="@anthropic-ai/claude-agent-sdk",
    version="0.3.358",
    carried=_CARRIED_IN_NPM,
    launch=["$NODE", "$HOME/bot.mjs"],
    files=CLI.files | {"bot.mjs": _TYPESCRIPT_BOT},
)
ACP = replace(
    over_acp(CLI, "$PREFIX/bin/claude-agent-acp"),
    carrier="acp",
    package="@agentclientprotocol/claude-agent-acp",
    version="0.117.1",
    carried=_CARRIED_IN_NPM,
    # This mode asks the editor. The usual mode asks a classifier, which our model cannot play.
    files=CLI.files | {".claude/settings.json": {"permissions": {"defaultMode": "default"}}},
)
