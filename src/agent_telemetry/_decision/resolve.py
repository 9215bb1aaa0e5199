"""The decision: gather the evidence, apply the rules, order the agents, describe the innermost."""

from .._records import OTHER, RANK, Claim, Confidence, Detection, Record, operator_of
from .._registry.agents import ANY_AGENT
from .._registry.ci import CI_PROVIDERS
from .._registry.lookup import Registry
from .._text import is_set
from .ancestors import name_ancestors, tree_clues
from .declarations import allows_tree, declared_clues
from .details import AgentRun, mode_of, nearest_run, read_fact, says_so, surface_of, version_of
from .evidence import Evidence, Facts, Order, firm_agents
from .markers import marker_clues, matches
from .programs import family_of, program_of
from .rules import RULES


class Verdict(Record):
    """A Detection, with its working."""

    detection: Detection
    evidence: Evidence
    order: Order
    run: AgentRun | None = None  # The winner's, even if it is below the minimum confidence.


def resolve(facts: Facts, registry: Registry, minimum: Confidence) -> Verdict:
    evidence = _gather(facts, registry)
    for rule in RULES:
        evidence = rule(evidence)
    order = _order(evidence)
    found = _describe_process(evidence, order)
    if not order.agents:
        return Verdict(found, evidence, order)
    run = _innermost_run(evidence, order)
    answer = _describe_agent(found, run, order)
    meets_minimum = RANK[answer.confidence or "low"] >= RANK[minimum]
    return Verdict(answer if meets_minimum else found, evidence, order, run)


def _gather(facts: Facts, registry: Registry) -> Evidence:
    environ = facts.environ
    clues = declared_clues(environ, registry) + marker_clues(facts, registry)
    processes = facts.ancestors if allows_tree(environ) else ()
    ancestors = name_ancestors(processes, environ, firm_agents(clues), registry)
    clues += tree_clues(ancestors)

    providers = (name for marker, name in CI_PROVIDERS.items() if matches(marker, environ))
    provider = next(providers, None)
    agent_sets_ci = any(registry.entry(name).sets_ci for name in firm_agents(clues))
    return Evidence(
        facts=facts,
        registry=registry,
        clues=clues,
        ancestors=ancestors,
        in_ci=provider is not None or (is_set(environ.get("CI")) and not agent_sets_ci),
        ci_provider=provider,
    )


def _order(evidence: Evidence) -> Order:
    """Low clues take part only if there are no others."""
    clues = [clue for clue in evidence.clues if clue.confidence != "low"] or evidence.clues
    agents = {clue.agent for clue in clues}
    if len(agents) < 2:
        return Order(list(agents), "it has no rival")
    from .ordering import order_agents  # Loaded on first use: most runs have one agent at most.

    return order_agents(clues, evidence)


def _describe_process(evidence: Evidence, order: Order) -> Detection:
    """The fields that hold whichever agent is the answer, and if none is."""
    facts, has_agent = evidence.facts, bool(firm_agents(evidence.clues))
    # An inner agent cannot escape an outer one's sandbox.
    agents = [*map(evidence.registry.entry, order.agents), ANY_AGENT] if has_agent else []
    return Detection(
        operator=operator_of(ci=evidence.in_ci, agent=has_agent, interactive=facts.tty),
        stack=tuple(order.agents) if has_agent else (),
        claims=tuple(Claim(c.agent, c.confidence, c.source, c.signal) for c in evidence.clues),
        ci=evidence.in_ci,
        ci_provider=evidence.ci_provider,
        interactive=facts.tty,
        parent=family_of(evidence.ancestors[0].process) if evidence.ancestors else "other",
        do_not_track=is_set(facts.environ.get("DO_NOT_TRACK")),
        sandboxed=says_so([agent.sandboxed for agent in agents], facts.environ),
        network_blocked=says_so([agent.network_blocked for agent in agents], facts.environ),
    )


def _innermost_run(evidence: Evidence, order: Order) -> AgentRun:
    name = order.agents[-1]
    clues = [clue for clue in evidence.clues if clue.agent == name]
    if name == OTHER:  # Two declarations of unregistered names may be two agents.
        clues = [clue for clue in clues if clue.confidence != "low"][:1] or clues
    ancestors, host = nearest_run(name, evidence.ancestors)
    return AgentRun(
        agent=evidence.registry.entry(name),
        clues=[clue for clue in clues if clue.confidence != "low"] or clues,
        environ=evidence.facts.environ,
        programs=[program_of(ancestor.process) for ancestor in ancestors],
        pid=ancestors[-1].process.pid if ancestors else None,
        host=host,
        is_nested_in_itself=order.agents.count(name) > 1,
    )


def _describe_agent(found: Detection, run: AgentRun, order: Order) -> Detection:
    best = max(run.clues, key=lambda clue: RANK[clue.confidence])
    # Two kinds of evidence corroborate each other. A switch is one more declaration.
    kinds = {"declaration" if clue.kind == "switch" else clue.kind for clue in run.clues}
    corroborated = best.confidence != "low" and len(kinds) > 1
    confidence = "high" if corroborated else best.confidence
    return found._replace(
        agent=run.agent.name,
        vendor=run.agent.vendor,
        version=version_of(run),
        mode=mode_of(run),
        headless=read_fact(run.agent.headless, run),
        surface=surface_of(run),
        confidence="medium" if order.ambiguous and confidence == "high" else confidence,
        source=best.source,
        signal=best.signal,
        corroborated=corroborated,
        ambiguous=order.ambiguous,
    )
