"""`track_run` and `trace_run`, and that the program ends as it would without them."""

import dataclasses
import functools
import json
import os
import signal
import subprocess
import sys
from unittest import mock

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from support import CLAUDE, CLAUDE_FIELDS, clean_env, needs_fork, not_on_windows, python, run

import agent_telemetry as at
from agent_telemetry.otel import trace_run
from agent_telemetry.testing import override

COMMANDS = ["build", "db", "db migrate", "cache clear"]
TRACKING = """
import json, os, sys, agent_telemetry as at
def emit(event):
    with open("events.jsonl", "a") as file:
        print(json.dumps(event), file=file)
"""


@pytest.fixture(autouse=True)
def arguments(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["my-cli", "build", "CANARY"])


@pytest.fixture
def spans():
    exporter, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    exporter.provider = provider
    exporter.tracing = lambda: trace_run("my-cli", commands=COMMANDS, tracer_provider=provider)
    return exporter


def test_the_two_events():
    events = []
    with at.track_run("my-cli", commands=COMMANDS, emit=events.append):
        assert len(events) == 1
    started, finished = json.loads(json.dumps(events))
    assert started == CLAUDE_FIELDS | {
        "event": "run_started",
        "run_id": finished["run_id"],
        "run_program": "my-cli",
        "run_command": "build",
        "ai_agent_surface": "unknown",
        "ai_agent_headless": "true",
        "ai_agent_conversation": "unknown",
    }
    assert 0 <= finished.pop("run_duration_ms") < 60_000
    assert finished == started | {"event": "run_finished", "run_exit_code": 0, "run_error": "none"}


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("build CANARY", "build"),
        ("db migrate --all", "db migrate"),
        ("db CANARY", "db"),
        ("db CANARY migrate", "db"),
        ("db --url CANARY migrate", "db migrate"),
        ("db --url=CANARY -v migrate", "db migrate"),
        ("cache", "other"),
        ("-v build", "build"),
        ("--config CANARY build", "build"),
        ("--config db build", "other"),  # `--config` may be a flag, or take `db` as its value.
        ("--config CANARY CANARY build", "other"),
        ("--config=x CANARY build", "other"),
        ("-- CANARY", "other"),
        ("- build", "other"),
        ("biuld", "other"),
        ("--config CANARY", "none"),
        ("--help", "none"),
        ("", "none"),
    ],
)
def test_the_command_is_never_an_arguments_text(line, command):
    sys.argv[1:], events = line.split(), []
    for commands in (dict.fromkeys(COMMANDS), ()):
        with at.track_run("my-cli", commands=commands, emit=events.append):
            pass
    assert [event["run_command"] for event in events] == [command, command, "none", "none"]


def test_the_program_may_know_better():
    events = []
    with at.track_run("my-cli", emit=events.append, prefix="by_", fields=["name"]) as run:
        run.command, run.exit_code = "deploy", 3
    told = [events[1][key] for key in ("run_command", "run_exit_code", "by_name")]
    assert told == ["deploy", 3, "claude-code"]


@dataclasses.dataclass(frozen=True)
class FrozenError(Exception):
    secret: str


def test_an_exception_passes_untouched_though_the_sink_fails(spans):
    def emit(event):
        raise OSError

    error = FrozenError("CANARY")
    with pytest.raises(FrozenError) as caught, at.track_run("a", emit=emit), spans.tracing():
        raise error
    assert (caught.value is error, error.__context__, vars(error)) == (
        True,
        None,
        {"secret": "CANARY"},
    )
    (span,) = spans.get_finished_spans()
    assert (span.attributes["error.type"], span.status.is_ok) == ("FrozenError", False)
    assert "CANARY" not in span.to_json()


def test_the_span(spans, monkeypatch):
    monkeypatch.setenv("TRACEPARENT", f"00-{'a' * 32}-{'b' * 16}-01")
    with override(agent="codex", surface="cli", conversation="c" * 16), spans.tracing():
        inside = trace.get_current_span()
    (span,) = spans.get_finished_spans()
    assert (span.name, span.parent.span_id) == ("my-cli", int("b" * 16, 16))
    assert (inside.context, trace.get_current_span()) == (span.context, trace.INVALID_SPAN)
    assert span.status.is_unset
    assert dict(span.attributes) == {
        "process.executable.name": "my-cli",
        "process.pid": os.getpid(),
        "process.exit.code": 0,
        "run.command": "build",
        "ai_agent.name": "codex",
        "ai_agent.confidence": "high",
        "ai_agent.operator": "agent",
        "ai_agent.surface": "cli",
        "ai_agent.conversation": "c" * 16,
    }


