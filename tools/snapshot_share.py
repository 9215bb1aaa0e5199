"""How often `--snapshot` would have hidden an agent's markers, before the agent was registered."""

from agent_telemetry._cli.snapshot import shown_variables
from agent_telemetry._cli.variables import condition, variable_parts
from agent_telemetry._detection.decision.evidence import Readings
from agent_telemetry._detection.registry.agents import AGENTS
from agent_telemetry._detection.registry.entry import Agent
from agent_telemetry._detection.registry.lookup import Registry
from agent_telemetry._records import Process


def share_shown(agent: Agent, with_program: bool) -> float:
    """Of the variables in its high and medium markers."""
    conditions = map(condition, variable_parts(agent.high + agent.medium))
    environ = {each["variable"]: each["value"] or "1" for each in conditions}
    programs = (agent.programs + agent.shared_programs)[:1] if with_program else ()
    ancestors = tuple(Process(name=name, exe=f"/usr/bin/{name}") for name in programs)
    others = Registry(tuple(other for other in AGENTS if other is not agent))
    return len(shown_variables(Readings(environ, ancestors), others)) / len(environ)


def report() -> str:
    agents = [agent for agent in AGENTS if agent.high or agent.medium]
    shares = [share_shown(agent, with_program=True) for agent in agents]
    without_tree = [share_shown(agent, with_program=False) for agent in agents]
    return (
        f"Of the {len(agents)} agents that have a high or medium marker, a snapshot taken before "
        f"they were registered would have hidden\nall of those variables for {shares.count(0)}, "
        f"and some for {sum(0 < share < 1 for share in shares)} more. "
        f"With no process tree, it would have hidden all for {without_tree.count(0)}."
    )


if __name__ == "__main__":
    print(report())
