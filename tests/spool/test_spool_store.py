"""What a Spool takes, what it stores, its bounds, and when it is off."""

import datetime
import enum
import os
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import PATIENCE, not_on_windows

import agent_telemetry as at
from agent_telemetry._spool import store
from agent_telemetry.testing import override

DAY = 86_400 * 10**9


def numbers(spool):
    return [event["n"] for event in spool.pending()]


def plant(folder, count, *, age=0, size=0, ending="v1"):
    """Events as earlier runs left them, numbered from the oldest."""
    first = time.time_ns() - age - 10**9
    for n in range(count):
        text = f'{{"event_id":"{n}","n":{n},"pad":"{"x" * size}"}}'
        (folder / f"{first + n:020}-{n:032x}-none.{ending}").write_text(text)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        *(
            ({"name": name}, ValueError, "1 to 64 of A-Za-z0-9._-")
            for name in ["", "a" * 65, "-a", "..", "a/b", "a b", "\u212a", "a\n", None]
        ),
        *(
            ({"url": url}, ValueError, "https://HOST/PATH, or http to loopback")
            for url in [
                *("", "telemetry.test", "http://telemetry.test", "ftp://localhost", "https://"),
                *("http://127.0.0.1.test", "https://a:b@telemetry.test", "https://a.test:x"),
                *("https://a.test/\n", "https://a.test/a b", "https://é.test", "http://[::1"),
            ]
        ),
        ({"url": b"https://a.test"}, TypeError, "url must be a string"),
        ({"version": 1.2}, TypeError, "version must be a string"),
        ({"format": "json"}, ValueError, "otlp, ndjson"),
        ({"enabled": "false"}, TypeError, "True or False"),
        ({"directory": b"/a"}, TypeError, "directory must be a path"),
        ({"directory": ""}, ValueError, "directory must name a folder"),
        *(({"wait": wait}, ValueError, "number of seconds") for wait in [-1, None, True, "2"]),
        ({"headers": [("a", "b")]}, TypeError, "mapping of strings"),
        ({"headers": {"a": None}}, TypeError, "mapping of strings"),
        ({"headers": {"a": "b\r\nc: d"}}, ValueError, "one line of ASCII"),
        ({"headers": {"a:": "b"}}, ValueError, "a header's name"),
        ({"headers": {"content-Length": "1"}}, ValueError, "Content-Length"),
        ({"headers": {"a": "b" * 6000}}, ValueError, "at most 6000"),
    ],
)
def test_a_wrong_argument_raises_and_names_the_choices(options, error, words):
    with pytest.raises(error, match=re.escape(words)):
        at.Spool(**{"name": "a"} | options)


@pytest.mark.parametrize("timeout", [-1, None, "1", float("nan")])
def test_a_wrong_timeout_raises(machine, timeout):
    with pytest.raises(ValueError, match="number of seconds"):
        machine.spool().flush(timeout=timeout)


@pytest.mark.parametrize(
    "url", ["https://a.test", "http://localhost:1/a?b", "http://127.0.0.2", "http://[::1]:1/"]
)
def test_making_a_spool_and_reading_it_create_nothing(machine, url):
    spool = machine.spool(url=url)
    assert (spool.pending(), spool.flush(timeout=float("inf"))) == ([], 0)
    assert [*machine.home.iterdir(), *machine.temporary.iterdir()] == []


def test_nothing_loads_before_it_is_needed(machine):
    code = f"""
import sys
def loaded(*more):
    costly = ("subprocess", "ssl", "socket", "http.client", "tempfile", "threading", *more)
    return [name for name in costly if name in sys.modules and name not in before]
before = set(sys.modules)
import agent_telemetry as at
print(loaded("agent_telemetry._spool", "json"))
Spool, touched = at.Spool, []
sys.addaudithook(lambda event, args: touched.append((event, str(args))))
spool = Spool("{machine.name}", url="{machine.url}")
print([each for each in touched if "{machine.name}" in each[1] or "socket." in each[0]])
print(loaded("hashlib"), spool.flush())
spool({{"event": "run_started"}})
print(loaded("agent_telemetry._spool.launch"), len(spool.pending()))
"""
    lines = machine.execute(sys.executable, "-c", code).stdout.splitlines()
    assert lines == ["[]", "[]", "[] 0", "[] 1"]


