"""What a run records of a program that parses with argparse."""

import argparse
import contextlib
import sys

import pytest

import agent_telemetry as at

KEYS = ("command", "outcome", "mistake", "mistake_name")


@pytest.fixture
def record(monkeypatch):
    """Run a program on a command line, and give its command, outcome, mistake and name."""

    def record(main, line, keys=KEYS, **options):
        events = []
        monkeypatch.setattr(sys, "argv", ["tool", *line.split()])
        with contextlib.suppress(SystemExit, Exception):
            at.track_run("tool", emit=events.append, mistakes=True, **options)(main)()
        assert "hunter2" not in str(events)
        return "/".join(events[-1][f"run_{key}"] for key in keys)

    return record


def make_parser(kind=argparse.ArgumentParser, required=True, **options):
    parser = kind(prog="tool", **options)
    parser.add_argument("-v", "--verbose", action="store_true")
    parser.add_argument("-q", "--quiet", action="store_true")
    parser.add_argument("--version", action="version", version="1")
    commands = parser.add_subparsers(dest="command", required=required)
    build = commands.add_parser("build", aliases=["b"], **options)
    build.add_argument("-j", "--jobs", type=int)
    build.add_argument("--color", action=argparse.BooleanOptionalAction)
    build.add_argument("--skip", "--no-verify", action="store_true")
    build.add_argument("--format", choices=["json", "text"])
    build.add_argument("--force", action="store_true")
    build.add_argument("--level", type={"low": 1}.__getitem__)
    database = commands.add_parser("db", **options).add_subparsers(dest="step", required=required)
    migrate = database.add_parser("migrate", **options)
    migrate.add_argument("target")
    direction = migrate.add_mutually_exclusive_group(required=True)
    direction.add_argument("--up", action="store_true")
    direction.add_argument("--down", action="store_true")
    commands.add_parser("run", **options).add_argument("rest", nargs=argparse.REMAINDER)
    return parser


def program(*arguments, **options):
    def main():
        make_parser(*arguments, **options).parse_args()

    return main


class RaisesItsOwn(argparse.ArgumentParser):
    def error(self, message):
        raise RuntimeError(message)


class ExitsByItself(argparse.ArgumentParser):
    def exit(self, status=0, message=None):
        sys.exit(status)


class CallsByKeyword(argparse.ArgumentParser):
    def _get_values(self, action, arg_strings):
        return argparse.ArgumentParser._get_values(
            self=self, action=action, arg_strings=arg_strings
        )

    def _parse_known_args(self, arg_strings, namespace, *rest, **named):
        if rest:
            named["intermixed"] = rest[0]
        return super()._parse_known_args(arg_strings=arg_strings, namespace=namespace, **named)

    def exit(self, status=0, message=None):
        super().exit(message=message, status=status)


class ChecksChoicesItself(argparse.ArgumentParser):
    def _check_value(self, action, value):
        if action.choices is not None and value not in action.choices:
            raise argparse.ArgumentError(action, "no such choice")


PROGRAMS = {
    "plain": program(),
    "no exit on error": program(exit_on_error=False),
    "own error": program(RaisesItsOwn),
    "own exit": program(ExitsByItself),
    "keywords": program(CallsByKeyword),
    "own check": program(ChecksChoicesItself),
}
LINES = {
    "build": "build/ok/none/none",
    "-v b -j 2": "build/ok/none/none",
    "db migrate hunter2 --up": "db migrate/ok/none/none",
    "run ls --hunter2": "run/ok/none/none",
    "--version": "none/ok/none/none",
    "-h": "none/help/none/none",
    "db migrate --help": "db migrate/help/none/none",
    "": "none/misuse/missing_command/none",
    "db": "db/misuse/missing_command/none",
    "list": "other/misuse/unknown_command/list",
    "hunter2": "other/misuse/unknown_command/other",
    "db list": "db/misuse/unknown_command/list",
    "--user list build": "other/misuse/unknown_command/other",
    "build --json": "build/misuse/unknown_option/--json",
    "build --output=hunter2": "build/misuse/unknown_option/--output",
    "build --hunter2": "build/misuse/unknown_option/other",
    "build --verbose": "build/misuse/unknown_option/--verbose",
    "build --f": "build/misuse/unknown_option/--f",
    "build --f=hunter2": "build/misuse/unknown_option/--f",
    "-vx build": "build|none/misuse/unknown_option/-x",
    "-vZhunter2 build": "build|none/misuse/unknown_option/other",
    "build --jobs": "build/misuse/missing_value/--jobs",
    "db migrate --up": "db migrate/misuse/missing_value/target",
    "db migrate head": "db migrate/misuse/missing_value/other",
    "build -j hunter2": "build/misuse/bad_value/--jobs",
    "build --form hunter2": "build/misuse/bad_value/--format",
    "build --force=hunter2": "build/misuse/bad_value/--force",
    "build hunter2": "build/misuse/extra_argument/none",
    "build -5": "build/misuse/extra_argument/none",
    "build -- --json": "build/misuse/extra_argument/none",
    "db migrate head --up --down": "db migrate/misuse/other/none",
    "build --level hunter2": "build/error/unknown/none",  # The converter crashes.
}


