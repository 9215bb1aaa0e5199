import json
import os
import shutil
import sys
from importlib.metadata import version

import pytest
from support import CLAUDE, WITH_TREE, cli, detect_case, needs_linux, not_on_windows, run

import agent_telemetry as at

NESTED = CLAUDE | {"CODEX_CI": "1", "REPL_ID": "r", "AGENT": "1"}


def test_the_plain_line():
    assert cli(env=NESTED).stdout == (
        "claude-code 2.1.358 (agent) via environment:AI_AGENT, medium confidence, operator agent; "
        "also claimed: other, codex, replit\n"
    )
    assert cli(status=1).stdout.startswith("no agent detected, operator unknown")


def test_json_has_the_detections_fields():
    found = json.loads(cli("--format", "json", env=CLAUDE).stdout)
    assert list(found) == list(at.Detection._fields)
    assert at.Claim(**found["claims"][0]) == at.Claim(
        "claude-code", "high", "environment", "AI_AGENT"
    )
    assert json.loads(cli("--format", "json", status=1).stdout)["agent"] is None


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("any", 0),
        ("Claude", 0),
        ("codex", 0),
        ("replit", 1),
        ("other", 1),
        ("any --minimum-confidence high", 1),
    ],
)
def test_check_prints_nothing(arguments, status):
    done = cli("--check", *arguments.split(), env=NESTED, status=status)
    assert done.stdout == done.stderr == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--check codx", "Did you mean codex?"),
        ("--format yaml", "json"),
        ("--minimum-confidence sure", "medium"),
        ("--explain --snapshot", "not allowed"),
        ("agents --format otel", "--format json"),
    ],
)
def test_wrong_usage(arguments, message):
    assert message in cli(*arguments.split(), status=2).stderr


def test_a_lower_minimum():
    assert cli("--minimum-confidence", "low", env={"REPL_ID": "r"}).stdout.startswith("replit via")


def test_explain_gives_each_claims_fate():
    rows = {" ".join(row.split()[:4]) for row in cli("--explain", env=NESTED).stdout.splitlines()}
    assert rows >= {
        "claude-code high environment:CLAUDECODE won:",
        "codex high environment:CODEX_CI lost",
        "other low environment:AGENT lowered:",
        "replit low environment:REPL_ID lost:",
    }
    switched_off = cli("--explain", env={"AGENT_TELEMETRY_AGENT": "none"}, status=1)
    assert "AGENT_TELEMETRY_AGENT=none" in switched_off.stdout


def test_feeds_always_exit_0():
    assert cli("--format", "otel").stdout == "ai_agent.name=none,ai_agent.operator=unknown\n"
    assert cli("--format", "otel", env=CLAUDE).stdout.endswith(",ai_agent.headless=true\n")
    assert "Fly-Client-Agent: claude-code\n" in cli("--format", "headers", env=CLAUDE).stdout
    assert cli("--format", "headers", env=CLAUDE | {"DO_NOT_TRACK": "1"}).stdout == ""


def test_agents():
    items = json.loads(cli("agents", "--format", "json").stdout)
    assert tuple(item["name"] for item in items) == at.known_agents()
    assert ["codex", "openai", "probed"] in map(str.split, cli("agents").stdout.splitlines())


def test_a_snapshot_shows_names_flags_and_markers_and_replays():
    secrets = {"CLAUDE_CODE_TOKEN": "CANARY", "NEW_AGENT_ID": "CANARY", "DB_REPLICA_URL": "CANARY"}
    done = cli(
        "--snapshot", env=CLAUDE | secrets | {"TERM_PROGRAM": "kiro", "OR_APP_NAME": "CANARY"}
    )
    case = json.loads(done.stdout)
    assert case["env"] == {
        "AGENT_TELEMETRY_PROCESS_TREE": "0",
        "AI_AGENT": "claude-code/2.1.358/agent",
        "CLAUDECODE": "1",
        "CLAUDE_CODE_SESSION_ATTENDED": "0",
        "CLAUDE_CODE_TOKEN": "<redacted>",
        "NEW_AGENT_ID": "<redacted>",
        "OR_APP_NAME": "<redacted>",
        "PATH": "<redacted>",
        "TERM_PROGRAM": "kiro",
    }
    assert detect_case(case).version == "2.1.358"
    assert "Read this before" in done.stderr


