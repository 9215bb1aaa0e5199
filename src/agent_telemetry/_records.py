"""The results that users see, and the frozen base class of every record."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, Literal

    from typing_extensions import Self, dataclass_transform

    Confidence = Literal["low", "medium", "high"]
    Mode = Literal["agent", "harness"]
    Operator = Literal["ci", "agent", "interactive", "unknown"]
    Parent = Literal["node", "python", "shell", "other"]
    Source = Literal["environment", "path", "process", "file", "user-agent"]
    Surface = Literal["cli", "editor", "desktop", "sdk", "cloud"]
else:  # Importing `typing` would cost as much as all the rest of our import.
    Confidence = Mode = Operator = Parent = Source = Surface = str
    Any = Self = object

    def dataclass_transform(**_):
        return lambda cls: cls


OTHER = "other"  # The name of an agent that is unnamed or unregistered.
RANK: dict[Confidence, int] = {"low": 0, "medium": 1, "high": 2}
MODES: tuple[Mode, ...] = ("agent", "harness")


class _DataclassAttribute:
    """Lets `dataclasses.replace`, `fields` and `asdict` take a record, at no cost until then."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name
        self._values: dict[type, object] = {}

    def __get__(self, instance: object, owner: "type[Record]") -> object:
        if owner not in self._values:
            from dataclasses import MISSING, field, make_dataclass

            fields = [
                (name, hint, field(default=getattr(owner, name, MISSING)))
                for name, hint in owner._fields.items()
            ]
            twin = make_dataclass(owner.__name__, fields, frozen=True, repr=False)
            self._values[owner] = getattr(twin, self._name)
        return self._values[owner]


@dataclass_transform(frozen_default=True)
class Record:
    """Reads like a frozen dataclass, without the cost of importing `dataclasses`."""

    if TYPE_CHECKING:
        _fields: ClassVar[dict[str, Any]]  # Each field's name and type.
    else:
        _fields = {}
        __dataclass_fields__ = _DataclassAttribute()
        __dataclass_params__ = _DataclassAttribute()

    def __init_subclass__(cls) -> None:
        cls._fields = cls._fields | cls.__annotations__
        cls.__match_args__ = tuple(cls._fields)  # type: ignore[attr-defined, misc]

    def __init__(self, *values: object, **named: object) -> None:
        if values:
            named.update(zip(self._fields, values))  # noqa: B905 (`strict=False` slows the import)
        object.__setattr__(self, "__dict__", named)  # A field left out reads the class's default.

    def _asdict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}

    def _replace(self, **changes: object) -> Self:
        return type(self)(**self.__dict__ | changes)

    __replace__ = _replace  # For `copy.replace`.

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
    """A record that users build. It checks its arguments, since no type checker may have."""

    def __init_subclass__(cls, module: str | None = None) -> None:
        super().__init_subclass__()
        if module:
            cls.__module__ = module  # A pickle then names the public module, which never moves.

    def __init__(self, *values: object, **named: object) -> None:
        super().__init__(*values, **named)
        given, fields = self.__dict__, self._fields.keys()
        if len(values) == len(fields) and not named:
            return
        required = {name for name in fields if not hasattr(type(self), name)}
        if len(given) < len(values) + len(named) or not required <= given.keys() <= fields:
            del self, values, named, given  # Error reporters print a traceback's locals.
            names = ", ".join(name if name in required else f"[{name}]" for name in fields)
            raise TypeError(f"expected these fields, once each: {names}")


class Process(PublicRecord, module="agent_telemetry"):
    """An ancestor of the process in question."""

    name: str = ""
    exe: str | None = None
    argv: tuple[str, ...] = ()
    pid: int | None = None

    def __repr__(self) -> str:
        return f"Process(pid={self.pid!r})"  # Names, paths and arguments can hold secrets.


class Claim(PublicRecord, module="agent_telemetry"):
    """One piece of evidence for one agent. `signal` is a marker's name, never its value."""

    agent: str
    confidence: Confidence
    source: Source
    signal: str


class Detection(PublicRecord, module="agent_telemetry"):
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
    surface: Surface | None = None
    sandboxed: bool | None = None
    network_blocked: bool | None = None

    def __bool__(self) -> bool:
        return self.agent is not None


class Capabilities(PublicRecord, module="agent_telemetry"):
    """Where an agent looks for instructions and skills, relative to the project's root."""

    context_files: tuple[str, ...] = ()
    skill_dirs: tuple[str, ...] = ()


def operator_of(*, ci: bool, agent: bool, interactive: bool) -> Operator:
    return "ci" if ci else "agent" if agent else "interactive" if interactive else "unknown"
