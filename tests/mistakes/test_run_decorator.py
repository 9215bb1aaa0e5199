"""`track_run` and `trace_run` as decorators."""

import asyncio
import functools
import inspect
import pickle
import re
import sys

import click
import pytest
import typer
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from support import run

import agent_telemetry as at
from agent_telemetry.otel import trace_run
from agent_telemetry.testing import override


class Events:
    def __init__(self):
        self._events = []
        self.record = at.track_run("my-cli", emit=self._events.append, mistakes=True)

    def ends(self):
        """The exit code, outcome and command of each finished run."""
        keys = ("run_exit_code", "run_outcome", "run_command")
        return [tuple(map(each.get, keys)) for each in self._events if keys[0] in each]


class Spans:
    def __init__(self):
        self._exporter, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
        provider.add_span_processor(SimpleSpanProcessor(self._exporter))
        self.record = trace_run("my-cli", tracer_provider=provider, mistakes=True)

    def ends(self):
        keys = ("process.exit.code", "run.outcome", "run.command")
        spans = self._exporter.get_finished_spans()
        return [tuple(map(span.attributes.get, keys)) for span in spans]


@pytest.fixture(params=[Events, Spans])
def runs(request, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["my-cli"])
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # Typer replaces it.
    return request.param()


def codes(runs):
    return [code for code, _, _ in runs.ends()]


def exit_code_of(program, *words):
    sys.argv[1:] = words
    with pytest.raises(SystemExit) as ending:
        program()
    return ending.value.code


@pytest.mark.parametrize(
    ("result", "code"), [(None, 0), (0, 0), (3, 3), (True, 1), (False, 0), ("no", 1), ("", 1)]
)
def test_the_result_is_returned_and_is_the_exit_code(runs, result, code):
    assert runs.record(lambda: result)() is result
    assert runs.ends() == [(code, "error" if code else "ok", "none")]


@pytest.mark.parametrize(
    ("error", "code", "outcome"),
    [
        (ValueError(), 1, "error"),
        (SystemExit(4), 4, "error"),
        (SystemExit(), 0, "ok"),
        (KeyboardInterrupt(), 130, "interrupted"),
    ],
)
def test_an_exception_passes(runs, error, code, outcome):
    @runs.record
    def main():
        raise error

    with pytest.raises(type(error)) as caught:
        main()
    assert caught.value is error
    assert runs.ends() == [(code, outcome, "none")]


async def divide(number=1):
    await asyncio.sleep(0)
    return 6 // number


class Divider:
    async def __call__(self, number):
        return await divide(number)


@pytest.mark.parametrize("function", [divide, functools.partial(divide), Divider()])
def test_an_async_run_lasts_as_long_as_its_coroutine(runs, function):
    main = runs.record(function)
    assert inspect.iscoroutinefunction(main)
    coroutine = main(2)
    assert runs.ends() == []
    assert asyncio.run(coroutine) == 3
    with pytest.raises(ZeroDivisionError):
        asyncio.run(main(0))
    assert codes(runs) == [3, 1]


def test_methods(runs):
    class App:
        code = 5

        @runs.record
        def main(self, more):
            return self.code + more

        @classmethod
        @runs.record
        def start(cls):
            return cls.code

        def plain(self):
            return 7

    assert [App().main(more=1), App.start(), runs.record(App().plain)()] == codes(runs) == [6, 5, 7]


def test_each_call_is_a_run_and_the_hooks_end_with_the_last(runs):
    before = dict(vars(click.Context)), list(sys.meta_path)

    @runs.record
    def main(depth):
        return depth and main(depth - 1) + 1

    assert (main(2), main(0)) == (2, 0)
    assert codes(runs) == [0, 1, 2, 0]
    assert (dict(vars(click.Context)), sys.meta_path) == before


def test_a_decorated_click_group_still_takes_commands(runs):
    @runs.record
    @click.group()
    def cli():
        pass

    @cli.command()
    def build():
        pass

    cli.epilog = "The end."
    assert "The end." in cli.get_help(click.Context(cli))
    assert [exit_code_of(cli, "build"), exit_code_of(cli, "build", "--json")] == [0, 2]
    assert runs.ends() == [(0, "ok", "build"), (2, "misuse", "build")]


