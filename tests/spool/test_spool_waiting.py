"""Where a program waits for its events, and where it never does.

A PID namespace stands in for a container. A program that waits opens a connection of its own.
"""

import os
import shlex
import shutil
import sys

import pytest
from spooling import container, needs_containers
from support import CLAUDE, PATIENCE, WITH_TREE, at_a_terminal, copy_package, eventually, needs_fork

SAYS_IF_IT_WAITS = """
sys.addaudithook(lambda event, _: event == "socket.connect" and print("waits"))
"""
RUN = SAYS_IF_IT_WAITS + "with at.track_run('a', emit=spool): pass\n"
SERVER = SAYS_IF_IT_WAITS + "spool({'n': 0}); spool({'n': 1}); print('served')\n"
FROZEN = "sys.frozen = True\n"
CI = {"CI": "true"}


def kinds(receiver):
    return [event["event"] for event in receiver.events()]


def under(machine, name):
    """The start of a command that runs the rest as the child of a process with that name."""
    return [shutil.copy("/bin/sh", machine.root / name), "-c", '"$@"; exit $?', name]


def check_that_it_waits(machine, receiver, through=(), env=None, setup=""):
    assert machine.run(setup + RUN, WITH_TREE | (env or {}), through, wait=PATIENCE) == "waits"
    assert kinds(receiver) == ["run_started", "run_finished"]
    assert machine.spool().pending() == []


@needs_containers
@pytest.mark.parametrize("parent", [None, "sh", "docker-init", "make"])
def test_it_waits_in_a_container_that_ends_with_it(machine, receiver, parent):
    check_that_it_waits(machine, receiver, container() + (under(machine, parent) if parent else []))


@needs_containers
def test_an_agents_variables_do_not_show_that_a_container_goes_on(machine, receiver):
    env = CLAUDE | {"CLAUDE_PID": "77"}
    check_that_it_waits(machine, receiver, container() + under(machine, "sh"), env)


@needs_containers
@pytest.mark.parametrize("parent", [None, "sh"])
def test_it_waits_in_a_container_where_it_may_not_read_the_tree(machine, receiver, parent):
    through = container() + (under(machine, parent) if parent else [])
    check_that_it_waits(machine, receiver, through, {"AGENT_TELEMETRY_PROCESS_TREE": "0"})


@needs_containers
@pytest.mark.parametrize("parent", ["claude", "init", "systemd", "sshd"])
def test_it_never_waits_in_a_container_under_an_agent_or_a_service(machine, parent):
    through = container() + under(machine, parent) + under(machine, "sh")
    assert machine.run(RUN, WITH_TREE, through, wait=PATIENCE) == ""


@needs_containers
@pytest.mark.parametrize("is_typed", [True, False])
def test_a_terminal_counts_only_with_a_persons_shell(machine, is_typed):
    (program := machine.work / "cli.py").write_text(machine.source(RUN, wait=PATIENCE))
    line = f"{shlex.join([sys.executable, str(program)])}; exit $?\n"
    shell, typed = (["sh"], line.encode()) if is_typed else (["sh", "-c", line], b"")
    shown = at_a_terminal(*container(), *shell, env=machine.env | WITH_TREE, typed=typed)
    assert ("waits" in shown.split()) is not is_typed


@needs_containers
@pytest.mark.parametrize("in_script", [False, True])
def test_under_docker_exec_it_ends_before_the_answer(machine, receiver, docker_exec, in_script):
    receiver.answer = receiver.hang
    through = docker_exec + (under(machine, "sh") if in_script else [])
    assert machine.run(RUN, WITH_TREE, through, wait=PATIENCE) == ""
    receiver.released.set()
    eventually(lambda: kinds(receiver) == ["run_started", "run_finished"])


def test_it_never_waits_outside_a_container(machine, receiver):
    if sys.platform == "linux" and os.readlink("/proc/self/ns/pid") != "pid:[4026531836]":
        pytest.skip("the tests themselves run in a container")
    assert machine.run(RUN, wait=PATIENCE) == ""
    eventually(lambda: len(receiver.events()) == 2)


