"""What is read of a machine whose variables, terminals, files and /proc the test makes up."""

import contextlib
import os
import sys
import types
import warnings

import psutil
import pytest
from support import CLAUDE, needs_linux, process

import agent_telemetry as at
from agent_telemetry._detection import state
from agent_telemetry._detection.machine import proc, psutil_tree, this_process
from agent_telemetry._detection.registry.entry import Agent
from agent_telemetry._detection.registry.lookup import Registry
from agent_telemetry._detection.state import examine

pytestmark = needs_linux("the made-up /proc is in Linux's format, which psutil reads only there")


class Machine:
    def __init__(self, root):
        self.root = root
        self.walks = 0
        (root / "stat").write_text("btime 1700000000\n")
        (root / "self").symlink_to(str(os.getpid()))

    def add(self, pid, parent, ancestor, born=1):
        folder = self.root / str(pid)
        folder.mkdir()
        (folder / "stat").write_text(
            f"{pid} ({ancestor.name}) S {parent}{' 0' * 17} {born}{' 0' * 30}"
        )
        (folder / "cmdline").write_text("".join(f"{word}\0" for word in ancestor.argv))
        if ancestor.exe:
            (folder / "exe").symlink_to(ancestor.exe)

    def start(self, *ancestors, born=None, last_parent=0):
        """Puts these above this process, nearest first. Returns them with their pids."""
        pids = [os.getpid() + step for step in range(len(ancestors) + 1)]
        rows = zip(pids, [*pids[1:], last_parent], [process("pytest"), *ancestors], strict=True)
        for index, row in enumerate(rows):
            self.add(*row, born=born[index] if born else 1)
        return [each._replace(pid=pid) for each, pid in zip(ancestors, pids[1:], strict=True)]

    def walk(self, wants_arguments):
        self.walks += 1
        return proc.walk_proc(wants_arguments, str(self.root))

    def detect(self, env=None, terminals=(), **options):
        with pytest.MonkeyPatch.context() as patch, terminal_on(terminals):
            patch.setattr(os, "environ", env or {})
            return at.detect(**options)

    def examine(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "environ", {})
            return examine(state.registry, "medium")


@contextlib.contextmanager
def terminal_on(descriptors):
    """Those standard streams are a real terminal, and the others are not."""
    saved = [os.dup(descriptor) for descriptor in range(3)]
    controller, terminal = os.openpty()
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(terminal if descriptor in descriptors else null, descriptor)
    try:
        yield
    finally:
        for descriptor, original in enumerate(saved):
            os.dup2(original, descriptor)
        for descriptor in (*saved, controller, terminal, null):
            os.close(descriptor)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    (tmp_path / "proc").mkdir()
    machine = Machine(tmp_path / "proc")
    monkeypatch.setattr(this_process, "walk_proc", machine.walk)
    monkeypatch.setattr(psutil, "PROCFS_PATH", str(machine.root))
    agents = tuple(agent._replace(files=()) for agent in state.registry.agents.values())
    monkeypatch.setattr(state, "registry", Registry(agents))
    return machine


@pytest.fixture(params=["linux", "darwin"])
def read_ancestors(request, machine, monkeypatch):
    """Each reader in turn."""
    monkeypatch.setattr(this_process, "sys", types.SimpleNamespace(platform=request.param))
    return lambda wants_arguments=lambda _: True: list(this_process.read_ancestors(wants_arguments))


@pytest.mark.parametrize(("switch", "walks"), [("0", 0), (" Off ", 0), ("1", 1), (" ", 1)])
def test_the_tree_switch_keeps_the_ancestors_from_being_read_at_all(machine, switch, walks):
    machine.start(process("codex"))
    found = machine.detect({"AGENT_TELEMETRY_PROCESS_TREE": switch})
    assert (machine.walks, found.agent) == (walks, "codex" if walks else None)


@pytest.mark.parametrize(
    ("terminals", "agent", "interactive"),
    [
        ([], "claude-code", False),
        ([0], "claude-code", False),
        ([1], None, True),
        ([2], None, False),
    ],
    ids=["none", "stdin", "stdout", "stderr"],
)
def test_a_terminal_on_either_output_shows_a_leak(machine, terminals, agent, interactive):
    found = machine.detect(CLAUDE, terminals)
    assert found.agent == agent
    assert found.interactive is interactive


def test_on_windows_only_a_console_is_a_terminal(monkeypatch):
    monkeypatch.setattr(this_process, "sys", types.SimpleNamespace(platform="win32"))
    monkeypatch.setattr(os, "isatty", lambda _: True)  # As it is for NUL there.
    with terminal_on([1]):
        found = this_process.is_terminal(1), this_process.is_terminal(2)
    assert found == (True, False)