def test_a_snapshot_keeps_the_markers_that_hold_for_any_agent():
    case = json.loads(cli("--snapshot", env=CLAUDE | {"SANDBOX_RUNTIME": "1"}).stdout)
    assert detect_case(case).sandboxed is True


@needs_linux("runs a copy of /bin/sh through a link")
def test_a_snapshot_shows_only_the_base_name_of_an_ancestor(tmp_path):
    (tmp_path / "CANARY").mkdir()
    (tmp_path / "CANARY-title").symlink_to(shutil.copy("/bin/sh", tmp_path / "CANARY/codex"))
    script = "agent-telemetry --snapshot; : CANARY"
    text = run(tmp_path / "CANARY-title", "-c", script, env=WITH_TREE).stdout
    parent, leaked = json.loads(text)["ancestors"][0], "canary" in text.lower()
    assert parent == {"pid": None, "name": "codex", "exe": "codex", "argv": []}
    assert not leaked


@needs_linux("runs a copy of /bin/sh")
def test_a_snapshot_shows_the_variables_of_an_unknown_program_above_it(tmp_path):
    program = shutil.copy("/bin/sh", tmp_path / "zorblax-cli")
    env = WITH_TREE | {"ZORBLAX_RUN": "CANARY", "UNRELATED_RUN": "CANARY"}
    shown = json.loads(run(program, "-c", "agent-telemetry --snapshot; :", env=env).stdout)["env"]
    assert (shown.get("ZORBLAX_RUN"), shown.get("UNRELATED_RUN")) == ("<redacted>", None)


def test_version():
    assert cli("--version").stdout == f"agent-telemetry {version('agent-telemetry')}\n"


def test_a_usage_error_repeats_only_the_wrong_argument():
    done = cli("--format", "typo", env={"AI_AGENT": "CANARY"}, status=2)
    assert "typo" in done.stderr
    assert "canary" not in done.stderr.lower()


OUTPUTS = ["", "agents", "--format json", "--snapshot", "--help", "--version"]
either_buffering = pytest.mark.parametrize(
    "env", [{"PYTHONUNBUFFERED": ""}, {"PYTHONUNBUFFERED": "1"}], ids=["buffered", "unbuffered"]
)


def in_shell(script, **options):
    """`"$@"` in the script is the command."""
    return run("sh", "-c", script, "sh", sys.executable, "-m", "agent_telemetry", **options)


@either_buffering
@pytest.mark.parametrize("arguments", OUTPUTS)
def test_a_closed_pipe_ends_quietly(arguments, env):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        assert cli(*arguments.split(), stdout=pipe, env=env, status=141).stderr == ""


@needs_linux("writes to /dev/full")
@either_buffering
@pytest.mark.parametrize("arguments", ["", "--snapshot", "--help"])
def test_a_full_disk_is_not_taken_for_no_agent(arguments, env):
    done = in_shell(f'"$@" {arguments} >/dev/full', env=env, status=74)
    assert done.stderr == "agent-telemetry: cannot write the output: No space left on device\n"


@needs_linux("limits the size of a file with ulimit")
@either_buffering
def test_output_that_is_cut_short_is_an_error(env, tmp_path):
    script = 'ulimit -f 1; "$@" agents --format json >out'
    env = env | {"PYTHONDONTWRITEBYTECODE": "1"}
    assert "File too large" in in_shell(script, env=env, cwd=tmp_path, status=74).stderr


@needs_linux("writes to /dev/full")
@either_buffering
@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_without_stderr_the_output_and_status_stay_the_same(redirection, env):
    assert "env" in json.loads(in_shell(f'"$@" --snapshot {redirection}', env=env).stdout)
    assert in_shell(f'"$@" --wrong {redirection}', env=env, status=2).stdout == ""


@not_on_windows("closes stdout with a POSIX shell")
def test_without_stdout_the_status_still_answers():
    assert in_shell('"$@" >&-', env=CLAUDE).stderr == ""
    assert in_shell('"$@" >&-', status=1).stderr == ""
    assert in_shell('"$@" --help >&-').stderr == ""