def test_an_exit_with_a_message_is_an_error_without_its_text(spans):
    with pytest.raises(SystemExit), spans.tracing():
        sys.exit("CANARY")
    (span,) = spans.get_finished_spans()
    assert (span.attributes["process.exit.code"], span.attributes["error.type"]) == (1, "_OTHER")
    assert "CANARY" not in span.to_json()


def test_do_not_track_silences_both(spans):
    events = []
    with override(agent="codex", do_not_track=True, conversation="c" * 16):
        with at.track_run("my-cli", emit=events.append) as run, spans.tracing():
            run.exit_code = 1
        assert (events, spans.get_finished_spans(), at.conversation_id()) == ([], (), None)


async def async_sink(event):
    pass


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: at.track_run("", emit=print), ValueError, "my-cli"),
        (lambda: at.track_run("a", emit=None), TypeError, "function"),
        (lambda: at.track_run("a", emit=async_sink), TypeError, "async"),
        (lambda: at.track_run("a", emit=print, commands="build"), TypeError, "list"),
        (lambda: at.track_run("a", emit=print, fields=["x"]), ValueError, "conversation"),
        (lambda: at.track_run("a", emit=print)("main"), TypeError, "function"),
        (lambda: at.track_run("a", emit=print, mistakes=1), TypeError, "True or False"),
        (lambda: trace_run("a", commands=[1]), TypeError, "list"),
        (lambda: trace_run("a", tracer_provider="otlp"), TypeError, "TracerProvider"),
    ],
)
def test_wrong_arguments_raise_at_set_up(call, error, message):
    with pytest.raises(error, match=message):
        call()


def finish_of(program, arguments, folder):
    """The run's last event, once the program is seen to end the same with and without us."""
    block = f"with at.track_run('my-cli', commands={COMMANDS}, emit=emit):\n    exec({program!r})"
    bare, tracked = (
        subprocess.run(
            [sys.executable, "-c", TRACKING + code, *arguments.split()],
            env=clean_env(CLAUDE),
            cwd=folder,
            input=b"",
            capture_output=True,
        )
        for code in (f"exec({program!r})", block)
    )
    assert (tracked.returncode, tracked.stdout) == (bare.returncode, bare.stdout)
    assert tracked.stderr.splitlines()[-1:] == bare.stderr.splitlines()[-1:]
    text = (folder / "events.jsonl").read_text()
    assert "CANARY" not in text
    started, finished = map(json.loads, text.splitlines())
    assert (started["event"], finished["event"]) == ("run_started", "run_finished")
    return finished, bare.returncode


def module(name):
    return f"import runpy; runpy.run_module({name!r}, run_name='__main__')"


CLICK = "import click; click.Group(commands=[click.Command('build')])()"
TYPER = (
    "import typer; a = typer.Typer(); [a.command(n)(lambda: None) for n in ('build', 'db')]; a()"
)


@pytest.mark.parametrize(
    ("program", "arguments", "error"),
    [
        ("sys.exit('CANARY')", "", "none"),
        ("sys.exit()", "", "none"),
        ("sys.exit(259)", "", "none"),
        ("sys.exit(True)", "", "none"),
        ("raise ValueError('CANARY')", "", "ValueError"),
        ("import asyncio\nasync def main(): sys.exit(4)\nasyncio.run(main())", "", "none"),
        ("import argparse; argparse.ArgumentParser().parse_args()", "CANARY", "none"),
        *((cli, words, "none") for cli in (CLICK, TYPER) for words in ("build", "build --CANARY")),
        *((module(name), "--help", "none") for name in ("pip", "flask", "django")),
        *((module(name), "CANARY", "none") for name in ("pip", "flask", "django", "hatchling")),
        (module("pytest"), "--CANARY", "none"),
    ],
    ids=lambda value: value[:40],
)
def test_the_exit_code_is_what_the_shell_sees(program, arguments, error, tmp_path):
    finished, status = finish_of(program, arguments, tmp_path)
    assert (finished["run_exit_code"], finished["run_error"]) == (status, error)


