"""`import agent_telemetry.auto`, on `logging` and structlog.

The import changes its whole process, so each test runs a program of its own.
"""

import json
import sys
import sysconfig
import textwrap
import venv
from pathlib import Path

import pytest
from support import BIN, CLAUDE, CLAUDE_FIELDS, not_on_windows, python, run

import agent_telemetry

AUTO = "import agent_telemetry.auto\n"
slow = not_on_windows("Wine starts these programs slowly")

LOGGING = f"""
import io, json, logging, logging.config, logging.handlers, sys
import agent_telemetry as at
OURS = {CLAUDE_FIELDS!r}
CODEX = at.detect({{"AI_AGENT": "codex"}}, ancestors=[])
THEIRS = at.log_fields(detection=CODEX)
child = logging.getLogger("shop.cart")

def keys(mapping):
    return {{key: value for key, value in mapping.items() if key.startswith("ai_agent_")}}

class Keep(logging.Handler):
    def emit(self, record):
        self.record, self.line = record, self.format(record)

kept = Keep()

def on_record(log=child, **options):
    logging.root.handlers, kept.record = [kept], None
    log.warning("paid", **options)
    return keys(vars(kept.record))
"""
STRUCTLOG = """
import structlog
from structlog import processors as p, stdlib
from agent_telemetry.structlog import AgentProcessor
JSON, Formatter = p.JSONRenderer(), stdlib.ProcessorFormatter

def wrapped(*chain):
    return structlog.wrap_logger(structlog.ReturnLogger(), list(chain))

def on_event(log, **options):
    return keys(json.loads(log.warning("paid", **options)))

def through_logging(*chain, last=Formatter.wrap_for_formatter):
    return structlog.wrap_logger(child, [*chain, last], wrapper_class=stdlib.BoundLogger)

def format_with(*chain, **options):
    chain = [*chain, Formatter.remove_processors_meta, JSON]
    kept.setFormatter(Formatter(processors=chain, **options))

def on_line(log, **options):
    on_record(log, **options)
    return keys(json.loads(kept.line))
"""


def program(*parts, **options):
    """What a program prints under Claude Code. The program's own assertions must hold."""
    return python("\n".join(map(textwrap.dedent, parts)), env=CLAUDE, **options)


def test_records_are_labelled_however_logging_is_configured():
    code = """
        FORMAT = "%(message)s %(ai_agent_name)s"
        logging.basicConfig(format=FORMAT, stream=sys.stdout)
        child.warning("basic")
        logging.basicConfig(format=FORMAT, stream=sys.stdout, force=True)
        logging.warning("forced")
        handler = {"class": "logging.StreamHandler", "stream": sys.stdout, "formatter": "f"}
        logging.config.dictConfig({
            "version": 1, "formatters": {"f": {"format": FORMAT}}, "handlers": {"h": handler},
            "root": {"handlers": ["h"]},
        })
        logging.getLogger("new").warning("dict")
        logging.config.fileConfig(io.StringIO("\\n".join([
            "[loggers]", "keys=root", "[handlers]", "keys=h", "[formatters]", "keys=f",
            "[logger_root]", "handlers=h", "[formatter_f]", f"format={FORMAT}",
            "[handler_h]", "class=StreamHandler", "formatter=f", "args=(sys.stdout,)",
        ])))
        logging.getLogger("newer").warning("file")
        logging.root.addFilter(at.AgentFilter(detection=CODEX))
        logging.root.filters.clear()
        logging.warning("cleared")
        assert on_record(logging.root) == OURS
        assert not {"structlog", "opentelemetry"} & set(sys.modules)
    """
    steps = ["basic", "forced", "dict", "file", "cleared"]
    assert program(AUTO, LOGGING, code).splitlines() == [f"{step} claude-code" for step in steps]


@slow
def test_djangos_settings():
    pytest.importorskip("django")
    code = """
        import django, django.conf, logging
        handler = {"class": "logging.StreamHandler", "stream": "ext://sys.stdout", "formatter": "f"}
        django.conf.settings.configure(LOGGING={
            "version": 1, "formatters": {"f": {"format": "%(ai_agent_name)s"}},
            "handlers": {"h": handler}, "loggers": {"django": {"handlers": ["h"]}},
        })
        django.setup()
        logging.getLogger("django.db").warning("slow")
    """
    assert program(AUTO, code) == "claude-code"