def test_an_event_gets_an_id_a_time_and_the_version(machine):
    spool, event = machine.spool(version="1.2"), {"event": "a", "event_id": "mine"}
    before = time.time()
    spool(event)
    spool(event)
    first, second = spool.pending()
    assert event == {"event": "a", "event_id": "mine"}
    assert first.keys() == {"event", "event_id", "event_time", "program_version"}
    assert first["program_version"] == "1.2"
    assert re.fullmatch("[0-9a-f]{32}", first["event_id"])
    assert first["event_id"] != second["event_id"]
    stored = datetime.datetime.strptime(first["event_time"], "%Y-%m-%dT%H:%M:%S.%f%z")
    assert before - 1 <= stored.timestamp() <= time.time() + 1


def test_only_flat_values_that_json_can_hold_are_kept(machine):
    kept = {"text": "é\n\0", "flag": True, "whole": 2**70, "part": -0.5, "nothing": None}
    odd = {"nan": float("nan"), "inf": float("-inf"), "list": [1], "dict": {}, "bytes": b"", 7: 7}
    spool = machine.spool()
    spool(kept | odd | {"surrogate": "a\udc80", "member": enum.IntEnum("E", "A").A})
    [event] = spool.pending()
    del event["event_id"], event["event_time"], event["program_version"]
    assert event == kept | {"surrogate": "a?", "member": 1}


def test_pending_is_oldest_first_whatever_the_url(machine):
    spools = [machine.spool(), machine.spool(url=None), machine.spool(url="https://a.test")]
    for n in range(30):
        spools[n % 3]({"n": n})
    assert numbers(spools[0]) == list(range(30))
    spools[1].clear()
    assert spools[0].pending() == []


def test_threads_share_a_spool(machine):
    spool = machine.spool()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(spool, ({"n": n} for n in range(200))))
    assert sorted(numbers(spool)) == list(range(200))


def test_an_event_over_16_kib_is_dropped(machine):
    spool = machine.spool()
    spool({"n": 0, "pad": ""})
    room = 16 * 1024 - next(machine.folder.glob("*.v1")).stat().st_size
    spool({"n": 1, "pad": "x" * room})
    spool({"n": 2, "pad": "x" * room + "x"})
    assert numbers(spool) == [0, 1]


@pytest.mark.parametrize(
    ("count", "size", "least", "most"), [(10_050, 0, 10_000, 10_000), (1300, 16_000, 1200, 1250)]
)
def test_the_oldest_go_when_it_is_full(machine, count, size, least, most):
    spool = machine.spool()
    machine.folder.mkdir(mode=0o700, parents=True)
    plant(machine.folder, count, size=size)
    spool({"n": count})
    left = numbers(spool)
    assert least <= len(left) <= most
    assert left == list(range(count + 1 - len(left), count + 1))


def test_a_steady_stream_stays_near_the_bound(machine, monkeypatch):
    monkeypatch.setattr(store, "MAX_EVENTS", 200)
    assert 200 <= len(machine.spool(400).pending()) <= 250


def test_old_files_expire_whatever_they_hold(machine, receiver):
    spool = machine.spool(url=None)
    machine.folder.mkdir(mode=0o700, parents=True)
    for ending, age in [("v1", 31), ("v2", 31), ("part", 2), ("v1", 29), ("v2", 29), ("part", 0)]:
        plant(machine.folder, 1, age=age * DAY, ending=ending)
    assert numbers(spool) == [0]
    spool({"n": 1})
    endings = sorted(path.suffix for path in machine.folder.glob("0*"))
    assert endings == [".part", ".v1", ".v1", ".v2"]


