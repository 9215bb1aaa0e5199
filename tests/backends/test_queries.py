"""The queries of docs/queries.md, in a real Prometheus and a real Jaeger."""

import contextlib
import json
import shutil
import sys

import known_runs
import pytest
import requests
from programs import program, serve_jaeger
from support import (
    ROOT,
    TESTS,
    connections_to_workers,
    eventually,
    fetch,
    free_port,
    run,
    serve,
    serve_example_api,
    serve_workers,
)

pytestmark = pytest.mark.backends

COUNTER = "ai_agent_requests_total"
HISTOGRAM_COUNT = "ai_agent_request_duration_seconds_count"
CODEX = {"User-Agent": "a/1 AI-Agent/codex"}
CURSOR = {"User-Agent": "Cursor/3.25.9"}
PERSON = {"Fly-Client-Interactive": "true"}
TRAFFIC = [
    (CODEX, "shop", 2),
    (CODEX, "missing", 4),
    (CODEX, "broken", 2),
    (CURSOR, "shop", 4),
    (PERSON, "shop", 4),
]
TRACED_API = """
from opentelemetry.exporter.zipkin.json import ZipkinExporter
from server import SimpleSpanProcessor, app, provider

provider.add_span_processor(SimpleSpanProcessor(ZipkinExporter()))
"""


@contextlib.contextmanager
def scraping(ports, folder):
    """Runs a Prometheus that scrapes those ports, and gives a function that asks it a query."""
    targets = [f"127.0.0.1:{port}" for port in ports]
    job = {"job_name": "api", "static_configs": [{"targets": targets}]}
    config = folder / "prometheus.yml"
    config.write_text(json.dumps({"global": {"scrape_interval": "200ms"}, "scrape_configs": [job]}))
    flags = [f"--config.file={config}", "--web.listen-address=127.0.0.1:{port}"]
    all_up = f"max(timestamp(up)) and sum(up) == {len(ports)}"
    with serve(program("prometheus", "prometheus"), *flags) as server:
        eventually(lambda: requests.get(f"{server.url}/-/ready").ok)

        def evaluate(query, moment=None):
            answer = requests.get(f"{server.url}/api/v1/query", {"query": query, "time": moment})
            assert answer.ok, answer.text
            series = answer.json()["data"]["result"]
            return {"".join(s["metric"].values()): float(s["value"][1]) for s in series}

        def ask(query, since=None):
            """As of a scrape that succeeded. After one that timed out, every series is missing.

            With `since`, the query's hour shrinks to the time from then on.
            """
            (moment,) = eventually(lambda: evaluate(all_up)).values()
            window = f"{round((moment - since) * 1000)}ms" if since else "1h"
            return evaluate(query.replace("1h", window), moment)

        yield ask


def send(workers, traffic):
    for worker in workers:
        for headers, name, times in traffic:
            for _ in range(times):
                fetch(worker, f"/v1/apps/{name}", headers)


def counting_queries(counter):
    queries = known_runs.blocks("promql", section="Prometheus")
    return [query.replace(COUNTER, counter) for query in queries]


def check_counting_queries(ask, counter):
    """For TRAFFIC, sent once to each of two workers."""
    eventually(lambda: ask(f"sum({counter})") == {"": 32})
    share, count, errors = map(ask, counting_queries(counter))
    assert share == {"agent": 0.75, "interactive": 0.25}
    assert count == {"codex": 16, "cursor": 8}
    assert errors == {"codex": 0.75, "cursor": 0, "none": 0}


