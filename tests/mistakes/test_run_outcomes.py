"""The keys that `commands=` and `mistakes=True` give a run, in its last event and in its span."""

import argparse
import contextlib
import io
import pickle
import sys

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import agent_telemetry as at
from agent_telemetry._guard import guard
from agent_telemetry.otel import trace_run

FOUR_KEYS = ("outcome", "options", "mistake", "mistake_name")


def parse(run=None):
    parser = argparse.ArgumentParser()
    parser.add_argument("--profile")
    commands = parser.add_subparsers(required=True, dest="command")
    build = commands.add_parser("build")
    build.add_argument("-j", "--jobs", type=int)
    build.add_argument("-f", "--force", action="store_true")
    commands.add_parser("db").add_subparsers().add_parser("migrate")
    parser.parse_args()


def raising(error):
    def program(run):
        raise error

    return program


@pytest.fixture(params=["event", "span"])
def record(request, monkeypatch):
    """Runs a program in a block, and gives the run's keys without their prefix."""

    def record(line, program=parse, **options):
        monkeypatch.setattr(sys, "argv", ["my-cli", *line.split()])
        monkeypatch.setattr(sys, "stdin", io.StringIO())
        events, exporter = [], InMemorySpanExporter()
        if request.param == "event":
            block = at.track_run("my-cli", emit=events.append, **options)
        else:
            provider = TracerProvider(shutdown_on_exit=False)
            provider.add_span_processor(SimpleSpanProcessor(exporter))
            block = trace_run("my-cli", tracer_provider=provider, **options)
        with contextlib.suppress(BaseException), block as run:
            program(run)
        (keys,) = events[1:] or [span.attributes for span in exporter.get_finished_spans()]
        prefix = "run_" if events else "run."
        return {key.removeprefix(prefix): keys[key] for key in keys if key.startswith(prefix)}

    return record


def four(keys):
    return tuple(keys[name] for name in FOUR_KEYS)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("--profile x build -j2 -f -f", ("ok", "--force --jobs --profile", "none", "none")),
        ("build -f --help", ("help", "", "none", "none")),
        ("build -f --json", ("misuse", "", "unknown_option", "--json")),
        ("build -j many", ("misuse", "", "bad_value", "--jobs")),
        ("build -j", ("misuse", "", "missing_value", "--jobs")),
        ("build all", ("misuse", "", "extra_argument", "none")),
        ("deploy", ("misuse", "", "unknown_command", "deploy")),
        ("", ("misuse", "", "missing_command", "none")),
    ],
)
def test_what_the_parser_found(record, line, expected):
    assert four(record(line, mistakes=True)) == expected


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        (raising(ValueError()), ("error", "--force", "none", "none")),
        (raising(SystemExit(2)), ("error", "--force", "none", "none")),
        (raising(KeyboardInterrupt()), ("interrupted", "--force", "none", "none")),
        (raising(BrokenPipeError()), ("interrupted", "--force", "none", "none")),
        (lambda _: input("Sure?"), ("misuse", "", "no_input", "none")),
        (lambda _: pickle.loads(b""), ("error", "--force", "none", "none")),
    ],
)
def test_what_happened_after_the_parse(record, rest, expected):
    assert four(record("build -f", lambda run: parse() or rest(run), mistakes=True)) == expected


@pytest.mark.parametrize(
    ("line", "code", "expected"),
    [
        ("build -f", 0, ("ok", "", "none", "none")),
        ("--help", 0, ("help", "", "none", "none")),
        ("build --json", 2, ("error", "", "unknown", "none")),
    ],
)
def test_a_parser_that_we_do_not_watch(record, line, code, expected):
    assert four(record(line, raising(SystemExit(code)), mistakes=True)) == expected


@pytest.mark.parametrize("mistakes", [False, True])
@pytest.mark.parametrize(
    ("line", "commands", "command"),
    [
        ("db migrate", ["db", "db migrate"], "db migrate"),
        ("db migrate", ["db"], "db"),
        ("db", ["db migrate"], "other"),
        ("build", ["db"], "other"),
        ("--profile db build", ["db", "build"], "build"),
        ("--profile db build", ["db"], "other"),
    ],
)
def test_commands_is_a_limit_on_the_parsers_choice(record, line, commands, command, mistakes):
    assert record(line, commands=commands, mistakes=mistakes)["command"] == command


def test_the_program_has_the_last_word(record):
    def program(run):
        run.command, run.exit_code = "build", 3  # The guess is `build` too.
        parse()

    keys = record("--profile build db", program, commands=["build"], mistakes=True)
    assert (keys["command"], keys["outcome"]) == ("build", "error")


def test_mistakes_implies_details_and_nothing_implies_mistakes(record):
    assert record("--help", mistakes=True).items() >= {"help": True, "cause": "none"}.items()
    assert not record("deploy", commands=["build"], details=True).keys() & set(FOUR_KEYS)


@pytest.mark.parametrize(
    ("broken", "expected"),
    [
        ("parsers.watch.Watch", ("unknown",) * 4),
        ("names.ProgramNames", ("unknown",) * 4),
        ("outcome.outcome_keys", ("unknown",) * 4),
        ("parsers.watch.Parse.note_mistake", ("error", "", "unknown", "none")),
        ("run.cause_of", ("misuse", "", "unknown_option", "--json")),
    ],
)
def test_an_internal_error_loses_no_key(record, monkeypatch, broken, expected):
    record("build", mistakes=True)  # Each module is loaded before a name is broken.
    monkeypatch.setattr(f"agent_telemetry._runs.{broken}", None)
    keys = record("build --json", commands=["build"], mistakes=True)
    assert (keys["command"], four(keys)) == ("build", expected)
    assert "cause" in keys
    assert guard.faults
    guard.faults.clear()


def test_two_stacked_runs_both_see_into_click(monkeypatch):
    click, events = pytest.importorskip("click"), []
    monkeypatch.setattr(sys, "argv", ["my-cli", "--json"])
    outer, inner = (at.track_run("my-cli", emit=events.append, mistakes=True) for _ in range(2))
    with pytest.raises(SystemExit), outer, inner:
        click.Command("my-cli")()
    assert [event["run_mistake_name"] for event in events[2:]] == ["--json", "--json"]


def test_a_command_whose_last_word_the_program_reads_itself(record):
    def program(run):
        parser = argparse.ArgumentParser()
        parser.add_subparsers().add_parser("db").add_argument("action")
        parser.parse_args()

    assert record("db migrate", program, commands=["db migrate"])["command"] == "db migrate"
    assert record("db drop", program, commands=["db migrate"])["command"] == "other"


def test_a_failure_is_unknown_if_words_were_passed_on(record):
    def program(run):
        parser = argparse.ArgumentParser()
        parser.add_argument("rest", nargs=argparse.REMAINDER)
        sys.exit(len(parser.parse_args().rest))

    assert record("build --json", program, mistakes=True)["mistake"] == "unknown"
