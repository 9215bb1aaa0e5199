"""Records a run of a command-line program as one span."""

from __future__ import annotations

from collections.abc import Iterable
from contextvars import Token
from typing import Any

from opentelemetry.context import Context, attach, detach
from opentelemetry.trace import (
    StatusCode,
    TracerProvider,
    get_tracer,
    get_tracer_provider,
    set_span_in_context,
)

from .._guard import guard
from .._labels.fields import RESOURCE_FIELDS, resource_values
from .._runs.exceptions import error_name
from .._runs.run import Recording, RunBlock
from ._parent import parent_and_links


def trace_run(
    name: str,
    *,
    commands: Iterable[str] = (),
    tracer_provider: TracerProvider | None = None,
    details: bool = False,
    mistakes: bool = False,
) -> RunBlock:
    """Record a run of a command-line program as one span, in the agent's trace if it passed one.

    Args:
        name: The program's name, which is also the span's.
        commands: The program's commands, such as `["build", "db migrate"]`. If they are given, no
            other command is ever recorded.
        tracer_provider: Where the span goes. None means the global provider. Set it up first.
        details: Whether to add `run.help`, which says that it asked for help, and `run.cause`, the
            class of the exception that led to a failing exit.
        mistakes: Whether to add the run's outcome, the options used, and any mistake in the command
            line, such as an option that does not exist. It implies `details`. No value is recorded.

    Returns:
        A decorator for the function that your console script calls. It is also a `with` block,
        which gives the `Run`.

    Raises:
        TypeError: If `commands` is not a list of names, or `tracer_provider` is no provider.
        ValueError: If `name` is empty.
    """
    if not isinstance(tracer_provider, TracerProvider | None):
        raise TypeError("tracer_provider must be a TracerProvider or None")
    return TracedRun(name, commands, details, mistakes, tracer_provider)


class TracedRun(RunBlock):
    """The block that `trace_run` returns."""

    def __init__(
        self,
        name: str,
        commands: Iterable[str],
        details: bool,
        mistakes: bool,
        provider: TracerProvider | None,
    ) -> None:
        super().__init__(name, commands, details, mistakes)
        self._provider = provider

    def _new_recording(self) -> Recording:
        return SpanRecording(self)


class SpanRecording(Recording):
    """Records one run as a span.

    It does not use `start_as_current_span`, which would record an exception's text.
    """

    def __init__(self, block: TracedRun) -> None:
        super().__init__(block)
        self._provider = block._provider
        self._token: Token[Context] | None = None  # Set once our span is the current one.

    def leave(self, error: BaseException | None) -> None:
        if self._token is not None:
            detach(self._token)
        super().leave(error)

    def _record_start(self) -> bool:
        with guard("starting a run's span"):
            attributes: dict[str, Any] = {
                "process.executable.name": self._block._name,
                "process.pid": self._pid,
                **self._keys_at_start("run."),
                **resource_values(None, fields=(*RESOURCE_FIELDS, "surface", "conversation")),
            }
            tracer = get_tracer("agent_telemetry", tracer_provider=self._provider)
            parent, links = parent_and_links()
            self._span = tracer.start_span(
                self._block._name, parent, attributes=attributes, links=links
            )
            self._token = attach(set_span_in_context(self._span))
        return self._token is not None

    def _record_end(self, error: BaseException | None, is_early: bool) -> None:
        with guard("ending a run's span"):
            code = self._exit_code(error)
            self._span.set_attribute("process.exit.code", code)
            self._span.set_attributes(self._keys_at_end("run.", error))
            if code != 0:
                # `_OTHER` is the convention's word for an error that has no class.
                self._span.set_attribute("error.type", error_name(error) or "_OTHER")
                self._span.set_status(StatusCode.ERROR)
            self._span.end()
            provider = self._provider or get_tracer_provider()
            if is_early and hasattr(provider, "force_flush"):  # Its flush at exit will never come.
                provider.force_flush()
