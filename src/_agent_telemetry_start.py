"""What `opentelemetry-instrument` calls, in every program that has agent-telemetry installed.

It lies outside the package, since importing that detects, and a program that has not set
AGENT_TELEMETRY_CALLERS must not pay for it.
"""

import os
import sys
from contextlib import suppress


def start() -> None:
    """Never raises, since that would stop the entry points that come after ours."""
    if not _is_set("AGENT_TELEMETRY_CALLERS"):
        return
    try:
        from agent_telemetry._no_code.start import start_all

        start_all()
    except Exception as fault:  # The package did not load, so its own guard cannot tell of it.
        if _is_set("AGENT_TELEMETRY_DEBUG"):
            with suppress(Exception):
                sys.stderr.write(f"agent-telemetry: starting: {type(fault).__name__}\n")


def _is_set(name: str) -> bool:
    """As `agent_telemetry._text.is_set` reads a flag."""
    return os.environ.get(name, "").strip().lower() not in ("", "0", "false", "no", "off")
