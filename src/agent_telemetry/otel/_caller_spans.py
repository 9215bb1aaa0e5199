"""A span processor that adds the caller of the current request to every span."""

from __future__ import annotations

from opentelemetry.context import Context
from opentelemetry.sdk.trace import SpanProcessor
from opentelemetry.trace import Span

from .._callers.caller import current_caller
from .._callers.labels import span_attributes
from .._guard import guard


class CallerSpanProcessor(SpanProcessor):
    """Names the caller on every span that starts while a caller is bound.

    An attribute that you set yourself is never replaced.
    """

    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        """Name the caller on a span. The SDK calls this.

        Args:
            span: The span that starts.
            parent_context: The context of the span's parent, which is not used.
        """
        with guard("naming the caller on a span"):
            if (caller := current_caller()) is not None:
                theirs = getattr(span, "attributes", None) or ()
                ours = span_attributes(caller)
                span.set_attributes({key: ours[key] for key in ours if key not in theirs})

    def force_flush(self, timeout_millis: int = 30000) -> bool:
        """Do nothing, since this processor holds no spans. The SDK calls this.

        Args:
            timeout_millis: Not used.

        Returns:
            True.
        """
        return True  # Any other answer would stop the provider from flushing later processors.
