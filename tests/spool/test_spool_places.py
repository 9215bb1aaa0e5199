"""Where events are stored, whom we trust there, and the sandboxes."""

import errno
import os
import shutil
import stat
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from spooling import Machine
from support import (
    CLAUDE,
    PATIENCE,
    WITH_TREE,
    copy_package,
    namespace,
    needs_linux,
    not_on_windows,
)

from agent_telemetry._spool import places

NOBODY_KNOWN = 54_321
STORE = "sys.frozen = True; spool({'n': 0}); print(len(spool.pending()))"
needs_owners = not_on_windows("Windows has no owner or mode")
needs_root = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="needs a second user"
)


def forbid_state(machine):
    machine.folder.parent.parent.mkdir(parents=True, exist_ok=True)
    machine.folder.parent.touch()


def folders_with_events(machine):
    return {path.parent for path in machine.root.rglob("*.v1")}


def test_the_state_folder_comes_first(machine):
    machine.spool(1)
    assert folders_with_events(machine) == {machine.folder}


@needs_owners
def test_only_this_user_can_read_them_whatever_the_umask(machine, receiver):
    receiver.answer = 500
    machine.run("os.umask(0); sys.frozen = True; spool({}); spool.flush(timeout=120)")
    assert {stat.filemode(path.stat().st_mode) for path in machine.home.rglob("*")} == {
        "drwx------",
        "-rw-------",
    }


@not_on_windows("Windows has no XDG_STATE_HOME")
def test_xdg_state_home_counts_if_it_is_absolute(machine):
    for value in (machine.root / "state", "relative"):
        machine.run(STORE, env={"XDG_STATE_HOME": str(value)})
    chosen = machine.root / "state" / machine.name / "agent-telemetry"
    assert folders_with_events(machine) == {chosen, machine.folder}


def test_a_directory_is_the_only_place_even_after_a_change_of_folder(machine):
    machine.spool(1)
    assert machine.run(f"os.chdir('..'); {STORE}; spool.clear()", directory="a/b") == "1"
    assert (machine.work / "a/b").is_dir()
    assert folders_with_events(machine) == {machine.folder}


def test_a_tilde_in_a_directory_is_the_home(machine):
    machine.run(STORE, directory="~/a", env={"USERPROFILE": str(machine.home)})
    assert [folder.parent for folder in folders_with_events(machine)] == [machine.home / "a"]
    assert list(machine.work.iterdir()) == []


@needs_owners
@pytest.mark.parametrize(("members", "is_used"), [([], True), (["me"], True), (["other"], False)])
def test_a_home_that_its_group_can_write_is_used_if_the_group_is_private(
    machine, monkeypatch, members, is_used
):
    monkeypatch.setattr("pwd.getpwuid", lambda _: SimpleNamespace(pw_name="me"))
    monkeypatch.setattr("grp.getgrgid", lambda _: SimpleNamespace(gr_name="me", gr_mem=members))
    os.chown(machine.home, -1, os.getegid())
    machine.home.chmod(0o775)
    machine.spool(1)
    assert (folders_with_events(machine) == {machine.folder}) == is_used


@pytest.mark.parametrize(("folder", "mode"), [("Me/a", 0o777), ("me2/a", 0o700), ("a", 0o700)])
def test_a_folder_in_a_windows_profile_inherits_its_permissions(monkeypatch, folder, mode):
    """Windows is simulated. There, mode 0o700 replaces the permissions that a folder inherits."""
    modes = []
    with monkeypatch.context() as patch:
        patch.setenv("USERPROFILE", os.path.abspath("me"))
        patch.setattr(places, "sys", SimpleNamespace(platform="win32"))
        patch.setattr(os, "mkdir", lambda _, mode: modes.append(mode))
        places._make_folder(os.path.abspath(folder))
    assert modes == [mode]


@not_on_windows("Windows has no flock")
def test_a_folder_that_cannot_be_locked_is_sent_from(machine, receiver, monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOLCK, "no locks")

    monkeypatch.setattr("fcntl.flock", flock)
    assert (machine.spool(2).flush(timeout=PATIENCE), receiver.numbers()) == (0, [0, 1])


def test_with_nowhere_to_write_the_event_is_lost_silently(machine):
    (machine.work / "file").touch()
    assert machine.run("spool({}); print(spool.flush())", directory="file") == "0"
    assert machine.files() == [machine.work / "file"]


