"""Where the agent is used, and whether in a sandbox."""

import json

import pytest
from support import CLAUDE, cli, process

import agent_telemetry as at

CODE = "/usr/share/code/code"
DESKTOP = "/A/Codex.app/Contents/MacOS/Codex"
SDK = {"CLAUDE_CODE_ENTRYPOINT": "sdk-ts"}


@pytest.mark.parametrize(
    ("env", "commands", "surface"),
    [
        ({}, ["codex exec", "zsh", CODE], "cli"),
        ({}, ["codex", CODE], "cli"),
        ({}, ["codex app-server", "codex", "zsh"], "cli"),
        ({}, ["codex app-server", CODE], "editor"),
        ({}, ["codex app-server", "zsh", CODE], None),
        ({}, ["codex", DESKTOP], "desktop"),
        ({}, ["opencode acp"], "editor"),
        ({}, ["opencode serve"], None),
        ({}, ["node /p/node_modules/@github/copilot/sdk.js"], None),
        ({}, ["node /p/node_modules/@google/gemini-cli/bundle/gemini.js"], "cli"),
        (SDK, ["claude", "/p/node_modules/acme-acp-linux-x64/bin/adapter"], "editor"),
        ({"CODEX_INTERNAL_ORIGINATOR_OVERRIDE": "CANARY"}, ["codex exec"], None),
        (SDK, [], "sdk"),
        (SDK, ["claude", "python3 bot.py", CODE], "sdk"),
        (SDK, ["claude", CODE], "editor"),
        (SDK, ["claude", "node /p/node_modules/@zed-industries/claude-code-acp/a.js"], "editor"),
        (SDK | {"CLAUDE_CODE_REMOTE": "true"}, ["claude"], "cloud"),
        ({"CLAUDE_CODE_ENTRYPOINT": "remote_mobile"}, [], "cloud"),
        ({"CLAUDE_CODE_ENTRYPOINT": "claude-vscode"}, ["codex exec", "claude", CODE], "cli"),
        ({"CURSOR_AGENT": "1"}, ["zsh", "/usr/share/cursor/cursor"], "editor"),
        ({"CURSOR_AGENT": "1"}, ["zsh", CODE], None),
        ({"OPENCODE": "1"}, ["zsh", "/A/OpenCode.app/Contents/MacOS/OpenCode"], "desktop"),
    ],
)
def test_surface(env, commands, surface):
    found = at.detect(env, ancestors=map(process, commands))
    assert (bool(found), found.surface) == (True, surface)


@pytest.mark.parametrize(
    ("env", "commands", "sandboxed", "network_blocked"),
    [
        ({"CODEX_SANDBOX_NETWORK_DISABLED": "1"}, ["claude"], True, True),
        ({"CODEX_SANDBOX_NETWORK_DISABLED": "1"}, [CODE], None, None),
        ({"CURSOR_SANDBOX": "native"}, [], True, None),
        ({"CODEX_THREAD_ID": "1"}, ["bash", "/opt/codex-linux-sandbox --"], True, None),
        ({"CODEX_THREAD_ID": "1"}, ["codex exec codex-linux-sandbox"], None, None),
        ({"GEMINI_CLI": "1", "SANDBOX": "sandbox-exec"}, [], True, None),
        ({"GEMINI_CLI": "1", "SANDBOX": "staging"}, [], None, None),
        (CLAUDE | {"SANDBOX_RUNTIME": "1"}, [], True, None),
        (CLAUDE | {"CURSOR_SANDBOX": "enabled"}, [], None, None),
        ({"SANDBOX_RUNTIME": "1", "REPL_ID": "r"}, [], None, None),
        ({"CODEX_SANDBOX_NETWORK_DISABLED": "1"}, ["claude", CODE], None, None),
    ],
)
def test_any_agent_in_the_stack_may_say_that_there_is_a_sandbox(
    env, commands, sandboxed, network_blocked
):
    found = at.detect(env, ancestors=map(process, commands))
    assert (found.sandboxed, found.network_blocked) == (sandboxed, network_blocked)


def test_the_command_shows_the_surface_and_the_sandbox():
    env = {
        "CODEX_SANDBOX_NETWORK_DISABLED": "1",
        "CODEX_INTERNAL_ORIGINATOR_OVERRIDE": "codex_exec",
    }
    assert json.loads(cli("--format", "json", env=env).stdout)["surface"] == "cli"
    assert cli("--explain", env=env).stdout.splitlines()[-2:] == [
        "Surface: cli.",
        "Sandboxed, with the network blocked.",
    ]
