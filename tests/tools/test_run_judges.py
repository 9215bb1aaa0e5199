"""The judges of conversation ids and of the example CLI's events."""

import hashlib
import shlex
import shutil
import subprocess

import pytest
from probe.conversations import Conversations
from probe.delivery import Watch
from probe.example import LATER_RUN, SCRIPT, event_faults, judge_delivery, scripted_events
from probe.inside import script_model
from probe.model_server import ModelServer
from probe.scenarios import choose
from support import CLAUDE, PATIENCE, clean_env, needs_linux, run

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
    recipe = {"tools": {"run": {"line": "$COMMAND"}, "exit": {}}, "says": "", "then_says": []}
    with ModelServer() as server:
        script_model(server, recipe, ["a", "b"])
        server.shutdown()
    assert server.calls == [("run", {"line": "a"}), ("run", {"line": "b"}), ("exit", {})]


def test_closing_answers_follow_those_for_each_command_and_hold_all_commands():
    recipe = {"tools": {}, "says": "run $COMMAND", "then_says": ["ran $COMMAND"]}
    with ModelServer() as server:
        script_model(server, recipe, ["a", "b"])
        server.shutdown()
    assert server.texts == ["run a", "run b", "ran a; b"]


# The script's `sleep` and `timeout` give the CLI a few seconds to reach its prompt, which a slow
# machine can miss. In these, the time is up once it is there: GNU's timeout learns that by SIGALRM.
UNTIL_THE_PROMPT = f"""
PATH="$PATH:/usr/bin:/bin"
mkfifo screen ended
sleep() {{ [ ! -p ended ] || cat ended; }}
timeout() {{
  shift
  exec 3<&0
  env timeout {PATIENCE} "$@" <&3 >screen &
  head -c 1 screen
  kill -ALRM $!
  wait
  : >ended
  rm ended
}}
"""


TRUTH = "claude-code", hashlib.sha256(b"agent-telemetry:claude-code:raw").hexdigest()[:16]


@needs_linux("the script uses GNU's timeout")
def test_the_scripts_events_arrive_and_pass_and_altered_ones_fail(tmp_path):
    watch = Watch()
    user = clean_env({"HOME": str(tmp_path), "TMPDIR": str(tmp_path)})
    watch.agree(user)
    shipit = shlex.join(watch.command)
    script = "\n".join(step.typed.replace("$SHIPIT", shipit) for step in SCRIPT)
    env = user | CLAUDE | {"CLAUDE_CODE_SESSION_ID": "raw"}
    run("sh", "-c", UNTIL_THE_PROMPT + script, env=env, cwd=tmp_path, stderr=subprocess.STDOUT)
    events = scripted_events(watch.finish(user)["events"])
    shutil.rmtree(tmp_path / ".local")  # That ends the sender.

    assert event_faults(events, *TRUTH) == []
    assert event_faults(events[:-1], *TRUTH)
    for change in (
        {"run_exit_code": 1},
        {"run_command": "build"},
        {"run_id": "another"},
        {"ai_agent_name": "codex"},
        {"ai_agent_conversation": "unknown"},
        {"run_error": "secret-region"},
    ):
        assert len(event_faults([*events[:-1], events[-1] | change], *TRUTH)) == 1, change


def made_up_events():
    """The script's, a microsecond apart from the start of 1970."""
    events = []
    for run_id, step in enumerate(SCRIPT):
        start = {"event": "run_started", "run_id": run_id, "run_command": step.command}
        start |= {"ai_agent_name": TRUTH[0], "ai_agent_conversation": TRUTH[1]}
        finish = start | {"event": "run_finished", "run_exit_code": step.exit_code}
        events += [start] if step.exit_code is None else [start, finish]
    return [
        event | {"event_id": n, "event_time": f"1970-01-01T00:00:00.{n:06}Z"}
        for n, event in enumerate(events)
    ]


EVENTS = made_up_events()


def judged(*, sandboxed=False, events=EVENTS, early=0, senders=((), ()), left=(), lag=0.25):
    turns = [{"time": lag, "senders": list(pids)} for pids in ((), (), *senders)]
    seen = {"events": events, "early": early, "turns": turns, "senders_left": list(left)}
    return judge_delivery(seen, *TRUTH, sandboxed=sandboxed)


@pytest.mark.parametrize(
    ("senders", "left", "words"),
    [
        ([[7], [7]], [7], "the sender outlived the agent"),
        ([[7], [7]], [8], "the sender outlived its tool call"),
        ([[7], [8]], [8], "no sender outlived its tool call"),
        ([[], []], [], "no sender outlived its tool call"),
    ],
)
def test_a_sender_may_outlive_its_call_or_leave_events_to_the_later_run(senders, left, words):
    rest = "5 events arrived before the later run and 12 after; the tool call returned in 0.25 s"
    assert judged(senders=senders, left=left, early=5) == (f"{words}; {rest}", [])


def test_repeats_disorder_and_the_later_runs_own_events_are_no_fault():
    later = EVENTS[0] | {"event_id": "later", "run_command": LATER_RUN, "ai_agent_name": "none"}
    assert judged(sandboxed=True, events=[later, *reversed(EVENTS), *EVENTS])[1] == []


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"events": EVENTS[:-1]}, "the events are"),
        ({"lag": 15}, "the tool call returned 15 s after the program"),
        ({"sandboxed": True, "early": 1}, "events were sent from the sandbox"),
        ({"sandboxed": True, "senders": [[], [7]]}, "a sender was started in the sandbox"),
    ],
)
def test_a_lost_event_a_held_call_and_sending_from_a_sandbox_fail(change, fault):
    (found,) = judged(**change)[1]
    assert found.startswith(fault)
