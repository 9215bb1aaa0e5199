import gc
import logging
import sys

import pytest
from hypothesis import HealthCheck, settings
from support import CLAUDE, FAULTS_FILE, PATIENCE

import agent_telemetry as at
from agent_telemetry._detection import state
from agent_telemetry._detection.machine import this_process
from agent_telemetry._guard import guard

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=200,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-processes", action="store_true", help="skip tests that start a process")


def pytest_collection_finish(session):
    # Not sooner, since importing a library may start a process.
    if session.config.getoption("--no-processes"):
        skipper = ProcessSkipper()
        session.config.pluginmanager.register(skipper)
        sys.addaudithook(skipper.audit)


class StartsAProcess(pytest.skip.Exception, SystemExit):
    """An exit too, since an event loop would keep any other exception in its task, and wait."""


class ProcessSkipper:
    """Skips a test at the moment that it tries to start a process, so no test needs a mark."""

    EVENTS = frozenset(
        ["subprocess.Popen", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.system"]
    )
    in_test = tried = False

    def audit(self, event, _):
        if event in self.EVENTS and self.in_test:
            self.tried = True
            raise StartsAProcess("starts a process")

    def pytest_terminal_summary(self, terminalreporter):
        """So that nobody takes a skipped test of their own for one that passed."""
        skipped, passed = (
            {report.location[0] for report in terminalreporter.stats.get(outcome, [])}
            for outcome in ("skipped", "passed")
        )
        if unchecked := sorted(skipped - passed):
            terminalreporter.write_line(f"Only `make test` runs these: {', '.join(unchecked)}")

    def pytest_runtest_logstart(self):
        self.in_test, self.tried = True, False

    def pytest_runtest_logfinish(self):
        self.in_test = False

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item, call):
        report = yield
        # The code under test may have wrapped the exception, or swallowed it.
        if self.tried and call.when != "teardown":
            report.outcome, report.longrepr = "skipped", (str(item.path), 0, "starts a process")
        return report


@pytest.fixture(autouse=True)
def same_whoever_runs_it(monkeypatch):
    """Each test starts under a simulated Claude Code, and leaves the process as it found it."""
    found = at.detect(CLAUDE)
    monkeypatch.setattr(state, "registry", state.registry)
    monkeypatch.setattr(state, "detected", found)
    monkeypatch.setattr(state, "active", found)
    monkeypatch.setattr(state, "agent_pid", None)
    monkeypatch.setattr(state, "agent_is_ancestor", False)
    monkeypatch.delenv("AGENT_TELEMETRY_CONVERSATION", raising=False)
    for name in state.registry.entry(found.agent).conversation_env:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(logging.root, "filters", [])
    monkeypatch.setattr(logging.Logger, "makeRecord", logging.Logger.makeRecord)
    for name in ("OTEL_RESOURCE_ATTRIBUTES", "OTEL_EXPERIMENTAL_RESOURCE_DETECTORS", "TRACEPARENT"):
        monkeypatch.delenv(name, raising=False)
    for name in ("OTEL_SDK_DISABLED", "OTEL_TRACES_SAMPLER", "OTEL_SERVICE_NAME", "DO_NOT_TRACK"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture(autouse=True)
def walk_is_not_cut_short(monkeypatch):
    monkeypatch.setattr(this_process, "WALK_SECONDS", PATIENCE)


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
    assert faults == [], "the guard swallowed a fault of ours"


@pytest.fixture(autouse=True)
def no_click_context_stays_open():
    """Click keeps a context on its stack for ever if a closing callback raises."""
    yield
    for module in filter(None, map(sys.modules.get, ("click.globals", "typer._click.globals"))):
        vars(module._local).clear()
