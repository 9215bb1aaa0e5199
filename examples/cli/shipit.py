"""A small CLI that records its runs, if its user agrees. It deploys nothing.

python examples/cli/shipit.py telemetry on
python examples/cli/shipit.py deploy --region eu
python examples/cli/shipit.py telemetry show
"""

import argparse
import json
import os
import sys
from pathlib import Path

import agent_telemetry as at

COMMANDS = ["build", "deploy", "db migrate", "telemetry"]
CONSENT = Path(os.path.expanduser("~/.config/shipit/telemetry-on"))  # It exists once they agree.
# The listed words are in agent_telemetry/_runs/words.py.
WHAT_LEAVES = """\
For each run, shipit will report:
- the command, and the names of the options used
- the exit code, outcome and duration, and the class of any error
- the kind of mistake in the command line, if there was one
- a guessed name, only if it is made of listed words or shipit's own, or is a one-letter option
- whether an agent, a person or a script ran it
- the agent's name and version, how the agent was run, and a hash of its conversation
- the time, shipit's version, and random ids for the run and its events
shipit will never report a value that you pass to it."""

spool = at.Spool(
    "shipit",
    version="1.4.0",
    url=os.environ.get("SHIPIT_URL"),  # In a real CLI, these two are constants.
    format="ndjson" if os.environ.get("SHIPIT_FORMAT") == "ndjson" else "otlp",
    enabled=os.path.exists(CONSENT),
)


def telemetry(options: argparse.Namespace) -> None:
    if options.choice == "on":
        CONSENT.parent.mkdir(parents=True, exist_ok=True)
        CONSENT.touch()
        print(WHAT_LEAVES)
    elif options.choice == "off":
        CONSENT.unlink(missing_ok=True)
        spool.clear()
        print("shipit will report nothing, and has deleted what it had stored")
    else:
        for event in spool.pending():
            print(json.dumps(event))


def build(options: argparse.Namespace) -> None:
    print("built")


def deploy(options: argparse.Namespace) -> None:
    # An agent that cannot answer waits here until it kills the run, which then never finishes.
    if options.confirm and input(f"Deploy to {options.region}? [y/N] ") != "y":
        sys.exit("not deployed")
    print(f"deployed to {options.region}")


def migrate(options: argparse.Namespace) -> None:
    print("migrated")


@at.track_run("shipit", commands=COMMANDS, mistakes=True, emit=spool)
def main() -> None:
    parser = argparse.ArgumentParser(prog="shipit")
    commands = parser.add_subparsers(required=True)
    commands.add_parser("build", help="build the app").set_defaults(action=build)

    deploying = commands.add_parser("deploy", help="deploy the app")
    deploying.add_argument("--region", required=True)
    deploying.add_argument("--confirm", action="store_true", help="ask first")
    deploying.set_defaults(action=deploy)

    database = commands.add_parser("db", help="manage the database").add_subparsers(required=True)
    database.add_parser("migrate", help="apply migrations").set_defaults(action=migrate)

    consent = commands.add_parser("telemetry", help="turn it on or off, or show what is unsent")
    consent.add_argument("choice", choices=["on", "off", "show"])
    consent.set_defaults(action=telemetry)

    options = parser.parse_args()
    options.action(options)


if __name__ == "__main__":
    main()
