"""The two readers, on real processes that the test starts, and on a made-up /proc."""

import contextlib
import json
import os
import shutil
import sys
import types

import pytest
from support import WITH_TREE, needs_linux, python, run

import agent_telemetry as at
from agent_telemetry._detection import state
from agent_telemetry._detection.decision.ancestors import arguments_matter
from agent_telemetry._detection.decision.programs import program_of
from agent_telemetry._detection.machine import proc, psutil_tree
from agent_telemetry._detection.machine.installed import installed_version, manifest_version
from agent_telemetry._detection.machine.psutil_tree import clean_arguments, skip_own_launchers

RELAY = (
    "import os, subprocess, sys; sys.exit(subprocess.call([sys.executable, os.environ['NEXT']]))"
)
BOTH_READERS = """
import json
from agent_telemetry._detection.machine import proc, psutil_tree
walks = proc.walk_proc(lambda _: True), psutil_tree.walk_psutil(lambda _: True)
print(json.dumps([[next(walk)._asdict() for _ in range(3)] for walk in walks]))
"""


@needs_linux("it needs /proc")
def test_both_readers_give_the_same_tree(tmp_path):
    odd = shutil.copy("/bin/sh", tmp_path / "a) (b c")
    (tmp_path / "aider").write_text(RELAY)
    (tmp_path / "report.py").write_text(BOTH_READERS)
    inner = f"'{odd}' -c '{sys.executable} {tmp_path}/aider --test; :'; :"
    done = run("/bin/sh", "-c", inner, env={"NEXT": f"{tmp_path}/report.py"})
    from_proc, from_psutil = json.loads(done.stdout)
    assert from_proc == from_psutil
    assert from_proc[0]["argv"][1:] == [f"{tmp_path}/aider", "--test"]
    assert (from_proc[1]["name"], from_proc[1]["exe"]) == ("a) (b c", str(odd))


@pytest.mark.parametrize("reader", ["", "this_process.walk_proc = psutil_tree.walk_psutil"])
def test_a_real_ancestor_gives_the_name_and_the_installed_version(tmp_path, reader):
    (tmp_path / "lib/python3.12/site-packages/aider_chat-0.86.2.dist-info").mkdir(parents=True)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/aider").write_text(RELAY)
    (tmp_path / "report.py").write_text(
        "import agent_telemetry as at\n"
        f"from agent_telemetry._detection.machine import psutil_tree, this_process\n{reader}\n"
        "found = at.detect(); print(found.agent, found.version, found.headless, found.parent)"
    )
    env = WITH_TREE | {"NEXT": f"{tmp_path}/report.py"}
    done = run(sys.executable, tmp_path / "bin/aider", "--message", "hi", env=env)
    assert done.stdout == "aider 0.86.2 True python\n"


@needs_linux("it needs /proc")
def test_a_deleted_executable_keeps_its_name(tmp_path):
    agent = shutil.copy("/bin/sh", tmp_path / "codex")
    script = f"rm {agent}; agent-telemetry --format json; :"
    found = json.loads(run(agent, "-c", script, env=WITH_TREE).stdout)
    assert (found["agent"], found["source"]) == ("codex", "process")


@needs_linux("it needs a pseudo-terminal")
def test_a_real_terminal_is_seen():
    code = """
        import os, pty
        out = os.dup(1)
        os.dup2(pty.openpty()[1], 1)
        import agent_telemetry as at
        os.write(out, f"{at.current().agent} {at.current().operator}".encode())
    """
    assert python(code, env={"CLAUDECODE": "1"}) == "None interactive"


def made_up_proc(root, parents):
    for pid, parent in parents.items():
        (root / str(pid)).mkdir()
        (root / str(pid) / "stat").write_bytes(b"1 (half \xe2\x82) S %d 0" % parent)
    return str(root)


@needs_linux("it needs /proc")
@pytest.mark.parametrize(
    ("parents", "pids"),
    [
        ({}, []),
        ({"self": 5, 5: 4, 4: 0}, [5, 4]),
        ({"self": 5, 5: 4}, [5]),
        ({"self": 5, 5: 4, 4: 5}, [5, 4]),
    ],
    ids=["no proc", "unreadable exe and cmdline", "vanished", "loop"],
)
def test_the_walk_keeps_what_it_can_read(tmp_path, parents, pids):
    found = proc.walk_proc(lambda _: True, made_up_proc(tmp_path, parents))
    assert [process.pid for process in found] == pids


@pytest.mark.parametrize(
    ("record", "parsed"),
    [
        (b"7 (a) S 1 (b) S 4 0", ("a) S 1 (b", 4)),
        (b"7 (a) S 2147483647", ("a", 2147483647)),
        (b"7 (a) S 21474836470", ("a", None)),
        (b"7 (a) S x 0", ("a", None)),
        (b"", ("", None)),
    ],
)
def test_a_name_cannot_pass_for_a_parents_pid(record, parsed):
    assert proc.parse_stat(record) == parsed


