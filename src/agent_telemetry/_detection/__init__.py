"""What all parts share: the records, and the guard. `machine` reads, and `resolve` decides.

Every run pays for each module that loads at import. So those are few, and they import no typing,
dataclasses, re, json, enum or `__future__`. What most runs never need loads on first use.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType
    from typing import Any, ClassVar, Literal

    from typing_extensions import Self, dataclass_transform

    Confidence = Literal["low", "medium", "high"]
    Mode = Literal["agent", "harness"]
    Operator = Literal["ci", "agent", "interactive", "unknown"]
    Parent = Literal["node", "python", "shell", "other"]
    Source = Literal["environment", "path", "process", "file", "user-agent"]
else:
    Confidence = Mode = Operator = Parent = Source = str

    def dataclass_transform(**_):
        return lambda cls: cls


_MAX_FAULTS = 16
OTHER = "other"
RANK: dict[Confidence, int] = {"low": 0, "medium": 1, "high": 2}
MODES: tuple[Mode, ...] = ("agent", "harness")


@dataclass_transform(frozen_default=True)
class Record:
    """Reads like a frozen dataclass, without the cost of importing one."""

    _fields: "ClassVar[dict[str, Any]]"

    def __init_subclass__(cls) -> None:
        cls._fields = cls.__annotations__

    def __init__(self, *values: object, **named: object) -> None:
        if values:
            named.update(zip(self._fields, values))  # noqa: B905 (a keyword is slow)
        object.__setattr__(self, "__dict__", named)

    def _asdict(self) -> "dict[str, Any]":
        return {name: getattr(self, name) for name in self._fields}

    def _replace(self, **changes: object) -> "Self":
        return type(self)(**{**self.__dict__, **changes})

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return self._asdict() == other._asdict()

    def __hash__(self) -> int:
        return hash(tuple(self._asdict().values()))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._asdict().items())
        return f"{type(self).__name__}({fields})"


@dataclass_transform(frozen_default=True)
class PublicRecord(Record):
    """A record that users build, so that a type checker may not have seen the call."""

    def __init_subclass__(cls, module: str = "agent_telemetry") -> None:
        super().__init_subclass__()
        cls.__module__ = module  # Pickles then outlive a move of the private module.

    def __init__(self, *values: object, **named: object) -> None:
        super().__init__(*values, **named)
        given, fields = self.__dict__, self._fields.keys()
        if len(values) == len(fields) and not named:
            return
        required = fields - type(self).__dict__.keys()
        if len(given) < len(values) + len(named) or not required <= given.keys() <= fields:
            del self, values, named, given  # Error reporters print a traceback's locals.
            names = ", ".join(name if name in required else f"[{name}]" for name in fields)
            raise TypeError(f"expected these fields, once each: {names}")


class Process(PublicRecord):
    """An ancestor of the process in question."""

    name: str = ""
    exe: str | None = None
    argv: tuple[str, ...] = ()
    pid: int | None = None

    def __repr__(self) -> str:
        return f"Process(pid={self.pid!r})"  # Names, paths and arguments can hold secrets.


class Claim(PublicRecord):
    """One piece of evidence for one agent. `signal` is a marker's name, never its value."""

    agent: str
    confidence: Confidence
    source: Source
    signal: str


class Detection(PublicRecord):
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


class Capabilities(PublicRecord):
    """Where an agent looks for instructions and skills, relative to the project's root."""

    context_files: tuple[str, ...] = ()
    skill_dirs: tuple[str, ...] = ()


class Clue(Record):
    """A claim, with what only the decision needs to know about it."""

    agent: str
    confidence: Confidence
    source: Source
    signal: str
    kind: "Literal['switch', 'declaration', 'marker', 'tree']"
    version: str | None = None
    mode: Mode | None = None
    is_flag: bool = False
    lowered_because: str | None = None

    def lowered(self, reason: str) -> "Clue":
        stays = self.confidence == "low" or self.kind == "switch"
        return self if stays else self._replace(confidence="low", lowered_because=reason)


def firm_agents(clues: list[Clue]) -> set[str]:
    """The agents with a medium or high clue."""
    return {clue.agent for clue in clues if clue.confidence != "low"}


def operator_of(*, ci: bool, agent: bool, interactive: bool) -> Operator:
    return "ci" if ci else "agent" if agent else "interactive" if interactive else "unknown"


class Guard:
    """Keeps our faults from the host. The test suite fails if `faults` is not empty."""

    def __init__(self) -> None:
        self.faults: list[str] = []

    def __enter__(self) -> None:
        return None

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: "TracebackType | None"
    ) -> bool:
        if isinstance(error, Exception):
            self.absorb(error)
            return True
        # KeyboardInterrupt goes on, without the locals that an error reporter would print.
        while traceback and (traceback := traceback.tb_next):
            traceback.tb_frame.clear()
        return False

    def absorb(self, error: Exception) -> None:
        """For hot paths, where `try` is free and `with` is not. The message may hold a value."""
        place = error.__traceback__
        while place and place.tb_next:
            place = place.tb_next
        if place and len(self.faults) < _MAX_FAULTS:
            function = place.tb_frame.f_code.co_name
            self.faults.append(f"{type(error).__name__} in {function}, line {place.tb_lineno}")


guard = Guard()
