"""Make a test's result the same whoever runs it."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Any

from ._detection import state
from ._records import MODES, OTHER, RANK, Claim, Detection, operator_of
from ._text import is_conversation_id, parse_version

__all__ = ["override"]

_FLAG = (True, False)
_CHOICES: dict[str, tuple[object, ...]] = {
    "mode": (*MODES, None),
    "headless": (*_FLAG, None),
    "confidence": (*RANK, None),
    "source": ("environment", "path", "process", "file", "user-agent", None),
    "operator": ("ci", "agent", "interactive", "unknown"),
    "surface": ("cli", "editor", "desktop", "sdk", "cloud", None),
    "sandboxed": (True, None),
    "network_blocked": (True, None),
    "parent": ("node", "python", "shell", "other"),
    **dict.fromkeys(("corroborated", "ambiguous", "ci", "interactive", "do_not_track"), _FLAG),
}


def override(**fields: Any) -> AbstractContextManager[Detection]:
    """Show an invented Detection to `current()` and the outputs, in the whole process.

    Args:
        **fields: Any of Detection's fields. The rest start blank, or follow from `agent`: its
            confidence is high. `conversation`, 16 hex digits, is what `conversation_id()` gives.

    Returns:
        A block that gives that Detection, and restores everything at its end.

    Raises:
        TypeError: If a field is not known.
        ValueError: If an agent is not known, or a value is not one that its field can have.
    """
    conversation = fields.pop("conversation", None)
    if conversation is not None and not is_conversation_id(conversation):
        del conversation  # The value may be a raw id, and error reporters print locals.
        raise ValueError("conversation must be None or 16 lowercase hex digits")
    return _OverrideBlock(state.Override(_detection_of(fields), conversation))


class _OverrideBlock:
    """The `with` block that `override` returns.

    This is a class because a `contextmanager` also works as a decorator. Decorating a test class
    with such a block would hide the class's tests.
    """

    def __init__(self, override: state.Override) -> None:
        self._override = override

    def __enter__(self) -> Detection:
        state.overrides.append(self._override)
        state.refresh_active()
        return self._override.detection

    def __exit__(self, *_: object) -> None:
        # Find our own entry by identity, since blocks in different threads can end in any order.
        state.overrides.pop([id(each) for each in state.overrides].index(id(self._override)))
        state.refresh_active()


def _detection_of(fields: dict[str, Any]) -> Detection:
    """Check the given fields, and build a Detection with the other fields derived from them."""
    given = Detection(**fields)
    for field, choices in _CHOICES.items():
        if getattr(given, field) not in choices:
            raise ValueError(f"{field} must be one of: {', '.join(map(str, choices))}")
    if given.version is not None and given.version != parse_version(str(given.version)):
        raise ValueError("version must be None or a string of one to three dotted numbers")

    derived: dict[str, Any] = {}
    if given.agent is not None:
        name, confidence = _known_name(given.agent), given.confidence or "high"
        source, signal = given.source or "environment", given.signal or "AGENT_TELEMETRY_AGENT"
        fields = {**fields, "agent": name}
        derived = {
            "vendor": state.registry.entry(name).vendor,
            "confidence": confidence,
            "source": source,
            "signal": signal,
            "stack": () if confidence == "low" else (name,),
            "claims": (Claim(name, confidence, source, signal),),
        }
    found = Detection(**{**derived, **fields})
    operator = operator_of(ci=found.ci, agent=bool(found.stack), interactive=found.interactive)
    return found._replace(
        operator=fields.get("operator", operator),
        stack=tuple(map(_known_name, found.stack)),
        claims=tuple(found.claims),
    )


def _known_name(name: object) -> str:
    """Return the registry's spelling of an agent's name, or raise ValueError with the choices."""
    agent = state.registry.find(name) if isinstance(name, str) else None
    if agent is None and name != OTHER:
        choices = ", ".join(sorted(state.registry.agents))
        raise ValueError(f"agent must be None, other, a registered name, or one of: {choices}")
    return agent.name if agent else OTHER
