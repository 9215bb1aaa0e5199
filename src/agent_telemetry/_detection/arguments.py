"""Whether a person attends an agent, by its arguments. None beats a guess."""

from .registry import Agent
from .tree import Program


def headless_by_arguments(agent: Agent, programs: tuple[Program, ...]) -> bool | None:
    for program in programs:
        # A title leaves no arguments, and a helper such as a sandbox has arguments of its own.
        own_name = program.invoked_as in agent.programs + agent.shared_programs
        if own_name or (program.interpreter and program.invoked_as):
            headless = _headless(agent, list(program.arguments))
            if headless is not None:
                return headless
    return None


def _headless(agent: Agent, words: list[str]) -> bool | None:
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
