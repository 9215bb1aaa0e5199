"""At least once: what each answer of a server means, and how long `flush` takes."""

import socket
import threading
import time

import pytest
from spooling import Receiver
from support import PATIENCE, eventually, free_port, not_on_windows

from agent_telemetry._spool import back_off


def flush(spool):
    return spool.flush(timeout=PATIENCE)


def waits(machine):
    """Our own and the server's, in seconds."""
    [path] = machine.folder.glob("*.backoff")
    return tuple(map(int, path.read_text().split()[1:]))


@pytest.mark.parametrize("status", [200, 202, 204])
def test_any_success_deletes_the_events(machine, receiver, status):
    receiver.answer, spool = status, machine.spool(3)
    stored = spool.pending()
    assert (flush(spool), flush(spool), spool.pending()) == (0, 0, [])
    assert receiver.events() == stored


@pytest.mark.parametrize("status", [400, 401, 403, 404, 413, 422, 429, 500, 503])
def test_a_server_that_refuses_everything_costs_no_event(machine, receiver, status):
    receiver.answer, spool = status, machine.spool(20)
    assert flush(spool) == 20
    sizes = [len(request.events()) for request in receiver.requests]
    assert sizes == ([20] if status == 429 else [20, 1, 1])
    receiver.answer = 200
    assert flush(spool) == 0
    assert sorted(receiver.numbers()) == list(range(20))
    assert not list(machine.folder.glob("*.backoff"))


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(machine, receiver, status):
    with Receiver() as other:
        receiver.answer, receiver.answer_headers = status, {"Location": other.url}
        assert (flush(machine.spool(2)), len(receiver.requests), other.requests) == (2, 3, [])


def test_a_server_that_is_down_costs_no_event(machine):
    assert flush(machine.spool(2, url=f"http://127.0.0.1:{free_port()}")) == 2
    assert waits(machine)[0] >= 10


@pytest.mark.parametrize("answer", [b"", b"no HTTP\r\n\r\n"])
def test_nor_does_one_that_hangs_up_or_speaks_no_http(machine, receiver, answer):
    receiver.before_body = lambda handler, _: [handler.wfile.write(answer)]
    assert flush(machine.spool(2)) == 2


@pytest.mark.parametrize("status", [400, 413, 422])
@pytest.mark.parametrize("bad", [{0}, {7, 8}, {18}, {19}])
def test_only_an_event_that_is_refused_alone_is_dropped(machine, receiver, status, bad):
    receiver.answer = lambda request: status if bad & {e["n"] for e in request.events()} else 200
    assert flush(machine.spool(20)) == 0
    assert sorted(receiver.numbers()) == sorted(set(range(20)) - bad)


def test_many_refused_events_all_go_in_the_end(machine, receiver):
    receiver.answer = lambda request: 400 if b'"n":' in request.body else 200
    spool = machine.spool(20)
    for _ in range(8):
        spool({"is_good": True})
        left = flush(spool)
    assert (left, len(receiver.events())) == (0, 8)


def test_a_lone_refused_event_stays_until_another_is_accepted(machine, receiver):
    receiver.answer = lambda request: 400 if b'"n":0,' in request.body else 200
    spool = machine.spool(1)
    assert (flush(spool), flush(spool)) == (1, 1)
    spool({"n": 1})
    assert (flush(spool), receiver.numbers()) == (0, [1])


@pytest.mark.parametrize("status", [400, 503])
def test_an_outage_in_the_middle_of_a_delivery_drops_nothing(machine, receiver, status):
    answers = iter([400, 200])
    receiver.answer = lambda _: next(answers, status)
    assert flush(machine.spool(8)) == 7


@pytest.mark.parametrize("status", [403, 500, 503])
@pytest.mark.parametrize("bad", [0, 10, 19])
def test_an_event_that_always_fails_is_kept_and_holds_no_other_back(machine, receiver, status, bad):
    receiver.answer = lambda request: status if b'"n":%d,' % bad in request.body else 200
    spool = machine.spool(20)
    assert (flush(spool), [event["n"] for event in spool.pending()]) == (1, [bad])
    spool({"n": 20})
    assert (flush(spool), receiver.numbers()[-1]) == (1, 20)


def test_a_refused_event_from_a_clock_that_ran_ahead_holds_no_other_back(machine, receiver):
    spool = machine.spool(5)
    (machine.folder / min(machine.folder.glob("*.v1")).name.replace("0", "1", 1)).write_text(
        '{"event_id":"ahead","n":-1}'
    )
    receiver.answer = lambda request: 400 if b"ahead" in request.body else 200
    assert (flush(spool), sorted(receiver.numbers())) == (0, list(range(5)))


