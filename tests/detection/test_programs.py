"""What is made of an ancestor whose name, executable or arguments are odd or missing."""

import pytest
from support import CLAUDE, process

import agent_telemetry as at
from agent_telemetry import Process


def under(ancestor, env=None):
    ancestor = process(ancestor) if isinstance(ancestor, str) else ancestor
    return at.detect(env or {}, ancestors=[ancestor])


@pytest.mark.parametrize(
    ("ancestor", "agent"),
    [
        (Process(name="codex"), "codex"),
        (Process(exe="/bin/codex"), "codex"),
        (Process(argv=("codex",)), "codex"),
        (Process(argv=("/opt/My Tools/x",), exe="/opt/x"), None),
        (Process(exe="C:\\p\\node_modules\\@openai\\codex-win32-x64\\a.exe"), "codex"),
        (Process(name="worker", argv=("python3", "/v/bin/aider")), "aider"),
        (Process(name="worker", exe="/bin/worker", argv=("python3", "/v/bin/aider")), None),
        (Process(exe="/bin/node", argv=("claude --resume abc",)), "claude-code"),
        (Process(exe="/bin/node", argv=("/My Tools/node", "/bin/gemini")), "gemini-cli"),
        (Process(exe="/bin/node", argv=("gemini",)), "gemini-cli"),
        (Process(exe="/bin/python3", argv=("gemini",)), None),
        (Process(exe="/p/node_modules/cline/node", argv=("worker",)), "cline"),
        ("node /p/node_modules/cline/dist/index.js", "cline"),
        ("node --no-warnings /usr/bin/gemini", "gemini-cli"),
        ("python3 -m aider.main", "aider"),
        ("python3 -m codex", None),
        ("python3 /project/vibe", None),
        ("python3 -m", None),
        ("python3 -X", None),
    ],
)
def test_what_is_known_of_a_process_is_enough_to_name_it_or_not(ancestor, agent):
    assert under(ancestor).agent == agent


@pytest.mark.parametrize(
    ("command", "agent"),
    [
        ("python3 -m acme", "acme"),
        ("python3 /srv/bin/acme.py", "acme"),
        ("python3 acme.test.py", None),
        ("python3 /v/Scripts/acme.test.exe", None),
    ],
)
def test_a_script_is_named_without_its_extension(command, agent):
    at.register("acme", programs=["acme"])
    assert under(command).agent == agent


@pytest.mark.parametrize(
    ("ancestor", "headless"),
    [
        ("python3 -m aider --message hi", True),
        ("codex -m", False),
        (Process(exe="/bin/codex", argv=("codex-linux-sandbox", "exec")), None),
        (Process(exe="/bin/node", argv=("codex",)), None),
        (Process(exe="/My Tools/codex", argv=("/My Tools/codex", "exec")), True),
    ],
)
def test_only_an_agents_own_command_line_says_whether_it_is_headless(ancestor, headless):
    found = under(ancestor)
    assert found.agent
    assert found.headless is headless


@pytest.mark.parametrize(
    ("ancestor", "parent"),
    [
        (Process(name="bash"), "shell"),
        (Process(argv=("node", "a.js")), "node"),
        (Process(), "other"),
    ],
)
def test_the_parent_is_known_without_its_executable(ancestor, parent):
    assert under(ancestor).parent == parent


def test_a_process_without_a_pid_matches_no_pid_variable():
    assert under("make", {"CLAUDECODE": "1", "CLAUDE_PID": "None"}).corroborated is False


def test_the_executable_in_a_variable_may_have_a_windows_path():
    env = {"CLAUDE_CODE_EXECPATH": "C:\\Users\\dev\\Claude\\Versions\\2.1.9\\claude.exe"}
    assert at.detect(env).version == "2.1.9"
    assert at.detect(CLAUDE | env).version == "2.1.358"


def test_a_version_folder_counts_only_where_it_is_in_the_path():
    assert under(Process(exe="2/codex")).version is None
