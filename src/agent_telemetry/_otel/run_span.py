"""A run as one span."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from opentelemetry.context import attach, detach
from opentelemetry.trace import Span, StatusCode, TracerProvider, get_tracer, set_span_in_context

from .._guard import guard
from .._outputs.fields import RESOURCE_FIELDS, resource_values
from .._outputs.run import Run, RunBlock, error_name
from .parent import parent_and_links


def trace_run(
    name: str, *, commands: Iterable[str] = (), tracer_provider: TracerProvider | None = None
) -> RunBlock:
    """Record a run of a command-line program as one span, in the agent's trace if it passed one.

    Args:
        name: The program's name, which is also the span's.
        commands: The program's commands, such as `["build", "db migrate"]`, so that a run can name
            one without any argument's text.
        tracer_provider: Where the span goes. None means the global provider. Set it up first.

    Returns:
        A block to put around the whole program. `with ... as run` gives its `Run`.

    Raises:
        TypeError: If `commands` is not a list of names, or `tracer_provider` is no provider.
        ValueError: If `name` is empty.
    """
    if not isinstance(tracer_provider, TracerProvider | None):
        raise TypeError("tracer_provider must be a TracerProvider or None")
    return TracedRun(name, commands, tracer_provider)


class TracedRun(RunBlock):
    """Not `start_as_current_span`, which would record an exception's text."""

    def __init__(self, name: str, commands: Iterable[str], provider: TracerProvider | None) -> None:
        super().__init__(name, commands)
        self._provider = provider
        self._span: Span | None = None

    def __enter__(self) -> Run:
        with guard("starting a run's span"):
            if self._begin():
                attributes: dict[str, Any] = {
                    "process.executable.name": self._name,
                    "process.pid": self._pid,
                    "run.command": self._command(),
                    **resource_values(None, fields=(*RESOURCE_FIELDS, "surface", "conversation")),
                }
                tracer = get_tracer("agent_telemetry", tracer_provider=self._provider)
                parent, links = parent_and_links()
                span = tracer.start_span(self._name, parent, attributes=attributes, links=links)
                self._token, self._span = attach(set_span_in_context(span)), span
        return self._run

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with guard("ending a run's span"):
            if self._span is None:
                return
            detach(self._token)
            if self._is_forked_child():
                return
            code = self._exit_code(error)
            self._span.set_attributes({"run.command": self._command(), "process.exit.code": code})
            if code != 0:
                # `_OTHER` is the convention's word for an error that has no class.
                self._span.set_attribute("error.type", error_name(error) or "_OTHER")
                self._span.set_status(StatusCode.ERROR)
            self._span.end()
