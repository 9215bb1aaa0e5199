"""The answer's version, its mode, and whether a person attends it. None beats a guess."""

from .records import Clue, Mode
from .registry import Agent
from .tree import Program
from .values import Environment, any_matches, parse_version


def version_of(
    agent: Agent, clues: list[Clue], environ: Environment, programs: list[Program]
) -> str | None:
    texts = [clue.version or "" for clue in clues]
    texts += [environ.get(variable, "") for variable in agent.version_env]
    paths = [environ.get(agent.path_env, "")] if agent.path_env else []
    paths += [program.path for program in programs]
    homebrew = (f"cellar/{agent.name}", f"caskroom/{agent.name}")
    texts += [
        path.replace("\\", "/").lower().partition(f"/{folder}/")[2].partition("/")[0]
        for path in paths
        for folder in agent.version_folders + homebrew
    ]
    return next(filter(None, map(parse_version, filter(None, texts))), None)


def mode_of(agent: Agent, clues: list[Clue], environ: Environment) -> Mode | None:
    for clue in clues:
        if clue.mode:
            return clue.mode
    in_shell = any_matches(agent.shell_env, environ)
    if in_shell == any_matches(agent.harness_env, environ):
        return None
    return "agent" if in_shell else "harness"


def headless_of(agent: Agent, environ: Environment, programs: list[Program]) -> bool | None:
    if any_matches(agent.attended_env, environ):
        return False
    if any_matches(agent.headless_env, environ):
        return True
    for program in programs:
        # A helper of the agent's, such as a sandbox, has arguments of its own.
        if program.interpreter or program.invoked_as in agent.programs + agent.shared_programs:
            headless = _headless_by_arguments(agent, program)
            if headless is not None:
                return headless
    return None


def _headless_by_arguments(agent: Agent, program: Program) -> bool | None:
    if program.invoked_as is None:
        return None
    words = list(program.arguments)
    if "--" in words:
        del words[words.index("--") :]
    options = {word.partition("=")[0] for word in words}
    command = _subcommand(words, agent.value_options)
    if options.intersection(agent.attended_options) or command in agent.attended_commands:
        return False
    if options.intersection(agent.headless_options) or command in agent.headless_commands:
        return True
    return None


def _subcommand(arguments: list[str], value_options: tuple[str, ...]) -> str:
    words = iter(arguments)
    for word in words:
        if word in value_options:
            next(words, None)
        elif not word.startswith("-") and len(word.split(None, 1)) == 1:  # Else it is a prompt.
            return word
    return ""