def test_a_value_that_the_program_sets_on_a_record_wins():
    code = """
        MINE = OURS | {"ai_agent_name": "mine"}
        assert on_record(extra={"ai_agent_name": "mine"}) == MINE
        for owner in (logging.root, child, kept):
            owner.addFilter(at.AgentFilter(detection=CODEX))
            assert on_record() == THEIRS, owner
            assert on_record(extra={"ai_agent_name": "mine"}) == THEIRS | {"ai_agent_name": "mine"}
            owner.filters.clear()
            assert on_record() == OURS

        def factory(*arguments, **options):
            record = logging.LogRecord(*arguments, **options)
            record.ai_agent_name = "mine"
            return record

        logging.setLogRecordFactory(factory)
        assert on_record() == MINE
    """
    program(AUTO, LOGGING, code)


@pytest.mark.parametrize("place", ["first", "last"])
def test_events_are_labelled_however_structlog_is_configured(place):
    before = """
        structlog.configure([JSON], logger_factory=structlog.ReturnLoggerFactory())
        structlog.configure(cache_logger_on_first_use=True)
        cached, bound = structlog.get_logger(), wrapped(JSON).bind(a=1)
        cached.info("fills the cache")
    """
    after = """
        assert on_event(cached) == on_event(bound) == on_event(structlog.get_logger()) == OURS
        assert structlog.get_config()["processors"] == [JSON]
        assert structlog.get_context(bound) == {"a": 1}
        structlog.configure([p.KeyValueRenderer()])
        assert "ai_agent_name='claude-code'" in structlog.get_logger().info("paid")

        from agent_telemetry.testing import override
        with override(agent="codex"):
            assert on_event(cached)["ai_agent_name"] == on_record()["ai_agent_name"] == "codex"
        assert on_event(cached) == on_record() == OURS

        structlog.reset_defaults()
        structlog.get_logger().info("unconfigured")
    """
    set_up = [LOGGING, STRUCTLOG, before]
    line = program(*([AUTO, *set_up] if place == "first" else [*set_up, AUTO]), after)
    assert "unconfigured" in line
    assert "claude-code" in line


def test_chains_of_every_shape():
    code = """
        import asyncio
        from structlog.testing import CapturingLogger, LogCapture, capture_logs

        assert on_event(wrapped(lambda _, __, event: json.dumps(event))) == OURS
        assert on_event(wrapped(JSON, lambda _, __, line: line + " ")) == OURS
        assert on_event(wrapped(type("Mine", (p.JSONRenderer,), {})(), lambda *a: a[2])) == OURS
        assert on_event(wrapped(lambda *a: json.dumps(a[2]), lambda *a: a[2])) == {}
        assert wrapped().info("paid") == ((), {"event": "paid"})

        def drop(*_):
            raise structlog.DropEvent
        assert wrapped(drop, JSON).info("paid") is None

        sink = CapturingLogger()
        log = structlog.wrap_logger(sink, [JSON], wrapper_class=stdlib.AsyncBoundLogger)
        async def main():
            await log.info("paid")
            if hasattr(stdlib.BoundLogger, "ainfo"):
                await structlog.wrap_logger(sink, [JSON]).ainfo("paid")
        asyncio.run(main())
        assert sink.calls and all(keys(json.loads(call.args[0])) == OURS for call in sink.calls)

        capture = LogCapture()
        wrapped(p.add_log_level, capture).info("paid")
        with capture_logs() as entries:
            structlog.get_logger().info("paid")
        assert entries == [{"event": "paid", "log_level": "info"}]
        assert capture.entries == [entries[0] | {"level": "info"}]
    """
    program(AUTO, LOGGING, STRUCTLOG, code)


