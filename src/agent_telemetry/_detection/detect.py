"""The public `detect` function, and the checks of its arguments.

No error message repeats an argument, since an argument may hold secrets.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from .._guard import guard
from .._records import RANK, Confidence, Detection, Process
from . import state
from .decision import details, ordering, rules  # noqa: F401 (so that no call has to import them)
from .decision.evidence import Readings
from .decision.resolve import resolve
from .machine.this_process import copy_environment


def detect(
    environ: Mapping[str, str] | None = None,
    *,
    ancestors: Iterable[Process] | None = None,
    tty: bool | None = None,
    stderr_tty: bool | None = None,
    minimum_confidence: Confidence = "medium",
) -> Detection:
    """Detect afresh, without changing `current()`.

    If you pass `environ`, nothing is read from the machine. Otherwise, whatever you leave out is
    read from this process.

    Args:
        environ: The variables to go by.
        ancestors: The processes above, nearest first.
        tty: Whether stdout is a terminal.
        stderr_tty: Whether stderr is a terminal.
        minimum_confidence: An answer below this counts as no agent.

    Returns:
        Who drives that process.

    Raises:
        TypeError: If an argument has the wrong type.
        ValueError: If `minimum_confidence` is not `low`, `medium` or `high`.
    """
    if ancestors is not None and hasattr(ancestors, "__iter__"):
        ancestors = tuple(ancestors)
    if environ is not None and hasattr(environ, "items"):
        environ = copy_environment(environ)
    error = _argument_error(environ, ancestors, (tty, stderr_tty), minimum_confidence)
    if error:
        del environ, ancestors, tty, stderr_tty, minimum_confidence  # Reporters print locals.
        raise error
    given = {"ancestors": ancestors, "tty": tty, "stderr_tty": stderr_tty}
    given = {name: value for name, value in given.items() if value is not None}
    with guard("detecting"):
        if environ is None:
            return state.examine(state.registry, minimum_confidence, **given).detection
        readings = Readings(dict(environ))._replace(**given)
        return resolve(readings, state.registry, minimum_confidence).detection
    return Detection()


def _argument_error(
    environ: object, ancestors: object, terminals: tuple[object, ...], minimum: object
) -> Exception | None:
    """Return the error for the first wrong argument of `detect`, or None if all are right."""
    if environ is not None and not (
        isinstance(environ, dict)
        and all(isinstance(part, str) for item in environ.items() for part in item)
    ):
        return TypeError("environ must be None or a mapping of strings to strings")
    if ancestors is not None and not (
        isinstance(ancestors, tuple) and all(map(_is_process, ancestors))
    ):
        return TypeError(
            "ancestors must hold Process(name: str, exe: str | None, argv: tuple of str, "
            "pid: int | None) objects"
        )
    if any(terminal not in (None, True, False) for terminal in terminals):
        return TypeError("tty and stderr_tty must be True or False")
    if not (isinstance(minimum, str) and minimum in RANK):
        return ValueError(f"minimum_confidence must be one of: {', '.join(RANK)}")
    return None


def _is_process(process: object) -> bool:
    """Whether the object is a Process whose fields all have the right types."""
    return (
        isinstance(process, Process)
        and isinstance(process.argv, tuple | list)
        and isinstance(process.pid, int | None)
        and all(isinstance(text, str) for text in (process.name, process.exe or "", *process.argv))
    )
