import contextlib
import json
import logging
import logging.config
import logging.handlers
import multiprocessing
import os
import pickle
import queue
import socket
import sys

import ecs_logging
import pytest
from support import CLAUDE_FIELDS, python, run

import agent_telemetry as at
from agent_telemetry._labels import log_keys
from agent_telemetry.logging import AgentFilter
from agent_telemetry.testing import override


def ours(record):
    return {key: value for key, value in vars(record).items() if "agent" in key}


@pytest.fixture
def logger(request):
    logger = logging.getLogger(f"app.{request.node.name}")
    logger.propagate = False
    logger.handlers = [logging.handlers.BufferingHandler(1000)]
    return logger


def emit(logger, **options):
    logger.warning("hello", **options)
    return logger.handlers[0].buffer[-1]


def test_the_root_filter_reaches_a_child_that_does_not_propagate(logger):
    before = set(vars(emit(logger)))
    logging.getLogger().addFilter(at.AgentFilter())
    logging.getLogger().addFilter(lambda record: True)
    record = emit(logger)
    assert ours(record) == CLAUDE_FIELDS
    assert set(vars(record)) - before == set(CLAUDE_FIELDS)


def test_the_root_filter_outlives_a_later_dict_config_and_reaches_its_handlers():
    code = """
        import logging.config, agent_telemetry
        logging.root.addFilter(agent_telemetry.AgentFilter())
        logging.config.dictConfig({
            "version": 1,
            "formatters": {"f": {"format": "{ai_agent_name}", "style": "{"}},
            "handlers": {"h": {
                "class": "logging.StreamHandler", "stream": "ext://sys.stdout", "formatter": "f"
            }},
            "root": {"handlers": ["h"]},
        })
        logging.getLogger("child").warning("hello")
    """
    assert python(code, env={"AI_AGENT": "codex"}) == "codex"


def test_an_override_that_begins_while_the_values_are_made_does_not_outlast_its_block(
    logger, monkeypatch
):
    with contextlib.ExitStack() as other_thread:

        def interrupted(*arguments):
            monkeypatch.setattr(log_keys, "log_values", log_values)
            other_thread.enter_context(override(agent="codex"))
            return log_values(*arguments)

        log_values = log_keys.log_values
        monkeypatch.setattr(log_keys, "log_values", interrupted)
        logger.addFilter(AgentFilter())
    assert ours(emit(logger)) == CLAUDE_FIELDS


def test_removing_the_filter_stops_the_stamping(logger):
    logging.root.addFilter(agent_filter := AgentFilter())
    logging.root.removeFilter(agent_filter)
    assert ours(emit(logger)) == {}


@pytest.mark.parametrize("patch_logging", [True, False])
def test_on_a_handler_or_a_named_logger_it_is_scoped(logger, patch_logging):
    other = logger.getChild("other")
    logger.addFilter(AgentFilter(patch_logging=patch_logging))
    other.warning("hello")
    assert ours(logger.handlers[0].buffer[-1]) == {}
    assert ours(emit(logger)) == CLAUDE_FIELDS
    logger.handlers[0].addFilter(AgentFilter(patch_logging=patch_logging))
    other.warning("hello")
    assert ours(logger.handlers[0].buffer[-1]) == CLAUDE_FIELDS


def test_without_patching_nothing_global_changes(logger):
    before = logging.Logger.makeRecord
    logging.root.addFilter(AgentFilter(patch_logging=False))
    assert logging.Logger.makeRecord is before
    AgentFilter()
    assert ours(emit(logger)) == {}


def test_piled_up_filters_give_the_keys_of_all_through_one_wrapper():
    code = """
        import logging, logging.config
        class Show(logging.Handler):
            def emit(self, record):
                print([key for key in vars(record) if key.endswith("_name")])
        wrappers = set()
        for prefix in "a_", "b_", "c_":
            logging.config.dictConfig({
                "version": 1,
                "filters": {"agent": {"()": "agent_telemetry.AgentFilter", "prefix": prefix}},
                "handlers": {"show": {"()": Show}},
                "root": {"filters": ["agent"], "handlers": ["show"]},
            })
            wrappers.add(logging.Logger.makeRecord)
        logging.warning("on the root")
        logging.getLogger("child").warning("on a child")
        print(len(wrappers))
    """
    assert python(code).splitlines() == [*["['a_name', 'b_name', 'c_name']"] * 2, "1"]


