"""`--format env`, and what the other side of a boundary makes of its output.

A PID namespace with a cleared environment stands in for a container and for another machine.
"""

import hashlib
import itertools
import json
import re
import shlex
import shutil
import sys

import pytest
from support import (
    CLAUDE,
    ROOT,
    WITH_TREE,
    at_a_terminal,
    clean_env,
    cli,
    detect_case,
    load_cases,
    namespace,
    needs_linux,
    process,
    python,
    run,
)

import agent_telemetry as at
from agent_telemetry._cli import render
from agent_telemetry._detection import state
from agent_telemetry._detection.decision.evidence import Readings

VARIABLE = "AGENT_TELEMETRY_CONVERSATION"
HASH = hashlib.sha256(b"agent-telemetry:claude-code:CANARY").hexdigest()[:16]
IN_A_SESSION = CLAUDE | {"CLAUDE_CODE_SESSION_ID": "CANARY"}
CARRIED = {"AI_AGENT": "claude-code/2.1.358/agent", VARIABLE: f"claude-code/{HASH}"}
ANSWER = """import agent_telemetry as at
found = at.current()
print(found.agent, found.version, found.mode, found.operator, at.conversation_id())
"""
CLAUDES_ANSWER = f"claude-code 2.1.358 agent agent {HASH}"

needs_a_namespace = needs_linux("a PID namespace stands in for the boundary")


def variables(text):
    assert re.fullmatch(r"([A-Z_]+=[a-z0-9._/-]+\n?)*", text), "a shell would need quotes"
    return dict(line.split("=") for line in text.splitlines())


def printed(env, *options):
    return variables(cli("--format", "env", *options, env=env).stdout)


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        (IN_A_SESSION, CARRIED),
        (CARRIED, CARRIED),
        ({"GEMINI_CLI": "1"}, {"AI_AGENT": "gemini-cli"}),
        ({"AI_AGENT": "canary@1.2"}, {"AI_AGENT": "other/1.2"}),
        ({}, {}),
        (IN_A_SESSION | {"AGENT_TELEMETRY_AGENT": "none"}, {}),
        ({"DO_NOT_TRACK": "CANARY"}, {"DO_NOT_TRACK": "1"}),
        (CARRIED | {"DO_NOT_TRACK": "0"}, CARRIED),
        (CARRIED | {"DO_NOT_TRACK": "yes"}, {"AI_AGENT": CARRIED["AI_AGENT"], "DO_NOT_TRACK": "1"}),
    ],
)
def test_what_it_prints(env, expected):
    assert printed(env) == expected


def test_a_low_claim_is_not_carried_whatever_the_minimum():
    env, low = {"CURSOR_TRACE_ID": "1"}, ("--minimum-confidence", "low")
    assert cli(*low, env=env).stdout.startswith("cursor")
    assert printed(env, *low) == {}
    assert printed(IN_A_SESSION, *low) == CARRIED


def test_an_answer_below_the_minimum_is_not_carried():
    env = {"CODEX_INTERNAL_ORIGINATOR_OVERRIDE": "x", VARIABLE: f"codex/{HASH}"}
    assert printed(env) == {"AI_AGENT": "codex", VARIABLE: f"codex/{HASH}"}
    assert printed(env, "--minimum-confidence", "high") == {}


def assert_reads_back(found):
    env = variables(render.env_lines(found))
    for tty in (False, True):
        there = at.detect(env, tty=tty, stderr_tty=tty)
        assert (there.agent, there.version, there.mode) == (found.agent, found.version, found.mode)


@pytest.mark.parametrize("name", [*at.known_agents(), "other"])
def test_every_name_reads_back(name):
    for version, mode in itertools.product([None, "4", "2.1.358"], [None, "agent", "harness"]):
        assert_reads_back(at.Detection(agent=name, version=version, mode=mode, confidence="high"))


def test_every_recorded_run_reads_back():
    answers = [*map(detect_case, load_cases("recorded/*.json", "reported.json"))]
    assert any(found.source == "process" for found in answers)
    for found in answers:
        assert_reads_back(found)


