"""What a run records of programs that use the real Click, rich-click and Typer.

Each answer is written as `command: outcome mistake name options`, without the words `none`.
"""

import contextlib
import errno
import io
import pickle
import runpy
import sys
import threading
import traceback
from unittest import mock

import click
import pytest
import rich_click
import typer
from click.testing import CliRunner
from support import python

import agent_telemetry as at
from agent_telemetry._guard import guard

# This file is the source of its programs, so the user's private word must not be written in it.
PRIVATE = "yranacqz"[::-1]
KEYS = ("run_outcome", "run_mistake", "run_mistake_name", "run_options")


def behaviour(main, line, typed):
    """What a user sees of one run, and which of the program's own functions were called."""
    calls, out, err = [], io.StringIO(), io.StringIO()

    def note_call(frame, event, _):
        code = frame.f_code  # Python 3.14 calls `__annotate__` only in the first run.
        if event == "call" and code.co_filename == __file__ and code.co_name != "__annotate__":
            calls.append(code.co_name)

    argv = ["tool", *line.replace("PRIVATE", PRIVATE).split()]
    streams = {"stdin": io.StringIO(typed), "stdout": out, "stderr": err}
    with mock.patch.multiple(sys, argv=argv, excepthook=sys.excepthook, **streams):
        sys.setprofile(note_call)
        try:
            ending = main()
        except SystemExit as error:
            ending = error.code
        except Exception as error:
            ending = traceback.format_exception(error)
            if sys.version_info < (3, 11):  # There, the decorator cannot take its own frame out.
                ending = [each for each in ending if ", in recorded_main" not in each]
        finally:
            sys.setprofile(None)
    return ending, out.getvalue(), err.getvalue(), calls


def answer(main, line, typed="", **options):
    """Run a program without us and with us, check that it behaves the same, and give our answer."""
    events = []
    recorded = at.track_run("tool", emit=events.append, mistakes=True, **options)(main)
    assert behaviour(main, line, typed) == behaviour(recorded, line, typed)
    assert PRIVATE not in str(events).lower()
    words = [events[-1][key] for key in KEYS if events[-1][key] not in ("", "none")]
    return f"{events[-1]['run_command']}: {' '.join(words)}"


def table(text):
    """Parametrize a test with lines of the form `command line => answer`."""
    rows = [tuple(map(str.strip, row.split("=>"))) for row in text.strip().splitlines()]
    return pytest.mark.parametrize(("line", "expected"), rows, ids=[row[0] for row in rows])


FAILURES = {
    "crash": ValueError,
    "exit": lambda: SystemExit(3),
    "interrupt": KeyboardInterrupt,
    "pipe": lambda: BrokenPipeError(errno.EPIPE, "Broken pipe"),
}


def fail(how, library):
    """End a command in the way that its argument names."""
    if how == "prompt":
        library.prompt("Name")
    elif how == "confirm":
        library.confirm("Sure?", abort=True)
    elif how == "pickle":
        pickle.loads(b"")
    elif how == "value":
        raise library.BadParameter("Wrong", param_hint=PRIVATE)
    elif how:
        raise FAILURES[how]()


def click_program(library=click, **settings):
    @library.group(context_settings={"help_option_names": ["-h", "--help"]}, **settings)
    @library.option("-v", "--verbose", count=True)
    @library.option("--before")
    @library.version_option("1.0")
    def cli(verbose, before):
        fail(before, library)

    @cli.command()
    @library.option("-j", "--jobs", type=int, envvar="TOOL_JOBS")
    @library.option("-o", "--output")
    @library.option("--cache/--no-cache")
    @library.option("--fast", "speed", flag_value="fast")
    @library.option("-s", "--slow", "speed", flag_value="slow")
    def build(**options):
        library.echo(sorted(options.items()))

    @cli.command()
    @library.argument("how")
    def end(how):
        fail(how, library)

    @cli.group()
    def db():
        pass

    @db.command()
    @library.argument("target")
    @library.option("--zone", required=True)
    def migrate(target, zone):
        pass

    return cli


