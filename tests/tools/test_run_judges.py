"""The judges of conversation ids and of the example CLI's events."""

import hashlib
import json
import shlex
import subprocess
import sys

import pytest
from probe.conversations import Conversations
from probe.example import SCRIPT, event_faults
from probe.inside import SHIPIT, script_model
from probe.model_server import ModelServer
from probe.scenarios import choose
from support import CLAUDE, PATIENCE, needs_linux, run

FIRST, SECOND = choose(["pi"], ["headless", "nested-in-claude-code"])
OWN = hashlib.sha256(b"agent-telemetry:pi:raw").hexdigest()[:16]


def report(*ids):
    return {"conversations": list(ids), "env": {"PI_SESSION_ID": "raw"}}


@pytest.mark.parametrize(
    ("ids", "verdict"),
    [
        ([OWN, OWN], ("own", [])),
        (["a", "a"], ("launch", [])),
        ([None, None], ("-", [])),
        (["a", "b"], ("split", ["its commands have different ids"])),
        (["a", None], ("split", ["its commands have different ids"])),
        (["a"], ("launch", ["the second command did not run"])),
    ],
)
def test_the_commands_of_one_run_share_an_id(ids, verdict):
    assert Conversations().judge(FIRST, report(*ids)) == verdict


@pytest.mark.parametrize(
    ("first", "second", "wrong"),
    [("a", "a", ["its id is also pi--headless's"]), ("a", "b", []), (None, None, [])],
)
def test_a_second_run_has_another(first, second, wrong):
    conversations = Conversations()
    conversations.judge(FIRST, report(first, first))
    assert conversations.judge(SECOND, report(second, second))[1] == wrong


def test_each_command_gets_a_turn_before_the_call_that_ends_the_run():
    recipe = {"tools": {"run": {"line": "$COMMAND"}, "exit": {}}, "says": ""}
    with ModelServer() as server:
        script_model(server, recipe, ["a", "b"])
        server.shutdown()
    assert server.calls == [("run", {"line": "a"}), ("run", {"line": "b"}), ("exit", {})]


# The script's `sleep` and `timeout` give the CLI a few seconds to reach its prompt, which a slow
# machine can miss. In these, the time is up once it is there: GNU's timeout learns that by SIGALRM.
UNTIL_THE_PROMPT = f"""
PATH="$PATH:/usr/bin:/bin"
mkfifo screen ended
sleep() {{ cat ended; }}
timeout() {{
  shift
  exec 3<&0
  env timeout {PATIENCE} "$@" <&3 >screen &
  head -c 1 screen
  kill -ALRM $!
  wait
  : >ended
}}
"""


@needs_linux("the script uses GNU's timeout")
def test_the_scripts_events_pass_and_altered_ones_fail(tmp_path):
    shipit = shlex.join([sys.executable, str(SHIPIT)])
    script = "\n".join(step.typed.replace("$SHIPIT", shipit) for step in SCRIPT)
    env = CLAUDE | {"CLAUDE_CODE_SESSION_ID": "raw", "SHIPIT_EVENTS": str(tmp_path / "events")}
    run("sh", "-c", UNTIL_THE_PROMPT + script, env=env, cwd=tmp_path, stderr=subprocess.STDOUT)
    events = list(map(json.loads, (tmp_path / "events").read_text().splitlines()))
    truth = "claude-code", hashlib.sha256(b"agent-telemetry:claude-code:raw").hexdigest()[:16]

    assert event_faults(events, *truth) == []
    assert event_faults(events[:-1], *truth)
    for change in (
        {"run_exit_code": 1},
        {"run_command": "build"},
        {"run_id": "another"},
        {"ai_agent_name": "codex"},
        {"ai_agent_conversation": "unknown"},
        {"run_error": "secret-region"},
    ):
        assert len(event_faults([*events[:-1], events[-1] | change], *truth)) == 1, change