@pytest.mark.parametrize("line", LINES)
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_line_is_judged_however_the_parser_reports(record, name, line):
    commands, _, verdict = LINES[line].partition("/")
    # Older Pythons stop at a bad cluster, and newer ones read on to the command.
    assert record(PROGRAMS[name], line) in [f"{each}/{verdict}" for each in commands.split("|")]


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("-vq build -j2", "--jobs --quiet --verbose"),
        ("--verb build --jo=2", "--jobs --verbose"),
        ("build --color", "--color"),
        ("build --no-col", "--no-color"),
        ("build --no-verify", "--skip"),
        ("run ls --verbose", ""),
        ("--version", "--version"),
        ("-v build --json", ""),
    ],
)
def test_options_are_recorded_by_their_first_long_name(record, line, options):
    assert record(program(), line, ["options"]) == options


def test_a_refusal_that_the_program_catches(record):
    def main():
        try:
            make_parser(RaisesItsOwn).parse_args()
        except RuntimeError:
            return 4

    assert record(main, "build --json") == "build/misuse/unknown_option/--json"


def test_a_compiled_error_method_leaves_a_failure_unknown(record):
    class Compiled(argparse.ArgumentParser):
        error = sys.exit

    def main():
        parser = make_parser(Compiled)
        parser.parse_args()
        parser.error("no")

    assert record(main, "build") == "build/error/unknown/none"


def test_leftovers_that_a_subclass_accepts_are_no_mistake(record):
    class Lenient(argparse.ArgumentParser):
        def parse_known_args(self, *arguments):
            return super().parse_known_args(*arguments)[0], []

    def main():
        Lenient().parse_args()
        return 1

    assert record(main, "--json") == "none/error/unknown/none"


def test_a_subparser_that_refuses_its_own_leftovers(record):
    class Strict(argparse.ArgumentParser):
        def parse_known_args(self, *arguments):
            namespace, leftovers = super().parse_known_args(*arguments)
            return self.error("too much") if leftovers else (namespace, [])

    def main():
        parser = argparse.ArgumentParser()
        parser.add_subparsers(parser_class=Strict).add_parser("build")
        parser.parse_args()

    assert record(main, "build --json") == "build/misuse/unknown_option/--json"


@pytest.mark.parametrize(
    ("line", "end", "expected"),
    [
        ("build", lambda parser: 1, "build/error/none/none"),
        ("build", lambda parser: parser.exit(1), "build/error/none/none"),
        ("build", lambda parser: parser.error("no"), "build/misuse/other/none"),
        ("build", lambda parser: make_parser().error("no"), "build/misuse/other/none"),
        ("", lambda parser: parser.error("no"), "none/misuse/missing_command/none"),
        ("db", lambda parser: parser.print_help() or 1, "db/error/unknown/none"),
        ("build --json", lambda parser: 0, "build/ok/none/none"),
        ("build --json", lambda parser: 1, "build/error/unknown/none"),
        ("build --json", lambda parser: parser.exit(2), "build/misuse/unknown_option/--json"),
        ("build", lambda parser: make_parser().parse_args(["db"]), "build/error/unknown/none"),
        ("build", lambda parser: parser.parse_args(["run", "build"]) and 0, "build/ok/none/none"),
    ],
)
def test_what_follows_a_lenient_parse_decides(record, line, end, expected):
    def main():
        parser = make_parser(required=False)
        parser.parse_known_args()
        return end(parser)

    assert record(main, line) == expected


