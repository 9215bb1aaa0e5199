"""Programs that a packager has frozen, and one that uv deletes as soon as it has run."""

import os
import shutil
import sys

import pytest
from backends.example_user import RECEIVER, arrived
from support import CLAUDE, CLAUDE_FIELDS, PATIENCE, ROOT, WITH_TREE, run, serve

pytestmark = pytest.mark.packagers

# Each packager's arguments, and where it leaves the program.
PACKAGERS = {
    "nuitka": (["--mode=standalone", "--output-filename=program"], "program.dist/program"),
    "PyInstaller": (["--noconfirm"], "dist/program/program"),
}
USES_EVERY_NAME = """
import agent_telemetry
for name in agent_telemetry.__all__:
    getattr(agent_telemetry, name)
"""
# Writes a line when the program starts, and another whenever the program starts a process.
NOTES_EACH_START = """
import os, sys
def note(what):
    with open(os.path.expanduser("~/starts"), "a") as file:
        print(what, file=file)
note("program")
starts = ("subprocess.Popen", "os.exec", "os.fork", "os.posix_spawn", "os.system")
sys.addaudithook(lambda event, _: event in starts and note(event))
"""
PROJECT = """
[project]
name = "shipit"
version = "1.4.0"
dependencies = ["agent-telemetry @ {root}"]
scripts = {{ shipit = "shipit:command" }}

[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[tool.hatch.metadata]
allow-direct-references = true
"""


def example_source():
    """The example CLI, with a wait that no slow machine uses up."""
    source = (ROOT / "examples/cli/shipit.py").read_text()
    return source.replace("    enabled=", f"    wait={PATIENCE},\n    enabled=")


@pytest.fixture(scope="module", params=PACKAGERS)
def shipit(request, tmp_path_factory):
    """The example CLI, which first asks for each name that loads on first use."""
    folder = tmp_path_factory.mktemp(request.param)
    (folder / "program.py").write_text(NOTES_EACH_START + USES_EVERY_NAME + example_source())
    arguments, program = PACKAGERS[request.param]
    env = {"HOME": str(folder), "CFLAGS": "-O0"}  # Optimising would double the time.
    run(sys.executable, "-m", request.param, *arguments, "program.py", cwd=folder, env=env)
    return folder / program


@pytest.fixture
def receiver():
    with serve(sys.executable, RECEIVER, "{port}") as server:
        yield server


@pytest.fixture
def env(shipit, receiver, tmp_path):
    """The environment of an agent whose user has turned telemetry on."""
    user = {"HOME": str(tmp_path), "SHIPIT_URL": receiver.url, "CLAUDE_CODE_SESSION_ID": "one"}
    run(shipit, "telemetry", "on", env=user)
    return CLAUDE | user


def test_a_frozen_cli_labels_its_run_and_delivers_it(shipit, receiver, env):
    done = run(shipit, "build", env=env)
    assert (done.stdout, done.stderr) == ("built\n", "")
    _, finished = arrived(receiver, 2)
    assert finished.items() >= (CLAUDE_FIELDS | {"run_command": "build"}).items()
    assert len(finished["ai_agent_conversation"]) == 16


def test_a_frozen_cli_names_a_guessed_option(shipit, receiver, env):
    run(shipit, "build", "--dry-run", env=env, status=2)
    _, finished = arrived(receiver, 2)
    mistake = finished["run_mistake"], finished["run_mistake_name"]
    assert mistake == ("unknown_option", "--dry-run")


def test_a_frozen_cli_starts_no_second_copy_of_itself(shipit, env, tmp_path):
    done = run(shipit, "build", env=env | {"AGENT_TELEMETRY_DEBUG": "1"})
    assert (done.stdout, done.stderr) == ("built\n", "")
    assert (tmp_path / "starts").read_text().split() == ["program"] * 2  # `telemetry on`, `build`.


def test_a_cli_under_uvx_with_no_cache_delivers_its_own_run(receiver, tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / "pyproject.toml").write_text(PROJECT.format(root=ROOT.as_uri()))
    source = example_source().replace('if __name__ == "__main__":', "def command():")
    (project / "shipit.py").write_text(NOTES_EACH_START + source)
    (consent := tmp_path / ".config/shipit/telemetry-on").parent.mkdir(parents=True)
    consent.touch()
    # uv needs the user's own way to a package index.
    kept = ("UV_", "SSL_CERT_", "HTTP_PROXY", "HTTPS_PROXY", "XDG_CONFIG_HOME")
    env = {"XDG_CONFIG_HOME": os.path.expanduser("~/.config"), "no_proxy": "127.0.0.1"}
    env |= {name: value for name, value in os.environ.items() if name.upper().startswith(kept)}
    env |= {"HOME": str(tmp_path), "SHIPIT_URL": receiver.url}
    options = ["--no-cache", "--python", sys.executable, "--from", project]
    # The agent's process shows that any container goes on, so only uv's folder is a reason to wait.
    agent = [shutil.copy("/bin/sh", tmp_path / "claude"), "-c", '"$@"; exit $?', "claude"]
    done = run(*agent, "uvx", *options, "shipit", "build", env=env | WITH_TREE)
    assert done.stdout == "built\n"
    assert (tmp_path / "starts").read_text().split() == ["program"]
    assert arrived(receiver, 2)[1]["run_command"] == "build"
