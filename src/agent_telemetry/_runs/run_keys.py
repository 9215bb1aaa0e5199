"""Records a run as two events, and makes their `run_` keys."""

import os
import time
from collections.abc import Iterable

from .._guard import guard
from .._labels.fields import LOG_FIELDS, LOG_PREFIX, check_options, log_values
from .exceptions import error_name
from .run import Recording, RunBlock
from .sink import Event, Sink, check_sink, send

_RUN_FIELDS = (*LOG_FIELDS, "surface", "headless", "conversation")


class TrackedRun(RunBlock):
    """The block that `track_run` returns."""

    def __init__(
        self,
        name: str,
        commands: Iterable[str],
        details: bool,
        mistakes: bool,
        emit: Sink,
        prefix: str,
        fields: tuple[str, ...],
    ) -> None:
        super().__init__(name, commands, details, mistakes)
        self._emit, self._prefix, self._fields = emit, prefix, fields

    def _new_recording(self) -> Recording:
        return EventRecording(self)


class EventRecording(Recording):
    """Records one run as two events."""

    def __init__(self, block: TrackedRun) -> None:
        super().__init__(block)
        self._emit, self._prefix, self._fields = block._emit, block._prefix, block._fields

    # `emit` is called outside the guard, which would clear its locals as an exit passes.
    def _record_start(self) -> bool:
        self._shared: Event = {}  # What both events say.
        with guard("starting a run"):
            self._shared = {
                "run_id": os.urandom(16).hex(),
                "run_program": self._block._name,
                **self._keys_at_start("run_"),
                **log_values(None, self._prefix, self._fields),
            }
        if self._shared:
            send(self._emit, {"event": "run_started", **self._shared})
        self._started = time.perf_counter()
        return bool(self._shared)

    def _record_end(self, error: BaseException | None, is_early: bool) -> None:
        outcome: Event = {}
        with guard("finishing a run"):
            outcome = {
                "run_exit_code": self._exit_code(error),
                "run_duration_ms": round((time.perf_counter() - self._started) * 1000, 3),
                "run_error": error_name(error) or "none",
                **self._keys_at_end("run_", error),
            }
        if outcome:
            send(self._emit, {"event": "run_finished", **self._shared, **outcome})


def track_run(
    name: str,
    *,
    emit: Sink,
    commands: Iterable[str] = (),
    prefix: str = LOG_PREFIX,
    fields: Iterable[str] | None = None,
    details: bool = False,
    mistakes: bool = False,
) -> RunBlock:
    """Record a run of a command-line program as two events: `run_started` and `run_finished`.

    Args:
        name: The program's name.
        emit: A `Spool`, or your own function, which gets each event as a flat dict. It cannot be
            async. An exception from it is ignored.
        commands: The program's commands, such as `["build", "db migrate"]`. If they are given, no
            other command is ever recorded.
        prefix: The start of the agent's keys, with its separator: `ai_agent_` by default.
        fields: The ends of the agent's keys, as in `log_fields`. None gives the log fields,
            `surface`, `headless` and `conversation`.
        details: Whether to add `run_help`, which says that it asked for help, and at the finish
            `run_cause`, the class of the exception that led to a failing exit.
        mistakes: Whether to add the run's outcome, the options used, and any mistake in the command
            line, such as an option that does not exist. It implies `details`. No value is recorded.

    Returns:
        A decorator for the function that your console script calls. It is also a `with` block,
        which gives the `Run`.

    Raises:
        TypeError: If `emit` is async or not callable, or `commands` is not a list of names.
        ValueError: If `name` is empty, or a field is not known.
    """
    chosen = check_options(prefix, fields, None, _RUN_FIELDS)
    return TrackedRun(name, commands, details, mistakes, check_sink(emit), prefix, chosen)
