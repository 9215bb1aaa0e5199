"""MCP servers under `opentelemetry-instrument`, with whichever release of the SDK is installed."""

import importlib.util
import json
import subprocess

import pytest
import requests
from auto_support import (
    BASE,
    CONVERSATION,
    HERE,
    LAUNCH,
    ON,
    caller_keys,
    caller_on,
    headers_of,
    needs_exec,
    signals,
)
from support import PATIENCE, clean_env, eventually, serve

pytestmark = needs_exec

SDK2 = importlib.util.find_spec("mcp_types") is not None  # mcp 1 opens no span of its own.
SERVER = [*LAUNCH, HERE / "auto_mcp.py"]
ENV = BASE | {"FASTMCP_CHECK_FOR_UPDATES": "off"}


def messages(client):
    info = {"name": client, "version": "1.0.0"}
    greeting = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info}
    bodies = [
        {"id": 1, "method": "initialize", "params": greeting},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "act", "arguments": {}}},
    ]
    return [{"jsonrpc": "2.0", **body} for body in bodies]


def over_stdio(kind, env, folder):
    answers = []
    with (
        open(folder / "log", "w") as log,
        subprocess.Popen(
            [*SERVER, kind, "plain"],
            env=clean_env(ENV | {"HOME": str(folder)} | env),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        ) as child,
    ):
        for message in messages("codex-mcp-client"):
            print(json.dumps(message), file=child.stdin, flush=True)
            if "id" in message:
                answers.append(json.loads(child.stdout.readline()))
    text = (folder / "log").read_text()
    assert "agent-telemetry:" not in text
    return answers, signals(text)


def spans_of_the_call(found):
    return [each for each in found if any(w in each.get("span", "") for w in ("work", "call"))]


@pytest.mark.parametrize("kind", ["sdk", "fastmcp"])
def test_on_stdio_the_caller_is_named_and_all_else_is_the_same(kind, tmp_path):
    (answers, ours), (bare_answers, bare) = (over_stdio(kind, env, tmp_path) for env in (ON, {}))
    assert answers == bare_answers
    assert answers[1]["result"]["content"][0]["text"] == "done"
    assert sorted(each.get("span", "") for each in ours) == sorted(e.get("span", "") for e in bare)
    records = [each["record"] for each in ours if "record" in each]
    events = [each["structlog"] for each in ours if "structlog" in each]
    assert records == events == [caller_keys("codex", "agent", "unknown")]
    names = [caller_on(span).get("name") for span in spans_of_the_call(ours)]
    assert names == ["codex"] * len(names)
    assert len(names) >= 1 + SDK2


@pytest.mark.parametrize(
    ("kind", "arrangement", "agent"),
    [
        ("sdk", "plain", "codex"),
        ("sdk", "instrument", "goose"),
        ("sdk", "middleware", "goose"),
        ("fastmcp", "instrument", "goose"),
        ("fastmcp", "mounted", "goose"),
    ],
)
def test_over_http_the_programs_own_prefix_wins(kind, arrangement, agent):
    headers = headers_of("codex", CONVERSATION) | headers_of("goose", CONVERSATION, "Acme")
    headers["Accept"] = "application/json, text/event-stream"
    with serve(*SERVER, kind, arrangement, "{port}", env=ENV | ON) as server:
        for message in messages("mcp"):
            answer = requests.post(
                f"{server.url}/mcp", json=message, headers=headers, timeout=PATIENCE
            )
            headers.setdefault("Mcp-Session-Id", answer.headers.get("Mcp-Session-Id"))
        assert "done" in answer.text
        found = eventually(lambda: signals(server.log()))
        assert "agent-telemetry:" not in server.log()
    records = [each["record"] for each in found if "record" in each]
    assert records == [caller_keys(agent, "agent", CONVERSATION)]
    [work] = [each for each in found if "work" in each.get("span", "")]
    assert caller_on(work)["name"] == agent
    assert sum("event" in each for each in found) == (arrangement in ("instrument", "mounted"))
