"""Makes the decision: gathers evidence, applies the rules, and describes the innermost agent."""

from ..._records import RANK, Claim, Confidence, Detection, Record, operator_of
from ..._text import is_set, is_true
from ..registry.ci import CI_PROVIDERS
from ..registry.lookup import Registry
from .ancestors import name_ancestors, tree_clues
from .declarations import allows_tree, declared_clues
from .evidence import Evidence, Order, Readings, firm_agents
from .markers import any_fact_holds, is_sandboxed, marker_clues, matches
from .programs import family_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .details import Winner


class Verdict(Record):
    """A Detection, together with the evidence and the order of agents that led to it."""

    detection: Detection
    evidence: Evidence
    order: Order
    winner: "Winner | None" = None  # Set even if the agent is below the minimum confidence.


def resolve(readings: Readings, registry: Registry, minimum: Confidence) -> Verdict:
    """Decide from the readings which agent, if any, drives the process."""
    # Most runs have no agent, and few have two. So the later steps load only when they have work.
    evidence = _gather(readings, registry)
    if evidence.clues:
        from .rules import apply_rules

        evidence = apply_rules(evidence)
    order = _order(evidence)
    found = _describe_process(evidence, order)
    if not order.agents:
        return Verdict(found, evidence, order)
    from .details import describe_agent, winner_of

    winner = winner_of(evidence, order)
    answer = describe_agent(found, winner, order)
    meets_minimum = RANK[answer.confidence or "low"] >= RANK[minimum]
    return Verdict(answer if meets_minimum else found, evidence, order, winner)


def _gather(readings: Readings, registry: Registry) -> Evidence:
    """Collect the clues from declarations, markers and ancestors, and check for CI."""
    environ = readings.environ
    clues = declared_clues(environ, registry) + marker_clues(readings, registry)
    processes = readings.ancestors if allows_tree(environ) else ()
    ancestors = name_ancestors(processes, environ, firm_agents(clues), registry)
    clues += tree_clues(ancestors)

    providers = (name for marker, name in CI_PROVIDERS.items() if matches(marker, environ))
    provider = next(providers, None)
    agent_sets_ci = any(registry.entry(name).sets_ci for name in firm_agents(clues))
    return Evidence(
        readings=readings,
        registry=registry,
        clues=clues,
        ancestors=ancestors,
        in_ci=provider is not None or (is_true(environ.get("CI")) and not agent_sets_ci),
        ci_provider=provider,
    )


def _order(evidence: Evidence) -> Order:
    """Order the agents, outermost first. Low clues take part only if there are no firmer clues."""
    clues = [clue for clue in evidence.clues if clue.confidence != "low"] or evidence.clues
    agents = {clue.agent for clue in clues}
    if len(agents) < 2:
        return Order(list(agents), "it has no rival")
    from .ordering import order_agents

    return order_agents(clues, evidence)


def _describe_process(evidence: Evidence, order: Order) -> Detection:
    """Return a Detection with only the fields that do not depend on which agent wins."""
    readings, has_agent = evidence.readings, bool(firm_agents(evidence.clues))
    # An inner agent cannot escape an outer one's sandbox.
    agents = [*map(evidence.registry.entry, order.agents)] if has_agent else []
    return Detection(
        operator=operator_of(ci=evidence.in_ci, agent=has_agent, interactive=readings.tty),
        stack=tuple(order.agents) if has_agent else (),
        claims=tuple(Claim(c.agent, c.confidence, c.source, c.signal) for c in evidence.clues),
        ci=evidence.in_ci,
        ci_provider=evidence.ci_provider,
        interactive=readings.tty,
        parent=family_of(evidence.ancestors[0].process) if evidence.ancestors else "other",
        do_not_track=is_set(readings.environ.get("DO_NOT_TRACK")),
        sandboxed=(has_agent and is_sandboxed(agents, readings)) or None,
        network_blocked=any_fact_holds(
            [agent.network_blocked for agent in agents], readings.environ
        ),
    )
