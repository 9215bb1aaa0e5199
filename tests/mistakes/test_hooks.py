"""The hooks in a program's parser change nothing for the program, and leave nothing behind."""

import argparse
import contextlib
import functools
import importlib
import optparse
import os
import sys
import threading
import traceback
import weakref

import pytest
from support import PATIENCE, needs_fork, run

import agent_telemetry as at
from agent_telemetry._import_hook import ImportHook


def patchable_state():
    return dict(vars(argparse.ArgumentParser)), list(sys.meta_path)


@pytest.fixture(autouse=True)
def nothing_is_left_behind():
    before = patchable_state()
    yield
    assert patchable_state() == before


@pytest.fixture(autouse=True)
def command_line(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["tool", "build"])


@pytest.fixture
def events():
    return []


def watched(events):
    return at.track_run("tool", emit=events.append, mistakes=True)


def verdict(events):
    return "/".join(events[-1][f"run_{key}"] for key in ("command", "outcome", "mistake"))


def make_parser(**options):
    parser = argparse.ArgumentParser(prog="tool")
    build = parser.add_subparsers(required=True, dest="command").add_parser("build")
    build.add_argument("--level", **options)
    return parser


PROGRAM = """
import contextlib, os, sys
import agent_telemetry as at

block = contextlib.nullcontext()
if os.environ["WATCH"] == "yes":
    block = at.track_run("tool", emit=lambda event: None, mistakes=True)
with block:
    import argparse

    print(type(argparse.__loader__), argparse.__spec__.loader is argparse.__loader__)
    parser = argparse.ArgumentParser(prog="tool")
    build = parser.add_subparsers().add_parser("build")
    build.add_argument("--level", type=lambda text: {"low": 1}[text])
    print(parser.parse_args())
"""


@pytest.mark.parametrize(
    ("line", "status"), [("build --level low", 0), ("build --json", 2), ("build --level x", 1)]
)
def test_a_process_prints_and_exits_the_same(line, status, tmp_path):
    (script := tmp_path / "tool.py").write_text(PROGRAM)
    bare, ours = (
        run(sys.executable, script, *line.split(), env={"WATCH": watch}, status=status)
        for watch in ("no", "yes")
    )
    assert (ours.stdout, ours.stderr) == (bare.stdout, bare.stderr)


@pytest.mark.skipif(sys.version_info < (3, 11), reason="a bare `raise` puts the frame back")
@pytest.mark.parametrize("line", ["build --level x", "build -h", "list"])
def test_a_traceback_that_the_program_catches_is_the_same(line, events, capsys):
    def outcome():
        with pytest.raises((KeyError, SystemExit)) as caught:
            make_parser(type={}.__getitem__).parse_args()
        return traceback.format_tb(caught.tb), capsys.readouterr()

    sys.argv[1:] = line.split()
    with watched(events):
        ours = outcome()
    assert ours == outcome()


def test_a_block_and_a_span_both_see_a_refusal(events):
    from opentelemetry.sdk.trace import TracerProvider, export
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    from agent_telemetry.otel import trace_run

    provider, spans = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(export.SimpleSpanProcessor(spans))

    @watched(events)
    @trace_run("tool", tracer_provider=provider, mistakes=True)
    def main():
        parser = make_parser()
        parser.parse_args()
        with contextlib.suppress(SystemExit):
            parser.error("no")
        return 2

    assert main() == 2
    assert verdict(events) == "build/misuse/other"
    assert spans.get_finished_spans()[0].attributes["run.mistake"] == "other"


def test_blocks_may_overlap(events):
    first, second = watched([]), watched(events)
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        make_parser().parse_args()
    assert verdict(events) == "build/ok/none"


def test_finishing_early_takes_the_hooks_off(events):
    before = patchable_state()
    with watched(events) as this_run:
        make_parser().parse_args()
        assert patchable_state() != before
        this_run.finish()
        assert patchable_state() == before
    assert verdict(events) == "build/ok/none"


def test_another_threads_parser_works_and_is_not_watched(events):
    found = []
    with watched(events):
        thread = threading.Thread(target=lambda: found.append(make_parser().parse_args()))
        thread.start()
        thread.join()
    assert found[0].command == "build"
    assert verdict(events) == "none/ok/none"


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_takes_its_hooks_off_and_records_nothing(events):
    before = patchable_state()
    with watched(events):
        child = os.fork()
    if not child:
        os._exit(0 if patchable_state() == before and len(events) == 1 else 1)
    assert os.waitpid(child, 0)[1] == 0


