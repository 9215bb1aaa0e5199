import io
import json
import logging
import threading

import pytest
import structlog
from support import CLAUDE_FIELDS

from agent_telemetry import AgentFilter
from agent_telemetry.http import Caller, bind_caller
from agent_telemetry.structlog import AgentProcessor
from agent_telemetry.testing import override


def event(processor, **values):
    chain = [processor, structlog.processors.JSONRenderer()]
    return json.loads(structlog.wrap_logger(structlog.ReturnLogger(), chain).info("hi", **values))


@pytest.fixture
def stdlib():
    logger = logging.Logger("app")
    logger.addHandler(logging.StreamHandler(io.StringIO()))
    return logger


def last_line(logger):
    return logger.handlers[0].stream.getvalue().splitlines()[-1]


def test_every_thread_gets_the_fields():
    events, processor = [], AgentProcessor()
    thread = threading.Thread(target=lambda: events.append(event(processor)))
    thread.start()
    thread.join()
    assert events == [CLAUDE_FIELDS | {"event": "hi"}]


def test_the_callers_value_wins_and_the_rest_follows_current():
    processor = AgentProcessor(fields=["name", "mode"])
    event(processor)
    with override(agent="codex"):
        got = event(processor, ai_agent_mode="mine")
    assert got == {"event": "hi", "ai_agent_name": "codex", "ai_agent_mode": "mine"}


def test_caller_fields():
    processor = AgentProcessor(caller=True, fields=[])
    with bind_caller(Caller("codex", "ci")):
        assert list(event(processor).values()) == ["codex", "ci", "hi"]
    assert list(event(processor).values()) == ["none", "none", "hi"]


def test_with_processor_formatter(stdlib):
    formatter = structlog.stdlib.ProcessorFormatter
    renderers = [formatter.remove_processors_meta, structlog.processors.JSONRenderer()]
    stdlib.handlers[0].setFormatter(
        formatter(foreign_pre_chain=[AgentProcessor()], processors=renderers)
    )
    own = structlog.wrap_logger(stdlib, [AgentProcessor(), formatter.wrap_for_formatter])
    for logger in (own, stdlib):
        logger.info("hi")
        assert json.loads(last_line(stdlib)) == CLAUDE_FIELDS | {"event": "hi"}

    sent = {"name": "app", "levelno": 20, "levelname": "INFO", "ai_agent_name": "codex"}
    stdlib.handle(logging.makeLogRecord(sent | {"process": -1}))
    received = json.loads(last_line(stdlib))
    assert (received["ai_agent_name"], received["ai_agent_version"]) == ("codex", "unknown")


def test_beside_the_filter_with_render_to_log_kwargs(stdlib):
    logging.root.addFilter(AgentFilter())
    stdlib.handlers[0].setFormatter(logging.Formatter("%(message)s %(ai_agent_name)s"))
    chain = [AgentProcessor(), structlog.stdlib.render_to_log_kwargs]
    structlog.wrap_logger(stdlib, chain).info("hi")
    assert last_line(stdlib) == "hi claude-code"
