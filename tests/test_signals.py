"""What the program's own signal handler raises reaches the program, wherever we are."""

import functools
import logging
import signal
import sys

import pytest

import agent_telemetry as at
from agent_telemetry._detection.machine.proc import read_start
from agent_telemetry._guard import guard
from agent_telemetry._labels import log_keys
from agent_telemetry.structlog import AgentProcessor

SIGNAL = signal.SIGTERM


class TimeLimitError(Exception):
    pass


def plain(number, frame):
    raise TimeLimitError


def starred(*_):
    plain(None, None)


def deleting(number, frame):
    del number, frame
    raise TimeLimitError


def resetting(number, frame):
    signal.signal(number, signal.SIG_DFL)
    raise TimeLimitError


class Limit:
    def __call__(self, number, frame):
        raise TimeLimitError


HANDLERS = [plain, starred, deleting, resetting, Limit(), functools.partial(starred, "first")]


@pytest.fixture(params=HANDLERS)
def interrupt(request):
    before = signal.signal(SIGNAL, request.param)
    yield lambda *_: signal.raise_signal(SIGNAL)
    signal.signal(SIGNAL, before)


def test_from_emit(interrupt):
    with pytest.raises(TimeLimitError), at.track_run("my-cli", emit=interrupt):
        pass


def test_from_emit_through_a_library_that_wraps_it(interrupt):
    def emit(_):
        try:
            interrupt()
        except TimeLimitError as error:
            raise ConnectionError from error

    with pytest.raises(ConnectionError), at.track_run("my-cli", emit=emit):
        pass


def test_an_emit_that_fails_after_the_time_limit_does_not_replace_it(interrupt):
    with pytest.raises(TimeLimitError), at.track_run("my-cli", emit=lambda _: 1 / 0):
        interrupt()


def test_through_nested_guards_without_our_locals(interrupt):
    def inner():
        with guard("the inner step"):
            read()

    def read(raw="CANARY"):
        interrupt()

    with pytest.raises(TimeLimitError) as caught, guard("the outer step"):
        inner()
    assert [entry.locals for entry in caught.traceback if entry.name == "read"] == [{}]


def test_from_a_log_call(interrupt, monkeypatch):
    logging.root.addFilter(at.AgentFilter())
    monkeypatch.setattr(log_keys, "log_values", interrupt)
    with pytest.raises(TimeLimitError):
        logging.getLogger("app").warning("hello")


def test_from_a_structlog_event(interrupt, monkeypatch):
    monkeypatch.setattr(log_keys, "log_values", interrupt)
    with pytest.raises(TimeLimitError):
        AgentProcessor()(None, "info", {})


def test_an_ordinary_function_that_takes_a_number_and_a_frame_is_no_handler():
    outer = sys._getframe()
    with at.track_run("my-cli", emit=lambda _: plain(15, outer)) as run:
        assert run.command == "none"


def test_a_timeout_error_is_not_taken_for_a_file_that_cannot_be_read(monkeypatch):
    def time_limit(number, frame):
        raise TimeoutError

    before = signal.signal(SIGNAL, time_limit)
    try:
        with monkeypatch.context() as patch, pytest.raises(TimeoutError):  # noqa: PT012
            patch.setattr("os.open", lambda *_: signal.raise_signal(SIGNAL))
            read_start(__file__)
    finally:
        signal.signal(SIGNAL, before)
