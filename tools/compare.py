"""Scores this library, a naive check and the peers on PyPI. docs/comparison.md has the method."""

import os
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any
from unittest import mock

import agent_detector
import client_signals
import detect_agent
from support import detect_case, load_cases

import agent_telemetry as at

Case = dict[str, Any]
Detector = Callable[[Case], str | None]

WELL_KNOWN = {
    "CLAUDECODE": "claude-code",
    "CODEX_THREAD_ID": "codex",
    "GEMINI_CLI": "gemini-cli",
    "CURSOR_AGENT": "cursor",
    "COPILOT_CLI": "github-copilot",
    "OPENCODE": "opencode",
}
# The peers' names that differ from ours by more than punctuation or a suffix.
ALIASES = {"copilot": "github-copilot", "copilot-cli": "github-copilot", "hermes": "hermes-agent"}
PEERS = ("agent-detector", "detect-agent", "client-signals")
CONFIDENCES = ("high", "medium", "low")
OUTCOMES = ("Right", "Missed", "Wrong agent", "Person taken for an agent")


def ask_us(case: Case) -> str | None:
    return detect_case(case).agent


def ask_naive(case: Case) -> str | None:
    return next((agent for name, agent in WELL_KNOWN.items() if case["env"].get(name)), None)


def ask_agent_detector(case: Case, confidence: agent_detector.AgentConfidence) -> str | None:
    found = agent_detector.detect_agent(case["env"], minimum_confidence=confidence)
    return found.agent if found else None


def ask_detect_agent(case: Case) -> str | None:
    # detect-agent also checks the terminal and a file, so the case supplies both answers.
    machine = {"is_tty_fn": lambda: case.get("tty", False), "path_exists_fn": lambda path: False}
    with (
        mock.patch.object(os, "environ", case["env"]),
        mock.patch.multiple("detect_agent._evaluate", **machine),
    ):
        found = detect_agent.determine_agent()["agent"]
    return found["name"] if found else None


def ask_client_signals(case: Case) -> str | None:
    with mock.patch.object(os, "environ", case["env"]):
        return client_signals.detect().agent or None


def letters(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())


def could_mean(answer: str, agent: str) -> bool:
    """Whether a detector's answer is some spelling of the agent's name."""
    as_we_read_it = at.detect({"AI_AGENT": answer}, ancestors=[], tty=False, stderr_tty=False).agent
    return agent in (as_we_read_it, ALIASES.get(answer)) or letters(answer).startswith(
        letters(agent)
    )


def judge(case: Case, answer: str | None) -> str:
    expected = case["expect"]["agent"]
    if expected is None:
        return "Right" if answer is None else "Person taken for an agent"
    if answer is None:
        return "Missed"
    accepted = [expected, *case["expect"].get("stack", [])]
    return "Right" if any(could_mean(answer, agent) for agent in accepted) else "Wrong agent"


def score(detector: Detector, cases: list[Case]) -> Counter[str]:
    return Counter(judge(case, detector(case)) for case in cases)


def report() -> str:
    everything = load_cases("*/*.json", "reported.json", "guards.json", "registry.json")
    cases = [case for case in everything if "agent" in case["expect"]]
    recorded = [case for case in load_cases("recorded/*.json") if case["expect"]["agent"]]
    settings = {level: partial(ask_agent_detector, confidence=level) for level in CONFIDENCES}
    best = max(settings, key=lambda level: score(settings[level], cases)["Right"])
    detectors = {
        "agent-telemetry": ask_us,
        "The naive check": ask_naive,
        f"agent-detector, at `{best}`": settings[best],
        "detect-agent": ask_detect_agent,
        "client-signals": ask_client_signals,
    }
    rows = [["Detector", *OUTCOMES, f"Right of the {len(recorded)} recorded agent runs"]]
    rows.append(["---"] + ["---:"] * (len(rows[0]) - 1))
    for name, detector in detectors.items():
        counts = score(detector, cases)
        figures = [*(counts[outcome] for outcome in OUTCOMES), score(detector, recorded)["Right"]]
        rows.append([name, *map(str, figures)])
    agents = sum(case["expect"]["agent"] is not None for case in cases)
    heading = f"Of {len(cases)} cases, {agents} have an agent and {len(cases) - agents} have none."
    peers = f"The peers are {', '.join(f'{peer} {version(peer)}' for peer in PEERS)}."
    return "\n".join([heading, "", *(f"| {' | '.join(row)} |" for row in rows), "", peers])
