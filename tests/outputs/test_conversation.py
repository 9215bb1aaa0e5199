"""`conversation_id`."""

import hashlib
import logging
import shutil
import sys

import pytest
from support import WITH_TREE, needs_linux, run

import agent_telemetry as at
from agent_telemetry.otel import agent_resource
from agent_telemetry.testing import override


def hashed(text):
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def test_it_is_the_hash_of_the_answers_own_id(monkeypatch):
    monkeypatch.setenv("CODEX_THREAD_ID", "an outer agent's")
    assert at.conversation_id() is None
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "CANARY")
    assert at.conversation_id() == hashed("agent-telemetry:claude-code:CANARY")


def test_only_an_output_that_asks_has_it(monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "CANARY")
    wanted, asking = at.conversation_id(), {"fields": ["conversation"]}
    record = logging.makeLogRecord({})
    at.AgentFilter(**asking).filter(record)
    assert record.ai_agent_conversation == wanted
    assert agent_resource(**asking).attributes["ai_agent.conversation"] == wanted
    assert at.log_fields(**asking, detection=at.current()) == {"ai_agent_conversation": "unknown"}
    assert wanted not in f"{at.log_fields()}{agent_resource().attributes}{at.current()}"


def test_an_override_gives_its_own_or_hides_it(monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "CANARY")
    with override(agent="codex", conversation="0123456789abcdef"):
        assert at.conversation_id() == "0123456789abcdef"
        with override(agent="claude-code"):
            assert at.conversation_id() is None
    with override(agent=None):
        assert at.log_fields(fields=["conversation"]) == {"ai_agent_conversation": "none"}
    for wrong in ({"conversation": "CANARY"}, {"surface": "web"}, {"sandboxed": "yes"}):
        with pytest.raises(ValueError, match="must be"):
            override(agent="codex", **wrong)


@needs_linux("a copy of the shell stands in for the agent")
@pytest.mark.parametrize("reader", ["", "import os, psutil; sys.platform = 'darwin'"])
def test_without_an_id_it_groups_one_launch_of_the_agent(tmp_path, reader):
    agent = shutil.copy("/bin/sh", tmp_path / "crush")
    code = f"import sys\n{reader}\nimport agent_telemetry as at; print(at.conversation_id())"
    env = WITH_TREE | {"PY": sys.executable, "CODE": code}
    first, second = (
        run(agent, "-c", '"$PY" -c "$CODE"; "$PY" -c "$CODE"; :', env=env).stdout.split()
        for _ in range(2)
    )
    assert first[0] == first[1] != second[0] == second[1]
    assert len(first[0]) == 16