def test_a_patch_over_ours_outlives_the_run(events):
    with watched([]):
        ours = argparse.ArgumentParser.exit

        @functools.wraps(ours)
        def theirs(*arguments):
            ours(*arguments)

        argparse.ArgumentParser.exit = theirs
    assert argparse.ArgumentParser.exit is theirs
    with watched([]):
        pass
    assert argparse.ArgumentParser.exit is theirs

    argparse.ArgumentParser.exit = ours  # They put back what they found.
    with pytest.raises(SystemExit, match="3"):
        make_parser().exit(3)
    with watched(events):  # The next run takes the old hook off with its own.
        make_parser().parse_args()
    assert verdict(events) == "build/ok/none"


def test_a_patch_under_ours_gets_its_own_arguments(events, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(argparse.ArgumentParser, "exit", lambda self, status=7, *, why: (status, why))
        with watched(events):
            assert make_parser().exit(why="done") == (7, "done")


def test_the_programs_code_is_called_no_more_often(events):
    calls = []

    class Choices(list):
        def __iter__(self):
            calls.append("iter")
            return super().__iter__()

        def __len__(self):
            calls.append("len")
            return super().__len__()

    def calls_made(block):
        calls.clear()
        parser = argparse.ArgumentParser()
        parser.add_argument("command", choices=Choices(["test"]), type=lambda w: calls.append(w))
        parser.add_argument("rest", nargs=argparse.REMAINDER)
        with pytest.raises(SystemExit), block:
            parser.parse_args()
        return list(calls)

    assert calls_made(watched(events)) == calls_made(contextlib.nullcontext())


def test_a_parsed_value_is_freed_as_soon_as_the_program_drops_it(events):
    class File:
        def __init__(self, name):
            self.name = name

    sys.argv[1:] = ["build", "--level", "low"]
    with watched(events):
        file = weakref.ref(make_parser(type=File).parse_args().level)
        assert file() is None


@pytest.mark.parametrize("name", ["_check_value", "_get_values", "_parse_known_args", "exit"])
def test_the_answer_is_unknown_once_a_name_has_moved(name, events, monkeypatch):
    sys.argv[1:] = ["list"]
    with monkeypatch.context() as patch:
        method = getattr(argparse.ArgumentParser, name)
        patch.setattr(argparse._ActionsContainer, name, method, raising=False)
        patch.delattr(argparse.ArgumentParser, name)
        with pytest.raises(SystemExit, match="2"), watched(events):
            make_parser().parse_args()
    assert verdict(events) == "none/error/unknown"


@pytest.mark.parametrize("line", ["", "build --json"])
@pytest.mark.parametrize(
    "main", [lambda: optparse.OptionParser().parse_args() and 1, lambda: "usage: tool FILE"]
)
def test_a_failure_with_another_parser_is_unknown(main, line, events):
    sys.argv[1:] = line.split()
    with pytest.raises(SystemExit), watched(events):
        sys.exit(main())
    assert verdict(events) == "none/error/unknown"


@pytest.fixture
def late_module(tmp_path, monkeypatch):
    """The file of a module named `late`, which nobody has imported."""
    monkeypatch.syspath_prepend(tmp_path)
    (path := tmp_path / "late.py").write_text("loaders = __loader__, __spec__.loader\n")
    yield path
    sys.modules.pop("late", None)


@contextlib.contextmanager
def hooked(callback):
    hook = ImportHook({"late": callback})
    hook.install()
    try:
        yield
    finally:
        hook.remove()


def test_a_late_module_only_ever_has_its_real_loader(late_module):
    def loaders_of(module):
        return [type(each) for each in (*module.loaders, module.__loader__, module.__spec__.loader)]

    seen = []
    with hooked(seen.append), hooked(seen.append):
        late = importlib.import_module("late")
    assert seen == [late, late]
    del sys.modules["late"]
    assert loaders_of(late) == loaders_of(importlib.import_module("late"))


def test_a_missing_module_is_still_missing():
    with hooked(pytest.fail), pytest.raises(ModuleNotFoundError):
        importlib.import_module("late")


@pytest.mark.skipif(sys.version_info < (3, 11), reason="a bare `raise` puts the frame back")
def test_a_late_module_that_crashes_has_the_same_traceback(late_module):
    def frames():
        with pytest.raises(ZeroDivisionError) as caught:
            import late  # noqa: F401
        return traceback.format_tb(caught.tb)

    late_module.write_text("1 / 0\n")
    with hooked(pytest.fail):
        ours = frames()
    assert ours == frames()


def test_an_import_on_another_thread_survives_the_end_of_a_run(late_module, events):
    is_searching, has_ended = threading.Event(), threading.Event()

    class SlowFinder:
        def find_spec(self, name, path, target=None):
            if name == "late":
                is_searching.set()
                has_ended.wait(PATIENCE)

    sys.meta_path.insert(sys.meta_path.index(importlib.machinery.PathFinder), slow := SlowFinder())
    thread = threading.Thread(target=importlib.import_module, args=["late"])
    with watched(events):
        thread.start()
        is_searching.wait(PATIENCE)
    has_ended.set()
    thread.join()
    sys.meta_path.remove(slow)
    assert "late" in sys.modules
