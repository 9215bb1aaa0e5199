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
) -> TrackedRun:
    """`with track_run(...):` around a whole CLI gives `emit` a `run_started` and a `run_finished`.

    `commands` lists the CLI's commands, so that the event can name one without any argument's text.
    """
    chosen = check_options(prefix, fields, None, _RUN_FIELDS)
    return TrackedRun(name, commands, check_sink(emit), prefix, chosen)