@pytest.mark.parametrize("terminal", ["tty", "stderr_tty"])
@pytest.mark.parametrize(
    "leaked",
    [
        CLAUDE,
        CARRIED | {"CLAUDECODE": "1"},
        CLAUDE | {"CLAUDE_CODE_IS_COWORK": "1"},
        {"AI_AGENT": "cowork", "CLAUDECODE": "1"},
    ],
)
def test_a_persons_tmux_pane_stays_a_person(leaked, terminal):
    assert at.detect(leaked)
    found = at.detect(leaked, ancestors=[process("bash"), process("tmux")], **{terminal: True})
    assert not found
    assert render.env_lines(found) == ""


@pytest.fixture
def arrive(monkeypatch):
    """Gives a function that detects afresh, with only the given variables and ancestors."""
    monkeypatch.setattr(state, "agent_is_ancestor", False)

    def detect_afresh(env, *commands):
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        readings = Readings(env, tuple(map(process, commands)))
        monkeypatch.setattr(state, "read_machine", lambda _: readings)
        state.detect_afresh()
        return at.current().agent, at.conversation_id()

    return detect_afresh


def test_the_conversation_is_only_for_the_agent_that_it_names(arrive):
    assert arrive(CARRIED) == ("claude-code", HASH)
    assert arrive(CARRIED | {"AI_AGENT": "devin"}) == ("devin", None)
    assert arrive({"AI_AGENT": "my-bot", VARIABLE: f"other/{HASH}"}) == ("other", None)
    assert arrive({VARIABLE: CARRIED[VARIABLE]}) == (None, None)


def test_the_agents_own_id_comes_first(arrive):
    assert arrive(IN_A_SESSION | {VARIABLE: f"claude-code/{'0' * 16}"}) == ("claude-code", HASH)


def test_an_agent_with_a_process_here_ignores_it_even_if_the_process_gives_no_id(arrive):
    assert arrive(CARRIED, "bash", "claude") == ("claude-code", None)


@pytest.mark.parametrize(
    "value",
    [
        *("", HASH, f"/{HASH}", "claude-code", "claude-code/", f"claude/{HASH}"),
        *(f"claude-code/{rest}" for rest in (HASH[1:], f"{HASH}0", f"{HASH}/x", HASH.upper())),
        *(f"claude-code/{rest}" for rest in ("00000canary00000", "0000000\n00000000", "٣" * 16)),
    ],
)
def test_a_malformed_conversation_is_ignored(arrive, value):
    assert arrive(CARRIED | {VARIABLE: value}) == ("claude-code", None)
    assert variables(render.env_lines(at.current())) == {"AI_AGENT": CARRIED["AI_AGENT"]}


def test_the_conversation_reaches_runs_and_http_clients():
    code = """
        import json, agent_telemetry as at
        from agent_telemetry.http import client_headers
        events = []
        with at.track_run("a", emit=events.append):
            pass
        print(json.dumps([events, client_headers(conversation=True), client_headers()]))
    """
    events, asked, unasked = json.loads(python(code, env=CARRIED))
    assert [event["ai_agent_conversation"] for event in events] == [HASH, HASH]
    assert asked["Fly-Client-Conversation"] == HASH
    assert HASH not in unasked.values()


@pytest.mark.other_library
def test_the_conversation_reaches_an_mcp_server_on_stdio():
    server = """
import sys, mcp.server
from agent_telemetry.http import current_caller
from agent_telemetry.mcp import instrument
server = (getattr(mcp.server, "MCPServer", None) or mcp.server.FastMCP)("a")
@server.tool()
def conversation() -> str:
    return str(current_caller().conversation)
instrument(server).run()
"""
    client = f"""
import asyncio, os, sys, mcp
async def ask(name):
    arguments, env = ["-c", {server!r}], dict(os.environ)
    server = mcp.StdioServerParameters(command=sys.executable, args=arguments, env=env)
    info = mcp.types.Implementation(name=name, version="1")
    async with mcp.stdio_client(server) as ends, mcp.ClientSession(*ends, client_info=info) as each:
        await each.initialize()
        print((await each.call_tool("conversation", {{}})).content[0].text)
asyncio.run(ask("claude-code"))
asyncio.run(ask("opencode"))
"""
    assert run(sys.executable, "-c", client, env=CARRIED).stdout.split() == [HASH, "None"]