def typer_program():
    app = typer.Typer(context_settings={"help_option_names": ["-h", "--help"]})
    app.add_typer(db := typer.Typer(), name="db")

    @app.callback()
    def cli(verbose: int = typer.Option(0, "-v", "--verbose", count=True), before: str = ""):
        fail(before, typer)

    @app.command()
    def build(jobs: int = typer.Option(1, "-j", "--jobs", envvar="TOOL_JOBS"), cache: bool = True):
        typer.echo(f"{jobs} {cache}")

    @app.command()
    def end(how: str):
        fail(how, typer)

    @db.command()
    def migrate(target: str, zone: str = typer.Option(...)):
        pass

    return app


@pytest.fixture(params=["click", "rich-click", "typer"])
def program(request):
    """The same program, written with each library."""
    if request.param == "typer":
        return typer_program()
    return click_program(click if request.param == "click" else rich_click)


@table("""
    build                              => build: ok
    -vv build -j4 --cache              => build: ok --cache --jobs --verbose
    build --no-cache --jobs=2          => build: ok --jobs --no-cache
    --before= db migrate x --zone build => db migrate: ok --before --zone
    --help                             => none: help
    -v db migrate -h                   => db migrate: help
    db migrate --zone --help PRIVATE   => db migrate: ok --zone
""")
def test_a_success_names_the_command_and_its_options(program, line, expected):
    assert answer(program, line) == expected


@table("""
    list                          => other: misuse unknown_command list
    migrate                       => other: misuse unknown_command migrate
    PRIVATE                       => other: misuse unknown_command other
    test-user                     => other: misuse unknown_command other
    db status                     => db: misuse unknown_command status
    -v                            => none: misuse missing_command
    --json build                  => none: misuse unknown_option --json
    build --dry-run               => build: misuse unknown_option --dry-run
    build --format=PRIVATE        => build: misuse unknown_option --format
    build --zone x                => build: misuse unknown_option --zone
    build --PRIVATE               => build: misuse unknown_option other
    build -x                      => build: misuse unknown_option -x
    build -PRIVATE                => build: misuse unknown_option other
    -vPRIVATE build               => none: misuse unknown_option other
    build -j                      => build: misuse missing_value --jobs
    db migrate --zone PRIVATE     => db migrate: misuse missing_value target
    db migrate PRIVATE            => db migrate: misuse missing_value --zone
    build -j PRIVATE              => build: misuse bad_value --jobs
    build --cache=PRIVATE         => build: misuse bad_value --cache
    end value                     => end: misuse bad_value other
    build PRIVATE                 => build: misuse extra_argument
    end prompt                    => end: misuse no_input
    end confirm                   => end: misuse no_input
""")
def test_a_mistake_has_a_kind_and_only_a_known_name(program, line, expected):
    assert answer(program, line) == expected


@table("""
    -v end crash                  => end: error --verbose
    end exit                      => end: error
    end pickle                    => end: error
    end interrupt                 => end: interrupted
    end pipe                      => end: interrupted
    --before crash build          => build: error --before
    --before exit db migrate      => db: error --before
    --before prompt build         => build: misuse no_input
""")
def test_a_failure_in_a_command_or_in_its_group(program, line, expected):
    assert answer(program, line) == expected


def test_a_no_to_a_confirmation_is_not_a_mistake(program):
    assert answer(program, "end confirm", typed="n\n") == "end: error"


def test_an_environment_variable_is_not_an_option_used(program, monkeypatch):
    monkeypatch.setenv("TOOL_JOBS", "4")
    assert answer(program, "build") == "build: ok"


@pytest.mark.parametrize(("line", "command"), [("", "none"), ("db", "db")])
def test_a_bare_group_is_judged_as_its_library_judges_it(program, line, command):
    """Click 8.1 prints the help and succeeds. Later releases fail."""
    outcome = "misuse missing_command" if behaviour(program, line, "")[0] else "help"
    assert answer(program, line) == f"{command}: {outcome}"


def test_nothing_outside_the_listed_commands_is_recorded(program):
    assert answer(program, "db migrate x --zone y", commands=["db"]) == "db: ok --zone"
    assert answer(program, "build", commands=["db"]) == "other: ok"


