"""The detached sender, with real processes: it loses nothing, and it harms nothing."""

import contextlib
import os
import random
import signal
import subprocess
import sys
import time
import zipapp

import psutil
import pytest
from spooling import FOR_EVER, STRICT, container, needs_containers, needs_locks, sees_senders
from support import (
    CLAUDE,
    PATIENCE,
    copy_package,
    eventually,
    needs_uwsgi,
    not_on_windows,
    whole_lines,
)

COUNT_STARTS = """
starts = []
ways = ("subprocess.Popen", "os.posix_spawn")
sys.addaudithook(lambda event, args: event in ways and starts.append(args))
"""


def test_a_run_arrives_and_its_start_alone_starts_no_sender(machine, receiver):
    code = "with at.track_run('a', emit=spool): print(len(starts))\nprint(bool(starts))"
    assert machine.run(COUNT_STARTS + code).split() == ["0", "True"]
    eventually(lambda: len(receiver.events()) >= 2 and not machine.spool().pending())
    assert [event["event"] for event in receiver.events()[:2]] == ["run_started", "run_finished"]


def test_no_sender_starts_without_a_url_or_while_backing_off(machine, receiver):
    code = f"{COUNT_STARTS}spool({{}}); print(len(starts))"
    assert machine.run(code, url=None) == "0"
    receiver.answer, spool = 500, machine.spool(1)
    for _ in range(7):  # The wait is then ten minutes.
        spool.flush(timeout=PATIENCE)
    assert machine.run(code) == "0"


def test_an_event_stored_during_a_short_back_off_needs_no_later_run(machine, receiver):
    machine.set_senders_times(IDLE_SECONDS=5)  # The first back-off is twice that.
    receiver.answer = 500
    code = """
        import pathlib
        spool({"n": 0})
        while not any(pathlib.Path(os.environ["HOME"]).rglob("*.backoff")):
            time.sleep(0.01)
        spool({"n": 1})
    """
    machine.run(code)
    receiver.answer = 200
    receiver.wait_for([0, 1])


@needs_locks
def test_50_runs_at_once_all_arrive(machine, receiver):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    code = "print(flush=True); input(); spool({{'n': {}}})"
    with contextlib.ExitStack() as stack:
        runs = [stack.enter_context(machine.start(code.format(n), **pipes)) for n in range(50)]
        for each in runs:
            assert each.stdout.readline() == "\n"
        for each in runs:
            print(file=each.stdin, flush=True)
        assert {(each.stdout.read(), each.wait()) for each in runs} == {("", 0)}
    receiver.wait_for(range(50))
    assert len(receiver.numbers()) == 50


def test_a_burst_has_one_sender_and_its_last_event_arrives(machine, receiver):
    machine.set_senders_times(**FOR_EVER)
    code = "for n in range(30): spool({'n': n}); time.sleep(0.01)\nprint(len(starts))"
    # On Windows, a sender that is slow to start gets company, and a job may refuse a first try.
    assert int(machine.run(COUNT_STARTS + code)) <= (10 if sys.platform == "win32" else 1)
    receiver.wait_for(range(30))


def test_an_event_that_is_stored_as_the_sender_leaves_is_sent(machine, receiver):
    """The server holds the last request of its watch, while a run stores and starts no other."""
    machine.set_senders_times(IDLE_SECONDS=2, _POLL_SECONDS=2, LIFE_SECONDS=PATIENCE)
    receiver.answer = receiver.hang
    with machine.start("spool({'n': 0}); input(); spool({'n': 1})", stdin=subprocess.PIPE) as run:
        eventually(lambda: receiver.requests)
        run.communicate("\n")
    receiver.released.set()
    receiver.wait_for([0, 1])


def test_a_program_that_is_killed_at_random_loses_nothing_that_it_stored(machine, receiver):
    moments, stored = random.Random(1), set()
    code = """
        for n in range({0}, {0} + 300):
            spool({{"n": n}})
            print(n, flush=True)
        input()
    """
    for first in range(0, 8000, 1000):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with machine.start(code.format(first), **pipes) as run:
            printed = run.stdout.readline()
            time.sleep(moments.random() / 50)
            run.kill()
            stored.update(map(int, whole_lines(printed + run.stdout.read())))
    assert machine.spool().flush(timeout=PATIENCE) == 0
    assert set(receiver.numbers()) >= stored != set()


