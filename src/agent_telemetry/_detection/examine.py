"""Where reading and deciding meet: read the machine, then decide on the readings."""

import os

from .._guard import guard
from .._records import Confidence
from .decision.ancestors import arguments_matter
from .decision.declarations import allows_tree
from .decision.evidence import Readings
from .decision.resolve import Verdict, resolve
from .machine.environment import copy_environment, is_terminal
from .machine.walk import read_ancestors
from .registry.lookup import Registry


def examine(registry: Registry, minimum: Confidence, **given: object) -> Verdict:
    """The verdict on this process, with any given readings in place of its own."""
    verdict = resolve(read_machine(registry)._replace(**given), registry, minimum)
    found, winner = verdict.detection, verdict.winner
    if found and not found.version and winner and winner.programs:
        with guard("reading the agent's version"):
            # Loaded on first use: the best known agents say their version.
            from .machine.installed import installed_version

            version = installed_version(winner.agent, [program.path for program in winner.programs])
            return verdict._replace(detection=found._replace(version=version))
    return verdict


def read_machine(registry: Registry) -> Readings:
    environ = copy_environment(os.environ)
    return Readings(
        environ=environ,
        ancestors=read_ancestors(lambda process: arguments_matter(process, registry))
        if allows_tree(environ)
        else (),
        tty=is_terminal(1),
        stderr_tty=is_terminal(2),
        files=tuple(filter(os.path.exists, registry.by_file)),
    )
