"""Stops a block of the docs before it looks up or connects to any host but loopback."""

import os
import sys

LOOPBACK = (None, "localhost", "127.0.0.1", "::1")


def refuse_other_hosts(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if (host.decode() if isinstance(host, bytes) else host) not in LOOPBACK:
        # The file fails the test even if the block swallows the exception.
        with open(os.environ["TEST_FAULTS_FILE"], "a") as file:
            print(f"{event} for {host}", file=file)
        raise PermissionError(f"{host} is not loopback")


sys.addaudithook(refuse_other_hosts)
# Python loads only one sitecustomize, and this one hides the usual one.
with open(os.path.join(os.path.dirname(__file__), "../site/sitecustomize.py")) as usual:
    exec(usual.read())
