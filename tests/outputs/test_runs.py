"""`track_run` and `trace_run`, and that the program ends as it would without them."""

import dataclasses
import json
import os
import signal
import subprocess
import sys

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from support import CLAUDE, CLAUDE_FIELDS, clean_env, needs_fork, not_on_windows, python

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


@pytest.mark.parametrize("failure", [OSError(), SystemExit(9)], ids=repr)
def test_an_exception_passes_untouched_though_the_sink_fails(spans, failure):
    def emit(event):
        raise failure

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
        (lambda: at.track_run("a", emit=print)(print), TypeError, "not callable"),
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
