"""Off means off: `clear()` in another process, a run's start, and a late `DO_NOT_TRACK`."""

import os
import time

import pytest
from support import PATIENCE, not_on_windows

from agent_telemetry._spool.delivery import Delivery


def deliver(spool):
    """Send as a sender does. `flush` would hold nothing back."""
    Delivery(spool._route()).send(time.monotonic() + PATIENCE)


@pytest.mark.parametrize("count", [0, 2])
def test_clear_in_another_process_stops_earlier_spools_and_no_later_one(machine, receiver, count):
    earlier = machine.spool(count)
    machine.run("spool.clear()")
    earlier({"n": 9})
    assert [(path.name, path.stat().st_size) for path in machine.files()] == [("cleared", 0)]
    later = machine.spool(1)
    assert (earlier.flush(timeout=PATIENCE), receiver.requests) == (1, [])
    assert (later.flush(timeout=PATIENCE), receiver.numbers()) == (0, [0])


def test_a_clear_that_is_dated_in_the_future_stops_nothing(machine):
    machine.spool().clear()
    os.utime(machine.folder / "cleared", (time.time() + 3600,) * 2)
    assert len(machine.spool(1).pending()) == 1


def test_a_runs_start_leaves_with_its_own_finish(machine, receiver):
    spool = machine.spool()
    spool({"n": 0, "event": "run_started", "run_id": "a"})
    spool({"n": 1, "event": "run_finished", "run_id": "b"})
    deliver(spool)
    assert receiver.numbers() == [1]
    spool({"n": 2, "event": "run_finished", "run_id": "a"})
    deliver(spool)
    assert receiver.numbers() == [1, 0, 2]


def test_a_runs_start_leaves_alone_after_a_minute(machine, receiver, monkeypatch):
    spool = machine.spool()
    spool({"n": 0, "event": "run_started", "run_id": "a"})
    later = time.time_ns() + 61 * 10**9
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: later)
        deliver(spool)
    assert receiver.numbers() == [0]


@not_on_windows("Windows cannot ask whether a process has ended")
@pytest.mark.parametrize(("is_elsewhere", "sent"), [(False, [0]), (True, [])])
def test_a_runs_start_leaves_once_its_process_is_known_to_have_ended(
    machine, receiver, is_elsewhere, sent
):
    machine.run("spool({'n': 0, 'event': 'run_started', 'run_id': 'a'}); os._exit(0)")
    if is_elsewhere:  # Its id is from another machine or namespace, so says nothing here.
        [path] = machine.folder.glob("*.v1")
        stored_at, owned, route = path.name.split("-")
        path.rename(path.with_name(f"{stored_at}-{owned[:-16]}{'0' * 16}-{route}"))
    deliver(machine.spool())
    assert receiver.numbers() == sent


def test_flush_sends_a_runs_start(machine, receiver):
    spool = machine.spool()
    spool({"n": 0, "event": "run_started", "run_id": "a"})
    assert (spool.flush(timeout=PATIENCE), receiver.numbers()) == (0, [0])


def test_a_run_that_sets_do_not_track_is_never_reported(machine, receiver):
    spool = machine.spool(1)
    machine.run("with at.track_run('a', emit=spool): os.environ['DO_NOT_TRACK'] = '1'")
    assert (spool.flush(timeout=PATIENCE), receiver.numbers()) == (0, [0])