def test_a_value_that_the_program_sets_on_an_event_wins():
    code = """
        from structlog.contextvars import bound_contextvars, merge_contextvars
        MINE, fixed = OURS | {"ai_agent_name": "mine"}, AgentProcessor(detection=CODEX)
        assert on_event(wrapped(JSON), ai_agent_name="mine") == MINE
        assert on_event(wrapped(JSON).bind(ai_agent_name="mine")) == MINE
        with bound_contextvars(ai_agent_name="mine"):
            assert on_event(wrapped(merge_contextvars, JSON)) == MINE
        assert on_event(wrapped(fixed, p.add_log_level, JSON)) == THEIRS
        assert on_event(wrapped(p.add_log_level, fixed, JSON)) == THEIRS
        assert keys(wrapped(p.add_log_level, fixed).info("paid")[1]) == THEIRS

        as_extra = through_logging(last=stdlib.render_to_log_kwargs)
        assert on_record(as_extra) == OURS
        assert on_record(as_extra, ai_agent_name="mine") == MINE

        own, adder = through_logging(), stdlib.ExtraAdder()
        for chain in ([fixed], [adder, fixed], [fixed, adder]):
            format_with(*chain)
            assert on_line(own) == on_line(child) == THEIRS, chain
            format_with(foreign_pre_chain=chain)
            assert on_line(through_logging(fixed)) == on_line(child) == THEIRS, chain
        for chain in ([], [adder]):
            format_with(*chain)
            assert on_line(own) == on_line(child) == OURS
            assert on_line(own, ai_agent_name="mine") == MINE
            assert on_line(child, extra={"ai_agent_name": "mine"}) == MINE
            for owner in (logging.root, kept):
                owner.addFilter(at.AgentFilter(detection=CODEX))
                assert on_line(own) == on_line(child) == on_record(as_extra) == THEIRS, owner
                owner.filters.clear()
    """
    program(AUTO, LOGGING, STRUCTLOG, code)


def test_a_formatter_shows_the_agent_of_the_moment_and_process_that_logged():
    code = """
        import queue
        from agent_telemetry.testing import override

        class Unformatted(logging.handlers.QueueHandler):
            def prepare(self, record):
                return record

        format_with()
        listener = logging.handlers.QueueListener(queue.Queue(), kept)
        logging.root.handlers = [Unformatted(listener.queue)]
        for log in (child, through_logging()):
            with override(agent="codex"):
                log.warning("paid")
            listener.start()
            listener.stop()
            assert json.loads(kept.line)["ai_agent_name"] == "codex"

        for sent in ({}, THEIRS):
            kept.handle(logging.makeLogRecord({"msg": "paid", "process": -1, **sent}))
            assert keys(json.loads(kept.line)) == sent

        kept.setFormatter(Formatter(JSON, fmt="%(ai_agent_name)s %(message)s"))
        on_record()
        name, line = kept.line.split(" ", 1)
        assert (name, keys(json.loads(line))) == ("claude-code", OURS)
        assert len(kept.formatter.processors) == 2
    """
    program(AUTO, LOGGING, STRUCTLOG, code)


def test_call_sites_stacks_and_tracebacks_are_the_same_as_without_us():
    code = """
        where = [p.CallsiteParameter[name] for name in ("PATHNAME", "FUNC_NAME", "LINENO")]
        chain = [p.CallsiteParameterAdder(where), p.StackInfoRenderer(), p.format_exc_info]

        def pay():
            try:
                1 / 0
            except ZeroDivisionError:
                print(wrapped(*chain, JSON).error("failed", stack_info=True, exc_info=True))
                logging.root.handlers = [kept]
                for log, late in [(child, chain), (through_logging(*chain), [])]:
                    format_with(*late)
                    log.error("failed", stack_info=True, exc_info=True)
                    print(kept.line)
                format_with(chain[0])
                through_logging().error("failed")
                print(kept.line)
        pay()
    """
    labelled, plain = (
        [*map(json.loads, program(first, LOGGING, STRUCTLOG, code).splitlines())]
        for first in (AUTO, "pass\n")
    )
    assert labelled == [event | CLAUDE_FIELDS for event in plain]
    # Inside a formatter, structlog takes the handler for the call site of its own events.
    assert [event["func_name"] for event in labelled] == ["pay", "pay", "pay", "emit"]


def test_importing_again_adds_no_hook():
    code = """
        import importlib
        def hooks():
            methods = [structlog.BoundLoggerBase._process_event, Formatter.format]
            return [*sys.meta_path, logging.Logger.makeRecord, *methods]
        before = hooks()
        importlib.reload(agent_telemetry.auto)
        assert hooks() == before
        assert on_record() == on_event(wrapped(JSON)) == OURS

        for name in [name for name in sys.modules if name.startswith("agent_telemetry")]:
            del sys.modules[name]
        import agent_telemetry.auto
        assert hooks()[-3:] == before[-3:]
        assert on_record() == on_event(wrapped(JSON)) == OURS
    """
    program(AUTO, LOGGING, STRUCTLOG, code)


