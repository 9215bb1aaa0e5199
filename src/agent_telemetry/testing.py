"""Make a test's result the same whoever runs it."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Any

from . import _state
from ._callers.caller import is_conversation_id
from ._override import OverrideBlock, detection_of
from ._records import Detection

__all__ = ["override"]

_Override = _OverrideBlock = OverrideBlock  # Its names in the pickles of 0.1.0 and 0.2.0.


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
        del conversation  # It may be a raw id, and error reporters print a traceback's locals.
        raise ValueError("conversation must be None or 16 lowercase hex digits")
    return OverrideBlock(_state.Override(detection_of(fields), conversation))
