"""Judges conversation ids: the commands of one run share one, and no other run has it."""

import hashlib
from typing import Any

from .scenarios import Scenario


class Conversations:
    """The conversation ids seen so far, kept to check that no two runs share an id."""

    def __init__(self) -> None:
        self._runs: dict[str, str] = {}

    def judge(self, scenario: Scenario, report: dict[str, Any]) -> tuple[str, list[str]]:
        """Returns what the run's conversation id was made from, and a list of problems."""
        ids = report["conversations"]
        wrong = [f"its id is also {self._runs[i]}'s" for i in set(ids) if i in self._runs]
        self._runs |= dict.fromkeys(filter(None, ids), scenario.id)
        if scenario.via == "shell-tool" and len(ids) < 2:
            wrong.append("the second command did not run")
        if len(set(ids)) > 1:
            return "split", [*wrong, "its commands have different ids"]
        return _source(scenario.agent, ids[0], report["env"]), wrong


def _source(agent: str, found: str | None, env: dict[str, str]) -> str:
    """Says what a conversation id was made from: the agent's own id, or the launch.

    The hash is computed as a backend would compute it, which shows that the two ids can be joined.
    """
    if found is None:
        return "-"
    hashes = (hashlib.sha256(f"agent-telemetry:{agent}:{raw}".encode()) for raw in env.values())
    return "own" if found in (each.hexdigest()[:16] for each in hashes) else "launch"
