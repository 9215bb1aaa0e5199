"""A run as two events, one at its start and one at its finish."""

import os
import time
from collections.abc import Iterable

from .._guard import guard
from .fields import LOG_FIELDS, LOG_PREFIX, check_options, log_values
from .run import Run, RunBlock, error_name
from .sink import Event, Sink, check_sink, send

_RUN_FIELDS = (*LOG_FIELDS, "surface", "headless", "conversation")


class TrackedRun(RunBlock):
    """No decorator, which would miss Click's usage errors and exit codes."""

    def __init__(
        self, name: str, commands: Iterable[str], emit: Sink, prefix: str, fields: tuple[str, ...]
    ) -> None:
        super().__init__(name, commands)
        self._emit, self._prefix, self._fields = emit, prefix, fields
        self._shared: Event | None = None  # What both events say, once the run has started.

    def __enter__(self) -> Run:
        with guard("starting a run"):
            if self._begin():
                self._shared = {
                    "run_id": os.urandom(16).hex(),
                    "run_program": self._name,
                    "run_command": self._command(),
                    **log_values(None, self._prefix, self._fields),
                }
        if self._shared is not None:
            send(self._emit, {"event": "run_started", **self._shared})
        self._started = time.perf_counter()
        return self._run

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        outcome = None
        if self._shared is None or self._is_forked_child():
            return
        with guard("finishing a run"):
            outcome = {
                "run_command": self._command(),
                "run_exit_code": self._exit_code(error),
                "run_duration_ms": round((time.perf_counter() - self._started) * 1000, 3),
                "run_error": error_name(error) or "none",
            }
        if outcome is not None:
            send(self._emit, {"event": "run_finished", **self._shared, **outcome})


def track_run(
    name: str,
    *,
    emit: Sink,
    commands: Iterable[str] = (),
    prefix: str = LOG_PREFIX,
    fields: Iterable[str] | None = None,
) -> RunBlock:
    """Record a run of a command-line program as two events: `run_started` and `run_finished`.

    Args:
        name: The program's name.
        emit: Your function, which gets each event as a flat dict. It cannot be async. An exception
            from it is ignored.
        commands: The program's commands, such as `["build", "db migrate"]`, so that a run can name
            one without any argument's text.
        prefix: The start of the agent's keys, with its separator.
        fields: The ends of the agent's keys, as in `log_fields`. None gives the log fields,
            `surface`, `headless` and `conversation`.

    Returns:
        A block to put around the whole program. `with ... as run` gives its `Run`.

    Raises:
        TypeError: If `emit` is no plain function, or `commands` is not a list of names.
        ValueError: If `name` is empty, or a field is not known.
    """
    chosen = check_options(prefix, fields, None, _RUN_FIELDS)
    return TrackedRun(name, commands, check_sink(emit), prefix, chosen)
