"""This process's variables and terminal."""

import os
import sys

from ..._guard import reraise_if_from_signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


def copy_environment(environ: "Mapping[str, str]") -> dict[str, str]:
    # Not `dict(environ)`, which raises if another thread deletes a variable meanwhile.
    copy = {}
    for name in list(environ):
        try:  # noqa: SIM105 (`contextlib` is costly to import)
            copy[name] = environ[name]
        except KeyError:
            pass
    return copy


def is_terminal(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            os.get_terminal_size(descriptor)  # `isatty` alone is true for NUL there.
        return os.isatty(descriptor)
    except (OSError, ValueError) as error:
        reraise_if_from_signal(error)
        return False