@needs_linux("it needs /proc")
def test_reading_a_file_leaves_no_descriptor_open(tmp_path):
    (tmp_path / "file").write_bytes(b"abc")
    assert proc.read_start(str(tmp_path / "file"), 2) == b"ab"
    assert proc.read_start(str(tmp_path)) == b""
    for descriptor in os.listdir("/proc/self/fd"):
        with contextlib.suppress(FileNotFoundError):  # Other threads open and close their own.
            assert not os.readlink(f"/proc/self/fd/{descriptor}").startswith(str(tmp_path))


def test_arguments_arrive_as_they_were_written():
    assert proc.parse_cmdline(b" a\0\0UNIX \0UNIX\0") == (" a", "", "UNIX ", "UNIX")
    assert clean_arguments(["codex", "A=b=c", "\udcff"]) == ("codex", "A=b=c", "?")


@pytest.mark.parametrize("padding", ["", "a", "ab"])
def test_a_character_cut_in_half_loses_only_its_argument(padding):
    assert clean_arguments(["claude", "-p", padding + "\u4fee" * 2000]) == ("claude", "-p", "...")


@pytest.mark.parametrize(
    ("platform", "words", "kept"),
    [
        ("darwin", ["pi", "", "TOKEN=secret", "HOME=/h"], 1),
        ("darwin", ["codex", "-c", "model=o3", "exec"], 4),
        ("darwin", ["codex", "--model=o3"], 2),
        ("darwin", ["pi", "TOKEN=a=b"], 1),
        ("darwin", ["codex", "exec"], 2),
        ("win32", ["make", "A=b"], 2),
    ],
)
def test_only_what_follows_a_macos_title_is_dropped(monkeypatch, platform, words, kept):
    monkeypatch.setattr(psutil_tree, "sys", types.SimpleNamespace(platform=platform))
    assert clean_arguments(words) == tuple(words[:kept])


def test_arguments_are_bounded():
    assert clean_arguments(["codex", "-m", "x" * 9000, "exec"]) == ("codex", "-m", "...")
    assert proc.parse_cmdline(b"pi".ljust(proc.MAX_BYTES, b"\0")) == ("pi",)


@pytest.mark.parametrize(
    ("exe", "matters"),
    [
        ("/bin/bash", False),
        ("/bin/x264", False),
        ("/bin/node", True),
        ("/a/codex", True),
        ("/versions/2.1.3", True),
        (None, True),
    ],
)
def test_arguments_are_read_only_where_they_matter(exe, matters):
    assert arguments_matter(at.Process(exe=exe), state.registry) is matters


def test_arguments_are_read_for_a_process_that_has_an_agents_name():
    assert arguments_matter(at.Process("codex", "/opt/codex-x86_64"), state.registry)


def test_windows_launchers_are_no_parents(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["C:\\venv\\Scripts\\my-cli"])
    monkeypatch.setattr(sys, "base_prefix", "elsewhere")
    exes = [sys.executable, "C:\\venv\\Scripts\\my-cli.exe", "cmd.exe", "my-cli.exe"]
    kept = skip_own_launchers(at.Process(exe=exe) for exe in exes)
    assert [process.exe for process in kept] == exes[2:]


@pytest.mark.parametrize(
    ("manifest", "version"),
    [
        (b'{"name":"x","version":"1.2.3-linux-x64"}', "1.2.3"),
        (b'{"scripts": {"version": "9"}, "about": "a \\"{", "version" : "2.0", "cut', "2.0"),
        (b'{"keywords": ["version", "7"]}', None),
        (b'{"version": "CANARY"}', None),
        (b"\xff\xfe", None),
    ],
)
def test_manifest_version(manifest, version):
    assert manifest_version(manifest) == version


def version_on_disk(agent, *argv):
    program = program_of(at.Process(exe=str(argv[0]), argv=tuple(map(str, argv))))
    return installed_version(state.registry.entry(agent), [program.path])


@needs_linux("it needs symbolic links and a named pipe")
def test_a_launcher_leads_to_its_npm_package(tmp_path):
    package = tmp_path / "lib/node_modules/@google/gemini-cli"
    package.mkdir(parents=True)
    (package / "package.json").write_text('{"version": "0.72.0"}')
    (tmp_path / "gemini").symlink_to(package / "bundle/gemini.js")
    assert version_on_disk("gemini-cli", "node", tmp_path / "gemini") == "0.72.0"
    assert version_on_disk("qwen-code", "node", tmp_path / "gemini") is None

    (package / "package.json").unlink()
    os.mkfifo(package / "package.json")
    assert version_on_disk("gemini-cli", "node", tmp_path / "gemini") is None


def test_a_conda_record_gives_a_version_unless_two_disagree(tmp_path):
    (tmp_path / "conda-meta").mkdir()
    (tmp_path / "conda-meta/crush-0.46.1-h1_0.json").touch()
    assert version_on_disk("crush", tmp_path / "bin/crush") == "0.46.1"
    (tmp_path / "conda-meta/crush-0.50.0-h1_0.json").touch()
    assert version_on_disk("crush", tmp_path / "bin/crush") is None
