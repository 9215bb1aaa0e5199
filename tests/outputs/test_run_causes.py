"""`run_cause`, with the real parsers. `make test-lowest` runs this with a Click before 8.5.1."""

import argparse
import io
import sys

import click
import pytest
import typer
from support import not_on_windows, run

import agent_telemetry as at


def with_click():
    @click.command()
    @click.option("--count", type=int)
    @click.option("--ask", is_flag=True)
    @click.option("--fail", is_flag=True)
    def cli(count, ask, fail):
        if ask:
            click.confirm("Sure?")
        if fail:
            sys.exit(3)

    cli()


def with_typer():
    def cli(count: int = 0, ask: bool = False, fail: bool = False):
        if ask:
            typer.confirm("Sure?")
        if fail:
            sys.exit(3)

    typer.run(cli)


def finish_of(program, line, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["my-cli", *line.split()])
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    events = []
    with pytest.raises(SystemExit), at.track_run("my-cli", emit=events.append, details=True):
        program()
    assert "CANARY" not in str(events)
    return events[1]["run_exit_code"], events[1]["run_cause"]


@pytest.mark.parametrize("program", [with_click, with_typer])
@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ("--CANARY", (2, "NoSuchOption")),
        ("--count CANARY", (2, "BadParameter")),
        ("--ask", (1, "Abort")),
        ("--fail", (3, "none")),
        ("--help", (0, "none")),
        ("", (0, "none")),
    ],
)
def test_click_and_typer(program, line, outcome, monkeypatch):
    assert finish_of(program, line, monkeypatch) == outcome


@pytest.mark.parametrize(("line", "cause"), [("--count CANARY", "ArgumentError"), ("-x", "none")])
def test_argparse(line, cause, monkeypatch):
    parser = argparse.ArgumentParser()
    parser.add_argument("--count", type=int)
    assert finish_of(parser.parse_args, line, monkeypatch) == (2, cause)


@pytest.mark.parametrize(("code", "outcome"), [("CANARY", (1, "KeyError")), (0, (0, "none"))])
def test_the_programs_own_handler(code, outcome, monkeypatch):
    def program():
        try:
            {}["CANARY"]
        except KeyError:
            sys.exit(code)

    assert finish_of(program, "", monkeypatch) == outcome


@not_on_windows("a closed pipe is another error there")
@pytest.mark.parametrize("library", ["click", "typer"])
def test_a_closed_pipe(library):
    code = f"""
import os, sys, click, typer, agent_telemetry as at
def main():
    reader, writer = os.pipe()
    os.dup2(writer, 1)
    os.close(reader)
    {library}.echo("a line")
emit = lambda event: print(event.get("run_cause", ""), file=sys.stderr)
with at.track_run("my-cli", emit=emit, details=True):
    click.command()(main)() if "{library}" == "click" else typer.run(main)
"""
    assert run(sys.executable, "-c", code, status=1).stderr.split() == ["BrokenPipeError"]
