"""No raw value leaves, and the parsers hold for any input."""

import json
import pickle
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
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
from agent_telemetry.otel import agent_resource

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
        snapshot(readings, found, state.registry),
    ]
    assert "canary" not in repr(outputs).lower()


def test_the_cases_hold_canaries():
    assert any("CANARY" in json.dumps(case) and detect_case(case) for case in CASES)


@pytest.mark.parametrize("name", PROPERTIES)
@given(pieces=st.lists(st.sampled_from(WORDS).map(str.encode) | st.binary(max_size=8), max_size=12))
def test_parsers(name, pieces):
    PROPERTIES[name](b"".join(pieces))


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
    shown = repr([events, event_from_exception(error), vars(state)])
    print(os.environ["SECRET"] in shown, len(events[0]["ai_agent_conversation"]))
"""
    assert python(code, env=SECRET | {"CLAUDE_CODE_SESSION_ID": "CANARY"}) == "False 16"


def test_pytest_finds_no_canary_in_our_locals(tmp_path):
    tests = "".join(f"def test_{i}(): {call}\n" for i, call in enumerate(FAILING_CALLS))
    (tmp_path / "test_it.py").write_text(IMPORTS + tests)
    done = run(sys.executable, "-m", "pytest", "-lvv", cwd=tmp_path, env=SECRET, status=1)
    assert f"{len(FAILING_CALLS)} failed" in done.stdout
    assert "CANARY" not in done.stdout
