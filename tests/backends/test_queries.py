"""The queries of docs/queries.md, in a real Prometheus and a real Jaeger."""

import json
import re
import shutil
import sys
import time

import pytest
import requests
from support import CLAUDE, ROOT, eventually, free_port, run, serve, serve_example_api

pytestmark = pytest.mark.backends

PAGE = (ROOT / "docs/queries.md").read_text("utf-8")
CODEX = {"User-Agent": "a/1 AI-Agent/codex"}
CURSOR = {"User-Agent": "Cursor/3.25.9"}
PERSON = {"Fly-Client-Interactive": "true"}
TRAFFIC = [(CODEX, "shop", 6), (CODEX, "broken", 2), (CURSOR, "shop", 4), (PERSON, "shop", 4)]
EXPORT_A_SPAN = """
import sys
from opentelemetry.exporter.zipkin.json import ZipkinExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from agent_telemetry.otel import agent_resource

provider = TracerProvider(resource=agent_resource({"service.name": "my-cli"}))
provider.add_span_processor(SimpleSpanProcessor(ZipkinExporter(endpoint=sys.argv[1])))
provider.get_tracer("my-cli").start_span(sys.argv[2]).end()
"""


def program(name, package):
    path = shutil.which(name)
    if path is None:
        how = f"micromamba create -p .venv-programs -c conda-forge {package}"
        pytest.fail(f"{name} is not on PATH. Run `{how}`, and add its bin to PATH.", pytrace=False)
    return path


def test_promql_gives_the_right_numbers(tmp_path):
    prometheus = program("prometheus", "prometheus")
    with serve_example_api() as api:
        job = {"job_name": "api", "static_configs": [{"targets": [f"127.0.0.1:{api.port}"]}]}
        config = tmp_path / "prometheus.yml"
        config.write_text(
            json.dumps({"global": {"scrape_interval": "200ms"}, "scrape_configs": [job]})
        )
        flags = [f"--config.file={config}", "--web.listen-address=127.0.0.1:{port}"]
        with serve(prometheus, *flags) as server:

            def ask(query):
                answer = requests.get(f"{server.url}/api/v1/query", {"query": query})
                series = answer.json()["data"]["result"] if answer.ok else []
                return {"".join(s["metric"].values()): float(s["value"][1]) for s in series}

            def send(traffic, total):
                for headers, name, times in traffic:
                    for _ in range(times):
                        requests.get(f"{api.url}/v1/apps/{name}", headers=headers)
                eventually(lambda: ask("sum(ai_agent_requests_total)") == {"": total})

            # `rate` counts from a series' first sample, so each series must exist first.
            send([(headers, name, 1) for headers, name, _ in TRAFFIC], 4)
            send(TRAFFIC, 20)
            time.sleep(8)  # It also extrapolates by a fraction of a scrape, which this dilutes.
            share, count, errors = map(ask, re.findall(r"```promql\n(.*?)```", PAGE, re.DOTALL))

    assert share == pytest.approx({"agent": 0.75, "interactive": 0.25}, abs=0.01)
    assert count == {"codex": 2 + 8, "cursor": 1 + 4}
    assert errors == pytest.approx({"codex": 0.25, "cursor": 0, "none": 0}, abs=0.01)


def serve_jaeger(zipkin_port):
    listeners = [
        "admin.http.host-port",
        "collector.grpc-server.host-port",
        "collector.http-server.host-port",
        "http-server.host-port",
        "processor.jaeger-binary.server-host-port",
        "processor.jaeger-compact.server-host-port",
        "processor.zipkin-compact.server-host-port",
        "query.grpc-server.host-port",
    ]
    return serve(
        program("jaeger-all-in-one", "jaeger"),
        *(f"--{listener}=127.0.0.1:{free_port()}" for listener in listeners),
        f"--collector.zipkin.host-port=127.0.0.1:{zipkin_port}",
        "--query.http-server.host-port=127.0.0.1:{port}",
        env={"JAEGER_DISABLED": "true"},  # Or it sends its own traces to the default port.
    )


def test_jaeger_finds_a_trace_by_agent():
    key, value = re.search(r"```logfmt\n(.*)=(.*)\n", PAGE).groups()
    zipkin_port = free_port()
    with serve_jaeger(zipkin_port) as jaeger:

        def search(**tags):
            query = {"service": "my-cli", "tags": json.dumps(tags)}
            traces = requests.get(f"{jaeger.url}/api/traces", query).json()["data"] or []
            return [span["operationName"] for trace in traces for span in trace["spans"]]

        endpoint = f"http://127.0.0.1:{zipkin_port}/api/v2/spans"
        for name, env in [("by-claude", CLAUDE), ("by-codex", {"CODEX_CI": "1"}), ("by-hand", {})]:
            run(sys.executable, "-c", EXPORT_A_SPAN, endpoint, name, env=env)
        eventually(lambda: len(search()) == 3)
        assert search(**{key: value}) == ["by-claude"]
