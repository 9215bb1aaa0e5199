"""examples/hops, and the queries of docs/queries.md that follow one conversation through it."""

import asyncio
import contextlib
import hashlib
import json
import shlex
import subprocess
import sys

import pytest
import requests
from known_runs import CODEX, CODEX_ID, FIRST, IN_TERMINAL, blocks
from mcp import Client, StdioServerParameters
from mcp.types import Implementation
from programs import serve_jaeger
from support import (
    BIN,
    PATIENCE,
    ROOT,
    clean_env,
    eventually,
    free_port,
    not_on_windows,
    run,
    whole_lines,
)

pytestmark = not_on_windows("the example hands its sockets to its children")

HOPS = ROOT / "examples/hops"
SECTION = "One conversation, across services"
THREAD = hashlib.sha256(f"agent-telemetry:codex:{CODEX_ID}".encode()).hexdigest()[:16]


@contextlib.contextmanager
def services(folder, env):
    """Gives the printed variables. Codex starts them, which must not make every request its own."""
    command = [sys.executable, HOPS / "run.py", folder]
    options = {"env": clean_env(CODEX | env), "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as child:
        try:
            yield dict(shlex.split(child.stdout.readline())[1].split("=", 1) for _ in range(2))
        finally:
            child.terminate()
            child.communicate(timeout=PATIENCE)  # The pipe ends only when every hop has.
    assert child.returncode == 0


@contextlib.contextmanager
def played(folder, env, launcher=()):
    """Codex deletes `a` and `c`, Claude Code `b`, and a client that says nothing `d`."""

    def erased(name):
        log = folder / "worker.jsonl"
        eventually(lambda: any(f'of {name}"' in line for line in whole_lines(log.read_text())))

    async def through_mcp(name, env):
        command, *args = map(str, [*launcher, sys.executable, HOPS / "mcp_server.py"])
        server = StdioServerParameters(command=command, args=args, env=clean_env(env))
        info = Implementation(name="codex-mcp-client", version="1.0")
        async with Client(server, client_info=info) as client:
            result = await client.call_tool("delete", {"name": name}, meta={"threadId": CODEX_ID})
            assert result.content[0].text == f"deleted {name}"

    with services(folder, env) as printed:
        env = env | printed
        for agent, name in [(CODEX, "a"), (IN_TERMINAL, "b")]:
            command = [*launcher, sys.executable, HOPS / "cli.py", "delete", name]
            done = run(*command, env=agent | env | {"OTEL_SERVICE_NAME": "cli"})
            assert done.stdout == f"deleted {name}\n"
            erased(name)
        asyncio.run(through_mcp("c", env | {"OTEL_SERVICE_NAME": "mcp_server"}))
        requests.delete(f"{env['HOPS_API']}/apps?name=d").raise_for_status()
        erased("d")
        yield


def test_duckdb_lists_what_one_conversation_did_in_order(tmp_path, monkeypatch):
    import duckdb  # Not at the top, so that it is not loaded where this test is skipped.

    def story(conversation):
        (query,) = blocks("sql", section=SECTION)
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            rows = database.sql(query.replace(THREAD, conversation)).fetchall()
        return [(hop, message.split()[-1]) for _, hop, message in rows]

    def deletion(first_hop, name):
        return [(hop, name) for hop in (first_hop, "api", "billing", "worker")]

    folder = tmp_path / "my logs"
    with played(folder, {}):
        monkeypatch.chdir(folder)
    assert story(THREAD) == deletion("cli", "a") + deletion("mcp_server", "c")
    assert story(FIRST) == deletion("cli", "b")


@pytest.mark.backends
def test_jaeger_finds_each_action_of_one_conversation_as_one_trace(tmp_path):
    def story(conversation):
        """For each trace in order, the services whose spans name the conversation, in order."""
        (line,) = blocks("logfmt", section=SECTION)
        key, value = line.strip().replace(THREAD, conversation).split("=")
        query = {"service": "api", "tags": json.dumps({key: value})}
        found = []
        for trace in requests.get(f"{jaeger.url}/api/traces", query).json()["data"] or []:
            spans = sorted(trace["spans"], key=lambda span: span["startTime"])
            named = [s for s in spans if any(tag["value"] == value for tag in s["tags"])]
            hops = [trace["processes"][span["processID"]]["serviceName"] for span in named]
            found.append((spans[0]["startTime"], list(dict.fromkeys(hops))))
        return [hops for _, hops in sorted(found)]

    zipkin_port = free_port()
    export = {
        "OTEL_TRACES_EXPORTER": "zipkin_json",
        "OTEL_EXPORTER_ZIPKIN_ENDPOINT": f"http://127.0.0.1:{zipkin_port}/api/v2/spans",
        "OTEL_METRICS_EXPORTER": "none",
        "OTEL_LOGS_EXPORTER": "none",
        "OTEL_BSP_SCHEDULE_DELAY": "20",
    }
    later = ["api", "billing", "worker"]
    with serve_jaeger(zipkin_port) as jaeger:
        with played(tmp_path, export, [BIN / "opentelemetry-instrument"]):
            eventually(lambda: sum(map(len, story(THREAD) + story(FIRST))) >= 12)
        assert story(THREAD) == [["cli", *later], ["mcp_server", *later]]
        assert story(FIRST) == [["cli", *later]]