@table("""
    build --json     => build: misuse unknown_option --json
    build -j2        => build: ok --jobs
    end prompt       => end: misuse no_input
    end interrupt    => end: interrupted
""")
def test_a_program_that_handles_the_exceptions_itself(program, line, expected):
    def main():
        try:
            return program(standalone_mode=False)
        except Exception:
            return 1

    assert answer(main, line) == expected


@table("""
    build --fast          => build: ok --fast
    build -s              => build: ok --slow
    build -sj2            => build: ok --jobs --slow
    build --fast -j2      => build: ok --fast --jobs
    build --fast -oslow   => build: ok --fast --output
    --version             => none: ok --version
""")
def test_flags_that_share_a_value_or_end_the_run(line, expected):
    assert answer(click_program(), line) == expected


def command(name, callback=None, *parameters, **settings):
    return click.Command(name, callback=callback, params=list(parameters), **settings)


def flag(name):
    return click.Option([name], is_flag=True)


class LazyGroup(click.Group):
    """Loads a command only when it is asked for, like the group in Click's manual."""

    def __init__(self, **loaders):
        super().__init__("cli")
        self.lazy_subcommands = loaders

    def list_commands(self, context):
        return sorted(self.lazy_subcommands)

    def get_command(self, context, name):
        return self.lazy_subcommands[name]() if name in self.lazy_subcommands else None


@table("""
    frobnicate --force       => frobnicate: ok --force
    frobnicate --json        => frobnicate: misuse unknown_option --json
    tools db migrate x       => tools db migrate: misuse missing_value --zone
    status                   => other: misuse unknown_command status
    --help                   => none: help
""")
def test_a_lazy_group(line, expected):
    group = LazyGroup(
        frobnicate=lambda: command("work", None, flag("--force")), tools=click_program
    )
    assert answer(group, line) == expected


@table("""
    sync        => sync: ok
    sync -x     => sync: misuse unknown_option -x
    PRIVATE     => other: ok
    status      => other: misuse unknown_command status
""")
def test_a_folder_with_a_file_for_each_command(line, expected, tmp_path):
    class Folder(click.Group):
        def get_command(self, context, name):
            path = tmp_path / f"{name}.py"
            return runpy.run_path(str(path))["cli"] if path.exists() else None

    for name in ("sync", PRIVATE):
        (tmp_path / f"{name}.py").write_text("import click\n@click.command()\ndef cli(): pass")
    assert answer(Folder(), line) == expected


class PrefixGroup(click.Group):
    def get_command(self, context, name):
        matches = [each for each in self.commands if each.startswith(name)]
        if len(matches) > 1:
            context.fail("Too many matches")
        return self.commands[matches[0]] if matches else None


class DefaultGroup(click.Group):
    def resolve_command(self, context, words):
        try:
            return super().resolve_command(context, words)
        except click.UsageError:
            return super().resolve_command(context, ["end", *words])


class SuggestingGroup(click.Group):
    def resolve_command(self, context, words):
        try:
            return super().resolve_command(context, words)
        except click.UsageError as error:
            raise click.UsageError(f"{error} Did you mean build?", error.ctx) from None


class ExitingGroup(click.Group):
    def invoke(self, context):
        try:
            return super().invoke(context)
        except click.UsageError:
            sys.exit("See the manual.")


@pytest.mark.parametrize(
    ("group", "line", "expected"),
    [
        (PrefixGroup, "bu -j2", "build: ok --jobs"),
        (PrefixGroup, "--before crash bu", "build: error --before"),
        (DefaultGroup, "crash", "end: error"),
        (DefaultGroup, "exit PRIVATE", "end: misuse extra_argument"),
        (SuggestingGroup, "builds", "other: misuse unknown_command builds"),
        (ExitingGroup, "status", "other: misuse unknown_command status"),
        (ExitingGroup, "db status", "db: misuse unknown_command status"),
        (ExitingGroup, "db migrate --json", "db migrate: misuse unknown_option --json"),
    ],
)
def test_a_group_that_finds_commands_in_its_own_way(group, line, expected):
    assert answer(click_program(cls=group), line) == expected


def test_an_alias_gives_the_declared_name():
    cli = click_program()
    cli.add_command(cli.commands["build"], "make")
    assert answer(cli, "make") == "build: ok"