@not_on_windows("it sends itself a POSIX signal")
def test_an_interrupt_is_130(tmp_path):
    program = (
        "import signal; signal.signal(2, signal.default_int_handler); signal.raise_signal(2)\n"
    )
    finished, status = finish_of(program, "", tmp_path)
    assert (finished["run_exit_code"], finished["run_error"]) == (130, "KeyboardInterrupt")
    assert status == -signal.SIGINT


def test_a_cancellation_is_130(tmp_path):
    program = "import asyncio\nasync def main(): raise asyncio.CancelledError\nasyncio.run(main())"
    assert finish_of(program, "", tmp_path)[0]["run_exit_code"] == 130


@needs_fork
def test_a_forked_child_does_not_finish_its_parents_run(tmp_path):
    assert finish_of("os.wait() if os.fork() else sys.exit(5)", "", tmp_path)[1] == 0


def test_a_run_without_an_agent_loads_no_costly_module():
    code = """
        import sys
        before = set(sys.modules)
        from agent_telemetry import track_run
        with track_run("a", emit=id):
            print((set(sys.modules) - before) & {"typing", "json", "re", "hashlib", "logging"})
    """
    assert python(code) == "set()"


@pytest.mark.parametrize("moment", ["run_started", "run_finished"])
@pytest.mark.parametrize(
    ("ending", "status"), [("sys.exit(143)", 143), ("raise BaseException", 1)], ids=str
)
def test_a_signal_handler_ends_the_program_in_the_middle_of_emit(moment, ending, status):
    code = f"""
import signal, sys, agent_telemetry as at
def stop(*_): {ending}
signal.signal(signal.SIGTERM, stop)
def emit(event):
    if event["event"] == {moment!r}:
        signal.raise_signal(signal.SIGTERM)
with at.track_run("my-cli", emit=emit):
    pass
print("went on")
"""
    assert run(sys.executable, "-c", code, status=status).stdout == ""


@pytest.mark.parametrize(
    ("own", "ending", "code"),
    [
        (0, OSError(), 1),
        (0, SystemExit(3), 3),
        (0, KeyboardInterrupt(), 130),
        (0, SystemExit(), 0),
        (4, LookupError(), 4),  # The program handles it outside the block, and exits with 4.
    ],
)
def test_a_failure_after_the_programs_own_zero_is_no_success(spans, own, ending, code):
    def program():
        with at.track_run("my-cli", emit=events.append) as tracked, spans.tracing() as traced:
            tracked.exit_code = traced.exit_code = own
            raise ending

    events = []
    with pytest.raises(type(ending)):
        program()
    (span,) = spans.get_finished_spans()
    assert events[1]["run_exit_code"] == span.attributes["process.exit.code"] == code
    assert span.status.is_ok == (code == 0)


WORDS = {"COMP_WORDS": "my-cli bu", "COMP_CWORD": "1"}
ARGCOMPLETE = (
    "import argparse, argcomplete; p = argparse.ArgumentParser();"
    "p.add_subparsers().add_parser('build'); argcomplete.autocomplete(p, output_stream=sys.stdout)"
)


@pytest.mark.parametrize(
    ("file", "program", "env"),
    [
        ("my-cli", CLICK, WORDS | {"_MY_CLI_COMPLETE": "bash_complete"}),
        ("ship.it", CLICK, WORDS | {"_SHIP_IT_COMPLETE": "bash_complete"}),
        ("my-cli", TYPER, WORDS | {"_MY_CLI_COMPLETE": "complete_bash"}),
        ("my-cli", ARGCOMPLETE, {"_ARGCOMPLETE": "1", "COMP_LINE": "a bu", "COMP_POINT": "4"}),
    ],
    ids=["click", "click under another name", "typer", "argcomplete"],
)
def test_tab_completion_is_no_run(file, program, env, tmp_path):
    (tmp_path / file).write_text(f"{TRACKING}with at.track_run('my-cli', emit=emit):\n {program}")
    assert "build" in run(sys.executable, file, cwd=tmp_path, env=env).stdout
    assert not (tmp_path / "events.jsonl").exists()


@pytest.mark.parametrize(("variable", "runs"), [("_MY_CLI_COMPLETE", 0), ("_OTHER_COMPLETE", 1)])
def test_only_this_programs_completion_has_no_span(spans, monkeypatch, variable, runs):
    monkeypatch.setenv(variable, "bash_complete")
    with spans.tracing():
        pass
    assert len(spans.get_finished_spans()) == runs


