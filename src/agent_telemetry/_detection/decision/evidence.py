"""The records that the rules work on: the readings, and the clues and ancestors found there."""

from ..._records import Confidence, Mode, Process, Record, Source
from ..registry.entry import App
from ..registry.lookup import Registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Literal

Environment = dict[str, str]


class Readings(Record):
    """The decision's whole input, as read from the machine or as given to `detect`."""

    environ: Environment
    ancestors: tuple[Process, ...] = ()  # Nearest first.
    tty: bool = False
    stderr_tty: bool = False
    files: tuple[str, ...] = ()  # The agents' marker files that exist on this machine.

    def __repr__(self) -> str:
        return "Readings()"  # The environment holds secrets.


class Clue(Record):
    """One piece of evidence for an agent: a public Claim, plus the fields that the rules need."""

    agent: str
    confidence: Confidence
    source: Source
    signal: str
    kind: "Literal['switch', 'declaration', 'marker', 'tree']"
    version: str | None = None
    mode: Mode | None = None
    is_flag: bool = False  # A declaration such as `AGENT=1`, which names nobody.
    lowered_because: str | None = None


class Ancestor(Record):
    """A process above this process, with the agent or the app that it runs, if any."""

    process: Process
    agent: str | None = None
    app: App | None = None


class Evidence(Record):
    """All the clues and ancestors. Each rule takes an Evidence, and returns a corrected copy."""

    readings: Readings
    registry: Registry
    clues: list[Clue]
    ancestors: list[Ancestor]  # Nearest first.
    in_ci: bool
    ci_provider: str | None

    def agents_in_tree(self) -> list[str]:
        """List the agent of each ancestor that is an agent, nearest first."""
        return [ancestor.agent for ancestor in self.ancestors if ancestor.agent]

    def nearest_app(self) -> "tuple[int, App] | None":
        """Return the nearest app's index among the ancestors and the app, or None with no app."""
        return next(((i, each.app) for i, each in enumerate(self.ancestors) if each.app), None)

    def lower(self, applies: "Callable[[Clue], bool]", reason: str) -> "Evidence":
        """Return the evidence with low confidence for the clues that `applies` picks.

        A clue from a switch is never lowered, since the user set the switch on purpose.
        """
        clues = [
            clue._replace(confidence="low", lowered_because=reason)
            if clue.confidence != "low" and clue.kind != "switch" and applies(clue)
            else clue
            for clue in self.clues
        ]
        return self if clues == self.clues else self._replace(clues=clues)


class Order(Record):
    """The agents that remain after the rules, outermost first."""

    agents: list[str]
    reason: str  # Why the last agent is the innermost, for `--explain`.
    ambiguous: bool = False  # No evidence ordered the agents, so a tie-break did.


def firm_agents(clues: list[Clue]) -> set[str]:
    """Return the names of the agents that have a medium or high clue."""
    return {clue.agent for clue in clues if clue.confidence != "low"}
