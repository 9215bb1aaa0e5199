"""The queries of docs/queries.md, in a real Prometheus and a real Jaeger."""

import json
import re
import shutil
import time

import known_runs
import pytest
import requests
from support import ROOT, TESTS, eventually, free_port, run, serve, serve_example_api

pytestmark = pytest.mark.backends

PAGE = (ROOT / "docs/queries.md").read_text("utf-8")
CODEX = {"User-Agent": "a/1 AI-Agent/codex"}
CURSOR = {"User-Agent": "Cursor/3.25.9"}
PERSON = {"Fly-Client-Interactive": "true"}
TRAFFIC = [(CODEX, "shop", 6), (CODEX, "broken", 2), (CURSOR, "shop", 4), (PERSON, "shop", 4)]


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
    lines = known_runs.blocks("logfmt")[0].splitlines()
    found = [search(jaeger, dict(pair.split("=") for pair in line.split())) for line in lines]
    assert found == [
        [("build", 0), ("db migrate", 0), ("deploy", 0), *[("deploy", 2)] * 3],
        [("deploy", 2)] * 3,
        [("deploy", 1)],
        [("deploy", 2), ("other", 2)],
        [("db migrate", 0), ("deploy", 2)],
    ]


def test_duckdb_gives_the_known_answers_from_jaegers_spans(jaeger, tmp_path):
    (script,), (commands,) = known_runs.blocks("python"), known_runs.blocks("sh")
    (tmp_path / "spans_to_runs.py").write_text(script, "utf-8")
    run("sh", "-ec", commands.replace("http://127.0.0.1:16686", jaeger.url), cwd=tmp_path)
    assert known_runs.answers(tmp_path) == known_runs.ANSWERS
