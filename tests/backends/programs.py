"""The real backends that several tests start."""

import shutil

import pytest
from support import free_port, serve


def program(name, package):
    path = shutil.which(name)
    if path is None:
        how = f"micromamba install -p .venv-programs -c conda-forge {package}"
        pytest.fail(f"{name} is not on PATH. Run `{how}`, and add its bin to PATH.", pytrace=False)
    return path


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
