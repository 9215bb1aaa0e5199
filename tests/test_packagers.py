"""Programs that a packager has frozen, which hold only the modules that it could find."""

import sys

import pytest
from backends.example_user import RECEIVER, arrived
from support import CLAUDE, CLAUDE_FIELDS, ROOT, run, serve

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
# A second copy of the program would add a line too. The hook sees one even before it starts.
NOTES_EACH_START = """
import os, sys
def note(what):
    with open(os.path.expanduser("~/starts"), "a") as file:
        print(what, file=file)
note("program")
starts = ("subprocess.Popen", "os.exec", "os.fork", "os.posix_spawn", "os.system")
sys.addaudithook(lambda event, _: event in starts and note(event))
"""
FLUSHES_IF_ASKED = """
    if "FLUSH" in os.environ:
        print(spool.flush(timeout=100), "waiting")
"""


@pytest.fixture(scope="module", params=PACKAGERS)
def shipit(request, tmp_path_factory):
    """The example CLI, which first asks for each name that loads on first use."""
    folder = tmp_path_factory.mktemp(request.param)
    source = (ROOT / "examples/cli/shipit.py").read_text()
    (folder / "program.py").write_text(
        NOTES_EACH_START + USES_EVERY_NAME + source + FLUSHES_IF_ASKED
    )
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
    """Of an agent whose user has agreed."""
    user = {"HOME": str(tmp_path), "SHIPIT_URL": receiver.url, "CLAUDE_CODE_SESSION_ID": "one"}
    run(shipit, "telemetry", "on", env=user)
    return CLAUDE | user


def test_a_frozen_cli_labels_its_run_and_flush_delivers_it(shipit, receiver, env):
    done = run(shipit, "build", env=env | {"FLUSH": "1"})
    assert (done.stdout, done.stderr) == ("built\n0 waiting\n", "")
    _, finished = arrived(receiver, 2)
    assert finished.items() >= (CLAUDE_FIELDS | {"run_command": "build"}).items()
    assert len(finished["ai_agent_conversation"]) == 16


def test_a_frozen_cli_starts_no_second_copy_of_itself(shipit, env, tmp_path):
    done = run(shipit, "build", env=env | {"AGENT_TELEMETRY_DEBUG": "1"})
    assert done.stdout == "built\n"
    (told,) = done.stderr.splitlines()
    assert "frozen" in told
    assert (tmp_path / "starts").read_text().split() == ["program"] * 2  # `telemetry on`, `build`.
