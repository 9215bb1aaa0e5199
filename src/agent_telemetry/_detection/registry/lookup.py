"""Indexes that find an agent or an app by its name, program, package or path."""

from .apps import APPS
from .entry import Agent

APP_BY_PROGRAM = {program: app for app in APPS for program in app.programs}
APP_BY_BUNDLE = {bundle: app for app in APPS for bundle in app.bundles}
APP_BY_PATH = {path: app for app in APPS for path in app.paths}


class Registry:
    """The agents in order of precedence, with their indexes. A Registry never changes."""

    def __init__(self, agents: tuple[Agent, ...]) -> None:
        self.agents = {agent.name: agent for agent in agents}
        self.by_file: dict[str, Agent] = {}
        self.by_package: dict[str, Agent] = {}
        self.by_program: dict[str, list[Agent]] = {}
        self.by_script: dict[str, Agent] = {}
        self.by_version_folder: dict[str, Agent] = {}
        self.with_service_words: list[Agent] = []
        self._by_spelling: dict[str, Agent] = {}
        for agent in self.agents.values():
            if agent.service_words:
                self.with_service_words.append(agent)
            for file in agent.files:
                self.by_file[file] = agent
            for script in agent.scripts:
                self.by_script[script] = agent
            for folder in agent.version_folders:
                self.by_version_folder[folder] = agent
            for package in agent.npm:
                self.by_package[package] = agent
            for program in agent.programs + agent.shared_programs:
                self.by_program.setdefault(program, []).append(agent)

    def find(self, spelling: str) -> Agent | None:
        """Return the agent with this name or alias, ignoring case and separators, or else None."""
        if spelling in self.agents:
            return self.agents[spelling]
        if not self._by_spelling:  # Built on first use, since most runs never need it.
            agents = self.agents.values()
            aliases = {fold(alias): agent for agent in agents for alias in agent.aliases}
            self._by_spelling = aliases | {fold(agent.name): agent for agent in agents}
        return self._by_spelling.get(fold(spelling)) if spelling.isascii() else None

    def entry(self, name: str) -> Agent:
        """Return the agent with exactly this name, or an empty entry for an unregistered name."""
        return self.agents.get(name) or Agent(name, None, "registered", "")


def fold(name: str) -> str:
    """Put a name in lowercase and drop its separators, so that all its spellings compare equal."""
    return name.strip().lower().replace("-", "").replace("_", "").replace(".", "")


def is_among(name: str, names: tuple[str, ...]) -> bool:
    """Whether `name` is in `names`, where an item that ends in `*` matches any ending."""
    return any(name == own or (own.endswith("*") and name.startswith(own[:-1])) for own in names)