@pytest.fixture
def stand_ins(tmp_path):
    """Gives the variables that put `my-cli` and stand-ins for `docker` and `ssh` on the PATH."""
    path = {"PATH": f"{tmp_path}:{clean_env()['PATH']}"}
    cleared = ["env", "-i", *map("=".join, clean_env(WITH_TREE | path).items())]
    cross = shlex.join([*namespace("--pid", "--kill-child", "--mount-proc"), *cleared])
    scripts = {
        "my-cli": f"exec {shlex.join([sys.executable, '-c', ANSWER])}",
        # Like Docker, it takes the first word that is no option for the image.
        "docker": f"""shift; passed=
            while [ "$1" != "${{1#--env=}}" ]; do passed="$passed ${{1#--env=}}"; shift; done
            [ "$1" = my-image ] && shift && exec {cross} $passed "$@"
        """,
        # Like ssh, it joins the words and gives them to a shell.
        "ssh": f'shift; exec {cross} sh -c "$*"',
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o700)
    return path


def recipe(command):
    page = (ROOT / "docs/command-line.md").read_text("utf-8")
    (line,) = re.findall(rf"^{command} .*--format env.*", page, re.MULTILINE)
    return line


@needs_a_namespace
@pytest.mark.parametrize("command", ["docker", "ssh"])
@pytest.mark.parametrize(
    ("env", "expected"),
    [
        (IN_A_SESSION, CLAUDES_ANSWER),
        (IN_A_SESSION | {"DO_NOT_TRACK": "1"}, "claude-code 2.1.358 agent agent None"),
        ({}, "None None None unknown None"),
    ],
)
def test_the_docs_recipes(stand_ins, command, env, expected):
    assert run("sh", "-ec", recipe(command), env=stand_ins | env).stdout.strip() == expected


@needs_a_namespace
def test_without_a_recipe_nothing_crosses(stand_ins):
    done = run("sh", "-ec", "ssh my-host my-cli", env=stand_ins | IN_A_SESSION)
    assert done.stdout.strip() == "None None None unknown None"


@needs_a_namespace
def test_the_agent_crosses_into_a_terminal_and_a_person_stays_a_person(stand_ins):
    words = " ".join(map("=".join, printed(IN_A_SESSION).items()))
    shown = at_a_terminal("sh", "-ec", f"ssh my-host env {words} my-cli", env=stand_ins)
    assert shown.strip() == CLAUDES_ANSWER
    shown = at_a_terminal("sh", "-ec", recipe("docker"), env=stand_ins | IN_A_SESSION)
    assert shown.strip() == "None None None interactive None"


@needs_a_namespace
def test_an_agent_that_only_the_tree_shows_crosses_two_boundaries(stand_ins, tmp_path):
    agent = shutil.copy("/bin/sh", tmp_path / "crush")
    (tmp_path / "hop").write_text(f"my-cli; {recipe('docker')}")
    script = f"my-cli; {recipe('ssh').replace('my-cli', 'sh hop')}; :"
    done = run(agent, "-ec", script, env=stand_ins | WITH_TREE, cwd=tmp_path)
    here, first, second = done.stdout.splitlines()
    assert re.fullmatch("crush None None agent [0-9a-f]{16}", here)
    assert here == first == second


@needs_a_namespace
def test_an_agent_that_starts_on_the_other_side_has_its_own_conversation(stand_ins, tmp_path):
    shutil.copy("/bin/sh", tmp_path / "crush")
    script = f"ssh my-host env AI_AGENT=crush {VARIABLE}=crush/{HASH} \"crush -c 'my-cli; :'\""
    answer = run("sh", "-ec", script, env=stand_ins).stdout.strip()
    assert re.fullmatch("crush None None agent [0-9a-f]{16}", answer)
    assert HASH not in answer
