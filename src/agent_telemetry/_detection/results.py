"""What goes into a detection, and what comes out."""

from __future__ import annotations

from .record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Confidence = Literal["low", "medium", "high"]
    Mode = Literal["agent", "harness"]
    Operator = Literal["ci", "agent", "interactive", "unknown"]
    Parent = Literal["node", "python", "shell", "other"]
    Source = Literal["environment", "path", "process", "file", "user-agent"]

OTHER = "other"
RANK: dict[Confidence, int] = {"low": 0, "medium": 1, "high": 2}
MODES: tuple[Mode, ...] = ("agent", "harness")


class Process(Record, public_in="agent_telemetry"):
    """An ancestor of the process in question."""

    name: str = ""
    exe: str | None = None
    argv: tuple[str, ...] = ()
    pid: int | None = None

    def __repr__(self) -> str:
        return f"Process(pid={self.pid!r})"  # Names, paths and arguments can hold secrets.


class Claim(Record, public_in="agent_telemetry"):
    """One piece of evidence for one agent. `signal` is a marker's name, never its value."""

    agent: str
    confidence: Confidence
    source: Source
    signal: str


class Detection(Record, public_in="agent_telemetry"):
    """Who drives a process. False when no agent does."""

    agent: str | None = None
    vendor: str | None = None
    version: str | None = None
    mode: Mode | None = None
    headless: bool | None = None
    confidence: Confidence | None = None
    source: Source | None = None
    signal: str | None = None
    operator: Operator = "unknown"
    stack: tuple[str, ...] = ()
    claims: tuple[Claim, ...] = ()
    corroborated: bool = False
    ambiguous: bool = False
    ci: bool = False
    ci_provider: str | None = None
    interactive: bool = False
    parent: Parent = "other"
    do_not_track: bool = False

    def __bool__(self) -> bool:
        return self.agent is not None


class Capabilities(Record, public_in="agent_telemetry"):
    """Where an agent looks for instructions and skills, relative to the project's root."""

    context_files: tuple[str, ...] = ()
    skill_dirs: tuple[str, ...] = ()


class Clue(Record):
    """A claim, with what only the decision needs to know about it."""

    agent: str
    confidence: Confidence
    source: Source
    signal: str
    kind: Literal["switch", "declaration", "marker", "tree"]
    version: str | None = None
    mode: Mode | None = None
    is_flag: bool = False
    lowered_because: str | None = None


def operator_of(*, ci: bool, agent: bool, interactive: bool) -> Operator:
    return "ci" if ci else "agent" if agent else "interactive" if interactive else "unknown"
