"""Real process trees on Windows. A copy of node.exe under another name stands in for a program."""

import ctypes
import json
import os
import re
import shutil
import sys
import venv
from pathlib import Path

import psutil
import pytest
from support import BIN, CLAUDE, WITH_TREE, run

import agent_telemetry as at

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="starts Windows programs")

# Node loads this before it acts on its arguments, so they can be those of the program it plays.
RELAY = """
const [[program, ...words], ...rest] = JSON.parse(process.env.COMMANDS);
const options = {stdio: "inherit", env: {...process.env, COMMANDS: JSON.stringify(rest)}};
process.exit(require("child_process").spawnSync(program, words, options).status ?? 99);
"""
REPORT = "from agent_telemetry._cli.main import main; main(['--format=json'])"
PYTHON = [sys.executable, "-c", REPORT]
CMD = [os.path.expandvars(r"%SYSTEMROOT%\System32\cmd.exe"), "/d", "/c"]
CHINESE_PROMPT = "请修复这个测试 " * 600


@pytest.fixture(scope="module")
def node():
    return Path(shutil.which("node") or pytest.skip("needs Node"))


@pytest.fixture
def program(node, tmp_path):
    """Makes a stand-in at that path."""

    def make(path):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        return shutil.copy(node, tmp_path / path)

    yield make
    for copy in tmp_path.rglob("*.exe"):  # They are large, and pytest keeps its folders.
        copy.unlink()


@pytest.fixture
def detect_under(node, tmp_path):
    """What the last command reports, when each command starts the next."""
    (tmp_path / "relay.js").write_text(RELAY)

    def detect(first, *rest, env=None):
        relay = {
            "NODE_OPTIONS": "--require ./relay.js",
            "COMMANDS": json.dumps(rest, default=str),
            "PATH": os.pathsep.join([str(node.parent), str(Path(CMD[0]).parent)]),
            "PATHEXT": ".EXE;.CMD",
        }
        return json.loads(run(*first, env=WITH_TREE | relay | (env or {}), cwd=tmp_path).stdout)

    return detect


@pytest.mark.parametrize(
    ("path", "agent"),
    [
        ("claude.exe", "claude-code"),
        ("CODEX.EXE", "codex"),
        ("codex-x86_64-pc-windows-msvc.exe", "codex"),
        ("Program Files/Zoë 王/claude.exe", "claude-code"),
    ],
)
def test_a_parent_is_known_by_its_executable(program, detect_under, path, agent):
    found = detect_under([program(path)], PYTHON)
    assert (found["agent"], found["source"], found["parent"]) == (agent, "process", "other")


def test_cmd_is_a_shell_between_us_and_the_agent(program, detect_under, tmp_path):
    (tmp_path / "report.py").write_text(REPORT)
    found = detect_under([program("codex.exe")], [*CMD, sys.executable, "report.py"])
    assert (found["agent"], found["parent"]) == ("codex", "shell")


def test_the_nearest_of_two_agents_drives(program, detect_under):
    found = detect_under([program("claude.exe")], [program("codex.exe")], PYTHON, env=CLAUDE)
    assert (found["agent"], found["stack"][-2:]) == ("codex", ["claude-code", "codex"])


@pytest.mark.parametrize(
    ("arguments", "headless"),
    [(["exec"], True), (["-c", "model=o3", "exec"], True), (["-c", "model=o3", "resume"], False)],
    ids=["plain", "setting", "attended"],
)
def test_a_setting_does_not_hide_the_subcommand(program, detect_under, arguments, headless):
    found = detect_under([program("codex.exe"), *arguments], PYTHON)
    assert (found["agent"], found["headless"]) == ("codex", headless)


@pytest.mark.parametrize("padding", ["", "a", "aa", "aaa"])  # It moves the cut within a character.
def test_a_long_chinese_prompt_loses_nothing(program, detect_under, padding):
    found = detect_under([program("codex.exe"), "exec", padding + CHINESE_PROMPT], PYTHON)
    assert (found["agent"], found["headless"]) == ("codex", True)


@pytest.mark.parametrize("prefix", ["npm", "Zoë 王/npm"])
def test_npms_shim_leads_to_the_package_and_its_version(node, detect_under, tmp_path, prefix):
    package = tmp_path / prefix / "node_modules/@google/gemini-cli"
    package.mkdir(parents=True)
    (package / "package.json").write_text('{"version": "0.72.0"}')
    (package / "index.js").write_text("#!/usr/bin/env node\n")
    shim = tmp_path / prefix / "gemini"
    npms_writer = node.parent / "node_modules/npm/node_modules/cmd-shim"
    write = "const [, writer, from, to] = process.argv; require(writer)(from, to)"
    run(node, "-e", write, npms_writer, package / "index.js", shim)
    batch = shim.with_suffix(".cmd")
    if hasattr(ctypes.windll.ntdll, "wine_get_version"):
        # The shim's last line holds a jump that is meant to fail. Wine's cmd stops there.
        batch.write_bytes(
            re.sub(rb"endLocal & goto .*? title %COMSPEC% & ", b"", batch.read_bytes())
        )
    found = detect_under([*CMD, batch, "-p", "hi"], PYTHON)
    assert (found["agent"], found["version"]) == ("gemini-cli", "0.72.0")
    assert (found["headless"], found["parent"]) == (True, "node")


def test_a_venvs_launcher_is_not_the_parent(node, detect_under, tmp_path):
    venv.create(tmp_path / "Zoë 王")
    packages = os.pathsep.join(str(Path(module.__file__).parents[1]) for module in (at, psutil))
    command = [tmp_path / "Zoë 王/Scripts/python.exe", "-c", REPORT]
    assert detect_under([node], command, env={"PYTHONPATH": packages})["parent"] == "node"


def test_a_console_scripts_launcher_is_not_the_parent(program, detect_under):
    script = BIN / "agent-telemetry.exe"
    found = detect_under([program("codex.exe")], [*CMD, script, "--format=json"])
    assert (found["agent"], found["parent"]) == ("codex", "shell")


def test_an_agent_that_pip_installed_is_known_through_its_launchers(detect_under, tmp_path):
    from pip._vendor.distlib.scripts import ScriptMaker  # It writes pip's launchers.

    venv.create(tmp_path / "env")
    packages = tmp_path / "env/Lib/site-packages"
    (packages / "aider_chat-0.86.2.dist-info").mkdir()
    (packages / "aider.py").write_text(
        f"import subprocess\ndef main(): return subprocess.call({PYTHON!a})"
    )
    maker = ScriptMaker(None, str(tmp_path / "env/Scripts"))
    maker.executable, maker.variants = str(tmp_path / "env/Scripts/python.exe"), {""}
    [launcher] = maker.make("aider = aider:main")
    found = detect_under([launcher, "--message", "hi"])
    assert (found["agent"], found["version"], found["headless"]) == ("aider", "0.86.2", True)


@pytest.mark.parametrize("path", ["Microsoft VS Code/Code.exe", "PyCharm/bin/pycharm64.exe"])
def test_an_editor_ends_the_claim_of_the_agent_that_opened_it(program, detect_under, path):
    opener, editor = [program("claude.exe")], [program(path)]
    assert detect_under(opener, editor, PYTHON, env=CLAUDE)["stack"] == []
    inside = detect_under(opener, editor, [program("codex.exe")], PYTHON, env=CLAUDE)
    assert inside["stack"] == ["codex"]