def test_a_parent_that_is_not_sampled_becomes_a_link(spans, monkeypatch):
    monkeypatch.setenv("TRACEPARENT", f"00-{'a' * 32}-{'b' * 16}-00")
    with spans.tracing():
        spans.provider.get_tracer("host").start_span("own").end()
    own, ours = spans.get_finished_spans()
    assert (own.parent, ours.parent) == (ours.context, None)
    assert [link.context.span_id for link in ours.links] == [int("b" * 16, 16)]
    assert ours.context.trace_id != int("a" * 32, 16)


class AsyncWriter:
    async def __call__(self, event):
        pass


def generating_sink(event):
    yield


@pytest.mark.parametrize(
    "sink",
    [
        functools.partial(async_sink),
        AsyncWriter(),
        functools.partial(AsyncWriter()),
        functools.partial(AsyncWriter().__call__),
        generating_sink,
    ],
)
def test_a_sink_that_would_never_run_is_refused(sink):
    with pytest.raises(TypeError, match="not async or a generator"):
        at.track_run("my-cli", emit=sink)


@pytest.mark.parametrize("sink", [print, functools.partial(print), dict, [].append, mock.Mock()])
def test_a_plain_sink_is_accepted(sink):
    with at.track_run("my-cli", emit=sink) as tracked:
        assert tracked.command == "none"


@pytest.mark.parametrize(
    ("line", "is_help"),
    [
        ("--help", True),
        ("build --help --all", True),
        ("build -h", True),
        ("build -h CANARY", False),
        ("build -- --help", False),
        ("build -- -h", False),
        ("--helpful", False),
        ("", False),
    ],
)
def test_details_say_if_a_run_asked_for_help(spans, line, is_help):
    sys.argv[1:], events = line.split(), []
    with (
        at.track_run("my-cli", emit=events.append, details=True),
        trace_run("my-cli", tracer_provider=spans.provider, details=True),
    ):
        pass
    (span,) = spans.get_finished_spans()
    assert [event["run_help"] for event in events] == [is_help, is_help]
    assert [event.get("run_cause") for event in events] == [None, "none"]
    assert (span.attributes["run.help"], span.attributes["run.cause"]) == (is_help, "none")


def test_finish_ends_a_run_once(spans):
    events = []
    with at.track_run("my-cli", emit=events.append) as tracked, spans.tracing() as traced:
        for each in (tracked, traced):
            each.exit_code = 3
            each.finish()
            each.exit_code = 4
            each.finish()
        assert len(events) == 2
    (span,) = spans.get_finished_spans()
    assert [event.get("run_exit_code") for event in events] == [None, 3]
    assert (span.attributes["process.exit.code"], trace.get_current_span()) == (
        3,
        trace.INVALID_SPAN,
    )


def test_finish_saves_a_run_that_leaves_at_once():
    code = """
        import os, agent_telemetry as at
        from opentelemetry.sdk.trace import TracerProvider, export
        from agent_telemetry.otel import trace_run
        provider = TracerProvider()
        exporter = export.ConsoleSpanExporter(formatter=lambda span: "span")
        provider.add_span_processor(export.BatchSpanProcessor(exporter))
        with at.track_run("a", emit=lambda event: print(event["event"])) as tracked:
            with trace_run("a", tracer_provider=provider) as traced:
                tracked.finish(), traced.finish(), os._exit(0)
    """
    assert python(code).split() == ["run_started", "run_finished", "span"]


def test_each_entry_of_a_block_is_a_run_of_its_own(spans):
    events = []
    tracking = at.track_run("my-cli", emit=events.append, commands=COMMANDS)
    for block in (tracking, spans.tracing()):
        with block as first:
            first.exit_code, first.command = 3, "db"
        with block as outer, block:
            outer.exit_code = 4
            first.finish()
    finishes = [event for event in events if event["event"] == "run_finished"]
    assert [(each["run_command"], each["run_exit_code"]) for each in finishes] == [
        ("db", 3),
        ("build", 0),
        ("build", 4),
    ]
    assert len({each["run_id"] for each in finishes}) == 3
    codes = [span.attributes["process.exit.code"] for span in spans.get_finished_spans()]
    assert codes == [3, 0, 4]
