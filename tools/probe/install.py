"""Installs each agent from its own package, into a cache."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .recipes import Recipe

CACHE = Path(os.environ.get("PROBE_CACHE", Path.home() / ".cache" / "agent-telemetry-probe"))
# Several agents need a newer Node.js than distributions ship, and OpenHands needs this Python.
RUNTIMES = {"node": "nodejs>=22", "python": "python=3.12"}


class InstallError(Exception):
    pass


@dataclass(frozen=True)
class Installed:
    prefix: Path
    version: str


def install(recipe: Recipe, *, latest: bool) -> Installed:
    prefix = CACHE / f"{recipe.agent}-{'latest' if latest else recipe.version}"
    if latest or not (prefix / "bin" / recipe.launch[0]).exists():
        shutil.rmtree(prefix, ignore_errors=True)
        if recipe.registry == "npm":
            spec = f"{recipe.package}@{'latest' if latest else recipe.version}"
            _run(runtime("node") / "npm", "install", "--global", "--prefix", prefix, spec)
        elif recipe.registry == "pypi":
            spec = recipe.package if latest else f"{recipe.package}=={recipe.version}"
            _run(sys.executable, "-m", "uv", "venv", "-p", runtime("python") / "python", prefix)
            _run(sys.executable, "-m", "uv", "pip", "install", "-p", prefix, spec)
        else:
            _conda(prefix, recipe.package if latest else f"{recipe.package}={recipe.version}")
    return Installed(prefix, _version(recipe, prefix))


def runtime(name: str) -> Path:
    """The folder of that runtime's programs."""
    if not (CACHE / name / "bin" / name).exists():
        _conda(CACHE / name, RUNTIMES[name])
    return CACHE / name / "bin"


def _version(recipe: Recipe, prefix: Path) -> str:
    """From the installer's own records, so that the library's reader is not its own judge."""
    if recipe.registry == "npm":
        manifest = prefix / "lib" / "node_modules" / recipe.package / "package.json"
        return str(json.loads(manifest.read_text())["version"])
    if recipe.registry == "pypi":
        code = f"import importlib.metadata as m; print(m.version({recipe.package!r}))"
        return _run(prefix / "bin" / "python", "-c", code).strip()
    (record,) = prefix.glob(f"conda-meta/{recipe.package}-[0-9]*.json")
    return str(json.loads(record.read_text())["version"])


def _conda(prefix: Path, spec: str) -> None:
    _run("micromamba", "create", "--yes", "--quiet", "-p", prefix, "-c", "conda-forge", spec)


def _run(*command: str | Path) -> str:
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
