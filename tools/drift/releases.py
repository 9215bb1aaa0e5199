"""Asks npm, pip or micromamba for a package's newest release, and whether it is deprecated."""

import json
import re
import sys
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple

from probe.install import InstallError, output_of, runtime

INACTIVE = "Development Status :: 7 - Inactive"


class Release(NamedTuple):
    version: str
    deprecation: str | None = None


def newest(registry: str, package: str, pinned: str | None = None, series: str = "") -> Release:
    """The newest release. On PyPI, `series` keeps to the releases whose numbers start with it."""
    if registry == "npm":
        return _on_npm(package)
    return _on_pypi(package, pinned, series) if registry == "pypi" else _on_conda(package)


def inactivity(package: str, folder: Path) -> str | None:
    """Checks whether the release installed in `folder` is classified as inactive.

    The installed files are read because a package index does not list classifiers.
    """
    for installed in distributions(name=package, path=[str(folder)]):
        if INACTIVE in installed.metadata.get_all("Classifier", []):
            return f"its classifier is `{INACTIVE}`"
    return None


def npm(*arguments: str | Path) -> str:
    return output_of(runtime("node") / "npm", *arguments)


def pip(*arguments: str | Path) -> str:
    return output_of(sys.executable, "-m", "pip", "--disable-pip-version-check", *arguments)


def _on_npm(package: str) -> Release:
    answer = npm("view", "--json", f"{package}@latest")
    if not answer.strip():
        raise InstallError(f"npm has no latest release of {package}")
    manifest = json.loads(answer)
    manifest = manifest[-1] if isinstance(manifest, list) else manifest
    return Release(manifest["version"], manifest.get("deprecated") or None)


def _on_pypi(package: str, pinned: str | None, series: str) -> Release:
    # A release that needs a newer Python must fail to install, and not hide behind an older one.
    options = ["--ignore-requires-python"]
    if re.search("a|b|rc|dev", pinned or ""):  # Some packages have only prereleases.
        options.append("--pre")
    answer = pip("index", "versions", *options, package)
    listed = re.search("^Available versions: (.+)$", answer, re.MULTILINE)
    # They are newest first, and without those that are yanked.
    versions = [each for each in listed[1].split(", ") if each.startswith(series)] if listed else []
    if not versions:
        raise InstallError(f"pip lists no release of {package} {series}".strip())
    gone = pinned is not None and pinned not in versions
    return Release(versions[0], f"{pinned} is yanked or removed" if gone else None)


def _on_conda(package: str) -> Release:
    """The newest release on conda-forge, as chosen by the solver, which knows the order."""
    plan = output_of(
        *("micromamba", "create", "--dry-run", "--json", "--yes", "--name", "drift"),
        *("-c", "conda-forge", package),
    )
    linked = json.loads(plan)["actions"]["LINK"]
    return Release(next(each["version"] for each in linked if each["name"] == package))
