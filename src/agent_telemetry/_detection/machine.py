"""Reading this process's facts: its environment, terminal, ancestors and a few files."""

from __future__ import annotations

import os
import sys
import time

from .._guard import guard
from .environment import allows_tree
from .resolve import Facts, resolve
from .tree import arguments_matter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .registry import Registry
    from .resolve import Verdict
    from .results import Confidence, Process

MAX_ANCESTORS = 128
WALK_SECONDS = 0.25


def examine(registry: Registry, minimum: Confidence, **given: object) -> Verdict:
    """The verdict on this process, with any given facts in place of its own."""
    verdict = resolve(read_facts(registry)._replace(**given), registry, minimum)
    found = verdict.detection
    if found.agent and not found.version and verdict.programs:
        with guard:
            from .installed import installed_version  # Most runs never get here.

            version = installed_version(registry.entry(found.agent), verdict.programs)
            return verdict._replace(detection=found._replace(version=version))
    return verdict


def read_facts(registry: Registry) -> Facts:
    files = [file for agent in registry.agents.values() for file in agent.files]
    return Facts(
        environ=os.environ,
        ancestors=read_ancestors(registry) if allows_tree(os.environ) else (),
        tty=is_terminal(1),
        stderr_tty=is_terminal(2),
        files=[file for file in files if os.path.exists(file)],
    )


def is_terminal(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            os.get_terminal_size(descriptor)  # `isatty` alone is true for NUL there.
        return os.isatty(descriptor)
    except (OSError, ValueError):
        return False


def read_ancestors(registry: Registry) -> list[Process]:
    ancestors: list[Process] = []
    with guard:  # A fault keeps the ancestors so far, and the environment still counts.
        for process in _walk(registry):
            if not ancestors:  # Counted from here, so a slow import of psutil costs no ancestor.
                deadline = time.monotonic() + WALK_SECONDS
            ancestors.append(process)
            if len(ancestors) == MAX_ANCESTORS or time.monotonic() > deadline:
                break
    return ancestors


def _walk(registry: Registry) -> Iterator[Process]:
    if sys.platform == "linux":
        from .procfs import walk
    else:
        from .psutil_tree import walk

    return walk(lambda process: arguments_matter(process, registry))