def test_a_marker_file_counts_while_it_exists(machine, tmp_path, monkeypatch):
    agent = Agent("acme", None, "source", "", files=(str(tmp_path / ".acme"),))
    monkeypatch.setattr(state, "registry", Registry((agent,)))
    assert machine.detect().claims == ()
    (tmp_path / ".acme").touch()
    assert machine.detect().claims == (at.Claim("acme", "low", "file", "acme"),)
    assert machine.detect(minimum_confidence="low").agent == "acme"


def test_the_arguments_of_a_shell_or_an_unknown_program_are_never_read(machine):
    machine.start(*map(process, ["bash -c secret", "make secret", "codex exec"]))
    ancestors = machine.examine().evidence.readings.ancestors
    assert [ancestor.argv for ancestor in ancestors] == [(), (), ("codex", "exec")]


def test_a_launch_is_the_outermost_process_of_the_nearest_run(machine):
    ancestors = machine.start(*map(process, ["codex app-server", "codex", "bash", "codex"]))
    assert machine.examine().winner.pid == ancestors[1].pid


def test_a_given_fact_replaces_the_machines_own(machine):
    machine.start(process("codex exec"))
    assert machine.detect().headless is True
    assert machine.detect(ancestors=[process("crush")]).stack == ("crush",)


def test_the_installed_version_is_the_last_resort(machine, tmp_path):
    package = tmp_path / "node_modules/@openai/codex"
    package.mkdir(parents=True)
    (package / "package.json").write_text('{"version": "0.1.0"}')
    machine.start(process(f"node {package}/bin/codex.js"))
    assert (machine.detect().agent, machine.detect().version) == ("codex", "0.1.0")
    assert machine.detect({"CODEX_VERSION": "0.2.0"}).version == "0.2.0"
    assert machine.detect(minimum_confidence="high").version is None


def test_a_variable_that_another_thread_deletes_is_left_out():
    class Shrinking(dict):
        def __iter__(self):
            return iter(["GONE", "KEPT"])

    assert this_process.copy_environment(Shrinking(KEPT="1")) == {"KEPT": "1"}


def test_ancestors_come_nearest_first(machine, read_ancestors):
    ancestors = machine.start(process("bash -c make"), process("/opt/a)|(b x"), process("codex"))
    assert read_ancestors() == ancestors


def test_arguments_are_read_only_when_wanted(machine, read_ancestors):
    shell, codex = machine.start(process("bash -c secret"), process("codex exec"))
    assert read_ancestors(lambda each: each.name == "codex") == [shell._replace(argv=()), codex]


def test_a_process_that_hides_its_executable_and_arguments_has_a_parent(machine, read_ancestors):
    ancestors = machine.start(at.Process("sudo"), process("codex"))
    assert read_ancestors() == ancestors


def test_an_upgraded_executable_keeps_its_path(machine, read_ancestors):
    machine.start(at.Process("codex", "/opt/codex (deleted)"))
    assert [each.exe for each in read_ancestors()] == ["/opt/codex"]


@pytest.mark.parametrize("step", [1, 9], ids=["loop", "vanished"])
def test_a_broken_chain_ends_the_walk(machine, read_ancestors, step):
    ancestors = machine.start(process("sh"), process("codex"), last_parent=os.getpid() + step)
    assert read_ancestors() == ancestors


def test_a_parent_younger_than_its_child_has_a_reused_pid(machine):
    shell, *_ = machine.start(*map(process, ["sh", "codex", "claude"]), born=[900, 500, 700, 100])
    assert list(psutil_tree.walk_psutil(lambda _: True)) == [shell]


def test_our_own_parents_pid_may_be_reused_too(machine):
    machine.start(process("codex"), born=[500, 900])
    assert list(psutil_tree.walk_psutil(lambda _: True)) == []


@pytest.mark.parametrize("method", ["name", "exe", "cmdline", "create_time"])
@pytest.mark.parametrize("error", [SystemError(), psutil.AccessDenied()], ids=repr)
def test_an_ancestor_that_raises_does_not_end_the_walk(machine, monkeypatch, method, error):
    broken, codex = machine.start(process("sh"), process("codex"))
    original = getattr(psutil.Process, method)

    def raising(self):
        if self.pid == broken.pid:
            raise error
        return original(self)

    monkeypatch.setattr(psutil.Process, method, raising)
    assert list(psutil_tree.walk_psutil(lambda _: True))[1:] == [codex]