@table("""
    build -j2       => build: ok --jobs
    db migrate      => db migrate: misuse missing_value target
    frobnicates     => other: misuse unknown_command frobnicates
""")
def test_a_collection_of_groups(line, expected):
    sources = [click_program(), click.Group(commands=[command("frobnicate")])]
    assert answer(click.CommandCollection(sources=sources), line) == expected


@table("""
    build --force sync --all    => build: ok --all --force
    build sync --json           => sync: misuse unknown_option --json
    build status                => other: misuse unknown_command status
    build end crash             => end: error
    end crash build             => end: error
    build sync --help           => sync: help
""")
def test_chained_commands_give_the_first_or_the_one_that_failed(line, expected):
    build, sync = command("build", None, flag("--force")), command("sync", None, flag("--all"))
    group = click.Group(chain=True, commands=[build, sync, click_program().commands["end"]])
    assert answer(group, line) == expected


def in_a_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


def parse_and_forgive(cli):
    context = click.get_current_context()
    with contextlib.suppress(click.UsageError):
        cli.commands["build"].make_context("build", ["--json"], parent=context)


@pytest.mark.parametrize(
    "call",
    [
        lambda cli: click.get_current_context().invoke(cli.commands["build"], jobs=2),
        lambda cli: cli(["build", "-j2"], standalone_mode=False),
        lambda cli: CliRunner().invoke(cli, ["build", "--json"]),
        lambda cli: in_a_thread(lambda: cli(["build", "-j2"], standalone_mode=False)),
        parse_and_forgive,
    ],
    ids=["ctx.invoke", "main", "CliRunner", "thread", "make_context"],
)
def test_a_command_that_the_program_calls_is_not_the_users(call):
    def release():
        call(cli)
        sys.exit(1)

    cli = click_program()
    cli.add_command(command("release", release))
    assert answer(cli, "release") == "release: error"


def test_a_mistake_that_a_group_forgives_is_not_blamed_for_a_later_failure():
    class Retrying(click.Group):
        def main(self):
            try:
                return super().main(standalone_mode=False)
            except click.UsageError:
                return super().main(["end", *sys.argv[1:]])

    assert answer(click_program(cls=Retrying), "exit") == "end: error"


def test_a_run_around_clirunner_records_the_runners_words():
    events = []

    @click.command()
    @click.option("--force", is_flag=True)
    def cli(force):
        pass

    with (
        mock.patch.object(sys, "argv", ["pytest", "-q"]),
        at.track_run("tool", emit=events.append, mistakes=True),
    ):
        assert CliRunner().invoke(cli, ["--force"]).exit_code == 0
    assert events[-1]["run_options"] == "--force"


def test_help_that_the_program_shows_by_itself():
    def show_help():
        click.echo(click.get_current_context().get_help())

    def show_manual(context, _, is_wanted):
        if is_wanted:
            click.echo("The manual")
            context.exit()

    own_option = click.Option(["--help"], is_flag=True, expose_value=False, callback=show_manual)
    assert answer(click.Group(callback=show_help, invoke_without_command=True), "") == "none: help"
    assert answer(command("cli", None, own_option, add_help_option=False), "--help") == "none: help"


def test_a_usage_error_of_the_programs_own_is_another_mistake():
    cli = click.Group(commands=[command("sync", lambda: click.get_current_context().fail("No"))])
    assert answer(cli, "sync") == "sync: misuse other"


def test_a_failure_with_words_passed_on_is_unknown():
    passing = {"ignore_unknown_options": True, "allow_extra_args": True}
    cli = click.Group(commands=[command("run", lambda: sys.exit(2), context_settings=passing)])
    assert answer(cli, "run --json") == "run: error unknown"


def test_too_few_words_for_an_argument_and_no_words_at_all():
    cli = command("cli", None, click.Argument(["pair"], nargs=2), no_args_is_help=True)
    assert answer(cli, "PRIVATE") == "none: misuse missing_value pair"
    fails = behaviour(cli, "", "")[0]
    assert answer(cli, "") == ("none: misuse missing_value pair" if fails else "none: help")


