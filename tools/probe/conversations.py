"""Judges conversation ids: the commands of one run share one, and no other run has it."""

import hashlib
from typing import Any

from .scenarios import Scenario


class Conversations:
    """Remembers the ids so far, so that any later run of an agent serves as its second one."""

    def __init__(self) -> None:
        self._runs: dict[str, str] = {}

    def judge(self, scenario: Scenario, report: dict[str, Any]) -> tuple[str, list[str]]:
        """What the id was made from, and the faults."""
        ids = report["conversations"]
        wrong = [f"its id is also {self._runs[i]}'s" for i in set(ids) if i in self._runs]
        self._runs |= dict.fromkeys(filter(None, ids), scenario.id)
        if scenario.via == "shell-tool" and len(ids) < 2:
            wrong.append("the second command did not run")
        if len(set(ids)) > 1:
            return "split", [*wrong, "its commands have different ids"]
        return _source(scenario.agent, ids[0], report["env"]), wrong


def _source(agent: str, found: str | None, env: dict[str, str]) -> str:
    """It hashes as a backend would, which shows that the id joins to the agent's own."""
    if found is None:
        return "-"
    hashes = (hashlib.sha256(f"agent-telemetry:{agent}:{raw}".encode()) for raw in env.values())
    return "own" if found in (each.hexdigest()[:16] for each in hashes) else "launch"