def test_a_temporary_folder_stands_in_and_is_read_later(machine, receiver):
    forbid_state(machine)
    spool = machine.spool(1)
    assert folders_with_events(machine) == {machine.temporary_folder}
    machine.folder.parent.unlink()
    spool({"n": 1})
    assert (spool.flush(timeout=PATIENCE), receiver.numbers()) == (0, [0, 1])
    spool.clear()
    assert machine.files() == [machine.folder / "cleared"]


def test_the_working_folder_is_never_used(machine):
    relative = dict.fromkeys(["HOME", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP"], ".")
    machine.run(STORE, env=relative)
    assert list(machine.work.iterdir()) == []


@not_on_windows("these sandboxes do not run on Windows")
@pytest.mark.parametrize(
    ("variable", "below"),
    [("CLAUDE_CODE_TMPDIR", "claude-{}"), ("CLAUDE_CODE_TMPDIR", ""), ("CLAUDE_TMPDIR", "")],
)
def test_a_sender_outside_finds_what_a_sandboxed_run_stored(machine, receiver, variable, below):
    inside = machine.root / "sandbox" / below.format(os.geteuid())
    inside.mkdir(mode=0o700, parents=True)
    inside.parent.chmod(0o700)
    env = {"HOME": os.devnull, "TMPDIR": str(inside), "SANDBOX_RUNTIME": "1"}
    machine.run("spool({'n': 0})", env=env)
    assert [folder.parent for folder in folders_with_events(machine)] == [inside]
    machine.run("spool({'n': 1})", env={variable: str(machine.root / "sandbox")})
    receiver.wait_for([0, 1])


@not_on_windows("these sandboxes do not run on Windows")
def test_the_sandboxes_usual_folders_are_read(machine):
    """They are shared with the real sandboxes, so no test writes there."""
    parents = {os.path.dirname(each.folder) for each in places.places_for("a", None)}
    assert parents >= {"/tmp", "/tmp/claude", f"/tmp/claude-{os.geteuid()}"}


@needs_owners
@pytest.mark.parametrize(
    "kind",
    [
        *("link", "open to all", "open to the group", "open parent", "link to below an open one"),
        pytest.param("another user's", marks=needs_root),
    ],
)
def test_a_planted_folder_is_never_used(machine, receiver, monkeypatch, kind):
    forbid_state(machine)
    spool, planted = machine.spool(1), machine.temporary_folder
    if kind == "link":
        planted.symlink_to(planted.rename(machine.work / "target"))
    elif kind == "another user's":
        os.chown(planted, NOBODY_KNOWN, NOBODY_KNOWN)
    elif kind == "open parent":
        machine.temporary.chmod(0o777)
    elif kind == "link to below an open one":
        machine.temporary.symlink_to(machine.temporary.rename(machine.work / "target"))
        machine.work.chmod(0o777)
    else:
        planted.chmod(0o707 if kind == "open to all" else 0o770)
    before = sorted(planted.iterdir())
    spool({"n": 1})
    assert (spool.flush(timeout=PATIENCE), receiver.numbers()) == (0, [1])
    spool.clear()
    assert sorted(planted.iterdir()) == before


@needs_owners
def test_a_link_above_our_folder_is_fine_and_sends_nothing_twice(machine, receiver, monkeypatch):
    """On macOS, /tmp is one."""
    forbid_state(machine)
    (machine.root / "link").symlink_to(machine.temporary)
    monkeypatch.setenv("TMPDIR", str(machine.root / "link"))
    monkeypatch.setenv("TMP", str(machine.temporary))
    spool = machine.spool(1)
    assert folders_with_events(machine) == {machine.temporary_folder}
    assert (spool.flush(timeout=PATIENCE), receiver.numbers()) == (0, [0])


@needs_root
def test_under_sudo_nothing_is_made_in_the_users_home(machine):
    os.chown(machine.home, NOBODY_KNOWN, NOBODY_KNOWN)
    machine.spool(1)
    assert list(machine.home.iterdir()) == []
    assert folders_with_events(machine) == {machine.temporary_folder}


@needs_linux("needs a user namespace")
def test_a_user_in_a_namespace_can_use_tmp_though_it_seems_foreign(machine, receiver):
    namespace()
    user = NOBODY_KNOWN if os.geteuid() == 0 else os.geteuid()
    become = {"user": user, "group": user, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(dir="/tmp") as root:
        theirs = Machine(Path(root), receiver.url)
        copy_package(theirs.work)
        for path in [theirs.root, *theirs.root.rglob("*")]:
            os.chown(path, user, -1)
        env = {"HOME": os.devnull, "PYTHONPATH": ""}
        try:
            theirs.execute(sys.executable, "-c", "", env=env, **become)
        except (PermissionError, AssertionError):
            pytest.skip("another user cannot run this Python")
        inside = theirs.command(f"assert os.stat('/tmp').st_uid not in (0, {user}); {STORE}")
        theirs.execute("unshare", "--map-current-user", *inside, env=env, **become)
        assert [folder.parent for folder in folders_with_events(theirs)] == [theirs.temporary]
        theirs.execute(*theirs.command("spool.flush(timeout=120)"), env=env, **become)
    assert receiver.numbers() == [0]


@needs_linux("mounts a small disk")
def test_a_full_disk_harms_neither_the_program_nor_the_stored_events(machine, receiver):
    mount = 'mount -t tmpfs -o size=64k,mode=700 none disk && exec "$@"'
    (machine.work / "disk").mkdir()
    code = """
        import glob
        sys.frozen = True
        for n in range(100):
            spool({"n": n})
        print(len(spool.pending()), len(glob.glob("disk/*/*.part")), spool.flush(timeout=120))
    """
    through = [*namespace("--mount"), "sh", "-c", mount, "sh"]
    stored, partial, left = map(int, machine.run(code, through=through, directory="disk").split())
    assert 0 < stored < 100
    assert (partial, left, sorted(receiver.numbers())) == (0, 0, list(range(stored)))


@needs_linux("mounts a small disk")
def test_retry_after_holds_for_later_runs_on_a_full_disk(machine, receiver):
    receiver.answer, receiver.answer_headers = 429, {"Retry-After": "600"}
    twice = 'mount -t tmpfs -o size=64k,mode=700 none disk && "$@" && "$@"'
    (machine.work / "disk").mkdir()
    code = "sys.frozen = True; [spool({}) for _ in range(100)]; spool.flush(timeout=120)"
    through = [*namespace("--mount"), "sh", "-c", twice, "sh"]
    machine.run(code, through=through, directory="disk", wait=0)
    assert len(receiver.requests) == 1


SEND = "spool({'n': 0}); print(bool(at.current()), spool.flush())"


def assert_a_later_run_sends_it(machine, receiver):
    assert (machine.senders(), receiver.requests) == ([], [])
    machine.run("spool({'n': 1})")
    receiver.wait_for([0, 1])


@pytest.mark.parametrize(
    ("env", "has_agent"),
    [
        ({"SANDBOX_RUNTIME": "1"}, False),
        ({"SANDBOX_RUNTIME": "1"} | CLAUDE, True),
        ({"SANDBOX": "sandbox-exec"}, False),
        ({"SANDBOX": "sandbox-exec", "GEMINI_CLI": "1"}, True),
        ({"CODEX_SANDBOX_NETWORK_DISABLED": "1"}, True),
        ({"CODEX_SANDBOX": "seatbelt", "AGENT_TELEMETRY_AGENT": "none"}, False),
    ],
)
def test_nothing_is_sent_from_a_sandbox(machine, receiver, env, has_agent):
    assert machine.run(SEND, env=env) == f"{has_agent} 1"
    assert_a_later_run_sends_it(machine, receiver)


@needs_linux("needs a process namespace")
@pytest.mark.parametrize("env", [{}, {"CODEX_THREAD_ID": "1"}])
def test_nor_from_codexs_sandbox_when_only_process_1_shows_it(machine, receiver, env):
    shutil.copy("/bin/sh", codex := machine.root / "codex")
    renamed = ["bash", "-c", 'exec -a codex-linux-sandbox "$@"', "bash", codex]
    through = [*namespace("--pid", "--fork", "--mount-proc"), *renamed, "-c", '"$@"; exit $?', "sh"]
    assert machine.run(SEND, env=WITH_TREE | env, through=through).endswith(" 1")
    assert_a_later_run_sends_it(machine, receiver)