@table("""
    PRIVATE               => other: ok
    sync --PRIVATE        => sync: ok other
    sync --PRIVATE=x      => sync: misuse bad_value other
    PRIVATE --json        => other: misuse unknown_option --json
    PRIVATEs              => other: misuse unknown_command other
    --PRIVATE             => none: misuse unknown_option other
""")
def test_names_from_the_users_data_stay_at_home(line, expected):
    cli = click.Group(commands=[command(PRIVATE), command("sync", None, flag(f"--{PRIVATE}"))])
    assert answer(cli, line) == expected


@pytest.mark.parametrize("line", ["sync", "sync --json", "status"])
def test_we_run_none_of_a_programs_special_methods(line):
    """`answer` compares the calls of the functions in this file."""

    class Touchy(LazyGroup):
        def __len__(self):
            return 1

        def __eq__(self, other):
            return self is other

        def __getattr__(self, name):
            raise AttributeError(name)

    class OwnContext(click.Context):
        def __bool__(self):
            return True

        def get_parameter_source(self, name):
            return super().get_parameter_source(name)

    inner = Touchy(sync=lambda: command("sync", None, flag("--all")))
    cli = Touchy(db=lambda: inner)
    cli.friends, inner.context_class = [inner], OwnContext
    inner.params.append(flag("--force"))
    assert answer(cli, f"db --force {line}").startswith("db")


def test_a_crash_while_click_closes_a_context_has_the_same_traceback():
    cli = command("cli", lambda: click.get_current_context().call_on_close(lambda: 1 / 0))
    assert answer(lambda: cli(standalone_mode=False), "") == "none: error"


def test_the_hooks_are_undone():
    before = dict(vars(click.Context))
    answer(click_program(), "build --json")
    assert dict(vars(click.Context)) == before


def rename(monkeypatch, function, **changes):
    """Simulate a release of Click in which a function, or one of its locals, has another name."""
    monkeypatch.setattr(function, "__code__", function.__code__.replace(**changes))


@pytest.mark.parametrize(
    ("function", "line"),
    [
        (click.Context.scope.__wrapped__, "build --json"),
        (click.Command.make_context, "build --json"),
        (click.Command.parse_args, "build PRIVATE"),
        (click.Group.invoke, "-v"),
    ],
    ids=lambda each: getattr(each, "__name__", ""),
)
def test_without_a_function_that_we_know_the_mistake_is_unknown(function, line, monkeypatch):
    rename(monkeypatch, function, co_name="renamed")
    assert answer(click_program(), line).partition(": ")[2].startswith("error unknown")


def test_without_a_method_that_we_hook_the_mistake_is_unknown(monkeypatch):
    monkeypatch.delattr(click.Context, "get_help")
    assert answer(click_program(), "build --json") == "none: error unknown"


def test_without_a_local_that_we_read_the_mistake_is_unknown(monkeypatch):
    function = click.Command.make_context
    names = tuple("words" if each == "args" else each for each in function.__code__.co_varnames)
    rename(monkeypatch, function, co_varnames=names)
    assert answer(click_program(), "build --json") == "none: error unknown"
    guard.faults.clear()


def test_without_the_function_that_handles_an_option_help_is_still_help(monkeypatch):
    rename(monkeypatch, click.Parameter.handle_parse_result, co_name="renamed")
    assert answer(click_program(), "build --help") == "build: help"


@pytest.mark.parametrize(
    "make",
    [
        "import click; cli = click.Group(commands=[click.Command('build')])",
        "import typer; cli = typer.Typer(); [cli.command(n)(lambda: 0) for n in ('build', 'db')]",
    ],
    ids=["click", "typer"],
)
def test_a_library_that_main_imports(make):
    printed = python(f"""
        import contextlib, sys, agent_telemetry as at
        events, sys.argv[1:] = [], ["build", "--json"]

        @at.track_run("tool", emit=events.append, mistakes=True)
        def main():
            assert "click" not in sys.modules and "typer" not in sys.modules
            {make}
            cli(standalone_mode=False)

        with contextlib.suppress(Exception):
            main()
        print(*(events[-1][key] for key in ("run_command", "run_mistake", "run_mistake_name")))
    """)
    assert printed == "build unknown_option --json"
