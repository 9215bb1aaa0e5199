"""`conversation_id`, and the fields that come with a run."""

import hashlib
import json
import logging
import shutil
import sys

import pytest
from support import CLAUDE, WITH_TREE, cli, needs_linux, process, run

import agent_telemetry as at
from agent_telemetry.otel import agent_resource
from agent_telemetry.testing import override

CODE = "/usr/share/code/code"
DESKTOP = "/A/Codex.app/Contents/MacOS/Codex"
SDK = {"CLAUDE_CODE_ENTRYPOINT": "sdk-ts"}


def hashed(text):
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def test_it_is_the_hash_of_the_answers_own_id(monkeypatch):
    monkeypatch.setenv("CODEX_THREAD_ID", "an outer agent's")
    assert at.conversation_id() is None
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "CANARY")
    assert at.conversation_id() == hashed("agent-telemetry:claude-code:CANARY")


def test_only_an_output_that_asks_has_it(monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "CANARY")
    wanted, asking = at.conversation_id(), {"fields": ["conversation"]}
    record = logging.makeLogRecord({})
    at.AgentFilter(**asking).filter(record)
    assert record.ai_agent_conversation == wanted
    assert agent_resource(**asking).attributes["ai_agent.conversation"] == wanted
    assert at.log_fields(**asking, detection=at.current()) == {"ai_agent_conversation": "unknown"}
    assert wanted not in f"{at.log_fields()}{agent_resource().attributes}{at.current()}"


def test_an_override_gives_its_own_or_hides_it(monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "CANARY")
    with override(agent="codex", conversation="0123456789abcdef"):
        assert at.conversation_id() == "0123456789abcdef"
        with override(agent="claude-code"):
            assert at.conversation_id() is None
    with override(agent=None):
        assert at.log_fields(fields=["conversation"]) == {"ai_agent_conversation": "none"}
    for wrong in ({"conversation": "CANARY"}, {"surface": "web"}, {"sandboxed": "yes"}):
        with pytest.raises(ValueError, match="must be"):
            override(agent="codex", **wrong)


@needs_linux("a copy of the shell stands in for the agent")
@pytest.mark.parametrize("reader", ["", "import os, psutil; sys.platform = 'darwin'"])
def test_without_an_id_it_groups_one_launch_of_the_agent(tmp_path, reader):
    agent = shutil.copy("/bin/sh", tmp_path / "crush")
    code = f"import sys\n{reader}\nimport agent_telemetry as at; print(at.conversation_id())"
    env = WITH_TREE | {"PY": sys.executable, "CODE": code}
    first, second = (
        run(agent, "-c", '"$PY" -c "$CODE"; "$PY" -c "$CODE"; :', env=env).stdout.split()
        for _ in range(2)
    )
    assert first[0] == first[1] != second[0] == second[1]
    assert len(first[0]) == 16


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
        ({"CURSOR_SANDBOX": "native"}, [], True, None),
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
