"""What this process knows, and the package's functions that ask for it."""

from ._examine import examine
from ._guard import guard
from ._records import Capabilities, Detection, Record
from ._registry.agents import AGENTS
from ._registry.lookup import Registry


class Override(Record):
    """What a `testing.override` block shows."""

    detection: Detection
    conversation: str | None


registry = Registry(AGENTS)
detected = Detection()  # What the machine showed.
agent_pid: int | None = None  # The process of that Detection's agent, if it is an ancestor.
overrides: list[Override] = []  # One for each open block.
active = detected  # The newest override, or else `detected`. Every log call reads it.


def detect_afresh() -> None:
    global detected, agent_pid
    with guard("detecting"):
        verdict = examine(registry, "medium")
        detected, agent_pid = verdict.detection, verdict.winner.pid if verdict.winner else None
    refresh_active()


def refresh_active() -> None:
    global active
    active = [detected, *(override.detection for override in overrides)][-1]


def current() -> Detection:
    """The Detection made at import."""
    return active


def is_agent(name: str | None = None) -> bool:
    """Whether an agent runs this process; with a name, whether that one is in the stack."""
    stack = active.stack
    return bool(stack) if name is None else _registry_name(name) in stack


def is_agentic() -> bool:
    """Whether there is any claim at all, a person in an AI editor's terminal included."""
    return bool(active.claims)


def known_agents() -> tuple[str, ...]:
    """The registry's names, sorted."""
    return tuple(sorted(registry.agents))


def capabilities(name: str | None = None) -> Capabilities:
    """Where the current agent, or a named one, reads instructions. Empty when not known."""
    agent = registry.entry(_registry_name(active.agent or "" if name is None else name))
    return Capabilities(agent.context_files, agent.skill_dirs)


def _registry_name(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"name must be a string or None, not {type(name).__name__}")
    agent = registry.find(name)
    return agent.name if agent else name.strip().lower()
