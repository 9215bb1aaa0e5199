"""Starts the API, the billing service and the worker, until Ctrl-C: run.py FOLDER

    cli.py or mcp_server.py -> api.py -> billing.py
                                      -> worker.py

It prints the variables that cli.py and mcp_server.py need. Each hop logs to FOLDER/HOP.jsonl.
For spans, set OTEL_TRACES_EXPORTER, and put `opentelemetry-instrument` before the first hop too.

It needs a POSIX system, and these packages: fastapi, mcp, python-json-logger, requests, uvicorn,
opentelemetry-distro, and opentelemetry-instrumentation-fastapi and -requests.
"""

import argparse
import contextlib
import os
import shlex
import signal
import socket
import subprocess
import sys
import sysconfig
from pathlib import Path

TRACED_PYTHON = [Path(sysconfig.get_path("scripts"), "opentelemetry-instrument"), sys.executable]
NO_EXPORT = {f"OTEL_{kind}_EXPORTER": "none" for kind in ("TRACES", "METRICS", "LOGS")}


def start(hop, arguments, variables, pass_fds=()):
    env = {**NO_EXPORT, **os.environ, "OTEL_SERVICE_NAME": hop, "HOPS_FOLDER": folder, **variables}
    command = [*TRACED_PYTHON, *arguments]
    child = subprocess.Popen(command, env=env, cwd=Path(__file__).parent, pass_fds=pass_fds)
    running.callback(child.wait)
    running.callback(child.terminate)


def serve(hop, **variables):
    """Gives the service's url. The port is open already, so an early request waits its turn."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        uvicorn = ["-m", "uvicorn", f"--fd={listener.fileno()}", "--log-level=warning"]
        start(hop, [*uvicorn, f"{hop}:app"], variables, [listener.fileno()])
        return f"http://127.0.0.1:{listener.getsockname()[1]}"


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("folder", type=Path)
folder = parser.parse_args().folder.resolve()
folder.mkdir(parents=True, exist_ok=True)

signal.signal(signal.SIGTERM, signal.default_int_handler)  # `kill` then acts as Ctrl-C does.
with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as running:
    billing = serve("billing", AGENT_TELEMETRY_CALLERS="1")
    api = serve("api", HOPS_BILLING=billing)
    start("worker", ["worker.py"], {})
    print(f"export HOPS_FOLDER={shlex.quote(str(folder))}\nexport HOPS_API={api}", flush=True)
    os.wait()
    sys.exit("One of the hops has stopped.")