@pytest.mark.parametrize("on_root", [True, False])
def test_the_newest_root_filter_decides_a_shared_key(logger, on_root, monkeypatch):
    if on_root:
        monkeypatch.setattr(logging.root, "handlers", logger.handlers)
        logger = logging.root
    logging.root.addFilter(AgentFilter(caller=True))
    logging.root.addFilter(newest := AgentFilter(fields=["name"], detection=at.Detection()))
    older = CLAUDE_FIELDS | {"ai_agent_caller_name": "none", "ai_agent_caller_operator": "none"}
    assert ours(emit(logger)) == older | {"ai_agent_name": "none"}
    logging.root.removeFilter(newest)
    assert ours(emit(logger)) == older


def test_the_work_of_a_root_call_grows_no_faster_than_the_filters(monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [logging.NullHandler()])

    def calls_with(count):
        logging.root.filters[:] = [AgentFilter() for _ in range(count)]
        logging.warning("first")
        events = []
        sys.setprofile(lambda *event: events.append(event))
        logging.warning("second")
        sys.setprofile(None)
        return len(events)

    assert calls_with(300) <= 10 * calls_with(30)


def test_our_own_records_stay_ours_after_logging_is_reloaded():
    code = """
        import importlib, logging, sys, time
        from agent_telemetry import AgentFilter
        while logging.makeLogRecord({}).relativeCreated < 10:
            time.sleep(0.01)
        importlib.reload(logging)
        logging.basicConfig(stream=sys.stdout, format="%(ai_agent_name)s %(root_name)s")
        logging.root.handlers[0].addFilter(AgentFilter(patch_logging=False))
        logging.root.addFilter(AgentFilter(prefix="root_"))
        logging.getLogger("app").warning("hello")
    """
    assert python(code, env={"AI_AGENT": "codex"}) == "codex codex"


def test_the_callers_value_wins(logger):
    logging.root.addFilter(AgentFilter())
    logger.handlers[0].addFilter(AgentFilter())
    mine = {"ai_agent_name": "mine"}
    assert ours(emit(logger, extra=mine)) == CLAUDE_FIELDS | mine


def test_another_record_factory_changes_nothing(logger):
    logging.root.addFilter(AgentFilter())
    factory = logging.getLogRecordFactory()
    logging.setLogRecordFactory(lambda *args, **kwargs: logging.LogRecord(*args, **kwargs))
    during = emit(logger)
    logging.setLogRecordFactory(factory)
    assert ours(during) == ours(emit(logger)) == CLAUDE_FIELDS


@pytest.mark.parametrize("options", [{}, {"caller": True}])
@pytest.mark.parametrize("owner", [logging, logging.Logger], ids=["factory", "makeRecord"])
def test_a_key_that_the_host_set_on_a_new_record_wins(logger, monkeypatch, owner, options):
    name = "_logRecordFactory" if owner is logging else "makeRecord"
    make = getattr(owner, name)

    def hosts(*arguments):
        record = make(*arguments)
        record.ai_agent_name = "the host's"
        return record

    monkeypatch.setattr(owner, name, hosts)
    logging.root.addFilter(AgentFilter(**options))
    assert ours(emit(logger)).items() >= (CLAUDE_FIELDS | {"ai_agent_name": "the host's"}).items()


def test_a_record_that_this_process_backdates_keeps_our_identity(logger):
    logger.handlers[0].addFilter(AgentFilter(patch_logging=False))
    record = logger.makeRecord("app", logging.ERROR, "", 0, "an hour ago", (), None)
    record.created -= 3600
    logger.handle(record)
    assert ours(record) == CLAUDE_FIELDS


@pytest.mark.parametrize(
    "difference",
    [
        {"process": os.getpid() + 1},
        {"relativeCreated": 1e9},
        {"relativeCreated": -1e9},
        {"created": 1.0, "thread": 1},
    ],
    ids=["another pid", "an older process", "a younger process", "another clock and thread"],
)
def test_another_processs_record_never_takes_our_identity(logger, difference):
    bare = logging.makeLogRecord(vars(emit(logger)) | difference)
    named = logging.makeLogRecord(vars(bare) | {"ai_agent_name": "codex"})
    logging.root.addFilter(AgentFilter())
    logger.handle(bare)
    assert ours(bare) == {}
    logger.handlers[0].addFilter(AgentFilter())
    logger.handle(bare)
    logger.handle(named)
    assert ours(bare) == dict.fromkeys(CLAUDE_FIELDS, "unknown")
    assert ours(named) == ours(bare) | {"ai_agent_name": "codex"}


