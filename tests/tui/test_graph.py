from hypothesis import given, settings
from hypothesis import strategies as st

from gonogo.journal import events as ev
from gonogo.spec.mission.graph import upstream
from gonogo.tui.graph.layers import DOWN, LEFT, RIGHT, UP
from gonogo.tui.graph.layout import BORDERS, boxes, rails
from gonogo.tui.graph.shape import Node, simplified
from tests.tui.stage import AUDIT, CHAIN, agent


def nodes_of(tasks):
    return simplified(tuple(Node(task.id, task.needs) for task in tasks))


def edges_of(nodes):
    return {(need, node.id) for node in nodes for need in node.needs}


def traced(layout):
    """The edges that a reader finds by following the lines down from each node."""
    starts, ends = {}, {}
    for y, row in enumerate(layout.rows):
        for slot in row.slots:
            has_ports = layout.is_boxed and slot.has_border
            columns = [slot.port] if has_ports else range(slot.x, slot.x + slot.width)
            if slot.piece == "top" or not has_ports:
                ends |= {(y, x): slot.node.id for x in columns}
            if slot.piece == "bottom" or not has_ports:
                starts[slot.node.id] = [(y + 1, x, DOWN) for x in columns if x is not None]

    def directions(y, x):
        wire = layout.rows[y].wires.get(x) if y < len(layout.rows) else None
        return wire.directions if wire else 0

    found = set()
    for name, trail in starts.items():
        for y, x, heading in trail:
            here = directions(y, x)
            if heading == DOWN and (y, x) in ends:
                found.add((name, ends[y, x]))
            elif heading != DOWN and here == UP | DOWN:
                trail.append((y, x + (1 if heading == RIGHT else -1), heading))
            elif heading != DOWN or here & UP:
                ways = {DOWN: (y + 1, x), LEFT: (y, x - 1), RIGHT: (y, x + 1)}
                back = {LEFT: RIGHT, RIGHT: LEFT}.get(heading)
                steps = [(*to, way) for way, to in ways.items() if here & way and way != back]
                trail += [step for step in steps if step not in trail]
    return found


def test_edges_that_others_imply_are_dropped():
    needs = {node.id: node.needs for node in nodes_of(AUDIT)}
    assert (needs["T9"], needs["T10"]) == (("T8",), ("T9",))
    assert needs["T7"] == ("T3", "T4", "T5", "T6")


def test_the_lines_show_exactly_the_edges_at_every_width():
    for nodes in (nodes_of(AUDIT), nodes_of(CHAIN)):
        boxed = [boxes(nodes, width, borders) for width in range(52, 84) for borders in BORDERS]
        for layout in (rails(nodes, 27, airy=True), *boxed):
            assert traced(layout) == edges_of(nodes)


@st.composite
def graphs(draw):
    names = [f"n{number}" for number in range(draw(st.integers(1, 12)))]
    needs = [
        draw(st.lists(st.sampled_from(names[:n]), max_size=3)) if n else []
        for n in range(len(names))
    ]
    return tuple(Node(name, tuple(wanted)) for name, wanted in zip(names, needs, strict=True))


@given(graphs(), st.integers(40, 120), st.sampled_from(BORDERS))
@settings(deadline=None, max_examples=200)
def test_any_graph_shows_each_task_once_and_each_edge(given_nodes, width, borders):
    nodes = simplified(given_nodes)
    if all(node.kind == "task" for node in nodes):
        before, after = ({n.id: n.needs for n in each} for each in (given_nodes, nodes))
        assert all(upstream(before, name) == upstream(after, name) for name in before)
    for layout in filter(None, (boxes(nodes, width, borders), rails(nodes, width, airy=True))):
        assert sorted(layout.spots) == sorted(node.id for node in given_nodes)
        assert traced(layout) >= edges_of(nodes)
        for row in layout.rows if layout.is_boxed else ():
            cells = [x for slot in row.slots for x in range(slot.x, slot.x + slot.width)]
            cells += row.wires
            assert len(cells) == len(set(cells))
            assert 0 <= min(cells) <= max(cells) < width


