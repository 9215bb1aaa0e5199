import gc
import logging

import pytest
from hypothesis import HealthCheck, settings
from support import CLAUDE, FAULTS_FILE, PATIENCE

import agent_telemetry as at
from agent_telemetry import _state
from agent_telemetry._guard import guard
from agent_telemetry._machine import walk

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=200,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def same_whoever_runs_it(monkeypatch):
    """Each test starts under a simulated Claude Code, and leaves the process as it found it."""
    found = at.detect(CLAUDE)
    monkeypatch.setattr(_state, "registry", _state.registry)
    monkeypatch.setattr(_state, "detected", found)
    monkeypatch.setattr(_state, "active", found)
    monkeypatch.setattr(_state, "agent_pid", None)
    for name in _state.registry.entry(found.agent).conversation_env:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(logging.root, "filters", [])
    monkeypatch.setattr(logging.Logger, "makeRecord", logging.Logger.makeRecord)
    for name in ("OTEL_RESOURCE_ATTRIBUTES", "OTEL_EXPERIMENTAL_RESOURCE_DETECTORS", "TRACEPARENT"):
        monkeypatch.delenv(name, raising=False)
    for name in ("OTEL_SDK_DISABLED", "OTEL_TRACES_SAMPLER", "OTEL_SERVICE_NAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture(autouse=True)
def walk_is_not_cut_short(monkeypatch):
    monkeypatch.setattr(walk, "WALK_SECONDS", PATIENCE)


@pytest.fixture(autouse=True)
def garbage_is_collected_between_tests():
    """Or an earlier test's garbage would warn, log or close a file in the middle of this one."""
    gc.disable()
    yield
    gc.enable()


@pytest.fixture(autouse=True)
def guard_caught_nothing():
    yield
    faults = [*guard.faults, *(FAULTS_FILE.read_text().split("\n") if FAULTS_FILE.exists() else [])]
    guard.faults.clear()
    FAULTS_FILE.unlink(missing_ok=True)
    assert faults == []
