"""The agent on every `logging` record."""

import logging

from agent_telemetry import AgentFilter

logging.basicConfig(
    level=logging.INFO,
    format="%(levelname)s %(message)s agent=%(ai_agent_name)s version=%(ai_agent_version)s "
    "mode=%(ai_agent_mode)s confidence=%(ai_agent_confidence)s operator=%(ai_agent_operator)s",
)
logging.getLogger().addFilter(AgentFilter())

logging.getLogger("my_cli.deploy").info("deployed")