def test_a_typer_app(runs):
    app = runs.record(typer.Typer())
    app.command("build")(lambda: None)
    app.command("deploy")(lambda: None)
    assert [exit_code_of(app, "deploy"), exit_code_of(app, "build", "--json")] == [0, 2]
    assert runs.ends() == [(0, "ok", "deploy"), (2, "misuse", "build")]


@pytest.mark.parametrize("library", [click, typer])
@pytest.mark.parametrize(
    ("ending", "code"), [("return", 0), ("Exit", 3), ("BadParameter", 2), ("Abort", 1)]
)
def test_under_a_commands_decorator_the_code_is_the_parsers(runs, library, ending, code):
    errors = {"Exit": click.exceptions.Exit(3) if library is click else typer.Exit(3)}
    errors |= {"BadParameter": library.BadParameter("no"), "Abort": library.Abort()}

    @runs.record
    @click.option("--count", type=int)
    def build(count: int = 0):
        if ending in errors:
            raise errors[ending]
        return count  # Click and Typer ignore it.

    program = click.command()(build) if library is click else lambda: typer.run(build)
    assert [exit_code_of(program, "--count", "9")] == codes(runs) == [code]


def test_click_ignores_the_exit_code_of_an_error_that_is_not_its_own(runs):
    class ChildError(Exception):
        exit_code = 0

    @click.command()
    @runs.record
    def build():
        raise ChildError

    with pytest.raises(ChildError):
        build()
    assert codes(runs) == [1]


def test_do_not_track_leaves_only_the_call(runs):
    with override(do_not_track=True):
        assert runs.record(lambda: 3)() == 3
    assert runs.ends() == []


async def async_generator():
    yield


@pytest.mark.parametrize("main", ["main", None, lambda: (yield), async_generator])
def test_what_cannot_be_a_main_function_is_refused(runs, main):
    with pytest.raises(TypeError, match="decorates the function"):
        runs.record(main)


@at.track_run("my-cli", emit=id)
def tracked(words: list[str], *, quiet: bool = False) -> int:
    """Its own text."""


@trace_run("my-cli")
def traced(words: list[str], *, quiet: bool = False) -> int:
    """Its own text."""


@pytest.mark.parametrize("main", [tracked, traced])
def test_the_function_keeps_its_signature_and_pickles_by_name(main):
    assert str(inspect.signature(main)) == "(words: list[str], *, quiet: bool = False) -> int"
    assert main.__doc__ == "Its own text."
    assert pickle.loads(pickle.dumps(main)) is main


def test_a_type_checker_keeps_the_functions_type(tmp_path):
    pytest.importorskip("mypy")
    lines = ["import agent_telemetry as at", "from agent_telemetry.otel import trace_run"]
    lines += ["@at.track_run('a', emit=print)", "@trace_run('a')"]
    lines += ["def main(words: list[str]) -> int: return 0", "reveal_type(main)"]
    (tmp_path / "use.py").write_text("\n".join(lines))
    shown = run(sys.executable, "-m", "mypy", "--strict", "use.py", cwd=tmp_path).stdout
    assert '"def (words: list[str]) -> int"' in shown.replace("builtins.", "")


PROGRAM = """
import asyncio, os, sys, click, agent_telemetry as at
from agent_telemetry.otel import trace_run
def record(main):
    if "RECORD" not in os.environ:
        return main
    return at.track_run("a", emit=id, mistakes=True)(trace_run("a", mistakes=True)(main))
@record
@click.command()
def command():
    print("working")
    raise ValueError("no") from KeyError()
@record
async def serve():
    command()
@record
def main():
    asyncio.run(serve())
sys.exit(main())
"""


def test_the_output_and_the_traceback_are_the_same(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    bare, ours = (run(sys.executable, program, env=env, status=1) for env in ({}, {"RECORD": "1"}))
    if sys.version_info < (3, 11):  # There, a frame cannot take itself out of a traceback.
        ours.stderr = re.sub(r".*, in recorded_main\n.*\n", "", ours.stderr)
    assert (ours.stdout, ours.stderr) == (bare.stdout, bare.stderr)
    assert bare.stderr.endswith("ValueError: no\n")
