"""The package's functions and records."""

import copy
import dataclasses
import inspect
import pickle
import pprint

import msgspec
import pytest
from support import CLAUDE, process, python

import agent_telemetry as at
from agent_telemetry import http
from agent_telemetry.testing import override


def test_detection_happens_once_at_import():
    code = """
        import os, agent_telemetry as at
        os.environ.update(AI_AGENT="codex", CLAUDECODE="")
        print(at.current().agent, at.detect().agent)
    """
    assert python(code, env=CLAUDE) == "claude-code codex"


def test_a_pure_call_touches_nothing():
    code = """
        import sys
        from agent_telemetry import Process, detect
        events, codex = [], Process(name="codex", argv=("codex", "exec"))
        sys.addaudithook(lambda event, _: events.append(event))
        found = detect({"GEMINI_CLI": "1"}, ancestors=[codex])
        print(found.stack, [e for e in events if e == "open" or e.startswith("os.")])
    """
    assert python(code) == "('gemini-cli', 'codex') []"


def test_is_agent_looks_through_the_stack():
    with override(agent="codex", stack=["claude-code", "codex"]):
        assert all(map(at.is_agent, [None, "codex", "Claude", "claude_code"]))
        assert not any(map(at.is_agent, ["cursor", "no-such-agent", ""]))


def test_a_low_claim_is_agentic_but_no_agent():
    code = "import agent_telemetry as at; print(at.is_agent(), at.is_agentic())"
    assert python(code, env={"CURSOR_TRACE_ID": "t"}) == "False True"


def test_capabilities():
    assert "CLAUDE.md" in at.capabilities().context_files
    assert ".gemini/skills" in at.capabilities("gemini").skill_dirs
    assert at.capabilities("no-such-agent") == at.capabilities("v0") == at.Capabilities((), ())


def test_register_detects_afresh():
    code = """
        import agent_telemetry as at
        at.register("acme-bot", vendor="acme", env=["ACME", "MODE=bot"], version_env="ACME_V")
        found = at.current()
        print(found.agent, found.vendor, found.version, found.signal, at.is_agent("acme_bot"))
    """
    assert python(code, env={"MODE": "bot", "ACME_V": "v3.1"}) == "acme-bot acme 3.1 MODE True"


@pytest.mark.parametrize("command", ["acme", "python3 acme.py", "node /srv/acme.mjs"])
def test_a_registered_program_may_be_a_script(command):
    at.register("acme-bot", programs=["Acme.exe"])
    assert at.detect({}, ancestors=[process(command)]).agent == "acme-bot"


@pytest.mark.parametrize(
    ("marker", "value"),
    [("PS1*=acme", "[acme]$"), ("PATH/=.acme/bin", "/a/.acme/bin:/b"), ("A=", "")],
)
def test_register_takes_every_marker_that_can_match(marker, value):
    at.register("acme", env=[marker])
    name = marker.partition("=")[0].rstrip("*/")
    assert at.detect({name: value}).agent == "acme"
    assert not at.detect({name: "else"})


def test_register_replaces_a_built_in_agent():
    names = at.known_agents()
    at.register("codex", env=["OURS"])
    assert at.known_agents() == names == tuple(sorted(names))
    assert not at.detect({"CODEX_THREAD_ID": "t"})
    assert at.detect({"OURS": "1"}).agent == at.detect({"AI_AGENT": "codex_cli"}).agent == "codex"


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: at.detect({}, minimum_confidence="HIGH"), ValueError, "low, medium, high"),
        (lambda: at.detect(["CI"]), TypeError, "mapping"),
        (lambda: at.detect({"CI": 1}), TypeError, "strings"),
        (lambda: at.detect({}, ancestors=["claude"]), TypeError, "Process"),
        (lambda: at.detect({}, ancestors=[at.Process(argv="claude")]), TypeError, "tuple"),
        (lambda: at.detect({}, tty="yes"), TypeError, "True or False"),
        (lambda: at.is_agent(7), TypeError, "string"),
        (lambda: at.register("Acme Bot"), ValueError, "a-z0-9"),
        (lambda: at.register("other"), ValueError, "other"),
        (lambda: at.register("acme", env="ACME"), TypeError, "list of strings"),
        (lambda: at.register("acme", env=["=x"]), ValueError, "NAME=value"),
        *(
            (lambda marker=marker: at.register("acme", env=[marker]), ValueError, "NAME=value")
            for marker in ("ACME*", "ACME/", "ACME_*_ID", "MODE= bot", "PATH/=a:b", "--print")
        ),
        (lambda: at.register("acme", programs=["/bin/acme"]), ValueError, "base name"),
        (lambda: at.register("acme", vendor="A B"), ValueError, "vendor"),
        (lambda: at.register("acme", version_env=["V"]), ValueError, "version_env"),
        (lambda: at.Process(cmdline=()), TypeError, "argv"),
        (lambda: at.Claim("codex"), TypeError, "confidence"),
        (lambda: at.Process("a", name="b"), TypeError, "once each"),
        (lambda: at.no_such_name, AttributeError, "no_such_name"),
    ],
)
def test_wrong_arguments_name_the_choices(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_detection_is_an_immutable_value():
    found = at.detect(CLAUDE)
    assert {found, pickle.loads(pickle.dumps(found)), at.detect(CLAUDE)} == {found}
    assert found != at.Detection()
    assert not at.Detection()
    with pytest.raises(AttributeError):
        found.agent = "codex"
    with pytest.raises(AttributeError):
        del found.agent


def test_a_record_does_what_a_type_checker_lets_a_dataclass_do():
    found = at.detect(CLAUDE)
    changed = dataclasses.replace(found, version="9")
    assert (type(changed), changed.version, changed.claims) == (at.Detection, "9", found.claims)
    assert changed == found.__replace__(version="9") == copy.deepcopy(changed)
    assert dataclasses.asdict(found)["claims"][0]["signal"] == "AI_AGENT"
    assert [field.name for field in dataclasses.fields(at.Process)][:2] == ["name", "exe"]
    match found.claims[0]:
        case at.Claim(agent, confidence):
            assert (agent, confidence) == ("claude-code", "high")
    assert pprint.pformat(process("CANARY --token"), width=1) == "Process(pid=None)"


def test_a_subclass_of_a_record_has_its_fields():
    class Mine(at.Claim):
        note: str = ""

    assert Mine("pi", "low", "path", "PATH", "mine").note == "mine"


def test_a_records_signature_shows_its_fields():
    assert list(inspect.signature(at.Claim).parameters) == list(at.Claim._fields)
    assert inspect.signature(at.Detection).parameters["operator"].default == "unknown"
    assert "agent" in inspect.signature(http.Caller).parameters


@pytest.mark.parametrize("spelling", ["gemini_cli", "gemini.cli", "geminicli"])
def test_a_replaced_agent_keeps_its_name(spelling):
    before = at.known_agents()
    at.register(spelling, env=["OURS"])
    assert (at.detect({"OURS": "1"}).agent, at.known_agents()) == ("gemini-cli", before)


@pytest.mark.parametrize(
    "record",
    [
        at.detect({}),
        at.detect(CLAUDE),
        at.Detection(ci=True, agent="codex"),
        at.Process(pid=7),
        at.Capabilities(),
        http.Caller(),
    ],
    ids=lambda record: type(record).__name__,
)
def test_a_serialiser_sees_every_field(record):
    assert list(vars(record)) == list(msgspec.to_builtins(record)) == list(record._fields)
