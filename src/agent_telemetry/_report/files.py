"""Lists the files that the user named."""

import glob
import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from .errors import ReportError


class Source(NamedTuple):
    """One argument of the command, and the files that it stands for."""

    argument: str
    files: list[Path]
    is_one_file: bool


def list_sources(arguments: Iterable[str], scratch: Path) -> list[Source]:
    """The files of each path, folder or glob. An empty file in a folder or glob is passed over."""
    try:
        return [_source_of(argument, scratch) for argument in dict.fromkeys(arguments)]
    except OSError as error:
        raise ReportError(f"{error.filename or 'A pipe'}: {error.strerror}.") from error


def _source_of(argument: str, scratch: Path) -> Source:
    path = os.path.expanduser(argument)
    if os.path.isfile(path):
        return Source(argument, [Path(path)], is_one_file=True)
    if path == "-" or Path(path).is_fifo():
        return Source(argument, [_copy_of_pipe(path, scratch)], is_one_file=True)
    matches = [path] if os.path.exists(path) else glob.glob(path, recursive=True)
    if not matches:
        raise ReportError(f"{argument}: there is no such file or folder.")
    found = {
        Path(each)
        for match in matches
        for each in [match, *glob.glob(os.path.join(glob.escape(match), "**"), recursive=True)]
    }
    files = sorted(each for each in found if os.path.isfile(each) and each.stat().st_size)
    return Source(argument, files, is_one_file=False)


def _copy_of_pipe(path: str, scratch: Path) -> Path:
    """A file with all that a pipe gives, since the readers go through a file more than once."""
    copy = Path(mkdtemp(dir=scratch), os.path.basename(path))
    with (
        nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as pipe,
        copy.open("wb") as file,
    ):
        shutil.copyfileobj(pipe, file)
    return copy