@pytest.mark.parametrize(("env", "setup"), [(CI, ""), ({}, FROZEN)], ids=["ci", "frozen"])
def test_it_waits_in_ci_and_when_frozen_even_under_an_agent(machine, receiver, env, setup):
    through = [] if sys.platform != "linux" else under(machine, "claude")
    check_that_it_waits(machine, receiver, through, CLAUDE | env, setup)


@needs_containers
@pytest.mark.parametrize(("folder", "said"), [(".tmpAbC123", "waits"), ("tmpabc_1234", "")])
def test_it_waits_in_a_folder_that_uv_will_delete(machine, docker_exec, folder, said):
    copy_package(lib := machine.root / folder / "lib")
    assert machine.run(RUN, {"PYTHONPATH": str(lib)}, docker_exec, wait=PATIENCE) == said


def test_with_a_wait_of_0_it_leaves_the_run_to_a_sender(machine, receiver):
    assert machine.run(RUN, CI, wait=0) == ""
    eventually(lambda: len(receiver.events()) == 2)


def test_it_waits_at_the_runs_finish_and_not_again_at_exit(machine, receiver):
    said = machine.run(RUN + "print('finished')", CI, wait=PATIENCE)
    assert said.split() == ["waits", "finished"]


def test_a_server_waits_only_at_exit(machine, receiver):
    assert machine.run(FROZEN + SERVER, wait=PATIENCE).split() == ["served", "waits"]
    assert receiver.numbers() == [0, 1]


@needs_containers
def test_a_server_in_a_container_and_its_sender_deliver_each_event_once(machine, receiver):
    machine.run(SERVER, through=container(), wait=PATIENCE)
    assert sorted(receiver.numbers()) == [0, 1]


def test_an_event_from_an_exit_handler_that_runs_after_ours_arrives(machine, receiver):
    first = "import atexit; atexit.register(lambda: spool({'n': 2}))\n"
    machine.execute(sys.executable, "-c", first + machine.source(FROZEN + SERVER, wait=PATIENCE))
    assert receiver.numbers() == [0, 1, 2]


def test_it_delivers_at_exit_where_no_thread_can_start(machine, receiver):
    """This simulates Python 3.12.1, which starts none from an exit handler."""
    code = """
import threading
def refuse(_):
    raise RuntimeError("can't create new thread at interpreter shutdown")
threading.Thread.start = refuse
"""
    machine.run(FROZEN + SERVER + code, wait=PATIENCE)
    assert receiver.numbers() == [0, 1]


@needs_fork
def test_a_forked_child_does_not_wait_for_its_parents_events(machine, receiver):
    code = "if os.fork():\n    os.wait()\n    print('reaped')"
    said = machine.run(FROZEN + SERVER + code, wait=PATIENCE)
    assert said.split() == ["served", "reaped", "waits"]


def test_it_does_not_wait_for_a_backlog(machine, receiver):
    backlog = machine.spool(100)
    assert machine.run(RUN, CI, wait=PATIENCE) == "waits"
    assert {event.get("event") for event in backlog.pending()} == {None}


def test_a_server_that_hangs_costs_one_wait_and_then_none(machine, receiver):
    receiver.answer = receiver.hang
    assert machine.run(RUN, CI, wait=2) == "waits"
    [back_off] = machine.folder.glob("*.backoff")
    back_off.write_text(f"{back_off.read_text().split()[0]} 600 0")  # No slow machine outlasts it.
    assert machine.run(RUN, CI, wait=PATIENCE) == ""
    assert len(machine.spool().pending()) == 4


def test_it_does_not_wait_in_a_sandbox(machine):
    assert machine.run(RUN, CI | {"CODEX_SANDBOX_NETWORK_DISABLED": "1"}, wait=PATIENCE) == ""
    assert len(machine.spool().pending()) == 2


@pytest.mark.parametrize("opt_out", ["os.environ['DO_NOT_TRACK'] = '1'", "spool.clear()"])
def test_it_sends_nothing_at_exit_after_an_opt_out(machine, opt_out):
    assert machine.run(FROZEN + SERVER + opt_out, wait=PATIENCE) == "served"
    assert machine.spool().pending() == []
