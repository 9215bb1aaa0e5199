"""A record that is labelled after its log call has returned never gets a wrong caller."""

import io
import logging
import queue
from logging.handlers import MemoryHandler, QueueHandler, QueueListener

import pytest
from structlog.stdlib import ProcessorFormatter

from agent_telemetry import AgentFilter
from agent_telemetry.http import Caller, bind_caller
from agent_telemetry.structlog import AgentProcessor

CODEX, GOOSE = Caller("codex", "agent"), Caller("goose", "agent")


@pytest.fixture(params=["filter", "processor"])
def handler(request):
    handler = logging.StreamHandler(io.StringIO())
    if request.param == "filter":
        handler.addFilter(AgentFilter(caller=True))
        handler.setFormatter(logging.Formatter("%(ai_agent_name)s %(ai_agent_caller_name)s"))
    else:
        render = "{ai_agent_name} {ai_agent_caller_name}".format_map
        handler.setFormatter(
            ProcessorFormatter(
                foreign_pre_chain=[AgentProcessor(caller=True)],
                processors=[lambda logger, method, event: render(event)],
            )
        )
    return handler


def log_for_codex(handler):
    logger = logging.Logger("app")
    logger.addHandler(handler)
    with bind_caller(CODEX):
        logger.warning("in a request")


def test_a_record_that_nothing_holds(handler):
    log_for_codex(handler)
    assert handler.stream.getvalue() == "claude-code codex\n"


@pytest.mark.parametrize(("on_root", "caller"), [(False, "unknown"), (True, "codex")])
def test_a_queue_listener(handler, on_root, caller):
    if on_root:
        logging.root.addFilter(AgentFilter(caller=True))
    records = queue.Queue()
    listener = QueueListener(records, handler)
    listener.start()
    log_for_codex(QueueHandler(records))
    listener.stop()
    assert handler.stream.getvalue() == f"claude-code {caller}\n"


def test_a_buffer_that_another_request_flushes(handler):
    buffer = MemoryHandler(10, target=handler)
    log_for_codex(buffer)
    with bind_caller(GOOSE):
        buffer.close()
    assert handler.stream.getvalue() == "claude-code unknown\n"
