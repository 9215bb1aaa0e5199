"""What is behind `agent_telemetry.mcp`. It imports nothing of an SDK until given its server."""
