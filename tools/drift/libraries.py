"""Runs tests on the newest release of each library whose private names we rely on."""

import subprocess
import tempfile
import venv
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from . import releases
from .finding import Finding

ROOT = Path(__file__).resolve().parents[2]
_TIMEOUT_SECONDS = 1200
_SHOWN_LINES = 15


class Library(NamedTuple):
    package: str
    beside: list[str]  # What else pip installs, including the working tree.
    tests: list[str]  # The arguments for Python, which runs in the repository's root.
    hooks: str  # The folder of our code that depends on the library.
    series: str = ""  # How the release's number must start, to try an older major version.
    registry: str = "pypi"


_COMMON = [f"{ROOT}[all]", "hypothesis", "psutil", "pytest", "pytest-xdist"]
_WITH_CLIS = [*_COMMON, "click", "typer", "flask", "pre-commit", "rich-click", "sqlite-utils"]
_PYTEST = ["-m", "pytest", "-q", "-n", "auto", "--tb=no", "-p", "no:cacheprovider"]
_PARSER_TESTS = [*_PYTEST, "tests/mistakes"]
_MCP_TESTS = [*_PYTEST, "tests/mcp_servers"]
_PARSER_HOOKS = "src/agent_telemetry/_runs/parsers"
_MCP_HOOKS = "src/agent_telemetry/mcp"

# Each library gets its own environment, so that no other library's limits hold it back.
LIBRARIES = [
    Library("click", _WITH_CLIS, _PARSER_TESTS, _PARSER_HOOKS),
    Library("typer", _WITH_CLIS, _PARSER_TESTS, _PARSER_HOOKS),
    Library("mcp", _COMMON, _MCP_TESTS, _MCP_HOOKS),
    Library("mcp", _COMMON, _MCP_TESTS, _MCP_HOOKS, series="1."),
    Library("fastmcp", _COMMON, _MCP_TESTS, _MCP_HOOKS),
]


def check(library: Library, release: releases.Release) -> Iterator[Finding]:
    """Installs the release in a throw-away environment, and yields a finding if its tests fail."""
    spec = f"{library.package}=={release.version}"
    with tempfile.TemporaryDirectory(prefix="drift-") as folder:
        venv.create(folder, symlinks=True)
        python = Path(folder, "bin", "python")
        releases.pip("--python", python, "install", "--no-compile", spec, *library.beside)
        failure = _failure([python, *library.tests])
    if failure is not None:
        yield Finding(
            f"The tests fail with it. Their output ends:\n{failure}",
            f"Install {spec} and run `python {' '.join(library.tests)}`. Then mend "
            f"{library.hooks}, so that the tests pass with this release and with the older ones.",
        )


def _failure(command: list[str | Path]) -> str | None:
    """Runs a command, and returns the end of its output if it fails."""
    try:
        done = subprocess.run(
            command, cwd=ROOT, input="", capture_output=True, text=True, timeout=_TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        return str(error)
    lines = (done.stdout + done.stderr).splitlines()
    return "\n".join(lines[-_SHOWN_LINES:]) if done.returncode else None