@pytest.mark.parametrize(
    "content",
    [b"", b'{"event_id":', b"\xff\0", b"[]", b"{}", b'{"event_id":NaN}', b"[" * 9000],
    ids=lambda content: repr(content[:16]),
)
def test_a_damaged_file_blocks_no_other(machine, receiver, content):
    spool = machine.spool(3)
    sorted(machine.folder.glob("*.v1"))[1].write_bytes(content)
    assert numbers(spool) == [0, 2]
    assert spool.flush(timeout=PATIENCE) == 0
    assert receiver.numbers() == [0, 2]


@not_on_windows("needs a named pipe and a link")
def test_what_is_no_plain_file_is_not_read(machine, receiver):
    spool = machine.spool(4)
    pipe, link, folder, _ = sorted(machine.folder.glob("*.v1"))
    link.symlink_to(link.rename(machine.work / "elsewhere"))
    pipe.unlink(), os.mkfifo(pipe), folder.unlink(), folder.mkdir()
    assert spool.flush(timeout=PATIENCE) == 0
    assert receiver.numbers() == [3]


@pytest.mark.parametrize("how", ["enabled", "DO_NOT_TRACK"])
def test_off_stores_sends_and_deletes_nothing_but_shows_and_clears(machine, receiver, how):
    machine.spool(1)
    plant(machine.folder, 1, age=31 * DAY)
    (machine.folder / "trimmed").unlink()
    files = machine.files()
    off = {"enabled": False} if how == "enabled" else {"env": {how: "1"}}
    assert machine.run("spool({}); print(spool.flush(), len(spool.pending()))", **off) == "1 1"
    assert (machine.files(), machine.senders(), receiver.requests) == (files, [], [])
    machine.run("spool.clear()", **off)
    assert machine.files() == [machine.folder / "cleared"]


def test_do_not_track_counts_when_it_is_set_late(machine, monkeypatch):
    spool = machine.spool(1)
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    spool({"n": 1})
    assert numbers(spool) == [0]


def test_clear_inside_a_run_stops_that_runs_finish_and_spares_the_programs_files(machine):
    spool = machine.spool(2)
    (settings := machine.folder.parent / "settings").touch()
    with at.track_run("a", emit=spool):
        spool.clear()
    assert machine.files() == [machine.folder / "cleared", settings]


def test_under_override_only_a_spool_with_a_directory_does_anything(machine, receiver):
    real, given = machine.spool(1), machine.spool(directory=machine.work)
    with override(agent="codex"):
        real({"n": 1})
        assert (real.pending(), real.flush(), real.clear()) == ([], 0, None)
        given({"n": 2})
        assert given.flush(timeout=PATIENCE) == 0
    real({"n": 3})
    assert (numbers(real), receiver.numbers()) == ([0, 3], [2])


def test_what_is_no_event_never_raises(machine):
    code = "spool(None); spool([1]); print(spool.pending()); at._guard.guard.faults.clear()"
    assert machine.run(code) == "[]"


def test_the_debug_lines_say_once_what_was_dropped_or_refused(machine, receiver):
    receiver.answer, receiver.answer_headers = 429, {"Retry-After": "600"}
    code = """
        sys.frozen = True
        for _ in range(3):
            spool({"pad": "x" * 20_000}), spool({}), spool.flush(timeout=120)
    """
    done = machine.execute(*machine.command(code), env={"AGENT_TELEMETRY_DEBUG": "1"})
    assert [line.removeprefix("agent-telemetry: ") for line in done.stderr.splitlines()] == [
        "dropping an event: it is over 16 KiB",
        "starting no sender: this program is frozen or embedded",
        "delivering events: the server answered 429",
        "leaving the events for later: the server has asked us to wait",
    ]
