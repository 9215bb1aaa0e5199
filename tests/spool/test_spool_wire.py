"""What goes on the wire, and that it goes only where it was meant to go."""

import base64
import json
import shutil
import socket
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from google.protobuf import json_format
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from spooling import FAR_HOST, FAR_URL, Receiver
from support import PATIENCE, eventually

from agent_telemetry._spool import transport

FLUSH = "sys.frozen = True; spool({'n': 0}); print(spool.flush(timeout=120))"
MINUTE = 60 * 10**9


def parse_otlp(request):
    """The parser refuses a key that the protocol does not have."""
    assert request.headers["Content-Type"] == "application/json"
    return json_format.Parse(request.body, ExportLogsServiceRequest()).resource_logs


def values(attributes):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in attributes}


def test_otlp_is_what_the_protocol_defines(machine, receiver):
    event = {"event": "run_finished", "text": "é", "flag": True, "whole": -(2**63), "part": 1.0}
    machine.spool(format="otlp", version="1")(event | {"huge": 2**63, "nothing": None})
    machine.spool(1, format="otlp")
    spool = machine.spool(2, format="otlp", version="2")
    stored = spool.pending()[0]
    assert spool.flush(timeout=PATIENCE) == 0
    [request] = receiver.requests
    resources = parse_otlp(request)
    assert [values(each.resource.attributes) for each in resources] == [
        {"service.name": machine.name, "service.version": "1"},
        {"service.name": machine.name},
        {"service.name": machine.name, "service.version": "2"},
    ]
    [[record], [nameless], [_, _]] = [each.scope_logs[0].log_records for each in resources]
    added = {key: stored[key] for key in ("event_id", "event_time", "program_version")}
    sent, expected = values(record.attributes), event | added | {"huge": str(2**63)}
    assert {k: (v, type(v)) for k, v in sent.items()} == {
        k: (v, type(v)) for k, v in expected.items()
    }
    assert record.event_name == f"{machine.name}.run_finished"
    assert (record.body.string_value, record.severity_number) == ("run_finished", 9)
    assert nameless.event_name == f"{machine.name}.event"
    assert b'{"intValue":"-9223372036854775808"}' in request.body


@pytest.mark.parametrize(("age", "is_redated"), [(20, False), (31, True), (-60, True)])
def test_a_late_record_is_dated_when_it_is_sent(machine, receiver, monkeypatch, age, is_redated):
    now = time.time_ns() // 1000 * 1000
    with monkeypatch.context() as patch:
        patch.setattr("agent_telemetry._spool.store._last_time", 0)
        patch.setattr(time, "time_ns", lambda: now - age * MINUTE)
        spool = machine.spool(1, format="otlp")
    [stored] = spool.pending()
    spool.flush(timeout=PATIENCE)
    [record] = parse_otlp(receiver.requests[0])[0].scope_logs[0].log_records
    assert record.observed_time_unix_nano >= now
    if is_redated:
        assert now <= record.time_unix_nano <= time.time_ns()
    else:  # Making the Spool took the first microsecond.
        assert record.time_unix_nano == now - age * MINUTE + 1000
    assert values(record.attributes)["event_time"] == stored["event_time"]


def make_older(machine, minutes):
    for path in list(machine.folder.glob("*.v1")):
        stored_at, rest = path.name.split("-", 1)
        path.rename(path.with_name(f"{int(stored_at) - minutes * MINUTE:020}-{rest}"))


def test_late_records_each_get_a_time_of_their_own(machine, receiver):
    spool = machine.spool(30, format="otlp")
    make_older(machine, 60)
    spool.flush(timeout=PATIENCE)
    records = parse_otlp(receiver.requests[0])[0].scope_logs[0].log_records
    assert len({record.time_unix_nano for record in records}) == 30


