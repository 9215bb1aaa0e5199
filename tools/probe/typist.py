"""Stands in for a person: `typist.py PROGRAM`, with pairs of a cue and keys on stdin, as JSON.

It starts the program in a terminal, and types each pair's keys once the screen has shown its cue.
"""

import json
import os
import pty
import select
import sys
import termios
import time

PATIENCE_SECONDS = 60
PAUSE_SECONDS = 1  # A program draws a field before it listens there.


def read_for(terminal: int, seconds: float) -> bytes:
    shown, end = b"", time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0 and select.select([terminal], [], [], left)[0]:
        shown += os.read(terminal, 65536)
    return shown


def main(program: str, steps: list[list[str]]) -> None:
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(program, [program])
    termios.tcsetwinsize(terminal, (50, 200))
    for cue, keys in steps:
        shown, end = b"", time.monotonic() + PATIENCE_SECONDS
        while cue.encode() not in shown:
            if time.monotonic() > end:
                sys.exit(f"{shown[-1500:]!r}\nthe screen never showed {cue!r}")
            shown += read_for(terminal, 0.2)
        read_for(terminal, PAUSE_SECONDS)
        os.write(terminal, keys.encode())


if __name__ == "__main__":
    main(sys.argv[1], json.load(sys.stdin))
