"""The caller on every span."""

from __future__ import annotations

from opentelemetry.context import Context
from opentelemetry.sdk.trace import SpanProcessor
from opentelemetry.trace import Span

from .._callers.caller import current_caller
from .._callers.labels import span_attributes
from .._guard import guard


class CallerSpanProcessor(SpanProcessor):
    """Names the caller on every span that starts while one is bound. Your own attributes win."""

    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        """Name the caller on a span. The SDK calls this.

        Args:
            span: The span that starts.
            parent_context: Its parent's context, which is not used.
        """
        with guard("naming the caller on a span"):
            if (caller := current_caller()) is not None:
                theirs = getattr(span, "attributes", None) or ()
                ours = span_attributes(caller)
                span.set_attributes({key: ours[key] for key in ours if key not in theirs})

    def force_flush(self, timeout_millis: int = 30000) -> bool:
        """Do nothing, since no span is held. The SDK calls this.

        Args:
            timeout_millis: Not used.

        Returns:
            True.
        """
        return True  # On any other answer, the provider would not flush the processors after this.
