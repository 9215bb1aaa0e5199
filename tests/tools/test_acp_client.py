"""The stand-in editor, when the agent does not do its part. The probe runs it with real agents."""

import shlex
import sys

import pytest
from probe.inside import ACP_CLIENT
from support import not_on_windows, run

pytestmark = not_on_windows("the probe starts agents with POSIX command lines")


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("a banner", "the agent ended before it answered initialize"),
        ('{"id": 1, "error": "sign in first"}', "initialize failed: sign in first"),
    ],
)
def test_it_names_the_call_that_went_wrong(answer, message):
    agent = shlex.join([sys.executable, "-c", f"input(); print({answer!r})"])
    assert run(sys.executable, ACP_CLIENT, "hi", input=agent, status=1).stderr.strip() == message
