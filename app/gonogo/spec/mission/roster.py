"""The agents that a mission can call on, with every name in their contracts resolved."""

from gonogo.spec.agent.contract import Agent
from gonogo.spec.agent.signal import Signal
from gonogo.spec.catalog import Catalog
from gonogo.spec.config.rules import MCP_PREFIX
from gonogo.spec.config.settings import Settings
from gonogo.spec.mission.tasks import Mission
from gonogo.spec.problems import BadInput, suggestion


def cast(mission: Mission, catalog: Catalog, settings: Settings) -> dict[str, Agent]:
    agents: dict[str, Agent] = {}
    source = catalog.sources.get(mission.path) if mission.path else None
    for index, task in enumerate(mission.tasks):
        missing = task.agent and catalog.missing_agent(task.agent)
        faults = {"agent": missing, "success_signals": _unknown(task.success_signals, settings)}
        for key, fault in faults.items():
            if fault:
                message = f'task "{task.id}": {fault}'
                raise source.problem(message, "task", index, key) if source else BadInput(message)
        if task.agent:
            agents[task.agent] = catalog.agent(task.agent)
    for agent in list(agents.values()):
        agents |= _called_on(agent, catalog)
    # Whoever takes over a failed task may delegate too.
    for name in [agent.on_failure.escalate_to for agent in agents.values()]:
        if name in agents:
            agents |= _called_on(agents[name], catalog)
    for agent in agents.values():
        if fault := _unknown(agent.success_signals, settings):
            raise _problem(agent, catalog, fault, "success_signals")
    return agents


def _called_on(agent: Agent, catalog: Catalog) -> dict[str, Agent]:
    named = [("delegates_to", delegate.agent) for delegate in agent.delegates_to]
    named += [("on_failure", name) for name in [agent.on_failure.escalate_to] if name]
    for key, name in named:
        if missing := catalog.missing_agent(name):
            raise _problem(agent, catalog, f"{key}: {missing}", key)
    return {name: catalog.agent(name) for _, name in named}


def _problem(agent: Agent, catalog: Catalog, message: str, key: str) -> BadInput:
    source = catalog.sources.get(agent.path) if agent.path else None
    return source.problem(message, key) if source else BadInput(message)


def _unknown(signals: tuple[Signal, ...], settings: Settings) -> str | None:
    for signal in signals:
        defined = settings.signals.get(signal.label)
        if signal.is_reference and (defined is None or defined.is_reference):
            hint = suggestion(signal.label, settings.signals)
            return (
                f'there is no signal "{signal.label}". {hint} '
                f"Or define it under [signals.{signal.label}] in settings.toml."
            )
    return None


def defined(signals: tuple[Signal, ...], settings: Settings) -> list[Signal]:
    """The signals, with each name replaced by what it stands for."""
    return [
        settings.signals[each.label].model_copy(update={"name": each.name})
        if each.is_reference
        else each
        for each in signals
    ]


def wants_mcp(agent: Agent, server: str) -> bool:
    return needs_mcp(agent, server) or f"{MCP_PREFIX}*" in (agent.tools or ())


def needs_mcp(agent: Agent, server: str) -> bool:
    prefix = f"{MCP_PREFIX}{server}__"
    return agent.tools is None or any(f"{name}__".startswith(prefix) for name in agent.tools)


def own_denials(task_agent: str | None, agents: dict[str, Agent]) -> tuple[str, ...]:
    """The own deny rules of all who may work in one task's files."""
    names = [task_agent] if task_agent in agents else []
    for name in names:
        agent = agents[name or ""]
        called = [agent.on_failure.escalate_to, *(each.agent for each in agent.delegates_to)]
        names += [each for each in called if each in agents and each not in names]
    return tuple(rule for name in names for rule in agents[name or ""].permissions.deny)
