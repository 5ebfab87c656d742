"""A run from its launch gate, through the router and the graph, to its final status."""

from contextlib import AsyncExitStack

from gonogo.engine.spend.calls import Connect
from gonogo.engine.gates.gates import Ask
from gonogo.engine.start.launch import prepare
from gonogo.engine.run import Run
from gonogo.engine.schedule.scheduler import Scheduler
from gonogo.engine.scope import Scope, wanted_grants
from gonogo.engine.start.setup import Setup
from gonogo.journal import events as ev
from gonogo.journal.state import RunState
from gonogo.models.catalog.resolve import require_keys
from gonogo.spec.mission.roster import wants_mcp
from gonogo.spec.mission.routing import ROUTE_TASK
from gonogo.spec.problems import BadInput
from gonogo.spec.run import LAUNCH
from gonogo.tools.catalog import NAMES, standard_tool


async def fly(live: Run, scheduler: Scheduler, connect: Connect) -> ev.StatusChanged:
    state = live.state
    async with AsyncExitStack() as held:
        await _equip(live, connect, held)
        if state.spec.routes:
            await scheduler.run()
            if stopped := await _follow_route(live):
                return stopped
            await _equip(live, connect, held)
        await _ask_for_grants(live)
        await scheduler.run()
    return _final_status(state)


async def _equip(live: Run, connect: Connect, held: AsyncExitStack) -> None:
    """Import and start all that the run needs, before anything streams."""
    spec = live.state.spec
    live.caller.connect(spec.all_models, connect)
    names = dict.fromkeys(name for agent in spec.agents.values() for name in agent.menu)
    standard = [name for name in names if name in NAMES and name != "skill"]
    for name in (*standard, *(["skill"] if spec.skills else [])):
        live.tools[name] = standard_tool(name, spec)
    if "ask_user" in names:
        from gonogo.engine.runners.agent.questions import AskUser

        live.tools["ask_user"] = AskUser()
    agents = spec.agents.values()
    servers = {n: s for n, s in spec.settings.mcp.items() if any(wants_mcp(a, n) for a in agents)}
    if servers:
        from gonogo.tools.mcp.servers import mcp_tools

        tools = mcp_tools(servers, live.state.project, live.protected)
        live.tools |= await held.enter_async_context(tools)


async def _follow_route(live: Run) -> ev.StatusChanged | None:
    state = live.state
    route = state.tasks[ROUTE_TASK]
    if route.status != "succeeded" or not route.handoff:
        return ev.StatusChanged(
            "failed", f"the router did not choose: {route.reason}. Use -m or -a."
        )
    launch = state.spec.routes.get(route.handoff.output["choice"])
    if launch is None:
        advice = "Choose with -m or -a, or write one with `gonogo new`."
        return ev.StatusChanged(
            "failed", f"No mission or agent fits. {route.handoff.summary} {advice}"
        )
    setup = Setup(live.places, only_model=state.spec.scripted_model)
    try:
        spec = await prepare(live.recorder.journal, setup, launch)
        require_keys(spec.all_models)
    except BadInput as problem:
        return ev.StatusChanged(
            "failed", f"The router chose {route.handoff.output['choice']}. {problem}"
        )
    # The router's choice may lower the budget that the user saw at the start, and never raise it.
    is_lower = spec.budget_usd < state.budget_usd == state.spec.budget_usd
    live.emit(ev.SpecFrozen(spec))
    if is_lower:
        live.emit(ev.BudgetSet(max(spec.budget_usd, state.spent_usd)))
    return None


async def _ask_for_grants(live: Run) -> None:
    state, launch = live.state, live.state.spec.launch
    if not (rules := wanted_grants(Scope(state), state.spec)):
        return
    ask = Ask(
        None,
        "tool",
        LAUNCH,
        f"{state.spec.mission.name} asks for these permissions, for this run only",
        (ev.Exhibit("text", "Its agents may then use, without asking", "\n".join(rules)),),
        "Grant and start",
        "Start without them",
    )
    gate = live.gates.open(ask)
    if LAUNCH in launch.approve:
        live.gates.answer(gate, go=True, by="--approve")
    elif launch.unattended:
        live.gates.answer(gate, go=False, by="--unattended")
    if (await live.gates.ask(ask)).go and not set(rules) <= set(state.allowed):
        live.emit(ev.RulesAllowed(rules))


def _final_status(state: RunState) -> ev.StatusChanged:
    tasks = (task for task in state.tasks.values() if not task.parent)
    stopped = [task for task in tasks if task.is_stopped]
    counted = [t for t in stopped if state.wrapping_up or t.holds_up_dependants]
    if not counted:
        return ev.StatusChanged("succeeded")
    if state.wrapping_up:
        unfinished = ", ".join(task.id for task in counted)
        return ev.StatusChanged("failed", f"wrapped up for lack of budget, without {unfinished}")
    cause = min(counted, key=lambda task: (task.status != "failed", task.ended_at))
    return ev.StatusChanged("failed", f"{cause.id} {cause.status}: {cause.reason}")
