"""The results that users see, and the frozen base class of every record.

Modules that load at import also take `Any` and the Literal types from here. At run time those names
are plain `object` and `str`, so that `typing` is not imported. All three parts share this file
because each further module would slow the import.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any as Any
    from typing import ClassVar

    from typing_extensions import Self, dataclass_transform

    from ._literals import Confidence as Confidence
    from ._literals import Format as Format
    from ._literals import Mode as Mode
    from ._literals import Operator as Operator
    from ._literals import Parent as Parent
    from ._literals import Source as Source
    from ._literals import Surface as Surface
else:  # Importing `typing` would cost as much as all the rest of our import.
    Confidence = Format = Mode = Operator = Parent = Source = Surface = str
    Any = Self = object

    def dataclass_transform(**_):
        return lambda cls: cls


OTHER = "other"  # The name of an agent that is unnamed or unregistered.
RANK: dict[Confidence, int] = {"low": 0, "medium": 1, "high": 2}
MODES: tuple[Mode, ...] = ("agent", "harness")


class _DataclassAttribute:
    """An attribute that makes a record look like a dataclass, built on first use.

    With these attributes, `dataclasses.replace`, `fields` and `asdict` accept a record.
    """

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
    """A base class that behaves like a frozen dataclass, without the slow `dataclasses` import."""

    if TYPE_CHECKING:
        _fields: ClassVar[dict[str, Any]]  # Each field's name and type.
    else:
        _fields = {}
        __dataclass_fields__ = _DataclassAttribute()
        __dataclass_params__ = _DataclassAttribute()

    def __init_subclass__(cls) -> None:
        cls._fields = cls._fields | cls.__annotations__
        # `setattr` hides the assignment from type checkers, which derive this name themselves.
        setattr(cls, "__match_args__", tuple(cls._fields))  # noqa: B010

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


class _Signature:
    """Shows a record's fields to `inspect.signature`, and imports `inspect` only when asked."""

    def __get__(self, instance: object, owner: "type[Record]") -> object:
        from inspect import Parameter, Signature

        if owner.__init__ is not PublicRecord.__init__:
            return None  # The subclass has arguments of its own, which `inspect` can read.
        kind, required = Parameter.POSITIONAL_OR_KEYWORD, Parameter.empty
        return Signature(
            [
                Parameter(name, kind, default=getattr(owner, name, required), annotation=hint)
                for name, hint in owner._fields.items()
            ]
        )


@dataclass_transform(frozen_default=True)
class PublicRecord(Record):
    """A record that users may build, so its constructor checks the names of its arguments."""

    if TYPE_CHECKING:
        _defaults: ClassVar[dict[str, object]]  # Each field's default, or None if it has none.
    else:
        __signature__ = _Signature()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._defaults = {name: getattr(cls, name, None) for name in cls._fields}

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
        # Serialisers read `vars()`, so the instance must store the defaults too.
        object.__setattr__(self, "__dict__", self._defaults | given)


class Process(PublicRecord):
    """An ancestor of the process in question, for `detect`.

    Attributes:
        name: Its name, as `ps` shows it.
        exe: The path of its executable, or None if that cannot be read.
        argv: Its command line.
        pid: Its id, or None.
    """

    name: str = ""
    exe: str | None = None
    argv: tuple[str, ...] = ()
    pid: int | None = None

    def __repr__(self) -> str:
        return f"Process(pid={self.pid!r})"  # Names, paths and arguments can hold secrets.


class Claim(PublicRecord):
    """One piece of evidence for one agent.

    Attributes:
        agent: The agent's name, or `other`.
        confidence: How firm it is, after the rules have weighed it.
        source: Where it was found.
        signal: The marker's name, never its value. For a process, the agent's name.
    """

    agent: str
    confidence: Confidence
    source: Source
    signal: str


class Detection(PublicRecord):
    """Who drives a process. It is immutable, and false when no agent does.

    Attributes:
        agent: The innermost agent's name, `other` for an unregistered one, or None.
        vendor: Its maker, or None.
        version: Its version, as one to three dotted numbers, or None.
        mode: `agent` for a command in its shell, `harness` for a hook or an MCP server, or None
            when not known.
        headless: True if nobody attends the agent, False if a person does, or None when not known.
        confidence: How firm the answer is, or None with no agent.
        source: Where the best evidence was found.
        signal: The name of the best marker.
        operator: Who is in charge: `ci`, else `agent`, else `interactive`, else `unknown`.
        stack: The agents at medium or high confidence, outermost first.
        claims: Every piece of evidence, the low and the losing included.
        corroborated: Whether independent kinds of evidence agree.
        ambiguous: Whether there are several agents that nothing could order.
        ci: Whether this is a CI build.
        ci_provider: The CI provider's name, or None.
        interactive: Whether stdout is a terminal, as it also is under some agents.
        parent: The kind of program that started this process.
        do_not_track: Whether `DO_NOT_TRACK` is set.
        surface: Where the agent is used, or None when not known.
        sandboxed: True if an agent in the stack says that it has a sandbox, else None.
        network_blocked: True if such an agent says that it has blocked the network, else None.
    """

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


class Capabilities(PublicRecord):
    """Where an agent looks for instructions and skills, relative to the project's root.

    Attributes:
        context_files: The files that it reads as instructions.
        skill_dirs: The folders in which it finds skills.
    """

    context_files: tuple[str, ...] = ()
    skill_dirs: tuple[str, ...] = ()


def operator_of(*, ci: bool, agent: bool, interactive: bool) -> Operator:
    """Return who is in charge: CI comes first, then an agent, then a person at a terminal."""
    return "ci" if ci else "agent" if agent else "interactive" if interactive else "unknown"