def test_promql_gives_the_right_numbers_for_two_workers(tmp_path):
    with serve_example_api(workers=2) as api, connections_to_workers(api, 2) as workers:
        send(workers, TRAFFIC)  # All before the first scrape, where `rate` would see none of it.
        with scraping([api.port], tmp_path) as ask:
            check_counting_queries(ask, COUNTER)

            # In a later window, old series count only their increase. Cursor's 4xx is a new one.
            (since,) = ask("vector(time())").values()
            eventually(lambda: ask("vector(time())")[""] > since + 1)
            later = [(CODEX, "shop", 3), (CODEX, "missing", 1), (CURSOR, "missing", 2)]
            send(workers, [*later, (PERSON, "shop", 2)])
            eventually(lambda: ask(f"sum({COUNTER})") == {"": 48})
            # `increase` extrapolates by a fraction of a scrape, which many scrapes dilute.
            eventually(lambda: ask(f"min(count_over_time({COUNTER}[1h]))", since)[""] > 30)
            share, _, errors = (ask(query, since) for query in counting_queries(COUNTER))
    assert share == pytest.approx({"agent": 0.75, "interactive": 0.25}, abs=0.02)
    assert errors == pytest.approx({"codex": 0.25, "cursor": 1, "none": 0}, abs=0.02)


def test_promql_gives_the_known_latency_and_counts_from_two_workers_histograms(tmp_path):
    (module,) = known_runs.blocks("python", section="Latency by agent")
    shutil.copy(TESTS / "backends/known_latency.py", tmp_path)
    ports = [free_port(), free_port()]
    (tmp_path / "measured.py").write_text(module.replace("range(9464, 9472)", str(ports)), "utf-8")
    with (
        serve_workers(tmp_path, "known_latency:app", 2) as api,
        connections_to_workers(api, 2) as workers,
        scraping(ports, tmp_path) as ask,
    ):
        send(workers, TRAFFIC)
        check_counting_queries(ask, HISTOGRAM_COUNT)
        send(workers, TRAFFIC)  # Again, since `rate` counts from a series' first sample.
        eventually(lambda: ask(f"sum({HISTOGRAM_COUNT})") == {"": 64})
        # It also extrapolates by a fraction of a scrape, which many scrapes dilute.
        eventually(lambda: ask(f"min(count_over_time({HISTOGRAM_COUNT}[1h])) > 40"))
        slowest, mean = map(ask, known_runs.blocks("promql", section="Latency by agent"))

    # Codex has six requests of 0.2 s and two of 2 s. A percentile is interpolated in its bucket.
    assert mean == pytest.approx({"codex": 0.65, "cursor": 0.2, "none": 0.02}, rel=0.02)
    assert slowest == pytest.approx({"codex": 2.2, "cursor": 0.2425, "none": 0.02425}, rel=0.02)


@pytest.fixture(scope="module")
def jaeger():
    """A Jaeger that holds the spans of the known runs."""
    zipkin_port = free_port()
    with serve_jaeger(zipkin_port) as server:
        endpoint = f"http://127.0.0.1:{zipkin_port}/api/v2/spans"
        known_runs.play(TESTS / "backends/traced_shipit.py", {"ZIPKIN_ENDPOINT": endpoint})
        eventually(lambda: len(search(server, {})) == len(known_runs.RUNS))
        yield server


def search(jaeger, tags):
    """The command and exit code of each run in the traces that Jaeger finds."""
    query = {"service": "shipit", "tags": json.dumps(tags)}
    traces = requests.get(f"{jaeger.url}/api/traces", query).json()["data"] or []
    spans = [{t["key"]: t["value"] for t in s["tags"]} for each in traces for s in each["spans"]]
    return sorted(
        (s["run.command"], int(s["process.exit.code"])) for s in spans if "run.command" in s
    )


def test_jaeger_finds_runs_by_their_tags(jaeger):
    lines = known_runs.blocks("logfmt", section="Jaeger")[0].splitlines()
    found = [search(jaeger, dict(pair.split("=") for pair in line.split())) for line in lines]
    assert found == [
        [("build", 0), ("db migrate", 0), *[("deploy", 0)] * 2, *[("deploy", 2)] * 3],
        [("deploy", 2)] * 3,
        [("deploy", 1)],
        [("deploy", 2), ("other", 2)],
        [("db migrate", 0), ("deploy", 0), ("deploy", 2)],
    ]


