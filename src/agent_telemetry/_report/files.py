"""Lists the files that the user named."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from .errors import ReportError


class Source(NamedTuple):
    """One argument of the command, and the files that it stands for."""

    argument: str
    files: list[Path]
    is_one_file: bool


def list_sources(arguments: Iterable[str]) -> list[Source]:
    """The files of each path, folder or glob. An empty file in a folder or glob is passed over."""
    return [_source_of(argument) for argument in arguments]


def _source_of(argument: str) -> Source:
    path = os.path.expanduser(argument)
    if os.path.exists(path) and not os.path.isdir(path):
        return Source(argument, [Path(path)], is_one_file=True)
    matches = [path] if os.path.isdir(path) else glob.glob(path, recursive=True)
    if not matches:
        raise ReportError(f"{argument}: there is no such file or folder.")
    found = {
        Path(each)
        for match in matches
        for each in [match, *glob.glob(os.path.join(glob.escape(match), "**"), recursive=True)]
    }
    files = sorted(each for each in found if each.is_file() and each.stat().st_size)
    return Source(argument, files, is_one_file=False)