@pytest.mark.parametrize("name", ["_process_event", "_processors"])
def test_nothing_is_labelled_or_broken_if_structlog_renames_a_private_name(name, tmp_path):
    source = Path(pytest.importorskip("structlog").__file__).parent
    (tmp_path / "structlog").mkdir()
    for file in source.glob("*.py"):
        text = file.read_text("utf-8").replace(f".{name}", ".moved").replace(f" {name}(", " moved(")
        (tmp_path / "structlog" / file.name).write_text(text, "utf-8")
    line = program(AUTO, LOGGING, STRUCTLOG, "print(wrapped(JSON).info('paid'))", cwd=tmp_path)
    assert json.loads(line) == {"event": "paid"}


WORK = """
import logging, sys, structlog

def work():
    record = logging.root.makeRecord("shop", 20, "", 0, "paid", (), None)
    log = structlog.wrap_logger(structlog.ReturnLogger(), [lambda *a: a[2]["ai_agent_name"]])
    print("LABELS", record.ai_agent_name, log.info("paid"), file=sys.__stdout__)
"""
LABELS = "LABELS claude-code claude-code"
SPAWN = """
if __name__ == "__main__":
    import multiprocessing
    worker = multiprocessing.get_context("spawn").Process(target=work)
    worker.start()
    worker.join()
"""


def test_a_spawned_worker_is_labelled(tmp_path):
    (tmp_path / "shop.py").write_text(AUTO + WORK + SPAWN)
    assert run(sys.executable, tmp_path / "shop.py", env=CLAUDE).stdout.strip() == LABELS


@pytest.fixture(scope="module")
def python_with_pth(tmp_path_factory):
    """The Python of a new environment that sees our packages, and has the team's `.pth` file."""
    folder = tmp_path_factory.mktemp("pth")
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/*/site-packages")
    paths = [Path(agent_telemetry.__file__).parent.parent, sysconfig.get_path("purelib")]
    (site / "packages.pth").write_text("\n".join(map(str, paths)))
    (site / "zz_agent.pth").write_text(AUTO)
    return folder / "bin" / "python"


@slow
def test_a_pth_file_reaches_a_spawned_worker(python_with_pth, tmp_path):
    (tmp_path / "shop.py").write_text(WORK + SPAWN)
    done = run(python_with_pth, tmp_path / "shop.py", env=CLAUDE)
    assert (done.stdout.strip(), done.stderr) == (LABELS, "")


@slow
def test_a_pth_file_under_pytest(python_with_pth, tmp_path):
    test = """
        def test_shop(caplog):
            work()
            logging.getLogger("shop").warning("paid")
            assert caplog.record_tuples == [("shop", logging.WARNING, "paid")]
            assert "claude" not in caplog.text
            with structlog.testing.capture_logs() as entries:
                structlog.get_logger().info("paid")
            assert entries == [{"event": "paid", "log_level": "info"}]
    """
    (tmp_path / "test_shop.py").write_text(WORK + textwrap.dedent(test))
    env = CLAUDE | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    assert LABELS in run(python_with_pth, "-m", "pytest", "-sWerror", cwd=tmp_path, env=env).stdout


@slow
def test_a_pth_file_under_celery(python_with_pth):
    pytest.importorskip("celery")
    code = """
        import celery, os
        app = celery.Celery(broker="memory://")
        app.conf.worker_task_log_format = "%(message)s %(ai_agent_name)s"

        @app.task(name="pay")
        def pay():
            work()
            celery.utils.log.get_task_logger("shop").warning("paid")
            os._exit(0)

        pay.delay()
        app.worker_main(["worker", "--pool=solo", "--without-mingle", "--without-gossip"])
    """
    done = run(python_with_pth, "-c", WORK + textwrap.dedent(code), env=CLAUDE)
    assert LABELS in done.stdout
    assert "paid claude-code" in done.stderr


@slow
def test_a_pth_file_under_opentelemetry_instrument(python_with_pth):
    pytest.importorskip("opentelemetry.distro")
    env = {f"OTEL_{signal}_EXPORTER": "none" for signal in ("TRACES", "METRICS", "LOGS")}
    env |= CLAUDE | {"OTEL_PYTHON_DISABLED_INSTRUMENTATIONS": "django"}
    done = run(BIN / "opentelemetry-instrument", python_with_pth, "-c", f"{WORK}work()", env=env)
    assert (done.stdout.strip(), done.stderr) == (LABELS, "")
