"""A small CLI that records its runs, and deploys nothing.

SHIPIT_EVENTS=runs.jsonl python examples/cli/shipit.py deploy --region eu
"""

import argparse
import json
import os
import sys

import agent_telemetry as at

COMMANDS = ["build", "deploy", "db migrate"]


def write_event(event: dict[str, object]) -> None:
    if path := os.environ.get("SHIPIT_EVENTS"):
        # One unbuffered write for each line, so that concurrent runs can share the file.
        with open(path, "ab", buffering=0) as file:
            file.write(json.dumps(event).encode() + b"\n")


def build(options: argparse.Namespace) -> None:
    print("built")


def deploy(options: argparse.Namespace) -> None:
    # An agent that cannot answer waits here until it kills the run, which then never finishes.
    if options.confirm and input(f"Deploy to {options.region}? [y/N] ") != "y":
        sys.exit("not deployed")
    print(f"deployed to {options.region}")


def migrate(options: argparse.Namespace) -> None:
    print("migrated")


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

    options = parser.parse_args()
    options.action(options)


if __name__ == "__main__":
    with at.track_run("shipit", commands=COMMANDS, emit=write_event):
        main()
