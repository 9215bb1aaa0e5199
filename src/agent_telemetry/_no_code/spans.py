"""The caller on every span, whichever provider makes it."""

from typing import Any

from opentelemetry.context import Context
from opentelemetry.trace import Span, get_tracer_provider

from .._callers.caller import serving
from .._guard import guard
from .claims import Provisional
from .patching import Method, patch_on_import


def install() -> None:
    # With no distro the provider is a proxy, and the program sets up a real one later.
    patch_on_import("opentelemetry.sdk.trace", "TracerProvider.__init__", _with_processor)
    if hasattr(provider := get_tracer_provider(), "add_span_processor"):
        _add_processor(provider)


def _with_processor(init: Method) -> Method:
    def construct(self: Any, /, *arguments: Any, **options: Any) -> None:
        init(self, *arguments, **options)
        with guard("adding a span processor"):
            _add_processor(self)

    return construct


def _add_processor(provider: Any) -> None:
    from ..otel._caller_spans import CallerSpanProcessor  # It needs the SDK, which is here by now.

    class NotingProcessor(CallerSpanProcessor):
        def on_start(self, span: Span, parent_context: Context | None = None) -> None:
            super().on_start(span, parent_context)
            if isinstance(binding := serving.get(), Provisional):
                binding.note_span(span)

    provider.add_span_processor(NotingProcessor())
