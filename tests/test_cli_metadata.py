"""The command reads the package's metadata only when asked, and does without it."""

import sys

from support import copy_package, python, run


def test_an_ordinary_run_does_not_load_the_reader_of_metadata():
    code = """
        import sys
        from agent_telemetry._cli.main import main
        main(["--check", "any"])
        print("importlib.metadata" in sys.modules)
    """
    assert python(code).strip() == "False"


def test_a_copy_that_was_not_installed_has_an_unknown_version(tmp_path):
    copy_package(tmp_path)
    command = sys.executable, "-S", "-m", "agent_telemetry", "--version"
    assert run(*command, env={"PYTHONPATH": str(tmp_path)}).stdout == "agent-telemetry unknown\n"
