"""Makes a test's subprocess report whatever the guard caught in it."""

import atexit
import os
import sys


def report(path=os.environ["TEST_FAULTS_FILE"]):
    module = sys.modules.get("agent_telemetry._guard")
    if module and module.guard.faults:
        with open(path, "a") as file:
            print(module.guard.faults, file=file)


atexit.register(report)
