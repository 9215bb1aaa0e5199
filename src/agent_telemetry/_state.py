"""What this process knows: the registry, its Detection, and any overrides of it."""

from __future__ import annotations

from ._detection.agents import AGENTS
from ._detection.machine import examine
from ._detection.registry import Registry
from ._detection.results import Detection
from ._guard import guard

registry = Registry(AGENTS)
detected = Detection()
overrides: list[Detection] = []
current = detected  # Kept ready, since every log call reads it.


def detect_afresh() -> None:
    global detected
    with guard:
        detected = examine(registry, "medium").detection
    refresh_current()


def refresh_current() -> None:
    global current
    current = [detected, *overrides][-1]
