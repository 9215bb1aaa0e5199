"""Reads an agent's version from the metadata of its installed npm, PyPI or conda package."""

import os

from ..._guard import reraise_if_from_signal
from ..._text import npm_package_of, parse_version
from ..registry.entry import Agent
from .proc import as_text, read_start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

MAX_MANIFEST_BYTES = 16384
MAX_FOLDER_ENTRIES = 4096


def installed_version(agent: Agent, paths: list[str]) -> str | None:
    """Return the version of the agent's installed package, or None if it cannot be found.

    `paths` are the scripts or executables that the agent's processes run.
    """
    if agent.outruns_package:
        return None
    # A relative path starts from the agent's working folder, not from ours.
    for path in filter(os.path.isabs, paths):
        real = os.path.realpath(path).replace("\\", "/")  # A launcher links into its package.
        package, folder = npm_package_of(real)
        if package in agent.npm:
            return manifest_version(read_start(f"{folder}/package.json", MAX_MANIFEST_BYTES))
        prefix = os.path.dirname(os.path.dirname(real))
        if agent.pypi:
            name = agent.pypi.replace("-", "_")
            for packages in _site_packages(real, prefix):
                if version := _listed_version(packages, name, ".dist-info"):
                    return version
        if agent.conda:
            return _listed_version(f"{prefix}/conda-meta", agent.conda, ".json")
    return None


def manifest_version(manifest: bytes) -> str | None:
    """Return the top-level "version" from the first bytes of a package.json.

    The text is split by hand, because it may be cut short and `json` is slow to import.
    """
    # With escapes gone, every second piece is a string, and the rest is structure.
    pieces = as_text(manifest).replace("\\\\", "").replace('\\"', "").split('"')
    depth = 0
    for index in range(1, len(pieces) - 3, 2):
        depth += pieces[index - 1].count("{") - pieces[index - 1].count("}")
        if depth == 1 and pieces[index] == "version" and pieces[index + 1].strip() == ":":
            return parse_version(pieces[index + 2])
    return None


def _site_packages(path: str, prefix: str) -> list[str]:
    """List the `site-packages` folders that may hold the package of the script at `path`."""
    before, separator, _ = path.rpartition("/site-packages/")
    if separator:
        return [before + separator]
    pythons = [name for name in _names_in(f"{prefix}/lib") if name.startswith("python3")]
    return [f"{prefix}/{lib}/site-packages" for lib in (*(f"lib/{p}" for p in pythons), "Lib")]


def _listed_version(folder: str, package: str, suffix: str) -> str | None:
    """Return the version in a file name such as `PACKAGE-1.2.3.dist-info` in the folder.

    The result is None unless the folder shows exactly one version of the package.
    """
    versions = {
        parse_version(name.removeprefix(f"{package}-").removesuffix(suffix))
        for name in _names_in(folder)
        if name.startswith(f"{package}-") and name.endswith(suffix)
    } - {None}
    return versions.pop() if len(versions) == 1 else None


def _names_in(folder: str) -> "Iterator[str]":
    """Yield a limited number of the names in a folder, or none if the folder cannot be read."""
    try:
        with os.scandir(folder) as entries:
            for _, entry in zip(range(MAX_FOLDER_ENTRIES), entries, strict=False):
                yield entry.name
    except OSError as error:
        reraise_if_from_signal(error)