def test_psutil_reads_no_arguments_by_accident(machine, monkeypatch):
    reads = []
    monkeypatch.setattr(psutil.Process, "cmdline", lambda self: reads.append(self.pid) or [])
    ancestors = machine.start(at.Process("a-name-of-15-letters", "/a"), at.Process("hides-its-exe"))
    assert list(psutil_tree.walk_psutil(lambda _: False)) == ancestors
    assert reads == []


def test_on_windows_processes_are_listed_once_and_a_closed_one_is_passed(machine, monkeypatch):
    _, closed, codex = machine.start(process("cmd"), process("service"), process("codex"))
    calls, listing, opening = [], psutil._ppid_map, psutil.Process

    def process_unless_closed(pid=None):
        if pid == closed.pid:
            raise psutil.AccessDenied
        return opening(pid)

    monkeypatch.setattr(psutil_tree.sys, "platform", "win32")
    monkeypatch.setattr(psutil, "_ppid_map", lambda: calls.append("list") or listing())
    monkeypatch.setattr(opening, "ppid", lambda self: calls.append("ppid"))
    monkeypatch.setattr(psutil, "Process", process_unless_closed)
    found = list(psutil_tree.walk_psutil(lambda _: True))
    monkeypatch.undo()
    assert (found[1:], calls) == ([at.Process(pid=closed.pid), codex], ["list"])


@pytest.mark.parametrize(
    ("platform", "walks"), [("android", 1), ("cygwin", 1), ("darwin", 0), ("win32", 0)]
)
def test_any_system_with_proc_uses_it(machine, monkeypatch, platform, walks):
    machine.start(process("codex"))
    monkeypatch.setattr(this_process, "sys", types.SimpleNamespace(platform=platform))
    assert (machine.detect().agent, machine.walks) == ("codex", walks)


def test_the_walk_is_bounded_in_depth(machine, read_ancestors, monkeypatch):
    monkeypatch.setattr(this_process, "MAX_ANCESTORS", 2)
    ancestors = machine.start(*[process("sh")] * 3)
    assert read_ancestors() == ancestors[:2]


def test_the_walk_is_bounded_in_time(machine, read_ancestors, monkeypatch):
    ticks = (step * this_process.WALK_SECONDS / 2 for step in range(99))
    monkeypatch.setattr(this_process, "time", types.SimpleNamespace(monotonic=lambda: next(ticks)))
    ancestors = machine.start(*[process("sh")] * 5)
    assert read_ancestors() == ancestors[:3]


def test_linux_needs_no_psutil_and_others_do_without_a_tree(machine, monkeypatch):
    machine.start(process("codex"))
    monkeypatch.setitem(sys.modules, "psutil", None)
    assert machine.detect().agent == "codex"
    assert list(psutil_tree.walk_psutil(lambda _: True)) == []


def test_a_warning_from_importing_psutil_never_reaches_the_host(tmp_path, monkeypatch):
    (tmp_path / "psutil.py").write_text("import warnings; warnings.warn('old'); raise OSError")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "psutil")
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("always")
        assert list(psutil_tree.walk_psutil(lambda _: True)) == []
    assert shown == []


@pytest.mark.parametrize(
    ("platform", "script", "in_venv", "exes", "skipped"),
    [
        ("win32", "/venv/tool", True, ["/venv/PYTHON.exe", "/venv/tool.exe", "/cmd.exe"], 2),
        ("win32", "/venv/tool", True, ["/venv/python.exe", "/venv/tool.exe"], 2),
        ("win32", "/venv/tool", True, ["/venv/python.exe"], 1),
        ("win32", "/venv/tool", True, ["/cmd.exe"], 0),
        ("win32", "/venv/tool", True, [None], 0),
        ("win32", "/venv/tool", True, [], 0),
        ("win32", "/venv/tool", False, ["/venv/python.exe"], 0),
        ("win32", "tool.py", False, ["/tool.py.exe"], 0),
        ("win32", None, False, [None], 0),
        ("darwin", "/venv/tool", True, ["/venv/python.exe"], 0),
    ],
)
def test_only_our_own_windows_launchers_are_skipped(
    machine, monkeypatch, platform, script, in_venv, exes, skipped
):
    ours = types.SimpleNamespace(
        platform=platform,
        argv=[script] if script else [],
        executable="/venv/Python.exe",
        prefix="/venv",
        base_prefix="/python" if in_venv else "/venv",
    )
    monkeypatch.setattr(psutil_tree, "sys", ours)
    ancestors = machine.start(*(at.Process("a", exe) for exe in exes))
    assert list(psutil_tree.walk_psutil(lambda _: False)) == ancestors[skipped:]