def test_a_queued_record_pickles_without_us(logger):
    logging.root.addFilter(AgentFilter(caller=True))
    logger.addHandler(logging.handlers.QueueHandler(records := queue.Queue()))
    emit(logger)
    data = pickle.dumps(records.get())
    assert b"agent_telemetry" not in data.replace(__file__.encode(), b"")
    assert pickle.loads(data).ai_agent_name == "claude-code"


def test_records_that_come_through_a_socket_keep_their_senders_agent(logger):
    sender = """
        import logging.handlers, agent_telemetry
        logging.root.addHandler(logging.handlers.SocketHandler("127.0.0.1", {port}))
        logging.warning("without a filter")
        logging.root.addFilter(agent_telemetry.AgentFilter())
        logging.warning("with a filter")
    """
    handler = logger.handlers[0]
    handler.addFilter(AgentFilter(patch_logging=False))
    with socket.create_server(("127.0.0.1", 0)) as server:
        python(sender.format(port=server.getsockname()[1]), env={"AI_AGENT": "codex"})
        with server.accept()[0] as connection, connection.makefile("rb") as stream:
            while size := int.from_bytes(stream.read(4), "big"):
                handler.handle(logging.makeLogRecord(pickle.loads(stream.read(size))))
    assert [record.ai_agent_name for record in handler.buffer] == ["unknown", "codex"]


WORKER_POOL = """
import logging.handlers, multiprocessing, sys
from agent_telemetry import AgentFilter

def set_up_worker(queue):
    logging.root.addFilter(AgentFilter())
    logging.root.addHandler(logging.handlers.QueueHandler(queue))

def work():
    logging.getLogger("worker").warning("hello")

if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    queue = context.Queue()
    pool = context.Pool(1, set_up_worker, [queue])
    pool.apply(work)
    print(queue.get().ai_agent_name)
    pool.close()
    pool.join()
"""


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_workers_records_carry_the_agent_through_a_queue(method, tmp_path):
    (program := tmp_path / "program.py").write_text(WORKER_POOL)
    done = run(sys.executable, program, method, env={"AI_AGENT": "codex"})
    assert done.stdout.strip() == "codex"


def test_an_unpickled_filter_stamps_with_its_new_processs_agent():
    code = f"""
        import logging, pickle, sys
        logging.basicConfig(format="%(x_name)s", stream=sys.stdout)
        logging.root.addFilter(pickle.loads({pickle.dumps(AgentFilter(prefix="x_"))!r}))
        logging.getLogger("child").warning("hello")
    """
    assert python(code, env={"AI_AGENT": "codex"}) == "codex"


def test_the_call_site_is_unchanged(logger):
    def site():
        records = emit(logger), emit(logger, stacklevel=2)
        return [(record.funcName, record.lineno) for record in records]

    before = site()
    logging.root.addFilter(AgentFilter())
    assert site() == before


def test_a_handler_filter_covers_a_logger_that_makes_its_own_records():
    class Own(logging.Logger):
        def makeRecord(self, *args):  # noqa: N802
            return logging.LogRecord(*args[:7])

    logger = Own("own")
    logger.addHandler(logging.handlers.BufferingHandler(10))
    logging.root.addFilter(AgentFilter())
    assert ours(emit(logger)) == {}
    logger.handlers[0].addFilter(AgentFilter())
    assert ours(emit(logger)) == CLAUDE_FIELDS


def test_ecs_logging_takes_our_keys(logger):
    logging.root.addFilter(AgentFilter(caller=True))
    line = json.loads(ecs_logging.StdlibFormatter().format(emit(logger)))
    assert line.items() >= CLAUDE_FIELDS.items()


def test_it_follows_current_unless_given_a_detection(logger):
    logging.root.addFilter(AgentFilter())
    logger.addFilter(AgentFilter(prefix="fixed_", detection=at.Detection()))
    with override(agent="codex"):
        record = emit(logger)
    assert (record.ai_agent_name, record.fixed_name) == ("codex", "none")
    assert emit(logger).ai_agent_name == "claude-code"


def test_a_prefix_may_not_hide_a_records_own_attribute():
    with pytest.raises(ValueError, match="'name'"):
        AgentFilter(prefix="")
