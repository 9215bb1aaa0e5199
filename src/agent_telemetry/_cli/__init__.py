"""The `agent-telemetry` command."""
