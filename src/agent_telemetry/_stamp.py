"""What 0.1.0's pickles of `AgentFilter` and `AgentProcessor` name."""

from typing import Any

from ._outputs.stamping import RecordFields


def Stamp(*options: Any) -> RecordFields:  # noqa: N802
    return RecordFields(options)
