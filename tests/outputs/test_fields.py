"""`log_fields`, the options that all outputs share, and `override`."""

import pytest
from support import CLAUDE_FIELDS

import agent_telemetry as at
from agent_telemetry.otel import AgentResourceDetector, agent_resource
from agent_telemetry.structlog import AgentProcessor
from agent_telemetry.testing import override


@pytest.mark.parametrize(
    ("env", "values"),
    [
        ({}, ["none", "none", "none", "none", "unknown"]),
        ({"OPENCODE": "1", "CI": "1"}, ["opencode", "unknown", "unknown", "high", "ci"]),
    ],
)
def test_log_keys_are_always_there(env, values):
    assert at.log_fields(detection=at.detect(env)) == dict(zip(CLAUDE_FIELDS, values, strict=True))


def test_more_fields():
    got = at.log_fields(prefix="", fields=["vendor", "headless", "ci", "ci_provider"])
    assert got == {"vendor": "anthropic", "headless": "true", "ci": "false", "ci_provider": "none"}


@pytest.mark.parametrize(
    "output", [at.log_fields, at.AgentFilter, AgentProcessor, AgentResourceDetector, agent_resource]
)
@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"fields": ["stack"]}, ValueError, "name, .*version"),
        ({"fields": "name"}, TypeError, "list"),
        ({"prefix": None}, TypeError, "prefix"),
        ({"detection": "codex"}, TypeError, "Detection"),
    ],
)
def test_wrong_options_raise_at_set_up(output, options, error, message):
    with pytest.raises(error, match=message):
        output(**options)


def test_override_derives_the_rest_and_restores():
    before = at.current()
    with override(agent="copilot", version="1.2") as found:
        assert found is at.current()
        assert (found.agent, found.vendor, found.operator) == ("github-copilot", "github", "agent")
        assert (found.confidence, found.mode, at.is_agentic()) == ("high", None, True)
        with pytest.raises(KeyError), override(agent=None):
            raise KeyError
        assert at.current() is found
    assert at.current() is before


@pytest.mark.parametrize(
    ("fields", "operator"),
    [
        ({"agent": None}, "unknown"),
        ({"interactive": True}, "interactive"),
        ({"agent": "codex", "ci": True}, "ci"),
        ({"agent": "cursor", "confidence": "low"}, "unknown"),
        ({"agent": "other", "operator": "ci"}, "ci"),
    ],
)
def test_override_derives_the_operator(fields, operator):
    with override(**fields):
        assert at.log_fields()["ai_agent_operator"] == operator


def test_override_is_no_decorator():
    with pytest.raises(TypeError, match="not callable"):
        override(agent="codex")(type("TestSomething", (), {}))


def test_overrides_may_end_in_any_order():
    first, second = override(agent="codex"), override(agent="pi")
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert at.current().agent == "pi"
    second.__exit__(None, None, None)
    assert at.current().agent == "claude-code"


@pytest.mark.parametrize(
    ("fields", "error", "message"),
    [
        ({"name": "codex"}, TypeError, "agent"),
        ({"agent": "codx"}, ValueError, "codex"),
        ({"mode": "shell"}, ValueError, "agent, harness"),
        ({"version": 2}, ValueError, "dotted"),
    ],
)
def test_override_checks_its_fields(fields, error, message):
    with pytest.raises(error, match=message):
        override(**fields)
