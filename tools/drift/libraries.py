"""Runs tests on the newest release of each library whose private names we rely on."""

import shlex
import shutil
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
    tests: list[str]  # The arguments for Python, which runs in the repository's root by default.
    hooks: str  # The folder or file of our code that depends on the library.
    series: str = ""  # How the release's number must start, to try an older major version.
    registry: str = "pypi"
    in_sdist: bool = False  # Whether Python runs in the library's own source, for its own tests.


_COMMON = [f"{ROOT}[all]", "hypothesis", "psutil", "pytest", "pytest-xdist"]
_WITH_CLIS = [*_COMMON, "click", "typer", "flask", "pre-commit", "rich-click", "sqlite-utils"]
_PYTEST = ["-m", "pytest", "-q", "-n", "auto", "--tb=no", "-p", "no:cacheprovider"]
_PARSER_TESTS = [*_PYTEST, "tests/mistakes"]
_MCP_TESTS = [*_PYTEST, "tests/mcp_servers"]
_PARSER_HOOKS = "src/agent_telemetry/_runs/parsers"
_MCP_HOOKS = "src/agent_telemetry/mcp"
_STRUCTLOG_HOOKS = "src/agent_telemetry/_labels/structlog_hooks.py"
_STRUCTLOG_TESTS = [*_PYTEST, "tests/outputs/test_auto_logs.py"]
_FOR_STRUCTLOGS_SUITE = [str(ROOT), "pytest", "pytest-asyncio", "simplejson", "time-machine"]
# structlog's tests compare whole events, so our hooks run there with no keys to add.
_STRUCTLOGS_SUITE = [
    "-c",
    "from agent_telemetry._labels.everywhere import LOG_PREFIX, LogOptions, label_logs; "
    "label_logs(LogOptions(LOG_PREFIX, (), None)); "
    'import pytest; raise SystemExit(pytest.main(["-q", "--tb=no"]))',
]

# Each library gets its own environment, so that no other library's limits hold it back.
LIBRARIES = [
    Library("click", _WITH_CLIS, _PARSER_TESTS, _PARSER_HOOKS),
    Library("typer", _WITH_CLIS, _PARSER_TESTS, _PARSER_HOOKS),
    Library("mcp", _COMMON, _MCP_TESTS, _MCP_HOOKS),
    Library("mcp", _COMMON, _MCP_TESTS, _MCP_HOOKS, series="1."),
    Library("fastmcp", _COMMON, _MCP_TESTS, _MCP_HOOKS),
    Library("structlog", _COMMON, _STRUCTLOG_TESTS, _STRUCTLOG_HOOKS),
    Library("structlog", _FOR_STRUCTLOGS_SUITE, _STRUCTLOGS_SUITE, _STRUCTLOG_HOOKS, in_sdist=True),
]


def check(library: Library, release: releases.Release) -> Iterator[Finding]:
    """Installs the release in a throw-away environment, and yields a finding if its tests fail."""
    spec = f"{library.package}=={release.version}"
    with tempfile.TemporaryDirectory(prefix="drift-") as folder:
        venv.create(folder, symlinks=True)
        python = Path(folder, "bin", "python")
        releases.pip("--python", python, "install", "--no-compile", spec, *library.beside)
        start = _unpack_sdist(library.package, spec, Path(folder)) if library.in_sdist else ROOT
        failure = _failure([python, *library.tests], start)
    if failure is not None:
        place = " in its unpacked sdist" if library.in_sdist else ""
        yield Finding(
            f"The tests fail with it. Their output ends:\n{failure}",
            f"Install {spec} and run `python {shlex.join(library.tests)}`{place}. Then mend "
            f"{library.hooks}, so that the tests pass with this release and with the older ones.",
        )


def _unpack_sdist(package: str, spec: str, folder: Path) -> Path:
    """Downloads a release's source into the folder, and returns the root of that source."""
    releases.pip("download", "--no-deps", "--no-binary", package, "--dest", folder / "sdist", spec)
    (archive,) = (folder / "sdist").iterdir()
    shutil.unpack_archive(archive, folder / "source", filter="data")
    (source,) = (folder / "source").iterdir()
    return source


def _failure(command: list[str | Path], folder: Path) -> str | None:
    """Runs a command in a folder, and returns the end of its output if it fails."""
    try:
        done = subprocess.run(
            command, cwd=folder, input="", capture_output=True, text=True, timeout=_TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        return str(error)
    lines = (done.stdout + done.stderr).splitlines()
    return "\n".join(lines[-_SHOWN_LINES:]) if done.returncode else None
