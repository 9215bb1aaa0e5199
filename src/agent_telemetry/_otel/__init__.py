"""What is behind `agent_telemetry.otel`."""
