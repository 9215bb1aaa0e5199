"""Installs code-server into the probe's cache."""

import shutil
from pathlib import Path

from ..install import CACHE, Installed, conda_create, output_of
from .settings import EDITOR

_NODE = "nodejs=24"  # code-server asks for one major release, so it gets a Node.js of its own.
_NATIVE_MODULES = ("@vscode/native-watchdog", "@vscode/spdlog")


def install_editor() -> Installed:
    """Install scripts stay off, and only the native modules that the runs need are built."""
    prefix = CACHE / f"{EDITOR.package}-{EDITOR.version}"

    def npm(folder: Path, *arguments: str) -> None:
        output_of(
            "env",
            f"PATH={prefix / 'bin'}:/usr/bin:/bin",
            # Native modules compile against the headers that came with this Node.js.
            f"npm_config_nodedir={prefix}",
            f"CPLUS_INCLUDE_PATH={prefix / 'include'}",
            *("npm", "--prefix", str(folder), *arguments),
        )

    if not (prefix / "ready").exists():
        shutil.rmtree(prefix, ignore_errors=True)
        conda_create(prefix, _NODE)
        npm(prefix, "install", "--global", "--ignore-scripts", f"{EDITOR.package}@{EDITOR.version}")
        vscode = prefix / "lib" / "node_modules" / EDITOR.package / "lib" / "vscode"
        for folder in (vscode, vscode / "extensions"):
            npm(folder, "install", "--omit=dev", "--ignore-scripts")
        npm(vscode, "rebuild", *_NATIVE_MODULES)
        (prefix / "ready").touch()
    return Installed(prefix, EDITOR.version)