def graph_rows(user):
    return [each.plain for each in user.app.screen.graph.lines]


async def test_no_node_moves_when_statuses_change_or_a_gate_opens(staged, screen):
    def places(user):
        rows = graph_rows(user)
        names = [f" {task.id} " for task in AUDIT]
        return [(y, row.index(name)) for name in names for y, row in enumerate(rows) if name in row]

    run = staged(AUDIT)
    async with screen(run) as user:
        await user.sees("T10")
        before = places(user)
        run.finish("T0")
        run.start("T1", "T2")
        run.emit(ev.TaskEnded("T2", "failed", "out of turns"))
        run.gate("T1")
        await user.sees("GO / NO-GO", "✗ T2", "◆ T1")
        assert places(user) == before
        assert len(before) == len(AUDIT)


async def test_a_fan_out_of_500_folds_into_counts_and_unfolds(staged, screen):
    run = staged([agent("sort", for_each="params.items"), agent("sum", "sort")])
    run.expand("sort", *(f"item-{number}" for number in range(500)))
    for number in range(20):
        run.finish(f"sort/item-{number}")
    run.start("sort/item-20", "sort/item-21")
    run.emit(ev.TaskEnded("sort/item-22", "failed", "no"))
    async with screen(run, (80, 24)) as user:
        await user.sees("500 ✗1 ●2 ✓20 ○477")
        assert len(graph_rows(user)) < 10
        await user.press("enter")
        await user.until(lambda: len(graph_rows(user)) > 500)
        await user.press("end", "up")
        await user.sees("sort/item-499")


async def test_the_selected_task_says_why_it_waits(staged, screen):
    run = staged()
    run.start("one", "two")
    run.emit(ev.TaskHeld("two", "waits for the test database"))
    async with screen(run) as user:
        await user.press("down")
        await user.sees("◐ two worker · waits for the test database")
        await user.press("down")
        await user.sees("last worker · waits for one, two")


async def test_rounds_delegates_and_the_router_have_their_place(staged, screen):
    run = staged([agent("route", role="router")])
    run.finish("route")
    mission = run.state.spec.mission.model_copy(update={"tasks": CHAIN})
    run.emit(ev.SpecFrozen(run.state.spec.model_copy(update={"mission": mission})))
    for name in ("scope", "research", "plan", "challenge"):
        run.finish(name)
    run.emit(ev.SentBack("plan", ("challenge",), ("plan", "challenge"), ()))
    run.start("plan")
    run.emit(ev.Delegated("plan", "c1", agent("plan/security", role="security")))
    async with screen(run, (160, 48)) as user:
        await user.sees("round 2", "plan ↺2", "↳ ○ security")
        assert ("route", "scope") in traced(user.app.screen.graph._layout_now)


async def test_a_click_selects_a_task_and_a_double_click_zooms(staged, screen):
    run = staged(AUDIT)
    async with screen(run) as user:
        await user.sees("T7 Test plan")
        await user.click("T7 Test plan")
        await user.sees("waits for T3, T4, T5, T6")
        await user.click("T8 Starter", times=2)
        await user.sees("needs approve")


async def test_items_that_go_while_the_graph_is_hidden_are_not_drawn(staged, screen):
    run = staged([agent("sort", for_each="params.items")])
    run.expand("sort", *(f"old-{number}" for number in range(60)))
    async with screen(run, (80, 24)) as user:
        await user.press("enter")
        await user.sees("old-3")
        await user.press("5")
        await user.stops_seeing("Graph")
        run.expand("sort", "new-1")
        await user.sees("new-1")
        stale = user.app.screen.graph.lines
        assert stale[len(stale) - 2].plain == ""
        await user.press("1")
        await user.sees("Graph", "○ new-1")
