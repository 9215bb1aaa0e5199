"""Receives a Spool's events, in either format, and appends them to ./runs.jsonl.

python examples/receiver.py [PORT]

It is for trying things out: it listens on loopback, and asks for no key.
"""

import argparse
import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

OTLP_KINDS = {"stringValue": str, "boolValue": bool, "intValue": int, "doubleValue": float}
writing = threading.Lock()


def from_ndjson(body):
    return [{**json.loads(line)} for line in body.splitlines()]


def from_otlp(body):
    return [
        {
            attribute["key"]: OTLP_KINDS[kind](value)
            for attribute in record["attributes"]
            for kind, value in attribute["value"].items()
        }
        for resource in json.loads(body)["resourceLogs"]
        for scope in resource["scopeLogs"]
        for record in scope["logRecords"]
    ]


READERS = {"application/json": from_otlp, "application/x-ndjson": from_ndjson}


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        try:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            events = READERS[self.headers.get_content_type()](body)
        except (AttributeError, LookupError, TypeError, ValueError):
            self.send_error(400, "Expected a Spool's OTLP/JSON or NDJSON")
            return
        # Write before answering, since the Spool deletes what we accept.
        with writing, open("runs.jsonl", "a", encoding="utf-8") as file:
            file.write("".join(f"{json.dumps(event)}\n" for event in events))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("port", nargs="?", type=int, default=4318, help="0 takes a free one")
    port = parser.parse_args().port
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Receiver)
    except (OSError, OverflowError) as error:
        parser.error(f"cannot listen on port {port}: {error}")
    url = f"http://127.0.0.1:{server.server_port}/v1/logs"
    print(f"Appending to runs.jsonl what arrives at {url}", flush=True)
    with server, contextlib.suppress(KeyboardInterrupt):
        server.serve_forever()
