"""Programs that a packager has frozen, which hold only the modules that it could find."""

import json
import sys

import pytest
from support import CLAUDE, CLAUDE_FIELDS, ROOT, run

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


@pytest.fixture(scope="module", params=PACKAGERS)
def shipit(request, tmp_path_factory):
    """The example CLI, which first asks for each name that loads on first use."""
    folder = tmp_path_factory.mktemp(request.param)
    source = (ROOT / "examples/cli/shipit.py").read_text()
    (folder / "program.py").write_text(USES_EVERY_NAME + source)
    arguments, program = PACKAGERS[request.param]
    env = {"HOME": str(folder), "CFLAGS": "-O0"}  # Optimising would double the time.
    run(sys.executable, "-m", request.param, *arguments, "program.py", cwd=folder, env=env)
    return folder / program


def test_a_frozen_cli_labels_its_run(shipit, tmp_path):
    env = CLAUDE | {"SHIPIT_EVENTS": str(tmp_path / "runs"), "CLAUDE_CODE_SESSION_ID": "one"}
    done = run(shipit, "build", env=env | {"AGENT_TELEMETRY_DEBUG": "1"})
    assert (done.stdout, done.stderr) == ("built\n", "")
    _, finished = map(json.loads, (tmp_path / "runs").read_text().splitlines())
    assert finished.items() >= (CLAUDE_FIELDS | {"run_command": "build"}).items()
    assert len(finished["ai_agent_conversation"]) == 16
