"""The witness, a program that an agent runs to report what the library detects.

Usage: `witness.py REPORT [mcp|again]`.
"""

import contextlib
import io
import json
import os
import runpy
import sys
from pathlib import Path
from typing import Any

import agent_telemetry
from agent_telemetry._detection.machine.proc import walk_proc

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "with_logging.py"


def observe() -> dict[str, Any]:
    with contextlib.redirect_stderr(io.StringIO()) as log:
        runpy.run_path(str(EXAMPLE))
    return {
        "detection": agent_telemetry.current()._replace(claims=())._asdict(),
        "conversations": [agent_telemetry.conversation_id()],
        "log_line": log.getvalue().strip(),
        "parent_span": parent_span() if "TRACEPARENT" in os.environ else None,
        "tty": os.isatty(1),
        "stderr_tty": os.isatty(2),
        "env": dict(os.environ),
        "ancestors": [process._asdict() for process in walk_proc(lambda _: True)],
    }


def parent_span() -> list[str] | None:
    """The trace and the parent of a span that a command would start."""
    from opentelemetry.sdk.trace import TracerProvider

    from agent_telemetry.otel import parent_trace_context

    span: Any = TracerProvider().get_tracer("witness").start_span("main", parent_trace_context())
    return span.parent and [f"{span.context.trace_id:032x}", f"{span.parent.span_id:016x}"]


def serve_mcp() -> None:
    """Serves just enough MCP for an agent to accept a server that has no tools."""
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = {
                "protocolVersion": request.get("params", {}).get("protocolVersion"),
                "capabilities": {},
                "serverInfo": {"name": "witness", "version": "1"},
                "tools": [],
            }
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)


if __name__ == "__main__":
    path = Path(sys.argv[1])
    if sys.argv[2:] == ["again"]:  # The run's second command, of which only the id matters.
        report = json.loads(path.read_text())
        report["conversations"].append(agent_telemetry.conversation_id())
    else:
        report = observe()
    path.write_text(json.dumps(report))
    if sys.argv[2:] == ["mcp"]:
        serve_mcp()