@sees_senders
def test_a_sender_that_is_killed_at_random_loses_nothing_and_frees_its_locks(machine, receiver):
    moments, spool = random.Random(1), machine.spool()
    for first in range(0, 1200, 200):
        for n in range(first + 1, first + 200):
            spool({"n": n})
        seen = len(receiver.requests)
        machine.run(f"spool({{'n': {first}}})")
        [sender] = eventually(machine.senders)
        if first % 400:
            eventually(lambda seen=seen: len(receiver.requests) > seen)
        time.sleep(moments.random() / 200)
        sender.send_signal(signal.SIGKILL)
        eventually(lambda: not machine.senders())
    machine.run("spool({'n': 1200})")
    receiver.wait_for(range(1201))


@sees_senders
def test_an_idle_sender_leaves_by_itself(machine, receiver):
    """The one test with the real times."""
    machine.run("spool({'n': 0})")
    eventually(lambda: receiver.requests and not machine.senders())
    assert (receiver.numbers(), machine.spool().pending()) == ([0], [])


def test_a_sender_tries_again_once_its_wait_is_over(machine, receiver):
    machine.set_senders_times(**FOR_EVER)
    receiver.answer, receiver.answer_headers = 503, {"Retry-After": "3600"}
    machine.run("spool({'n': 0})")
    [path] = eventually(
        lambda: [each for each in machine.folder.glob("*.backoff") if each.read_text()]
    )
    receiver.answer = 200
    path.write_text(f"{int(time.time()) - 3600} 10 3600")
    receiver.wait_for([0])
    assert len(receiver.requests) == 2


@sees_senders
def test_a_server_that_hangs_does_not_keep_a_sender(machine, receiver):
    machine.set_senders_times(WATCH_SECONDS=1, LIFE_SECONDS=2)
    receiver.answer = receiver.hang
    machine.run("spool({'n': 0})")
    eventually(lambda: list(machine.folder.glob("*.sending")) and not machine.senders())
    assert len(machine.spool().pending()) == 1


@sees_senders
def test_nor_do_events_that_never_stop(machine, receiver):
    machine.set_senders_times(WATCH_SECONDS=1, IDLE_SECONDS=10 * PATIENCE)
    machine.run("spool({'n': 0})")
    receiver.wait_for([0])
    eventually(lambda: machine.spool(1) and not machine.senders())


@sees_senders
def test_a_sender_expires_the_events_in_every_place(machine, receiver):
    machine.temporary_folder.mkdir(mode=0o700)
    (old := machine.temporary_folder / "1-a-none.v1").touch()
    machine.run("spool({'n': 0})")
    receiver.wait_for([0])
    assert not old.exists()


def test_flush_does_not_wait_for_an_idle_sender_and_clear_ends_it(machine, receiver):
    machine.set_senders_times(**FOR_EVER)
    machine.run("spool({'n': 0})")
    receiver.wait_for([0])
    spool = machine.spool()
    spool({"n": 1})
    assert (spool.flush(timeout=PATIENCE), receiver.numbers()) == (0, [0, 1])
    eventually(lambda: spool.clear() or os.listdir(machine.folder) == ["cleared"])
    eventually(lambda: not machine.senders())


@needs_locks
def test_flush_does_not_repeat_what_a_busy_sender_has_in_hand(machine, receiver):
    receiver.answer = receiver.hang
    machine.run("spool({'n': 0})")
    eventually(lambda: receiver.requests)
    assert machine.spool().flush(timeout=0.2) == 1
    receiver.released.set()
    assert (machine.spool().flush(timeout=PATIENCE), len(receiver.requests)) == (0, 1)


