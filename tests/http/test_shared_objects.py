"""A counter may be subclassed or mocked, and one `bind_caller` block may be used many times."""

import asyncio
import time
from unittest import mock

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader

from agent_telemetry.http import Caller, asgi, bind_caller, current_caller, wsgi
from agent_telemetry.http.otel import RequestMetrics
from agent_telemetry.http.prometheus import RequestCounter

CODEX = Caller("codex", "agent")


def test_a_subclass_of_the_counter_can_pass_the_duration_on():
    reader = InMemoryMetricReader()
    metrics = RequestMetrics(["/v1"], meter_provider=MeterProvider([reader]))

    class Both(RequestCounter):
        def observe(self, request):
            return metrics.observe(request) and super().observe(request)

    app = FastAPI()
    app.get("/v1/slow")(lambda: time.sleep(0.02))
    app.add_middleware(asgi.CallerMiddleware, counter=Both("api", ["/v1"], registry=None))
    TestClient(app).get("/v1/slow")

    (metric,) = reader.get_metrics_data().resource_metrics[0].scope_metrics[0].metrics
    assert metric.data.data_points[0].sum > 0


def test_a_counter_can_be_a_mock():
    counter, app = mock.Mock(spec=RequestCounter), FastAPI()
    TestClient(asgi.CallerMiddleware(app, counter=counter)).get("/nothing")
    assert counter.observe.call_args.args[0].status == 404


def test_a_middleware_names_a_header_prefix_that_is_a_list():
    with pytest.raises(ValueError, match="header_prefix"):
        wsgi.CallerMiddleware(print, header_prefix=["Fly"])


def test_one_block_can_be_nested_in_itself():
    as_codex = bind_caller(CODEX)
    with as_codex:
        with as_codex:
            assert current_caller() == CODEX
        assert current_caller() == CODEX
    assert current_caller() is None


def test_one_block_can_be_open_in_two_tasks():
    as_codex = bind_caller(CODEX)

    async def work():
        with as_codex:
            await asyncio.sleep(0)
            inside = current_caller()
        return inside, current_caller()

    async def both():
        return await asyncio.gather(work(), work())

    assert asyncio.run(both()) == [(CODEX, None)] * 2
