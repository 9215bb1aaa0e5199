"""The agent on every structlog event."""

import structlog

from agent_telemetry.structlog import AgentProcessor

structlog.configure(processors=[AgentProcessor(), structlog.processors.JSONRenderer()])

structlog.get_logger().info("deployed")