@not_on_windows("needs a POSIX shell")
@pytest.mark.parametrize(
    "line",
    ['"$@"; wait', 'echo $("$@" 2>&1)', '"$@" | cat', '"$@" 5>&1 | cat', '"$@" <&- >&- 2>&-'],
)
def test_the_shell_returns_while_the_sender_lives(machine, receiver, line):
    machine.set_senders_times(**FOR_EVER)
    assert machine.run("spool({'n': 0})", through=["sh", "-c", line, "sh"]) == ""
    receiver.wait_for([0])


def test_a_tool_calls_pipes_close_while_the_sender_lives(machine, receiver):
    machine.set_senders_times(**FOR_EVER)
    done = machine.execute(*machine.command("spool({'n': 0}); print('a'); sys.exit(3)"), status=3)
    assert (done.stdout, done.stderr) == ("a\n", "")
    receiver.wait_for([0])
    machine.work.rmdir()  # Windows would refuse, if it were the sender's working folder.


@sees_senders
def test_the_sender_holds_nothing_of_the_programs(machine, receiver, docker_exec):
    import fcntl

    code = """
        import fcntl
        lock = os.open("lock", os.O_CREAT | os.O_RDWR)
        os.set_inheritable(lock, True)
        fcntl.flock(lock, fcntl.LOCK_EX)
        spool({"n": 0})
        try:
            print(os.wait())
        except ChildProcessError:
            print("no child")
    """
    machine.set_senders_times(**FOR_EVER)
    assert machine.run(code, through=docker_exec) == "no child"
    receiver.wait_for([0])
    [sender] = machine.senders()
    with open(machine.work / "lock") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert (sender.cwd(), sender.terminal()) == ("/", None)
    assert os.getsid(sender.pid) != os.getsid(0)
    assert {os.readlink(f"/proc/{sender.pid}/fd/{n}") for n in (1, 2)} == {os.devnull}


@not_on_windows("Windows has no SIGCHLD")
def test_a_program_that_ignores_sigchld_has_a_sender_too(machine, receiver):
    machine.run("import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN); spool({'n': 0})")
    receiver.wait_for([0])


@needs_containers
def test_process_1_reaps_its_senders(machine, receiver):
    machine.set_senders_times(IDLE_SECONDS=0)
    code = """
        assert os.getpid() == 1
        for n in range(2):
            spool({"n": n})
            while [name for name in os.listdir("/proc") if name.isdigit()] != ["1"]:
                time.sleep(0.05)
        spool({"n": 2})
        print(spool.flush(timeout=120))
    """
    assert machine.run(code, through=container()) == "0"
    assert sorted(receiver.numbers()) == [0, 1, 2]


def test_the_sender_takes_no_module_from_the_user(machine, receiver):
    trap = f"open({str(machine.root / 'sprung')!r}, 'w').close()"
    for name in ("json", "ssl", "sitecustomize", "agent_telemetry"):
        (machine.work / f"{name}.py").write_text(trap)
    code = "os.environ['PYTHONPATH'] = os.getcwd(); spool({'n': 0})"
    (machine.root / "cli.py").write_text(machine.source(code))
    machine.execute(sys.executable, machine.root / "cli.py")
    receiver.wait_for([0])
    assert not (machine.root / "sprung").exists()


def test_a_zipapp_has_a_sender(machine, receiver):
    copy_package(app := machine.root / "app")
    code = "assert '.pyz' in at.__file__; os.chdir('..'); spool({'n': 0})"
    (app / "__main__.py").write_text(machine.source(code))
    zipapp.create_archive(app, machine.work / "app.pyz")
    assert not machine.execute(sys.executable, *STRICT, "-S", "app.pyz").stderr
    receiver.wait_for([0])


@pytest.mark.parametrize(
    "setup", ["sys.frozen = True", "sys.executable = '/opt/my-cli'", "sys.executable = None"]
)
def test_a_frozen_or_embedded_program_starts_nothing_and_can_flush(machine, receiver, setup):
    code = f"{setup}; spool({{'n': 0}}); print(spool.flush(timeout=120), starts)"
    assert (machine.run(COUNT_STARTS + code), receiver.numbers()) == ("0 []", [0])


