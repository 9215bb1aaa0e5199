"""A person in an agent's terminal, or in a shell with its name, is no agent."""

import pytest
from support import CLAUDE, process

import agent_telemetry as at

KILO = {"KILO": "1", "OPENCODE": "1", "AGENT": "1", "KILO_PID": "42", "KILO_TERMINAL": "1"}
OPENCLAW = {"OPENCLAW_TERMINAL": "1", "OPENCLAW_CLI": "1"}
QWEN = "node /usr/lib/node_modules/@qwen-code/qwen-code/cli.js"


@pytest.mark.parametrize("terminal", ["tty", "stderr_tty"])
@pytest.mark.parametrize(
    ("env", "commands", "stack"),
    [
        (KILO, ["bash", "kilo serve"], ()),
        (KILO, [], ()),
        (KILO, ["kilo run", "bash", "kilo serve"], ("kilo",)),
        (KILO, ["opencode run", "bash", "kilo serve"], ("opencode",)),
        (KILO | CLAUDE, ["claude", "bash", "kilo serve"], ("claude-code",)),
        (OPENCLAW, ["bash", "openclaw-gateway"], ()),
        (OPENCLAW | {"OPENCLAW_SHELL": "exec"}, ["bash", "openclaw-gateway"], ("openclaw",)),
        ({"OPENCLAW_SHELL": "tui-local"}, ["sh", "openclaw tui"], ()),
        ({}, ["bash", "grok-native agent stdio"], ()),
        ({"GROK_AGENT": "1"}, ["bash", "grok-native agent stdio"], ("grok",)),
        ({}, ["bash", f"{QWEN} serve --port 4170"], ()),
        ({}, ["bash", f"{QWEN} --acp", f"{QWEN} serve"], ("qwen-code",)),
        ({"QWEN_CODE": "1"}, ["bash", f"{QWEN} serve"], ("qwen-code",)),
        ({}, ["make", "crush"], ()),
        ({}, ["codex", "crush"], ("codex",)),
        ({"CRUSH": "1"}, ["crush"], ("crush",)),
        ({"AGENT": "crush"}, ["crush"], ("crush",)),
    ],
)
def test_who_has_the_terminal(env, commands, stack, terminal):
    assert at.detect(env, ancestors=map(process, commands), **{terminal: True}).stack == stack


def test_an_mcp_server_that_inherits_the_agents_stderr_is_the_agents():
    env = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
    letta = process("node /usr/local/bin/letta")
    assert at.detect(env, ancestors=[letta], stderr_tty=True).agent == "letta-code"


def test_without_a_terminal_crush_is_the_agent():
    assert at.detect({}, ancestors=[process("crush")]).agent == "crush"
