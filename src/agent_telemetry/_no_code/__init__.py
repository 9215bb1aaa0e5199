"""With no change to the code: what AGENT_TELEMETRY_CALLERS sets up, as a program starts."""