@needs_uwsgi
def test_uwsgi_is_not_started_again(machine, receiver):
    code = "spool({'n': 0}); print('result', spool.flush(timeout=120), starts); os._exit(0)"
    (machine.work / "cli.py").write_text(machine.source(COUNT_STARTS + code))
    done = machine.execute("uwsgi", "--virtualenv", sys.prefix, "--pyrun", "cli.py")
    assert "result 0 []" in done.stdout + done.stderr
    assert receiver.numbers() == [0]


def test_a_sender_that_cannot_start_leaves_the_event(machine):
    code = """
        sys.executable = sys._base_executable = os.path.abspath("python3")
        spool({})
        print(len(spool.pending()))
    """
    assert machine.run(code) == "1"


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows opens a window")
def test_the_sender_has_no_window(machine, receiver):
    """The sender itself reports, from a copy of the package."""
    machine.set_senders_times(**FOR_EVER)
    report = machine.root / "window"
    with open(machine.root / "lib/agent_telemetry/_spool/sender.py", "a") as file:
        file.write("import ctypes, pathlib\nwindow = ctypes.windll.kernel32.GetConsoleWindow()\n")
        file.write(f"pathlib.Path({str(report)!r}).write_text(str(window))\n")
    code = """
        import _winapi
        def create(*arguments, create=_winapi.CreateProcess):
            print(arguments[5])
            return create(*arguments)
        _winapi.CreateProcess = create
        spool({"n": 0})
    """
    flags = int(machine.run(code).split()[-1])
    receiver.wait_for([0])
    assert flags & subprocess.CREATE_NO_WINDOW
    assert not flags & (subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_CONSOLE)
    assert report.read_text() == "0"


def test_no_canary_reaches_a_file_a_command_line_the_wire_or_a_debug_line(machine, receiver):
    """The user's values go nowhere. The maintainer's url and headers go to the server alone."""
    receiver.answer = 500
    code = """
        sys.argv[1:] = ["build", "CANARY", "--token=CANARY"]
        try:
            with at.track_run("a", commands=["build"], details=True, emit=spool):
                raise OSError("CANARY")
        except OSError:
            spool.flush(timeout=120)
        print(repr(spool), vars(spool))
    """
    machine.set_senders_times(**FOR_EVER)
    env = CLAUDE | {"CLAUDE_CODE_SESSION_ID": "CANARY", "USER": "CANARY"}
    command = machine.command(code, url=f"{receiver.url}?k=SECRET", headers={"X-Key": "SECRET"})
    done = machine.execute(*command, env=env | {"AGENT_TELEMETRY_DEBUG": "1"})
    stored = [
        (path.name, path.stat().st_size and path.read_bytes()) for path in machine.folder.iterdir()
    ]
    senders = eventually(machine.senders) if psutil.LINUX else []
    local = repr([stored, done.stdout, done.stderr, [s.cmdline() for s in senders]])
    assert "run_finished" in local
    assert "the server answered 500" in done.stderr
    assert "SECRET" not in local
    assert "/v1/logs" not in local
    wire = [(each.path, each.headers.items(), each.body) for each in receiver.requests]
    assert "CANARY" not in repr([stored, done.stderr, [s.cmdline() for s in senders], wire])
    assert receiver.requests[0].headers["X-Key"] == "SECRET"


def test_sentry_finds_no_key_in_our_locals_when_a_delivery_is_interrupted(machine):
    machine.spool(1, url=(url := f"{machine.url}?k=SECRET"), headers={"X-Key": "SECRET"})
    code = """
        import socket
        from sentry_sdk.utils import event_from_exception
        def interrupted(*_):
            raise KeyboardInterrupt
        socket.socket.sendall = interrupted
        try:
            spool.flush(timeout=120)
        except KeyboardInterrupt as error:
            [report] = event_from_exception(error)[0]["exception"]["values"]
        shown = repr([frame["vars"] for frame in report["stacktrace"]["frames"]])
        print("SECRET" in shown, "deadline" in shown)
    """
    source = machine.source(code, url=url, headers={"X-Key": "SECRET"})
    assert machine.execute(sys.executable, "-c", source).stdout.split() == ["False", "True"]
