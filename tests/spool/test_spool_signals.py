"""A host's signal handler may raise TimeoutError, which is an OSError that is not ours to catch."""

import pytest
from support import PATIENCE, not_on_windows

PROGRAM = """
    import signal, socket
    def time_out(*_):
        raise TimeoutError
    def interrupt(*_, **__):
        signal.raise_signal(signal.SIGALRM)
    sys.frozen = True
    signal.signal(signal.SIGALRM, time_out)
    real, {step} = {step}, interrupt
    try:
        {call}
    except TimeoutError:
        print("timed out")
    {step} = real
"""


@not_on_windows("Windows has no SIGALRM")
@pytest.mark.parametrize(
    ("call", "step"),
    [
        *(("spool({})", step) for step in ["os.lstat", "os.open", "os.rename"]),
        *(
            ("spool.flush()", step)
            for step in ["os.listdir", "os.open", "socket.socket.connect", "socket.socket.sendall"]
        ),
    ],
)
def test_a_handlers_timeout_reaches_the_host_and_costs_no_stored_event(
    machine, receiver, call, step
):
    spool = machine.spool(1)
    assert machine.run(PROGRAM.format(call=call, step=step), wait=0) == "timed out"
    assert not list(machine.folder.glob("*.part"))
    assert (spool.flush(timeout=PATIENCE), receiver.numbers()) == (0, [0])
