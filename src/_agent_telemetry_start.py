"""The entry point that `opentelemetry-instrument` calls wherever agent-telemetry is installed.

This module lies outside the package, because importing the package runs detection. A program that
has not set AGENT_TELEMETRY_CALLERS must not pay for that.
"""

import os
import sys
from contextlib import suppress


def start() -> None:
    """Install our patches if AGENT_TELEMETRY_CALLERS is set.

    This function never raises, because an exception would stop the entry points after ours.
    """
    if not _is_set("AGENT_TELEMETRY_CALLERS"):
        return
    try:
        from agent_telemetry._no_code.start import start_all

        start_all()
    except Exception as error:  # The package did not load, so its own guard cannot report this.
        if _is_set("AGENT_TELEMETRY_DEBUG"):
            with suppress(Exception):
                sys.stderr.write(f"agent-telemetry: starting: {type(error).__name__}\n")


def _is_set(name: str) -> bool:
    """Tell whether an environment flag is on, by the rule of `agent_telemetry._text.is_set`."""
    return os.environ.get(name, "").strip().lower() not in ("", "0", "false", "no", "off")
