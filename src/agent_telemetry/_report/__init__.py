"""Turns recorded events into a report of what to fix. Only `agent-telemetry report` loads it."""