def test_an_event_goes_only_with_its_own_headers(machine, receiver):
    spools = [machine.spool(headers=each) for each in ({"Key": "live"}, {"Key": "staging"}, None)]
    for n, spool in enumerate(spools):
        spool({"n": n})
    assert [spool.flush(timeout=PATIENCE) for spool in reversed(spools)] == [0, 0, 0]
    assert [each.headers["Key"] for each in receiver.requests] == [None, "staging", "live"]
    assert receiver.numbers() == [2, 1, 0]


@pytest.mark.parametrize(
    ("version", "hours", "sent"), [("2", 25, [0]), ("2", 23, []), ("1", 25, [])]
)
def test_another_versions_event_takes_the_new_key_after_a_day(
    machine, receiver, version, hours, sent
):
    machine.spool(1, version="1", headers={"Key": "old"})
    make_older(machine, 60 * hours)
    machine.spool(version=version, headers={"Key": "new"}).flush(timeout=PATIENCE)
    assert receiver.numbers() == sent


def test_ndjson_is_one_object_a_line_with_the_given_headers_and_query(machine, receiver):
    spool = machine.spool(1, url=f"{receiver.url}?query=A%20B#no", headers={"user-agent": "mine"})
    spool({"text": "a\nb"})
    stored = spool.pending()
    spool.flush(timeout=PATIENCE)
    [request] = receiver.requests
    assert (request.path, request.events()) == ("/v1/logs?query=A%20B", stored)
    assert request.body.count(b"\n") == 2
    assert request.headers["Content-Type"] == "application/x-ndjson"
    assert request.headers.get_all("User-Agent") == ["mine"]


def test_an_event_goes_only_to_the_url_that_it_was_stored_for(machine, receiver):
    with Receiver() as other:
        spools = [machine.spool(url=url) for url in (None, other.url, receiver.url)]
        for n, spool in enumerate(spools):
            spool({"n": n})
        assert [spool.flush(timeout=PATIENCE) for spool in reversed(spools)] == [0, 0, 1]
        assert (other.numbers(), receiver.numbers()) == ([1], [2])


def test_a_sender_takes_no_otel_setting_no_netrc_and_no_proxy_for_loopback(
    machine, receiver, proxy
):
    (netrc := machine.home / ".netrc").write_text("default login me password CANARY\n")
    netrc.chmod(0o600)
    env = dict.fromkeys(["http_proxy", "https_proxy", "all_proxy"], proxy.url) | {
        "OTEL_EXPORTER_OTLP_ENDPOINT": proxy.url,
        "OTEL_EXPORTER_OTLP_HEADERS": "key=CANARY",
        "OTEL_RESOURCE_ATTRIBUTES": "user=CANARY",
        "OTEL_SERVICE_NAME": "CANARY",
    }
    machine.run("spool({})", env=env, format="otlp", headers={"X-Key": "k"})
    [request] = eventually(lambda: receiver.requests)
    usual = {"Host", "Accept-Encoding", "Content-Length", "Content-Type", "User-Agent"}
    assert set(request.headers) == usual | {"Connection", "X-Key"}
    assert (b"CANARY" in request.body, proxy.requests) == (False, [])


def test_a_sender_trusts_the_users_certificates(machine, tls_receiver, certificate, proxy):
    env = {"SSL_CERT_FILE": str(certificate), "https_proxy": proxy.url}
    machine.run("spool({'n': 0})", url=tls_receiver.url, env=env)
    tls_receiver.wait_for([0])
    assert proxy.requests == []


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
@pytest.mark.parametrize("code", ["spool({'n': 0})", FLUSH], ids=["sender", "flush"])
def test_a_relative_bundle_counts_beside_missing_ones(
    machine, tls_receiver, certificate, variable, code
):
    shutil.copy(certificate, machine.work / "company.pem")
    env = {"REQUESTS_CA_BUNDLE": "missing", "CURL_CA_BUNDLE": "missing", variable: "company.pem"}
    machine.run(f"os.chdir('..'); {code}", url=tls_receiver.url, env=env)
    tls_receiver.wait_for([0])


