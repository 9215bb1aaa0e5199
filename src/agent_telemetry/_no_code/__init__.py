"""The patches that AGENT_TELEMETRY_CALLERS turns on under `opentelemetry-instrument`."""
