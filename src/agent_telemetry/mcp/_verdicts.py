"""Judges a tool call: whether the client made a mistake, and in which argument.

Names are compared with the tool's schema. Values are judged only by the SDK's own validator, since
an SDK accepts more than a schema says, such as `"5"` for an integer.
"""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from .._guard import frames_of

_SDK_PACKAGES = ("mcp", "fastmcp")
# With any of these keywords, a schema may declare arguments outside its `properties`.
_INDIRECT_KEYWORDS = frozenset(
    ("$ref", "allOf", "anyOf", "oneOf", "if", "dependentSchemas", "patternProperties")
)
# The types of pydantic's errors that concern an argument's name, and not its value.
_PYDANTIC_UNKNOWN = ("unexpected_keyword_argument", "extra_forbidden")
_PYDANTIC_MISSING = ("missing", "missing_argument", "missing_keyword_only_argument")


class Verdict(NamedTuple):
    """A kind of mistake, and the names at fault. The names are raw, so no event may hold them."""

    kind: str
    names: tuple[str, ...] = ()


NO_MISTAKE, UNKNOWN = Verdict("none"), Verdict("unknown")


class Parameters(NamedTuple):
    """The arguments that a tool takes. `takes_others` is None if the schema leaves that unclear."""

    names: Collection[str]
    required: Collection[str]
    takes_others: bool | None

    @classmethod
    def of_schema(cls, schema: Mapping[str, Any]) -> "Parameters":
        """Read the top level of a tool's JSON schema."""
        names, required = schema.get("properties"), schema.get("required")
        others = schema.get("additionalProperties", schema.get("unevaluatedProperties"))
        takes_others: bool | None = others not in (None, False)
        if not takes_others and not _INDIRECT_KEYWORDS.isdisjoint(schema):
            takes_others = None
        if not isinstance(names, dict):
            names = {}
            if others is None:
                takes_others = None
        required = required if isinstance(required, list) else ()
        return cls(
            (*names, *(each for each in required if each not in names)), required, takes_others
        )

    def judge_names(self, sent: Collection[str]) -> Verdict:
        """Look for arguments that the tool does not take."""
        undeclared = tuple(name for name in sent if name not in self.names)
        if not undeclared or self.takes_others:
            return NO_MISTAKE
        return UNKNOWN if self.takes_others is None else Verdict("unknown_argument", undeclared)

    def judge(self, sent: Collection[str], has_failed: bool) -> Verdict:
        """Judge a call by the schema alone, which cannot rule out a bad value after a failure."""
        verdict = self.judge_names(sent)
        # An undeclared name may be a guess at a required argument, or an alias of that argument.
        if verdict != NO_MISTAKE or not has_failed:
            return verdict
        missing = tuple(name for name in self.required if name not in sent)
        return Verdict("missing_argument", missing) if missing else UNKNOWN


def judge_refusal(refusal: Any, sent: Collection[str], declared: Collection[str]) -> Verdict:
    """Judge a call from the ValidationError with which pydantic refused the call's arguments."""
    found: dict[str, list[str]] = {"unknown_argument": [], "missing_argument": [], "bad_value": []}
    for error in refusal.errors():
        # Only the first part of a location is an argument. Deeper parts hold the user's keys.
        name, *deeper = error["loc"] or ("",)
        if not deeper and error["type"] in _PYDANTIC_MISSING:
            if name in declared and name not in sent:
                found["missing_argument"].append(name)
        elif name in sent:
            is_unknown = not deeper and error["type"] in _PYDANTIC_UNKNOWN
            found["unknown_argument" if is_unknown else "bad_value"].append(name)
    return next((Verdict(kind, tuple(names)) for kind, names in found.items() if names), UNKNOWN)


def is_class(value: object, package: str, name: str) -> bool:
    """Whether the value's own class has this name and package. No package is imported."""
    kind = type(value)
    return kind.__name__ == name and kind.__module__.partition(".")[0] == package


def is_raised_by_sdk(error: BaseException) -> bool:
    """Whether the `raise` statement for this exception is in an SDK."""
    frames = frames_of(error.__traceback__)
    module = frames[-1].f_globals.get("__name__") if frames else None
    return str(module).partition(".")[0] in _SDK_PACKAGES


def unwrapped(error: BaseException) -> BaseException:
    """Return the exception that an SDK has wrapped in its own, or else the same exception."""
    seen: set[int] = set()  # Causes can form a loop.
    while error.__cause__ is not None and id(error) not in seen and is_raised_by_sdk(error):
        seen.add(id(error))
        error = error.__cause__
    return error