def test_a_firewall_that_forbids_large_bodies_costs_no_event(machine, receiver):
    receiver.answer = lambda request: 403 if len(request.body) > 1000 else 200
    assert (flush(machine.spool(60)), sorted(receiver.numbers())) == (0, list(range(60)))


def test_a_batch_that_timed_out_is_smaller_in_the_next_delivery(machine, receiver):
    receiver.answer, spool = receiver.hang, machine.spool(40)
    eventually(lambda: spool.flush(timeout=0.3) == 40 and receiver.requests)
    receiver.answer = 200
    assert flush(spool) == 0
    assert [event["n"] for event in receiver.accepted[0].events()] == [38, 39]
    assert not list(machine.folder.glob("*.batch"))


def answer_with(receiver, body):
    def reply(handler, size):
        handler.rfile.read(size)
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        return True

    receiver.before_body = reply


@pytest.mark.parametrize(
    ("body", "left"),
    [
        *((page, 2) for page in [b"<html>", b"\r\n <!DOCTYPE html>", b"\xef\xbb\xbf<html>"]),
        *((other, 0) for other in [b"{}", b"ok", b'{"text":"<b>"}', b"\xff"]),
    ],
)
def test_a_web_page_is_no_acknowledgement(machine, receiver, body, left):
    answer_with(receiver, body)
    assert flush(machine.spool(2)) == left


@pytest.mark.parametrize(("count", "is_told"), [(b'"2"', True), (b"2", True), (b'"0"', False)])
def test_rejected_records_are_told_of_and_not_sent_again(machine, receiver, count, is_told):
    answer_with(receiver, b'{"partialSuccess":{"rejectedLogRecords":%s}}' % count)
    machine.spool(3)
    command = machine.command("print(spool.flush(timeout=120))", format="otlp")
    done = machine.execute(*command, env={"AGENT_TELEMETRY_DEBUG": "1"})
    assert (done.stdout.strip(), "rejected 2 of the records" in done.stderr) == ("0", is_told)


@not_on_windows("Windows may discard an answer that a reset follows")
def test_a_413_counts_when_the_server_hangs_up_on_the_body(machine, receiver, monkeypatch):
    def connect(self, address, connect=socket.socket.connect):
        self.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)  # As on a real network.
        connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", connect)
    receiver.before_body = lambda handler, size: size > 20_000 and [handler.reply(413)]
    spool = machine.spool()
    for n in range(50):
        spool({"n": n, "pad": "x" * 15_000})
    assert (flush(spool), sorted(receiver.numbers())) == (0, list(range(50)))


@pytest.mark.parametrize(
    ("count", "size", "sizes"),
    [(1001, 0, [32, 64, 128, 256, 500, 21]), (130, 15_000, [32, 59, 39])],
)
def test_batches_double_up_to_500_events_or_a_megabyte(machine, receiver, count, size, sizes):
    spool = machine.spool()
    for n in range(count):
        spool({"n": n, "pad": "x" * size})
    assert (flush(spool), sorted(receiver.numbers())) == (0, list(range(count)))
    assert receiver.numbers()[:32] == list(range(count - 32, count))  # The newest go first.
    assert [len(each.events()) for each in receiver.requests] == sizes
    assert all(len(each.body) < 10**6 for each in receiver.requests)


def test_clear_stops_the_batches_that_have_not_left(machine, receiver):
    receiver.answer = lambda _: machine.spool().clear() or 200
    assert (flush(machine.spool(600)), len(receiver.requests)) == (0, 1)


def test_our_wait_doubles_up_to_a_limit(machine, receiver):
    receiver.answer, spool, seen = 500, machine.spool(1), []
    for _ in range(9):
        flush(spool)
        [path] = machine.folder.glob("*.backoff")
        seen.append(back_off.read_back_off([str(machine.folder)], path.stem).ours)
    assert 10 <= seen[0] <= 13
    assert 2 * seen[0] <= seen[1] <= 2.5 * seen[0]
    assert seen[-1] == 600


