"""An agent's version, from the metadata of the package that its process runs."""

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
    """`paths` are the scripts or executables of the agent's processes."""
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
    """The top-level "version" of a package.json, which may be cut short. `json` is costly."""
    # With escapes gone, every second piece is a string, and the rest is structure.
    pieces = as_text(manifest).replace("\\\\", "").replace('\\"', "").split('"')
    depth = 0
    for index in range(1, len(pieces) - 3, 2):
        depth += pieces[index - 1].count("{") - pieces[index - 1].count("}")
        if depth == 1 and pieces[index] == "version" and pieces[index + 1].strip() == ":":
            return parse_version(pieces[index + 2])
    return None


def _site_packages(path: str, prefix: str) -> list[str]:
    before, separator, _ = path.rpartition("/site-packages/")
    if separator:
        return [before + separator]
    pythons = [name for name in _names_in(f"{prefix}/lib") if name.startswith("python3")]
    return [f"{prefix}/{lib}/site-packages" for lib in (*(f"lib/{p}" for p in pythons), "Lib")]


def _listed_version(folder: str, package: str, suffix: str) -> str | None:
    versions = {
        parse_version(name.removeprefix(f"{package}-").removesuffix(suffix))
        for name in _names_in(folder)
        if name.startswith(f"{package}-") and name.endswith(suffix)
    } - {None}
    return versions.pop() if len(versions) == 1 else None


def _names_in(folder: str) -> "Iterator[str]":
    try:
        with os.scandir(folder) as entries:
            for _, entry in zip(range(MAX_FOLDER_ENTRIES), entries, strict=False):
                yield entry.name
    except OSError as error:
        reraise_if_from_signal(error)
