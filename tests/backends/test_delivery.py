"""The example CLI's Spool, with receivers that we did not write: rotel and ClickHouse."""

import gzip
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import requests
from example_user import SHIPIT, consenting_user
from known_runs import ANSWERS, RUNS, answers, blocks, play
from support import ROOT, eventually, free_port, python, serve

pytestmark = pytest.mark.backends

CLICKHOUSE_CONFIG = """
<yandex>
  <listen_host>127.0.0.1</listen_host>
  <path>./</path>
  <mark_cache_size>10000000</mark_cache_size>
  <logger><console>1</console><level>warning</level></logger>
  <users_config>config.xml</users_config>
  <profiles><default/></profiles>
  <quotas><default/></quotas>
  <users><default>
    <password/><profile>default</profile><quota>default</quota>
    <networks><ip>127.0.0.1</ip></networks>
  </default></users>
</yandex>
"""


@pytest.fixture
def exported():
    """A url for a collector to export to, and each resource's logs that come there as protobuf."""
    from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

    resources = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = gzip.decompress(self.rfile.read(int(self.headers["Content-Length"])))
            resources.extend(ExportLogsServiceRequest.FromString(body).resource_logs)
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}", resources
        server.shutdown()


def flat(attributes):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in attributes}


def test_otlp_through_rotel_gives_the_known_answers(exported, tmp_path):
    url, resources = exported
    programs = list(ROOT.glob(".venv-rotel/lib/*/site-packages/rotel/rotel-agent"))
    assert programs, "`make test-backends` installs rotel"
    flags = [
        "--otlp-http-endpoint=127.0.0.1:{port}",
        f"--otlp-grpc-endpoint=127.0.0.1:{free_port()}",
        f"--otlp-exporter-endpoint={url}",
        "--otlp-exporter-protocol=http",
    ]

    def records():
        return [r for each in resources for scope in each.scope_logs for r in scope.log_records]

    with (
        serve(programs[0], "start", *flags) as rotel,
        consenting_user(f"{rotel.url}/v1/logs") as env,
    ):
        play(SHIPIT, env)
        eventually(lambda: len(records()) >= 2 * len(RUNS))

    for each in resources:
        service = flat(each.resource.attributes)
        assert service == {"service.name": "shipit", "service.version": "1.4.0"}
    finished = records()[1]
    assert finished.body.string_value == "run_finished"
    assert finished.time_unix_nano > 0
    assert flat(finished.attributes)["run_help"] is False
    lines = [json.dumps(flat(record.attributes)) for record in records()]
    (tmp_path / "runs.jsonl").write_text("\n".join(lines * 2))
    assert answers(tmp_path) == ANSWERS


@pytest.fixture
def clickhouse(tmp_path):
    program = shutil.which("clickhouse-server")
    assert program, "clickhouse-server is not on PATH. .ci/run shows how to install it."
    config = tmp_path / "config.xml"
    config.write_text(CLICKHOUSE_CONFIG)
    with serve(program, f"--config-file={config}", "--", "--http_port={port}") as server:
        yield server


def test_ndjson_in_clickhouse_gives_the_known_answer_despite_repeats(clickhouse, tmp_path):
    def ask(query):
        answer = requests.post(clickhouse.url, query)
        assert answer.ok, answer.text
        return [line.split("\t") for line in answer.text.splitlines()]

    table, query = blocks("sql", section="ClickHouse")
    (recipe,) = blocks("python", section="ClickHouse")
    recipe = recipe.replace("https://clickhouse.example.com", clickhouse.url)
    destination = python(f"{recipe}print(spool._settings.url, spool._settings.format)")

    with consenting_user(*destination.split()) as env:
        play(SHIPIT, env)  # There is no table yet, so every event waits.
        # Each is then sent from both homes, as if the answer to its first delivery had been lost.
        copy = shutil.copytree(env["HOME"], tmp_path / "copy")
        ask(table)
        ask("SYSTEM STOP MERGES")  # Or ClickHouse might drop the repeats before the query can.
        for home in (env["HOME"], str(copy)):
            assert python(f"{recipe}print(spool.flush(timeout=100))", env={"HOME": home}) == "0"

    counts = ask("SELECT count(), uniqExact(event_id) FROM events WHERE event_time > now() - 3600")
    assert counts == [[str(4 * len(RUNS)), str(2 * len(RUNS))]]
    found = [(command, *map(float, figures)) for command, *figures in ask(query)]
    assert found == [row[:4] for row in ANSWERS["mistakes"]]
