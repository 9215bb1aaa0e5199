"""Makes a test's subprocess report whatever the guard caught in it, and can stop our clock."""

import atexit
import os
import sys
import time


def report(path=os.environ["TEST_FAULTS_FILE"]):
    module = sys.modules.get("agent_telemetry._guard")
    if module and module.guard.faults:
        with open(path, "a") as file:
            print(module.guard.faults, file=file)


def stopped_for_us(monotonic=time.monotonic):
    """The walk runs during the import, so a test has no chance to move its deadline."""
    asker = sys._getframe(1).f_globals.get("__name__", "")
    return 0.0 if asker.startswith("agent_telemetry.") else monotonic()


atexit.register(report)
if "TEST_STOP_OUR_CLOCK" in os.environ:
    time.monotonic = stopped_for_us
