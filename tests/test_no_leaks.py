"""No raw value leaves, and the parsers hold for any input."""

import argparse
import contextlib
import json
import pickle
import sys
import textwrap
from unittest import mock

import click
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from parser_properties import PROPERTIES, WORDS
from support import CLAUDE, detect_case, load_cases, python, run

import agent_telemetry as at
from agent_telemetry import http
from agent_telemetry._cli import render
from agent_telemetry._cli.snapshot import snapshot
from agent_telemetry._detection import state
from agent_telemetry._detection.decision.declarations import DECLARATIONS
from agent_telemetry._detection.decision.evidence import Readings
from agent_telemetry._detection.decision.resolve import resolve
from agent_telemetry.otel import agent_resource, trace_run

CASES = load_cases("recorded/*.json", "reported.json", "registry.json")
VARIABLES = sorted({*DECLARATIONS, *(name for case in CASES for name in case["env"])})
PLANTS = ["CANARY", "{} CANARY", "{}-CANARY", "{}@canary", "{}_canary_canary", "/canary/{}", "{}"]
EVERY_FIELD = [field for field in at.Detection._fields if field not in ("stack", "claims")]


@given(
    st.sampled_from(CASES),
    st.sets(st.sampled_from(VARIABLES), max_size=12),
    st.sampled_from(["low", "medium", "high"]),
    st.randoms(use_true_random=False),
)
def test_a_canary_in_every_variable_and_argument_reaches_no_output(case, more, minimum, random):
    def plant(text):
        return random.choice(PLANTS).format(text)

    env = {name: plant(case["env"].get(name, "codex")) for name in [*case["env"], *sorted(more)]}
    ancestors = tuple(
        at.Process(plant(a["name"]), f"/canary/{a['exe']}", (*map(plant, a["argv"]), "CANARY"), 1)
        for a in case.get("ancestors", [])
    )
    readings = Readings(env, ancestors, case.get("tty", False))
    verdict = resolve(readings, state.registry, minimum)
    found = verdict.detection
    forged = http.Caller(plant("codex"), "agent", plant("1.2"), plant("c" * 16))
    outputs = [
        (readings, verdict, ancestors, pickle.dumps(found)),
        at.log_fields(detection=found, fields=EVERY_FIELD),
        dict(agent_resource(detection=found, fields=EVERY_FIELD).attributes),
        (http.client_headers(found), http.user_agent("a/1", found, style="client-signals")),
        (http.client_headers(found, conversation=True), http.caller_headers(forged)),
        (render.explanation(verdict), render.detection_json(found), render.otel_attributes(found)),
        (render.env_lines(found), snapshot(readings, found, state.registry)),
    ]
    assert "canary" not in repr(outputs).lower()


@pytest.mark.parametrize("value", ["CANARY", "claude-code/CANARY", f"CANARY/{'0' * 16}"])
def test_a_malformed_carried_conversation_reaches_no_output(value):
    code = """
        import agent_telemetry as at
        from agent_telemetry._cli.main import main
        from agent_telemetry.http import client_headers
        with at.track_run("a", emit=print):
            print(at.log_fields(fields=["conversation"]), client_headers(conversation=True))
        for option in ("--format=env", "--format=json", "--explain", "--snapshot"):
            main([option])
    """
    env = {"AI_AGENT": "claude-code", "AGENT_TELEMETRY_CONVERSATION": value}
    done = run(sys.executable, "-c", textwrap.dedent(code), env=env)
    assert "AI_AGENT=claude-code" in done.stdout
    assert "canary" not in (done.stdout + done.stderr).lower()


def test_the_cases_hold_canaries():
    assert any("CANARY" in json.dumps(case) and detect_case(case) for case in CASES)


@pytest.mark.parametrize("name", PROPERTIES)
@given(pieces=st.lists(st.sampled_from(WORDS).map(str.encode) | st.binary(max_size=8), max_size=12))
def test_parsers(name, pieces):
    PROPERTIES[name](b"".join(pieces))


# This file is the source of the two programs below, so it must not spell their user's word.
PRIVATE = "qzvxjk"[::-1]
USERS_NAMES = [PRIVATE, f"deploy-{PRIVATE}", f"{PRIVATE}List"]


def argparse_program():
    parser = argparse.ArgumentParser(prog="a")
    parser.add_argument("--token")
    commands = parser.add_subparsers(dest=PRIVATE, required=True)
    build = commands.add_parser("build", aliases=[f"{PRIVATE}2"])
    build.add_argument("-j", "--jobs", type=int)
    build.add_argument(f"--{PRIVATE}-id", type=int)
    for name in USERS_NAMES:
        commands.add_parser(name).add_argument(name, choices=[PRIVATE])
    parser.parse_args()


def click_program():
    options = [click.Option(names, type=int) for names in (["-j", "--jobs"], [f"--{PRIVATE}-id"])]
    group = click.Group("a", [click.Command("build", params=options)])
    group.params.append(click.Option(["--token"]))
    for name in USERS_NAMES:
        argument = click.Argument([name], type=click.Choice([PRIVATE]))
        group.add_command(click.Command(name, params=[argument]))
    group.main(prog_name="a")


def recorded_run(program, words):
    """Run the program for its events and again for its span, check both, and give an event."""
    events, exporter = [], InMemorySpanExporter()
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    tracking = at.track_run("a", emit=events.append, mistakes=True)
    for record in (tracking, trace_run("a", tracer_provider=provider, mistakes=True)):
        with mock.patch.object(sys, "argv", ["a", *words]), contextlib.suppress(SystemExit):
            record(program)()
    (span,) = exporter.get_finished_spans()
    assert PRIVATE[:4] not in f"{events} {span.to_json()}".lower()
    return events[1]


