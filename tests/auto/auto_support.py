"""Starting a program under `opentelemetry-instrument`, and reading what it wrote."""

import json
import sys
from pathlib import Path

from support import BIN, not_on_windows, whole_lines

HERE = Path(__file__).parent
LAUNCH = [BIN / "opentelemetry-instrument", sys.executable]
needs_exec = not_on_windows("there, opentelemetry-instrument leaves its program behind and exits")

BASE = {f"OTEL_{signal}_EXPORTER": "none" for signal in ("TRACES", "METRICS", "LOGS")} | {
    "AGENT_TELEMETRY_DEBUG": "1",
    "OTEL_PYTHON_DISABLED_INSTRUMENTATIONS": "django",  # It needs settings.
}
ON = {"AGENT_TELEMETRY_CALLERS": "1"}
CONVERSATION = "0123456789abcdef"


def headers_of(agent, conversation=None, prefix="Fly"):
    ends = {"Interactive": "false", "Agent": agent, "Conversation": conversation}
    return {f"{prefix}-Client-{end}": value for end, value in ends.items() if value}


def signals(text):
    return [json.loads(line[7:]) for line in whole_lines(text) if line.startswith("SIGNAL ")]


def caller_on(span):
    start = "ai_agent.caller."
    return {k.removeprefix(start): v for k, v in span["attributes"].items() if k.startswith(start)}


def caller_keys(name, operator, conversation):
    values = {"name": name, "operator": operator, "conversation": conversation}
    return {f"ai_agent_caller_{key}": value for key, value in values.items()}
