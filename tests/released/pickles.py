"""Makes pickles, or loads and uses them, with whichever release is installed.

`pickles.py make` prints them as JSON. `pickles.py use` reads that, and prints what each one does.
Their bytes are written as Latin-1 text, so a search finds the modules that they name.
"""

import asyncio
import io
import json
import logging
import pickle
import sys
import threading
import traceback
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer
from wsgiref.util import setup_testing_defaults

import django
import httpx
import requests
from django.conf import settings
from django.http import HttpResponse
from django.test import RequestFactory

import agent_telemetry as at
from agent_telemetry import http, otel, testing
from agent_telemetry.http import asgi, prometheus, wsgi
from agent_telemetry.http import django as for_django
from agent_telemetry.structlog import AgentProcessor

settings.configure(ALLOWED_HOSTS=["*"])
django.setup()

REQUEST = {"HTTP_USER_AGENT": "claude-cli/2.1.0 (external, cli) AI-Agent/claude-code"}
PREFIXED = {"HTTP_ACME_CLIENT_INTERACTIVE": "false", "HTTP_ACME_CLIENT_AGENT": "goose"}
SEEN = []  # What the applications, the counter and `emit` below were given.


def fields_of(value):
    if hasattr(value, "_fields"):
        return {name: fields_of(getattr(value, name)) for name in value._fields}
    return [fields_of(each) for each in value] if isinstance(value, tuple) else value


def emit(event):
    SEEN.append({key: value for key, value in event.items() if not key.endswith(("_id", "_ms"))})


def wsgi_app(environ, start_response):
    SEEN.append(fields_of(http.current_caller()))
    start_response("200 OK", [])
    return [b""]


async def asgi_app(scope, receive, send):
    SEEN.append(fields_of(http.current_caller()))
    await send({"type": "http.response.start", "status": 200, "headers": []})
    await send({"type": "http.response.body"})


def view(request):
    SEEN.append(fields_of(http.current_caller()))
    return HttpResponse()


class Counter:
    def observe(self, *arguments, **options):
        SEEN.append("counted")


def call_wsgi(app, headers=PREFIXED):
    environ = {"PATH_INFO": "/v1/apps", **headers}
    setup_testing_defaults(environ)
    body = app(environ, lambda *response: None)
    list(body)
    getattr(body, "close", list)()


def call_asgi(app):
    headers = [(b"acme-client-interactive", b"false"), (b"acme-client-agent", b"goose")]
    scope = {"type": "http", "method": "GET", "path": "/v1/apps", "headers": headers}
    asyncio.run(app(scope, asyncio.Event().wait, lambda message: asyncio.sleep(0)))


def call_django(middleware):
    middleware(RequestFactory().get("/v1/apps", **REQUEST))


def read_record(record):
    rebuilt = type(record)(**record._asdict())
    return {"same": (record, hash(record)) == (rebuilt, hash(rebuilt)), **fields_of(record)}


def stamp(log_filter):
    def added_to(record):
        return {k: v for k, v in vars(record).items() if k.startswith(("ai_agent_", "my_"))}

    with http.bind_caller(http.Caller("goose", "agent")):
        log_filter.filter(record := logging.makeLogRecord({}))
        logging.root.addFilter(log_filter)
        of_child = logging.getLogger("child").makeRecord("child", 20, "", 0, "", (), None)
        logging.root.removeFilter(log_filter)
    return {"direct": added_to(record), "on the root logger": added_to(of_child)}


def process(processor):
    with http.bind_caller(http.Caller("goose", "agent")):
        return processor(None, "info", {})


def enter(block):
    with block:
        return {"agent": at.current().agent, "caller": fields_of(http.current_caller())}


def record_spans(action):
    from opentelemetry import trace
    from opentelemetry.sdk.trace import TracerProvider

    if not isinstance(trace.get_tracer_provider(), TracerProvider):
        trace.set_tracer_provider(TracerProvider())
    span = action(trace)
    return {key: value for key, value in span.attributes.items() if key != "process.pid"}


def trace_a_run(block):
    def action(trace):
        with block:
            return trace.get_current_span()

    return record_spans(action)


def name_the_caller(processor):
    def action(trace):
        with http.bind_caller(http.Caller("goose", "agent")):
            processor.on_start(span := trace.get_tracer("host").start_span("work"))
        return span

    return record_spans(action)


class Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = {name.lower(): value for name, value in self.headers.items()}
        SEEN.append(
            {
                "names": {name: True for name in sent if "-client-" in name},
                "agent": sent.get("acme-client-agent") or sent.get("fly-client-agent"),
                "named in User-Agent": "codex" in sent["user-agent"],
            }
        )
        self.send_response_only(204)
        self.end_headers()


