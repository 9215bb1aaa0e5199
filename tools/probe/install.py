"""Installs each agent from its own package, into a cache."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib.metadata import Distribution
from pathlib import Path

from .recipes import Recipe

CACHE = Path(os.environ.get("PROBE_CACHE", Path.home() / ".cache" / "agent-telemetry-probe"))
# Several agents need a newer Node.js than distributions ship, and OpenHands needs this Python.
# Reasonix runs no command without bubblewrap, and Claude Code's sandbox also needs socat.
RUNTIMES = {
    "node": "nodejs>=22",
    "python": "python=3.12",
    "python3.13": "python=3.13",
    "python3.14": "python=3.14",
    "bwrap": "bubblewrap",
    "socat": "socat",
    "rg": "ripgrep",
}


class InstallError(Exception):
    pass


@dataclass(frozen=True)
class Installed:
    prefix: Path
    version: str  # The agent's own.
    carrier_version: str | None = None  # That of the SDK or adapter that it came in.


def install(recipe: Recipe, *, latest: bool) -> Installed:
    prefix = CACHE / f"{recipe.name}-{'latest' if latest else recipe.version}"
    # Written last, so that neither a broken install nor one with other extra packages is reused.
    receipt, extras = prefix / "probe-receipt.json", json.dumps(recipe.beside)
    if latest or not receipt.exists() or receipt.read_text() != extras:
        shutil.rmtree(prefix, ignore_errors=True)
        if recipe.registry == "npm":
            spec = f"{recipe.package}@{'latest' if latest else recipe.version}"
            output_of(
                runtime("node") / "npm",
                "install",
                "--global",
                "--prefix",
                prefix,
                spec,
                *recipe.beside,
                *([] if recipe.runs_install_scripts else ["--ignore-scripts"]),
            )
        elif recipe.registry == "pypi":
            spec = recipe.package if latest else f"{recipe.package}=={recipe.version}"
            python = runtime(recipe.python) / recipe.python
            output_of(sys.executable, "-m", "uv", "venv", "-p", python, prefix)
            output_of(
                sys.executable, "-m", "uv", "pip", "install", "-p", prefix, spec, *recipe.beside
            )
        else:
            conda_create(prefix, recipe.package if latest else f"{recipe.package}={recipe.version}")
        receipt.write_text(extras)
    version = _package_version(recipe, prefix)
    if recipe.carried:
        return Installed(prefix, _carried_version(recipe, prefix), version)
    return Installed(prefix, version)


def runtime(name: str) -> Path:
    """Returns the folder of a runtime's programs, such as Node.js's."""
    if not (CACHE / name / "bin" / name).exists():
        conda_create(CACHE / name, RUNTIMES[name])
    return CACHE / name / "bin"


def _manifest(recipe: Recipe, prefix: Path) -> Path | None:
    """The installer's record of the package, which checks the version that the library reads."""
    pattern = {
        "npm": f"lib/node_modules/{recipe.package}/package.json",
        "pypi": f"lib/*/site-packages/{recipe.package.replace('-', '_')}-[0-9]*.dist-info",
        "conda": f"conda-meta/{recipe.package}-[0-9]*.json",
    }
    return next(prefix.glob(pattern[recipe.registry]), None)


def _package_version(recipe: Recipe, prefix: Path) -> str:
    manifest = _manifest(recipe, prefix)
    if manifest is None:
        raise InstallError(f"{prefix} has no record of {recipe.package}")
    if recipe.registry == "pypi":
        return Distribution.at(manifest).version
    return str(json.loads(manifest.read_text())["version"])


def _carried_version(recipe: Recipe, prefix: Path) -> str:
    """Asks the agent inside an SDK or adapter for its version, offline and in isolation."""
    for program in sorted(prefix.glob(recipe.carried)):
        with tempfile.TemporaryDirectory() as home:
            isolate = ["unshare", "--map-root-user", "--net", "env", "-i", f"HOME={home}"]
            if match := re.search(r"\d+\.\d+\.\d+", output_of(*isolate, program, "--version")):
                return match[0]
    raise InstallError(f"no version from {prefix / recipe.carried}")


def conda_create(prefix: Path, spec: str) -> None:
    output_of("micromamba", "create", "--yes", "--quiet", "-p", prefix, "-c", "conda-forge", spec)


def output_of(*command: str | Path) -> str:
    empty = CACHE / "empty"  # npm takes a folder in its way for the package of that name.
    empty.mkdir(parents=True, exist_ok=True)
    env = os.environ | {"PATH": f"{CACHE / 'node' / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    try:
        done = subprocess.run(
            command, cwd=empty, env=env, capture_output=True, text=True, timeout=1200, input=""
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InstallError(str(error)) from error
    if done.returncode:
        raise InstallError(done.stderr[-800:])
    return done.stdout
