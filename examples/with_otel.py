"""The agent on the resource of every span."""

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

from agent_telemetry.otel import agent_resource


def one_line(span):
    ours = {k: v for k, v in span.resource.attributes.items() if k.startswith("ai_agent.")}
    return f"span {span.name} {ours}\n"


provider = TracerProvider(resource=agent_resource({"service.name": "my-cli"}))
provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(formatter=one_line)))

with provider.get_tracer("my_cli").start_as_current_span("deploy"):
    pass
