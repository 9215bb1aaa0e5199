"""What an ordinary script or program might have is no agent, and no CI."""

import pytest
from support import CLAUDE, process

import agent_telemetry as at
from agent_telemetry._detection import state
from agent_telemetry._detection.decision.evidence import Readings
from agent_telemetry._detection.decision.resolve import resolve
from agent_telemetry._detection.registry.agents import AGENTS
from agent_telemetry._detection.registry.ci import CI_PROVIDERS
from agent_telemetry._detection.registry.lookup import fold
from agent_telemetry._text import parse_version

CLAIMING = [m for agent in AGENTS for m in agent.high + agent.medium if isinstance(m, str)]
FLAGS = [marker[:-1] for marker in (*CLAIMING, *CI_PROVIDERS) if marker[-1] == "?"]


@pytest.mark.parametrize("name", [*FLAGS, "CI"])
def test_a_flag_counts_only_when_it_is_one(name):
    for value in ("/usr/local/bin/tool", "1000", "0.95", "docker"):
        assert at.detect({name: value}).operator == "unknown"
    for value in ("1", "True", " yes ", "ON"):
        assert at.detect({name: value}).operator in ("agent", "ci")


def test_no_marker_with_a_programs_name_or_one_word_takes_any_value():
    programs = {fold(n) for a in AGENTS for n in (a.name, *a.aliases, *a.programs)}
    names = [m for m in (*CLAIMING, *CI_PROVIDERS) if isinstance(m, str) and m.isidentifier()]
    loose = [name for name in names if "_" not in name or fold(name) in programs]
    assert not loose, "write NAME? or NAME=value"


@pytest.mark.parametrize(
    ("env", "stack", "claims"),
    [
        ({}, (), 1),
        ({"CI": "true"}, (), 0),
        ({"AGENT_TELEMETRY_DECLARED_NAMES": "1"}, ("ppo",), 1),
        ({"AGENT_TELEMETRY_DECLARED_NAMES": "1", "CI": "true"}, (), 0),
        ({"VTCODE": "1"}, ("vtcode",), 2),
    ],
)
def test_an_unregistered_word_in_agent(env, stack, claims):
    found = at.detect(env | {"AGENT": "ppo"})
    assert (found.stack, len(found.claims)) == (stack, claims)


def test_its_claim_says_why_it_was_lowered():
    verdict = resolve(Readings({"AGENT": "ppo"}), state.registry, "medium")
    (clue,) = verdict.evidence.clues
    reason = "programs use this variable for their own ends, and no agent sets it to this name"
    assert clue.lowered_because == reason


@pytest.mark.parametrize(
    ("name", "exe", "argv", "is_app"),
    [
        ("Codex", None, ("/Applications/Codex.app/Contents/MacOS/Codex",), True),
        ("claude.exe", None, (r"C:\Users\u\AppData\Local\AnthropicClaude\claude.exe",), True),
        ("Claude", None, (), True),
        ("Claude Helper (Renderer)", None, (), True),
        ("claude", None, (), False),
        ("claude", None, ("/usr/local/bin/claude", "-p"), False),
        ("Claude", "/usr/local/bin/claude", (), False),
    ],
)
def test_an_app_whose_executable_cannot_be_read_is_still_an_app(name, exe, argv, is_app):
    found = at.detect(CLAUDE, ancestors=[at.Process(name, exe, argv)])
    assert found.agent == (None if is_app else "claude-code")


@pytest.mark.parametrize(
    ("command", "agent"),
    [
        ("node /usr/lib/node_modules/droid-tools/bin/droid", None),
        ("node /work/node_modules/.bin/codex", "codex"),
        ("/opt/node_modules/some-wrapper/bin/codex", "codex"),
        ("/nix/store/a/bin/.opencode-unwrapped", "opencode"),
        ("/nix/store/a/bin/.opencode-wrapped_", "opencode"),
        ("/nix/store/a/bin/opencode-unwrapped", "opencode"),
        ("/usr/bin/opencode-unwrapped", None),
        ("/usr/bin/muse-bin-2.0.1", "muse-code"),
        ("/usr/bin/codex-1.2-notes-old", None),
        ("/usr/bin/codex-2", None),
        ("/usr/bin/ge", None),
    ],
)
def test_a_programs_other_names(command, agent):
    assert at.detect({}, ancestors=[process(command)]).agent == agent


def test_a_title_counts_though_the_interpreter_came_from_npm():
    titled = process("pi", exe="/usr/lib/node_modules/node/bin/node")
    assert at.detect({}, ancestors=[titled]).agent == "pi"


def test_two_unregistered_declarations_lend_each_other_nothing():
    env = {"AI_AGENT": "my.own", "AGENT": "your.own@2", "AGENT_TELEMETRY_DECLARED_NAMES": "1"}
    assert (at.detect(env).agent, at.detect(env).version) == ("other", None)


def test_an_in_house_agent_may_be_in_any_package():
    at.register("acme", programs=["acme"])
    launcher = process("node /usr/lib/node_modules/@acme/cli/bin/acme")
    assert at.detect({}, ancestors=[launcher]).agent == "acme"


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("2.2.2.post1", "2.2.2"),
        ("0.2.1rc2", "0.2.1"),
        ("1.0a1.post2.dev3", "1.0"),
        ("1.2b3", "1.2"),
        ("12a34", None),
        ("1.2.beta", None),
        ("1.2a", None),
    ],
)
def test_a_python_packages_suffix_is_dropped(text, version):
    assert parse_version(text) == version


@pytest.mark.parametrize(("database", "agent"), [("deepcode", "deepcode"), ("shop", None)])
def test_a_service_that_outlived_its_client_names_its_agent_and_no_conversation(database, agent):
    service = process(f"python3 -m app_server.service --database /state/{database}.sqlite3")
    verdict = resolve(Readings({}, (service._replace(pid=7),)), state.registry, "medium")
    assert verdict.detection.agent == agent
    assert not (verdict.winner and verdict.winner.pid)
