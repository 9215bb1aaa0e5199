"""The example CLI's Spool, with an OTLP collector that we did not write: rotel."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from example_user import SHIPIT, consenting_user
from known_runs import ANSWERS, RUNS, answers_in, play, report_on, saved
from support import ROOT, eventually, free_port, serve

pytestmark = pytest.mark.backends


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
    events = [flat(record.attributes) for record in records()]
    assert answers_in(report_on(saved(events, tmp_path))) == ANSWERS
