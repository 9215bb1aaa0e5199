"""What the rules work on: the readings, and the clues and ancestors found in them."""

from ..._records import Confidence, Mode, Process, Record, Source
from ..registry.entry import App
from ..registry.lookup import Registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Literal

Environment = dict[str, str]


class Readings(Record):
    """What was read from the machine, or given to `detect`. The decision knows nothing else."""

    environ: Environment
    ancestors: tuple[Process, ...] = ()  # Nearest first.
    tty: bool = False
    stderr_tty: bool = False
    files: tuple[str, ...] = ()  # Those of the registry's files that exist.

    def __repr__(self) -> str:
        return "Readings()"  # The environment holds secrets.


class Clue(Record):
    """A Claim, with what only the decision needs to know about it."""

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
    """A process above this one, and what it turned out to be."""

    process: Process
    agent: str | None = None
    app: App | None = None


class Evidence(Record):
    """The clues and the ancestors. Each rule takes this, and returns a corrected copy."""

    readings: Readings
    registry: Registry
    clues: list[Clue]
    ancestors: list[Ancestor]  # Nearest first.
    in_ci: bool
    ci_provider: str | None

    def agents_in_tree(self) -> list[str]:
        """Nearest first, once for each process."""
        return [ancestor.agent for ancestor in self.ancestors if ancestor.agent]

    def nearest_app(self) -> "tuple[int, App] | None":
        """Its place among the ancestors, and the app."""
        return next(((i, each.app) for i, each in enumerate(self.ancestors) if each.app), None)

    def lower(self, applies: "Callable[[Clue], bool]", reason: str) -> "Evidence":
        """With those clues at low confidence. A switch is the user's own word, and stays."""
        clues = [
            clue._replace(confidence="low", lowered_because=reason)
            if clue.confidence != "low" and clue.kind != "switch" and applies(clue)
            else clue
            for clue in self.clues
        ]
        return self._replace(clues=clues)


class Order(Record):
    """The agents that the rules left, outermost first."""

    agents: list[str]
    reason: str  # Why the last one is the innermost.
    ambiguous: bool = False  # Nothing showed that, so it won a tie.


def firm_agents(clues: list[Clue]) -> set[str]:
    """The agents that have a medium or high clue."""
    return {clue.agent for clue in clues if clue.confidence != "low"}
