"""The command reads the package's metadata only when asked, and does without it."""

import shutil
import sys
from pathlib import Path

from support import python, run

import agent_telemetry as at


def test_an_ordinary_run_does_not_load_the_reader_of_metadata():
    code = """
        import sys
        from agent_telemetry._cli.main import main
        main(["--check", "any"])
        print("importlib.metadata" in sys.modules)
    """
    assert python(code).strip() == "False"


def test_a_copy_that_was_not_installed_has_an_unknown_version(tmp_path):
    sources_only = shutil.ignore_patterns("__pycache__")  # Another worker may be writing there.
    shutil.copytree(Path(at.__file__).parent, tmp_path / "agent_telemetry", ignore=sources_only)
    command = sys.executable, "-S", "-m", "agent_telemetry", "--version"
    assert run(*command, env={"PYTHONPATH": str(tmp_path)}).stdout == "agent-telemetry unknown\n"