def send(client):
    with HTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        get = client.open if hasattr(client, "open") else client.get
        get(f"http://127.0.0.1:{server.server_port}/").close()


def instrumented(client):
    return http.instrument(client, hosts=["127.0.0.1"], header_prefix="Acme", style=STYLE)


def opener():
    """Not `build_opener`, whose TLS context cannot be pickled on every Python."""
    director = urllib.request.OpenerDirector()
    director.add_handler(urllib.request.HTTPHandler())
    return director


def session():
    client = requests.Session()
    client.trust_env = False  # No proxy of this machine's.
    return client


def count(counter):
    call_wsgi(wsgi.CallerMiddleware(wsgi_app, counter=counter))


def detect_resource(detector):
    return dict(detector.detect().attributes)


STYLE = "client-signals"
OPTIONS = {"prefix": "my_", "fields": ["name", "vendor", "headless"]}
FIXED = {"detection": at.detect({"GEMINI_CLI": "1"})}
SERVING = {"counter": Counter(), "header_prefix": "Acme"}
# For each: how to make it, and how to use it. RequestMetrics is left out: it pickles only while it
# has no provider, and the copy never gets one.
THINGS = {
    "Detection": (lambda: at.detect({"CLAUDECODE": "1", "CI": "1"}), read_record),
    "Claim": (lambda: at.Claim("pi", "low", "path", "PATH"), read_record),
    "Process": (lambda: at.Process("sh", "/bin/sh", ("sh", "-c"), 7), read_record),
    "Capabilities": (lambda: at.capabilities("codex"), read_record),
    "Caller": (lambda: http.Caller("codex", "agent"), read_record),
    "classify_request": (lambda: http.classify_request({}), read_record),
    "classify_user_agent": (lambda: http.classify_user_agent("claude-user"), read_record),
    "parse_invoking_agent": (lambda: http.parse_invoking_agent("a/1 AI-Agent/codex"), read_record),
    "AgentFilter": (at.AgentFilter, stamp),
    "AgentFilter-options": (lambda: at.AgentFilter(**OPTIONS, caller=True), stamp),
    "AgentFilter-fixed": (lambda: at.AgentFilter(**FIXED, patch_logging=False), stamp),
    "AgentProcessor": (AgentProcessor, process),
    "AgentProcessor-options": (lambda: AgentProcessor(**OPTIONS, caller=True), process),
    "AgentProcessor-fixed": (lambda: AgentProcessor(**FIXED), process),
    "AgentResourceDetector": (lambda: otel.AgentResourceDetector(**OPTIONS), detect_resource),
    "CallerSpanProcessor": (lambda: otel.CallerSpanProcessor(), name_the_caller),
    "requests-session": (lambda: instrumented(session()), send),
    "urllib-opener": (lambda: instrumented(opener()), send),
    "httpx-client": (lambda: instrumented(httpx.Client(trust_env=False)), send),
    "asgi-middleware": (lambda: asgi.CallerMiddleware(asgi_app, **SERVING), call_asgi),
    "wsgi-middleware": (lambda: wsgi.CallerMiddleware(wsgi_app, **SERVING), call_wsgi),
    "django-middleware": (lambda: for_django.CallerMiddleware(view), call_django),
    "RequestCounter": (lambda: prometheus.RequestCounter("api", ["/v1"], registry=None), count),
    "bind_caller": (lambda: http.bind_caller(http.Caller("goose", "agent")), enter),
    "override": (lambda: testing.override(agent="goose"), enter),
    "track_run": (lambda: at.track_run("cli", emit=emit, commands=["build"], **OPTIONS), enter),
    "trace_run": (lambda: otel.trace_run("cli", commands=["build"]), trace_a_run),
}


def our_names_in(data):
    names = set()

    class Reader(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(f"{module}:{name}")
            return super().find_class(module, name)

    Reader(io.BytesIO(data)).load()
    return sorted(name for name in names if name.startswith("agent_telemetry"))


def make():
    made = {}
    for name, (create, _) in THINGS.items():
        try:
            data = pickle.dumps(create(), protocol=4)
            made[name] = {"names": our_names_in(data), "pickle": data.decode("latin-1")}
        except (AttributeError, ImportError, TypeError, pickle.PicklingError) as error:
            print(f"{name} is not pinned: {error}", file=sys.stderr)
    return made


def use(name, text):
    SEEN.clear()
    try:
        return {"gives": THINGS[name][1](pickle.loads(text.encode("latin-1"))), "seen": SEEN[:]}
    except Exception:
        return {"error": traceback.format_exc()}


if __name__ == "__main__":
    if sys.argv[1] == "make":
        print(json.dumps(make()))
    else:
        print(json.dumps({k: use(k, v["pickle"]) for k, v in json.load(sys.stdin).items()}))
