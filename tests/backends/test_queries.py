"""The queries of docs/queries.md, in a real Prometheus and a real Jaeger."""

import contextlib
import json
import sys

import known_runs
import pytest
import requests
from programs import program, serve_jaeger
from support import TESTS, eventually, free_port, run, serve, serve_example_api

pytestmark = pytest.mark.backends

COUNTER = "ai_agent_requests_total"
HISTOGRAM_COUNT = "ai_agent_request_duration_seconds_count"
CODEX = {"User-Agent": "a/1 AI-Agent/codex"}
CURSOR = {"User-Agent": "Cursor/3.25.9"}
PERSON = {"Fly-Client-Interactive": "true"}
TRAFFIC = [(CODEX, "shop", 6), (CODEX, "broken", 2), (CURSOR, "shop", 4), (PERSON, "shop", 4)]


@contextlib.contextmanager
def scraping(api, folder):
    """Runs a Prometheus that scrapes the API, and gives a function that asks it a query."""
    job = {"job_name": "api", "static_configs": [{"targets": [f"127.0.0.1:{api.port}"]}]}
    config = folder / "prometheus.yml"
    config.write_text(json.dumps({"global": {"scrape_interval": "200ms"}, "scrape_configs": [job]}))
    flags = [f"--config.file={config}", "--web.listen-address=127.0.0.1:{port}"]
    with serve(program("prometheus", "prometheus"), *flags) as server:

        def evaluate(query, moment=None):
            answer = requests.get(f"{server.url}/api/v1/query", {"query": query, "time": moment})
            series = answer.json()["data"]["result"] if answer.ok else []
            return {"".join(s["metric"].values()): float(s["value"][1]) for s in series}

        def ask(query):
            """As of a scrape that succeeded. After one that timed out, every series is missing."""
            (moment,) = eventually(lambda: evaluate("timestamp(up) and up == 1")).values()
            return evaluate(query, moment)

        yield ask


def send_traffic(api, ask, counter):
    def send(traffic, total):
        for headers, name, times in traffic:
            for _ in range(times):
                requests.get(f"{api.url}/v1/apps/{name}", headers=headers)
        eventually(lambda: ask(f"sum({counter})") == {"": total})

    # `rate` counts from a series' first sample, so each series must exist first.
    send([(headers, name, 1) for headers, name, _ in TRAFFIC], 4)
    send(TRAFFIC, 20)
    # It also extrapolates by a fraction of a scrape, which many scrapes dilute.
    eventually(lambda: ask(f"min(count_over_time({counter}[1h])) > 40"))


def check_counting_queries(ask, counter):
    queries = known_runs.blocks("promql", section="Prometheus")
    share, count, errors = (ask(query.replace(COUNTER, counter)) for query in queries)
    assert share == pytest.approx({"agent": 0.75, "interactive": 0.25}, abs=0.01)
    assert count == {"codex": 2 + 8, "cursor": 1 + 4}
    assert errors == pytest.approx({"codex": 0.25, "cursor": 0, "none": 0}, abs=0.01)


def test_promql_gives_the_right_numbers(tmp_path):
    with serve_example_api() as api, scraping(api, tmp_path) as ask:
        send_traffic(api, ask, COUNTER)
        check_counting_queries(ask, COUNTER)


def test_promql_gives_the_known_latency_and_counts_from_the_histogram(tmp_path):
    (module,) = known_runs.blocks("python", section="Latency by agent")
    (tmp_path / "measured.py").write_text(module, "utf-8")
    command = [sys.executable, TESTS / "backends/known_latency.py", tmp_path, "{port}"]
    with serve(*command) as api, scraping(api, tmp_path) as ask:
        send_traffic(api, ask, HISTOGRAM_COUNT)
        check_counting_queries(ask, HISTOGRAM_COUNT)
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


def test_duckdb_gives_the_known_answers_from_jaegers_spans(jaeger, tmp_path):
    (script,), (commands,) = (known_runs.blocks(x, section="Jaeger") for x in ("python", "sh"))
    (tmp_path / "spans_to_runs.py").write_text(script, "utf-8")
    run("sh", "-ec", commands.replace("http://127.0.0.1:16686", jaeger.url), cwd=tmp_path)
    assert known_runs.answers(tmp_path) == known_runs.ANSWERS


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
    with serve(*command) as server, scraping(server, tmp_path) as ask:
        # Twice, since `rate` counts from a series' first sample.
        for total in (11, 22):
            requests.post(f"{server.url}/play").raise_for_status()
            eventually(lambda total=total: ask(f"sum({count})") == {"": total})
        eventually(lambda: ask(f"min(count_over_time({count}[1h])) > 10"))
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