@pytest.mark.parametrize("program", [argparse_program, click_program])
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("--token {} build", ("build", "--token", "none", "none")),
        ("build --jobs {}", ("build", "", "bad_value", "--jobs")),
        ("build {}", ("build", "", "extra_argument", "none")),
        ("{}3", ("other", "", "unknown_command", "other")),
        ("{}s", ("other", "", "unknown_command", "other")),
        ("build --json={}", ("build", "", "unknown_option", "--json")),
        ("build --no-{}", ("build", "", "unknown_option", "other")),
        ("build -{}", ("build", "", "unknown_option", "other")),
        ("build --{}-id 1", ("build", "other", "none", "none")),
        ("build --{}-id", ("build", "", "missing_value", "other")),
        ("deploy-{0} {0}", ("other", "", "none", "none")),
        ("{}List", ("other", "", "missing_value", "other")),
        ("{} 1", ("other", "", "bad_value", "other")),
    ],
)
def test_a_users_word_is_other_wherever_it_stands(program, line, expected):
    event = recorded_run(program, line.format(PRIVATE).split())
    keys = ("run_command", "run_options", "run_mistake", "run_mistake_name")
    assert tuple(map(event.get, keys)) == expected


SHAPES = ["{}", "-{}", "--{}", "--{}-id", "--json={}", "-j{}", "--all-{}s", "{}2", "{}=1", "é{}"]
PLAIN_WORDS = ["build", "list", "--token", "--jobs", "-j", "--json", "--help", "--", "-", "1", ""]
ANY_WORD = st.sampled_from(PLAIN_WORDS + USERS_NAMES) | st.builds(
    str.format, st.sampled_from(SHAPES), st.sampled_from([PRIVATE, PRIVATE.upper()])
)


@pytest.mark.parametrize("program", [argparse_program, click_program])
@settings(max_examples=100)
@given(start=st.sampled_from([[], ["build"], [PRIVATE]]), rest=st.lists(ANY_WORD, max_size=5))
def test_a_users_word_leaves_in_no_command_line(program, start, rest):
    assert recorded_run(program, start + rest)["run_outcome"] in ("ok", "help", "misuse")


FAILING_CALLS = [
    "at.detect(os.environ, minimum_confidence='sure')",
    "at.detect(dict(os.environ, X=1))",
    "at.detect({}, ancestors=[os.environ['SECRET']])",
    "at.detect(minimum_confidence=os.environ['SECRET'])",
    "at.Process(argv=(os.environ['SECRET'],), wrong=1)",
    "at.track_run('a', emit=print, commands=[7])",
    "at.Spool(os.environ['SECRET'] + '/')",
    "at.Spool('a', url='http://a.test/' + os.environ['SECRET'])",
    "at.Spool('a', headers={'Authorization': os.environ['SECRET']}, format='xml')",
    "at.Spool('a', directory=os.environ['SECRET'], enabled='no')",
    "at.Spool('a', headers={'Authorization': os.environ['SECRET']}).flush(timeout=-1)",
    "override(agent='codex', conversation=os.environ['SECRET'])",
    "http.identify_caller([('Authorization', os.environ['SECRET'])])",
    "http.identify_caller({'Authorization': os.environ['SECRET']}, header_prefix='')",
    "http.classify_request({'Authorization': os.environ['SECRET']}, header_prefix='')",
]
IMPORTS = "import os, agent_telemetry as at\nfrom agent_telemetry import http\n"
IMPORTS += "from agent_telemetry.testing import override\n"
SECRET = CLAUDE | {"SECRET": "CANARY"}


def test_sentry_finds_no_canary_in_our_locals():
    code = f"""{IMPORTS}from sentry_sdk.utils import event_from_exception
for call in {FAILING_CALLS!r}:
    try:
        eval(call)
    except (TypeError, ValueError) as error:
        event = repr(event_from_exception(error))
        print(os.environ["SECRET"] in event, "'vars'" in event)
"""
    assert python(code, env=SECRET).splitlines() == ["False True"] * len(FAILING_CALLS)


def test_no_argument_or_raw_id_is_in_a_runs_events_or_in_its_tracebacks_locals():
    code = f"""{IMPORTS}from sentry_sdk.utils import event_from_exception
import sys
def interrupted(event):
    events.append(event)
    raise KeyboardInterrupt
events, sys.argv[1:] = [], [os.environ["SECRET"]]
try:
    with at.track_run("a", emit=interrupted, commands=["build"]):
        pass
except KeyboardInterrupt as error:
    shown = repr([events, event_from_exception(error), vars(at._detection.state)])
    print(os.environ["SECRET"] in shown, len(events[0]["ai_agent_conversation"]))
"""
    assert python(code, env=SECRET | {"CLAUDE_CODE_SESSION_ID": "CANARY"}) == "False 16"


def test_pytest_finds_no_canary_in_our_locals(tmp_path):
    tests = "".join(f"def test_{i}(): {call}\n" for i, call in enumerate(FAILING_CALLS))
    (tmp_path / "test_it.py").write_text(IMPORTS + tests)
    done = run(sys.executable, "-m", "pytest", "-lvv", cwd=tmp_path, env=SECRET, status=1)
    assert f"{len(FAILING_CALLS)} failed" in done.stdout
    assert "CANARY" not in done.stdout