@pytest.mark.parametrize(
    "form", ["3600", "%a, %d %b %Y %H:%M:%S GMT", "%a %b %d %H:%M:%S %Y"], ids=["s", "date", "old"]
)
def test_retry_after_holds_for_flush_and_for_later_runs(machine, receiver, form):
    value = time.strftime(form, time.gmtime(time.time() + 3600))
    receiver.answer, receiver.answer_headers = 503, {"Retry-After": value}
    machine.spool(1)
    assert machine.run("print(spool.flush(timeout=120))", env={"TZ": "AAA-9"}) == "1"
    assert 3000 < waits(machine)[1] <= 3600
    assert machine.run("spool({}); print(spool.flush())") == "2"
    assert (len(receiver.requests), machine.senders()) == (1, [])


@pytest.mark.parametrize(
    ("value", "seconds"),
    [("9" * 30, 86_400), ("soon", 0), ("-5", 0), ("", 0), ("Sun, 06 Nov 1994 08:49:37 GMT", 0)],
)
def test_an_odd_retry_after(machine, receiver, value, seconds):
    receiver.answer, receiver.answer_headers = 429, {"Retry-After": value}
    assert (flush(machine.spool(1)), waits(machine)[1]) == (1, seconds)


def test_a_wait_that_cannot_be_written_has_the_same_limit(tmp_path):
    folders = [str(tmp_path / "missing")]
    for _ in range(12):
        back_off.note_failure(folders, "url", 0)
    assert back_off.read_back_off(folders, "url").ours == 600


def test_a_damaged_back_off_file_counts_as_none(machine, receiver):
    receiver.answer, receiver.answer_headers = 429, {"Retry-After": "600"}
    flush(spool := machine.spool(1))
    next(machine.folder.glob("*.backoff")).write_bytes(b"\xff 1")
    receiver.answer = 200
    assert flush(spool) == 0


def test_a_clock_that_is_set_back_strands_nothing(machine, receiver):
    receiver.answer, receiver.answer_headers = 503, {"Retry-After": "600"}
    code = """
        sys.frozen, ahead = True, time.time_ns() + 400 * 86_400 * 10**9
        time.time_ns, time.time = lambda: ahead, lambda: ahead / 10**9
        spool({"n": 0})
        print(spool.flush(timeout=120))
    """
    assert machine.run(code) == "1"
    receiver.answer = 200
    machine.run("spool({'n': 1})")
    receiver.wait_for([0, 1])


# In the next three, only the timeout can end the call: the other side holds out until it has.


def test_flush_gives_up_on_a_server_that_hangs(machine, receiver):
    receiver.answer = receiver.hang
    assert machine.spool(1).flush(timeout=0.3) == 1


def test_flush_gives_up_on_a_server_that_drips(machine, receiver):
    def drip(handler, size):
        for _ in range(20 * PATIENCE):
            handler.wfile.write(b"H")
            time.sleep(0.05)
        outlasted.append(True)

    receiver.before_body, outlasted = drip, []
    assert (machine.spool(1).flush(timeout=0.5), outlasted) == (1, [])


def test_a_lookup_that_hangs_holds_neither_flush_nor_the_exit(machine):
    machine.spool(1)
    code = """
        import socket, threading
        socket.getaddrinfo = lambda *_, **__: threading.Event().wait()
        print(spool.flush(timeout=0.5))
    """
    assert machine.run(code) == "1"


def test_a_timeout_of_0_only_counts(machine, receiver):
    assert (machine.spool(2).flush(timeout=0), receiver.requests) == (2, [])
    assert not list(machine.folder.glob("*.backoff"))


def test_flush_works_on_any_thread(machine, receiver):
    thread = threading.Thread(target=flush, args=[machine.spool(1)])
    thread.start()
    thread.join()
    assert receiver.numbers() == [0]


@not_on_windows("Windows has no SIGPIPE")
def test_a_server_that_hangs_up_does_not_end_a_program_by_sigpipe(
    machine, tls_receiver, certificate
):
    tls_receiver.before_body = lambda *_: True
    code = """
        import signal
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        sys.frozen = True
        for _ in range(55):
            spool({"pad": "x" * 15_000})
        print({spool.flush(timeout=120) for _ in range(10)})
        print(signal.pthread_sigmask(signal.SIG_BLOCK, []), signal.getsignal(signal.SIGPIPE).name)
    """
    printed = machine.run(code, url=tls_receiver.url, env={"SSL_CERT_FILE": str(certificate)})
    assert printed.splitlines() == ["{55}", "set() SIG_DFL"]


def test_a_python_without_ssl_still_gets_a_true_count(machine):
    machine.spool(2)
    code = "sys.modules['ssl'] = None; print(spool.flush()); at._guard.guard.faults.clear()"
    assert machine.run(code) == "2"
