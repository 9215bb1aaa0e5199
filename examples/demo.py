"""Runs the three examples: for whoever runs this, and then for one simulated agent."""

import os
import subprocess
import sys
from pathlib import Path

# What Claude Code gives its commands. The switch hides any real agent above this demo.
SIMULATED = {
    "AI_AGENT": "claude-code_2-1-358_agent",
    "CLAUDECODE": "1",
    "CLAUDE_CODE_SESSION_ATTENDED": "0",
    "AGENT_TELEMETRY_PROCESS_TREE": "0",
}


def run_examples(**options):
    for name in ("logging", "structlog", "otel"):
        example = Path(__file__).with_name(f"with_{name}.py")
        print(f"  {name:<10}", end="", flush=True)
        output = subprocess.run([sys.executable, example], check=True, text=True, **options).stdout
        print(output or "", end="")


print("For whoever runs this:")
run_examples(stderr=subprocess.STDOUT)

print("\nFor a simulated Claude Code:")
windows_needs = {name: os.environ[name] for name in ["SYSTEMROOT"] if name in os.environ}
run_examples(env=windows_needs | SIMULATED, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