def pre_parse():
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--config")
    return parser.parse_known_args()[1]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("--config hunter2 build --force", "build/ok/none/--config --force"),
        ("--config hunter2 build --json", "build/misuse/unknown_option/"),
        ("--config hunter2", "none/misuse/missing_command/"),
        ("--config", "none/misuse/missing_value/"),
        ("build -h", "build/help/none/"),
    ],
)
def test_a_pre_parser_hands_over_the_rest(record, line, expected):
    def main():
        make_parser().parse_args(pre_parse())

    assert record(main, line, [*KEYS[:3], "options"]) == expected


@pytest.mark.parametrize("line", ["", "--config hunter2", "--json"])
def test_a_pre_parser_alone_cannot_clear_a_failing_run(record, line):
    assert record(lambda: [pre_parse()] and 1, line) == "none/error/unknown/none"


@pytest.mark.parametrize("line", ["build", "build --json"])
def test_a_later_look_for_one_option_keeps_the_command(record, line):
    def main():
        make_parser().parse_known_args()
        pre_parse()

    assert record(main, line) == "build/ok/none/none"


def test_a_converter_that_runs_a_parser_has_a_bad_value(record):
    def main():
        parser = argparse.ArgumentParser()
        parser.add_argument("--task", type=lambda text: make_parser().parse_args([text]))
        parser.parse_args()

    assert record(main, "--task build", ["command", "options"]) == "none/--task"
    assert record(main, "--task db") == "none/misuse/bad_value/--task"


def test_words_that_are_not_the_command_line_are_not_judged(record):
    def main():
        make_parser().parse_args(["build", "--json"])

    assert record(main, "-k slow") == "none/error/unknown/none"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a --force b", "ok/none/none/--force"),
        ("--force", "misuse/missing_value/files/"),
        ("a --json", "misuse/unknown_option/--json/"),
    ],
)
def test_intermixed_arguments(record, line, expected):
    def main():
        parser = argparse.ArgumentParser()
        parser.add_argument("--force", action="store_true")
        parser.add_argument("files", nargs="+")
        parser.parse_intermixed_args()

    assert record(main, line, [*KEYS[1:], "options"]) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("upload a", "upload/ok/none/none"),
        ("upload", "upload/misuse/missing_value/file"),
        ("upload a --json", "upload/misuse/unknown_option/--json"),
        ("list", "other/misuse/unknown_command/list"),
    ],
)
def test_a_choice_before_a_remainder_is_a_command(record, line, expected):
    def main():
        parser, upload = argparse.ArgumentParser(), argparse.ArgumentParser()
        parser.add_argument("command", choices=["upload"])
        parser.add_argument("rest", nargs=argparse.REMAINDER)
        upload.add_argument("file")
        upload.parse_args(parser.parse_args().rest)

    assert record(main, line) == expected


def test_the_guess_stays_where_the_program_dispatches_by_itself(record):
    def on_a_choice():
        parser = argparse.ArgumentParser()
        parser.add_argument("action", choices=["start", "stop"])
        parser.parse_args()

    def on_the_first_word():
        argparse.ArgumentParser().parse_args(sys.argv[2:])

    commands = ["start", "stop"]
    assert record(on_a_choice, "stop", commands=commands) == "stop/ok/none/none"
    assert record(on_a_choice, "list", commands=commands) == "other/misuse/bad_value/action"
    found = record(on_the_first_word, "stop --json", commands=commands)
    assert found == "stop/misuse/unknown_option/--json"


def test_arguments_from_a_file(record, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "words").write_text("build\n--json\n")
    main = program(fromfile_prefix_chars="@")
    assert record(main, "@words") == "build/misuse/unknown_option/--json"
    assert record(main, "@hunter2") == "none/misuse/bad_value/other"


def test_other_prefix_characters(record):
    def main():
        parser = argparse.ArgumentParser(prefix_chars="+")
        parser.add_argument("++force", action="store_true")
        parser.parse_args()

    assert record(main, "++force", ["options"]) == "++force"
    assert record(main, "+h") == "none/help/none/none"
    assert record(main, "++hunter2") == "none/misuse/unknown_option/other"


def test_a_programs_own_help_option(record):
    def main():
        parser = argparse.ArgumentParser(add_help=False)
        parser.add_argument("-h", "--host")
        parser.add_argument("-?", "--help", action="store_true")
        parser.parse_args()

    assert record(main, "-?") == "none/help/none/none"
    assert record(main, "-h hunter2") == "none/ok/none/none"
