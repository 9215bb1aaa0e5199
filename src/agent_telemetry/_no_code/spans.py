"""Naming the caller on every span, whichever tracer provider makes the span."""

from typing import Any

from opentelemetry.context import Context
from opentelemetry.trace import Span, get_tracer_provider

from .._callers.caller import serving
from .._guard import guard
from .ownership import ProvisionalIdentity
from .patching import Method, patch_on_import


def install() -> None:
    """Add our span processor to the global provider, and to each provider that is made later."""
    # With no OpenTelemetry distro, the global provider is a proxy until the program sets one up.
    patch_on_import("opentelemetry.sdk.trace", "TracerProvider.__init__", _with_processor)
    if hasattr(provider := get_tracer_provider(), "add_span_processor"):
        _add_processor(provider)


def _with_processor(init: Method) -> Method:
    """Wrap `TracerProvider.__init__` so that each new provider gets our span processor."""

    def construct(self: Any, /, *arguments: Any, **options: Any) -> None:
        init(self, *arguments, **options)
        with guard("adding a span processor"):
            _add_processor(self)

    return construct


def _add_processor(provider: Any) -> None:
    """Add a processor that names the caller on each span, and notes the span for `overrule`."""
    from ..otel._caller_spans import CallerSpanProcessor  # This import needs the SDK.

    class NotingProcessor(CallerSpanProcessor):
        def on_start(self, span: Span, parent_context: Context | None = None) -> None:
            super().on_start(span, parent_context)
            if isinstance(binding := serving.get(), ProvisionalIdentity):
                binding.note_span(span)

    provider.add_span_processor(NotingProcessor())