def test_on_macos_the_socket_itself_raises_no_sigpipe(receiver, monkeypatch):
    """The platform is simulated."""
    options = []
    monkeypatch.setattr(transport, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(socket.socket, "setsockopt", lambda _, *option: options.append(option))
    transport.Deadline(time.monotonic() + PATIENCE)._connect(("127.0.0.1", receiver.port)).close()
    assert options == [(socket.SOL_SOCKET, 0x1022, 1)]


def test_nothing_goes_to_an_untrusted_or_misnamed_server(machine, tls_receiver, certificate):
    assert machine.run(FLUSH, url=tls_receiver.url) == "1"
    by_address = tls_receiver.url.replace("localhost", "127.0.0.1")
    assert machine.run(FLUSH, url=by_address, env={"SSL_CERT_FILE": str(certificate)}) == "1"
    assert tls_receiver.requests == []


def test_a_sender_tunnels_through_the_users_proxy(machine, tls_receiver, certificate, proxy):
    address = proxy.url.replace("//", "//me:p%40ss@")
    env = {"SSL_CERT_FILE": str(certificate), "HTTPS_PROXY": address}
    machine.run("spool({'n': 0})", url=FAR_URL, headers={"X-Key": "k"}, env=env)
    tls_receiver.wait_for([0])
    tunnel, request = proxy.requests[0], tls_receiver.requests[0]
    assert (tunnel.path, request.headers["Host"]) == (f"{FAR_HOST}:443", FAR_HOST)
    assert base64.b64decode(tunnel.headers["Proxy-Authorization"].split()[1]) == b"me:p@ss"
    assert "X-Key" not in tunnel.headers
    assert "Proxy-Authorization" not in request.headers


@pytest.mark.parametrize(
    ("env", "looked_up"),
    [
        ({"https_proxy": "localhost:1"}, ["localhost"]),
        ({"https_proxy": "localhost:1", "no_proxy": ".test"}, [FAR_HOST]),
        ({"all_proxy": "socks5://localhost:1"}, []),  # We never go around a proxy.
    ],
)
def test_which_host_is_asked(machine, env, looked_up):
    code = "import socket; hosts = []\n"
    code += "socket.getaddrinfo = lambda host, *_, **__: hosts.append(host) or []\n"
    printed = machine.run(f"{code}{FLUSH}; print(hosts)", url=FAR_URL, env=env)
    assert printed.splitlines() == ["1", str(looked_up)]


def test_a_folder_of_version_1_is_read_and_delivered(machine, tls_receiver, certificate, proxy):
    """Never change the fixture. Its events are for FAR_URL, and the clock is held at their day."""
    fixture = Path(__file__).parent / "format-v1"
    shutil.copytree(fixture / "folder", machine.folder)
    machine.folder.chmod(0o700)
    expected = json.loads((fixture / "events.json").read_text("utf-8"))
    code = """
        import json
        time.time_ns = lambda: int(time.time() * 10**9)
        time.time = lambda: 1_798_000_100
        print(json.dumps(spool.pending()), spool.flush(timeout=120), sep="\\n")
        time.time = lambda: 1_798_003_700  # The stored Retry-After has passed.
        print(spool.flush(timeout=120))
    """
    env = {"SSL_CERT_FILE": str(certificate), "https_proxy": proxy.url}
    key = {"Key": "current"}  # These files name no headers, so they go with the current ones.
    pending, held_back, left = machine.run(code, url=FAR_URL, env=env, headers=key).splitlines()
    assert (json.loads(pending), held_back != "0", left) == (expected, True, "0")
    assert tls_receiver.events() == expected[:3]
    assert tls_receiver.requests[0].headers["Key"] == "current"
    endings = sorted(path.suffix for path in machine.folder.glob("0*"))
    assert endings == [".part", ".v1", ".v1", ".v1", ".v2"]
