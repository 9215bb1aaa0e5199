"""The example receiver, and the example CLI's `telemetry` command."""

import json
import sys

import pytest
import requests
from example_user import RECEIVER, SHIPIT, arrived, consenting_user, processes_at_home_in
from support import CLAUDE, eventually, free_port, not_on_windows, run, serve

import agent_telemetry as at

needs_home = not_on_windows("HOME does not move a user's folders on Windows")
AGENT = CLAUDE | {"AI_AGENT": "claude-code_0-0-1_agent"}
EVENT = {"event": "x", "text": "é\u2028\n", "count": -(2**62), "share": 0.5, "yes": True}


@pytest.fixture
def receiver():
    with serve(sys.executable, RECEIVER, "{port}") as server:
        yield server


def shipit(arguments, env):
    done = run(sys.executable, SHIPIT, *arguments.split(), env=AGENT | env)
    assert done.stderr == ""
    return done.stdout


def shown(env):
    """Only this test's. A real run in a sandbox may have left others in the temporary folder."""
    events = map(json.loads, shipit("telemetry show", env).splitlines())
    return [(e["event"], e["run_command"]) for e in events if e["ai_agent_version"] == "0.0.1"]


@pytest.mark.parametrize("format", ["otlp", "ndjson"])
def test_the_receiver_writes_each_event_as_it_was_stored(receiver, format, tmp_path):
    spool = at.Spool("a", url=receiver.url, version="1", format=format, directory=tmp_path)
    spool(EVENT | {"event": "run_started"})  # That starts no sender.
    stored = spool.pending()
    assert spool.flush(timeout=100) == 0
    assert json.dumps(arrived(receiver, 1)) == json.dumps(stored)  # As text, 1 is not true.


def test_the_receiver_refuses_a_bad_batch_whole_and_carries_on(receiver):
    def post(kind, body):
        return requests.post(receiver.url, body, headers={"Content-Type": kind}).status_code

    for body in ["{", "[]", "{}", '{"resourceLogs": [1]}', b"\xff"]:
        assert post("application/json", body) == 400
    for body in ['{"a": 1}\n{', "[]", "1"]:
        assert post("application/x-ndjson", body) == 400
    assert post("text/plain", '{"a": 1}') == 400
    assert post("application/x-ndjson", '{"a": 2}') == 200
    assert arrived(receiver, 1) == [{"a": 2}]


@not_on_windows("Windows lets two servers share a port")
def test_the_receiver_says_when_its_port_is_taken(receiver):
    error = run(sys.executable, RECEIVER, str(receiver.port), status=2).stderr
    assert f"cannot listen on port {receiver.port}" in error


@needs_home
def test_nothing_is_stored_before_telemetry_on(receiver, tmp_path):
    env = {"HOME": str(tmp_path), "SHIPIT_URL": receiver.url}
    assert shipit("build", env) == "built\n"
    assert shown(env) == []
    assert list(tmp_path.iterdir()) == []


@needs_home
@pytest.mark.parametrize("format", ["otlp", "ndjson"])
def test_after_telemetry_on_a_run_arrives_without_its_arguments(receiver, format):
    with consenting_user(receiver.url, format) as env:
        shipit("deploy --region CANARY", env)
        started, finished = arrived(receiver, 2)
    assert (started["event"], finished["event"]) == ("run_started", "run_finished")
    assert (finished["run_command"], finished["program_version"]) == ("deploy", "1.4.0")
    assert "CANARY" not in repr([started, finished])


@needs_home
@pytest.mark.parametrize(("guess", "name"), [("--dry-run", "--dry-run"), ("--CANARY", "other")])
def test_a_guessed_option_arrives_only_if_its_words_are_listed(receiver, guess, name):
    with consenting_user(receiver.url) as env:
        run(sys.executable, SHIPIT, "build", guess, env=AGENT | env, status=2)
        _, finished = arrived(receiver, 2)
    assert (finished["run_mistake"], finished["run_mistake_name"]) == ("unknown_option", name)
    assert "canary" not in repr(finished).lower()


@needs_home
def test_telemetry_show_lists_what_is_unsent_and_off_deletes_it():
    with consenting_user(f"http://127.0.0.1:{free_port()}") as env:
        shipit("build", env)
        assert shown(env) == [
            ("run_started", "build"),
            ("run_finished", "build"),
            ("run_started", "telemetry"),
        ]
        shipit("telemetry off", env)
        shipit("build", env)
        assert shown(env) == []
        eventually(lambda: not processes_at_home_in(env["HOME"]))
