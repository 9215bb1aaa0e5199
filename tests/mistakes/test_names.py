"""Which names may leave the machine, and where a program's own source is looked for."""

import json
import sys
import types

import pytest
from support import run

from agent_telemetry._runs.names import ProgramNames
from agent_telemetry._runs.words import WORDS

SOURCE = """
OPTIONS = ["--zork-level", "--log.frob", "-4", "quuxSize", "db:frob"]
class Grue: WUMPUS = 1
def frob_lease(frobnicate): return 10, 0, 1, 12, 31
"""
DECLARED = {"frob", "leases", "--zork-level", "acme", "--acme-key"}  # Acme is the user's customer.


@pytest.fixture
def names(tmp_path, monkeypatch):
    """The names of a program whose one module holds SOURCE."""
    module = types.ModuleType("program")
    module.__file__ = str(tmp_path / "program.py")
    (tmp_path / "program.py").write_text(SOURCE)
    monkeypatch.setitem(sys.modules, "program", module)
    return ProgramNames({"program"}, ["xyzzy plugh"])


@pytest.mark.parametrize(
    "name",
    [
        *("--zork-level", "--log.frob", "-4", "quuxSize", "db:frob"),  # As they are written.
        *("frob-lease", "--frobnicate", "FROBNICATE"),  # As Click and Typer spell a function's.
        *("grue", "--wumpus"),  # As a program spells a class's or a constant's.
        *("--dry-run", "maxResults", "list-lease", "-q"),  # With listed words.
        *("xyzzy", "plugh"),  # In `commands`.
    ],
)
def test_a_declared_name_of_known_words_leaves(names, name):
    assert names.declared(name) == name


@pytest.mark.parametrize(
    "name",
    [
        *("acme", "deploy-acme", "--acme-key", "acmeKey", "zor", "nicate", "z", "", "--", "список"),
        *("10.0.0.1", "10-0-0-1", "12-31", "/home/user/data", "db.test.internal", "delete all"),
        *("list\n", "\udcff", "-".join(["list"] * 20)),
    ],
)
def test_any_other_declared_name_is_other(names, name):
    assert names.declared(name) == "other"


@pytest.mark.parametrize(
    "name", ["list", "lists", "branches", "policies", "cookie", "frob", "frobs", "xyzzy"]
)
def test_a_guessed_command_is_one_listed_word_or_a_name_of_the_program(names, name):
    assert names.guessed_command(name, DECLARED) == name


@pytest.mark.parametrize(
    "name", ["test-user", "List", "acme", "acmes", "frobnicate", "hunter2", "ines", "x", ""]
)
def test_any_other_guessed_command_is_other(names, name):
    assert names.guessed_command(name, DECLARED) == "other"


@pytest.mark.parametrize(
    "name",
    [
        *("--json", "-j", "-J", "-json", "--no-dry-run", "--formats", "max_results", "maxResults"),
        *("--zork-level", "--zork", "--max-zorks", "--skip-plugh"),
    ],
)
def test_a_guessed_option_is_a_letter_or_up_to_three_known_words(names, name):
    assert names.guessed_option(name, DECLARED) == name


@pytest.mark.parametrize(
    "name",
    [
        *("--no-dry-run-all", "--acme", "--acme-key", "--frobnicate", "-phunter2", "-7", "-é", ""),
        *("--JSON", "---json", "--dry--run", "--no-dry_run", "--json=x", "--dry run", "--out/data"),
    ],
)
def test_any_other_guessed_option_is_other(names, name):
    assert names.guessed_option(name, DECLARED) == "other"


def test_a_program_with_no_source_has_the_list_and_its_commands(names, tmp_path):
    (tmp_path / "program.py").unlink()
    found = [names.declared(name) for name in ("--dry-run", "xyzzy", "--zork-level")]
    assert found == ["--dry-run", "xyzzy", "other"]


def test_the_list_holds_plain_words_and_no_likely_value():
    assert all(word.isascii() and word.isalnum() and word.islower() for word in WORDS)
    values = "admin root password secret guest master letmein mark docker git python postgres aws"
    assert {ProgramNames(()).guessed_command(word, ()) for word in values.split()} == {"other"}


RECORD = """
import json, sys, agent_telemetry as at
def emit(event):
    if event["event"] == "run_finished":
        has_list = "agent_telemetry._runs.words" in sys.modules
        print(json.dumps([event["run_command"], event["run_options"], has_list]))
record = at.track_run("tool", emit=emit, mistakes=True)
"""
# Each program has a command of its own, and one for each name in its user's module.
PROGRAMS = {
    "argparse": """
import argparse, settings
def main():
    parser = argparse.ArgumentParser()
    commands = parser.add_subparsers()
    commands.add_parser("frob").add_argument("--zork")
    commands.add_parser(settings.NAME).add_argument(f"--{settings.NAME}-id")
    parser.parse_args()
""",
    "click": """
import click, settings
@click.group()
def main(): pass
@main.command()
@click.option("--zork")
def frob(zork): pass
main.add_command(click.Command(settings.NAME, params=[click.Option([f"--{settings.NAME}-id"])]))
""",
}
START = "sys.exit(record(main)())"
# How each is started, and its files. `{}` is the program.
LAYOUTS = {
    "a script": ("tool.py", {"tool.py": RECORD + "{}" + START}),
    "a module with -m": ("-m tool", {"tool.py": RECORD + "{}" + START}),
    "a package with -m": (
        "-m tool",
        {"tool/__main__.py": f"{RECORD}from .app import main\n{START}", "tool/app.py": "{}"},
    ),
    "a console script": (
        "bin.py",
        {"bin.py": "import tool.entry", "tool/entry.py": RECORD + "{}" + START},
    ),
    "a script around a package": (
        "wrap.py",
        {"wrap.py": f"{RECORD}from tool.app import main\n{START}", "tool/app.py": "{}"},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("parser", PROGRAMS)
def test_the_programs_source_vouches_for_a_name_and_its_users_does_not(parser, layout, tmp_path):
    start, files = LAYOUTS[layout]
    for name, text in {"settings.py": "NAME = 'canary'", **files}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text.replace("{}", PROGRAMS[parser]))

    def recorded(line):
        return json.loads(run(sys.executable, *f"{start} {line}".split(), cwd=tmp_path).stdout)

    assert recorded("frob --zork 1") == ["frob", "--zork", False]  # The list was not loaded.
    assert recorded("canary --canary-id 1") == ["other", "other", True]
