"""Compares a run's detection with what the probe set up."""

import json
import re
from typing import Any

from .runner import Run
from .scenarios import Scenario


def truth(scenario: Scenario, version: str) -> dict[str, dict[str, Any]]:
    """The expected detection, in a test case's format. `if_known` values may be None."""
    if scenario.is_a_person:
        return {"expect": {"agent": None, "stack": [], "operator": "interactive"}, "if_known": {}}
    stack = [recipe.agent for recipe in scenario.chain]
    mode = "agent" if scenario.via == "shell-tool" else "harness"
    expect: dict[str, Any] = {"agent": scenario.agent, "stack": stack, "operator": "agent"}
    if "codex" in stack or scenario.sandboxed:
        expect["sandboxed"] = scenario.sandboxed or None
    if "codex" in stack:  # It is the one agent that says whether the network is blocked.
        expect["network_blocked"] = (scenario.sandboxed and not scenario.allows_network) or None
    return {
        "expect": expect,
        # A detected version has no suffix.
        "if_known": {
            "version": re.split(r"\.?[^\d.]", version)[0],
            "headless": scenario.headless,
            "mode": mode,
            "surface": scenario.surface,
        },
    }


def faults(scenario: Scenario, version: str, run: Run) -> list[str]:
    assert run.report is not None
    found, right = run.report["detection"], truth(scenario, version)
    wanted = right["expect"] | {k: v for k, v in right["if_known"].items() if found[k] is not None}
    wrong = [f"{key} is {found[key]}, not {v}" for key, v in wanted.items() if found[key] != v]
    if not scenario.is_a_person and f" agent={scenario.agent} " not in run.report["log_line"]:
        wrong.append("the log line does not name the agent")
    if scenario.name == "tracing" and run.report["parent_span"] not in _exported_spans(run):
        wrong.append("our span's parent is not among the agent's spans")
    return wrong


def _exported_spans(run: Run) -> list[list[str]]:
    return [
        [span["traceId"], span["spanId"]]
        for request in run.requests
        if request["path"] == "/v1/traces"
        for resource in json.loads(request["body"])["resourceSpans"]
        for scope in resource["scopeSpans"]
        for span in scope["spans"]
    ]