def test_jaeger_finds_an_agents_4xx_and_5xx(tmp_path):
    zipkin_port = free_port()
    with serve_jaeger(zipkin_port) as jaeger:

        def count(line):
            tags = dict(pair.split("=") for pair in line.split())
            query = {"service": "api", "tags": json.dumps(tags), "limit": 100}
            return len(requests.get(f"{jaeger.url}/api/traces", query).json()["data"] or [])

        (tmp_path / "traced_api.py").write_text(TRACED_API, "utf-8")
        env = {
            "OTEL_SERVICE_NAME": "api",
            "OTEL_EXPORTER_ZIPKIN_ENDPOINT": f"http://127.0.0.1:{zipkin_port}/api/v2/spans",
            "PYTHONPATH": str(ROOT / "examples/api"),
        }
        with (
            serve_workers(tmp_path, "traced_api:app", 1, env) as api,
            connections_to_workers(api, 1) as workers,
        ):
            send(workers, TRAFFIC)
            eventually(lambda: count("ai_agent.caller.name=codex") == 8)
        lines = known_runs.blocks("logfmt", section="Jaeger")[1].splitlines()
        assert list(map(count, lines)) == [2, 4]


def test_jaeger_finds_tool_calls_by_agent_tool_and_outcome(tmp_path):
    zipkin_port = free_port()
    with serve_jaeger(zipkin_port) as jaeger:

        def tools(line):
            tags = dict(pair.split("=") for pair in line.split())
            query = {"service": "deployer", "tags": json.dumps(tags), "limit": 100}
            traces = requests.get(f"{jaeger.url}/api/traces", query).json()["data"] or []
            spans = [{t["key"]: t["value"] for t in s["tags"]} for x in traces for s in x["spans"]]
            return sorted(s["gen_ai.tool.name"] for s in spans if "ai_agent.caller.name" in s)

        endpoint = f"http://127.0.0.1:{zipkin_port}/api/v2/spans"
        run(sys.executable, TESTS / "backends/known_tools.py", endpoint, cwd=tmp_path)
        events = (tmp_path / "tools.jsonl").read_text().splitlines()
        eventually(lambda: len(tools("mcp.method.name=tools/call")) == len(events))
        (lines,) = known_runs.blocks("logfmt", section="MCP tool calls")
        found = [tools(line) for line in lines.splitlines()]

    assert found == [[*["deploy"] * 4, "deplyo", "status"], ["deploy"] * 4, ["deploy"] * 2]


def test_promql_gives_each_agents_error_rate_by_tool(tmp_path):
    (recipe,) = known_runs.blocks("python", "mcp.md", section="Metrics")
    (query,) = known_runs.blocks("promql", section="MCP tool calls")
    (tmp_path / "tool_metrics.py").write_text(recipe, "utf-8")
    count = "ai_agent_tool_duration_seconds_count"
    command = [sys.executable, TESTS / "backends/measured_tools.py", tmp_path, "{port}"]
    with serve(*command) as server, scraping([server.port], tmp_path) as ask:
        requests.post(f"{server.url}/play").raise_for_status()
        eventually(lambda: ask(f"sum({count})") == {"": 11})
        rates = ask(query)
        bounds = ask("count by (le) (ai_agent_tool_duration_seconds_bucket)")

    # Each key is an agent and then a tool. The misspelt tool and the unknown client add no label.
    assert rates == pytest.approx(
        {
            "codex" + "deploy": 0.5,
            "codex" + "status": 0,
            "codex" + "other": 1,
            "claude-code" + "deploy": 0.5,
            "claude-code" + "status": 0,
            "none" + "status": 0,
        },
        abs=0.05,
    )
    assert {0.01, 300} < set(map(float, bounds))
