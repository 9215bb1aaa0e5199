"""A frozen base class that reads like a dataclass, without the cost of importing one."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar

    from typing_extensions import Self, dataclass_transform
else:

    def dataclass_transform(**_):
        return lambda cls: cls


@dataclass_transform(frozen_default=True)
class Record:
    """Annotated attributes are the fields, and their class-level values are the defaults."""

    _fields: ClassVar[dict[str, Any]]
    _required: ClassVar[set[str]]

    def __init_subclass__(cls, public_in: str | None = None) -> None:
        cls._fields = cls.__annotations__
        cls._required = cls._fields.keys() - cls.__dict__.keys()
        if public_in:
            cls.__module__ = public_in  # Pickles then outlive a move of the private module.

    def __init__(self, *values: object, **named: object) -> None:
        given = self.__dict__
        given.update(named)
        if values:
            given.update(zip(self._fields, values, strict=False))
        counted_once = len(given) == len(values) + len(named)
        if not (counted_once and self._required <= given.keys() <= self._fields.keys()):
            del values, named  # Error reporters print a traceback's locals.
            given.clear()
            given.update(dict.fromkeys(self._required))
            fields = (name if name in self._required else f"[{name}]" for name in self._fields)
            raise TypeError(f"{type(self).__name__} takes, once each: {', '.join(fields)}")

    def _asdict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}

    def _replace(self, **changes: object) -> Self:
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
