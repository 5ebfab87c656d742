"""Which nodes and edges a run's graph has. It ignores status, so a status never moves a node."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from gonogo.journal.state import RunState, TaskState
from gonogo.spec.mission.graph import in_order

MOST_SIDE_BY_SIDE = 5
"""More items than this fold into their parent, and more tasks with the same edges are stacked."""


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    needs: tuple[str, ...]
    kind: Literal["task", "fan-out", "stack"] = "task"
    """A fan-out shows the counts of its items. A stack has no task of its own, only rows."""
    rows: tuple[str, ...] = ()
    """The tasks listed inside it."""


def shape(state: RunState, unfolded: Mapping[str, bool]) -> tuple[Node, ...]:
    """`unfolded` holds what a person chose for some fan-outs."""
    nodes: list[Node] = []
    planned = {task.id for task in state.spec.mission.tasks}
    tops = [task for task in state.tasks.values() if not task.parent]
    routers = tuple(task.id for task in tops if task.id not in planned)
    spread_out = {task.id for task in tops if _is_spread_out(task, unfolded)}
    for task in tops:
        needs = task.spec.needs or (routers if task.id in planned else ())
        # What follows a fan-out follows each of its items.
        items = (item for n in needs if n in spread_out for item in state.tasks[n].children)
        needs = (*needs, *items)
        if task.id in spread_out:
            nodes.append(Node(task.id, needs))
            for item in map(state.task, task.children):
                rows = tuple(_below(state, item))
                nodes.append(Node(item.id, (task.id, *item.spec.needs), rows=rows))
        elif task.spec.for_each and task.children:
            rows = tuple(_below(state, task)) if is_unfolded(task, unfolded) else ()
            nodes.append(Node(task.id, needs, "fan-out", rows))
        else:
            nodes.append(Node(task.id, needs, rows=tuple(_below(state, task))))
    return simplified(tuple(nodes))


def is_unfolded(task: TaskState, unfolded: Mapping[str, bool]) -> bool:
    return unfolded.get(task.id, len(task.children) <= MOST_SIDE_BY_SIDE)


def _is_spread_out(task: TaskState, unfolded: Mapping[str, bool]) -> bool:
    is_small = 0 < len(task.children) <= MOST_SIDE_BY_SIDE
    return bool(task.spec.for_each) and is_small and is_unfolded(task, unfolded)


def _below(state: RunState, task: TaskState) -> Iterator[str]:
    for child in task.children:
        yield child
        yield from _below(state, state.tasks[child])


@lru_cache(8)
def simplified(nodes: tuple[Node, ...]) -> tuple[Node, ...]:
    return _stacked(_without_implied_edges(nodes))


def _without_implied_edges(nodes: tuple[Node, ...]) -> list[Node]:
    bit = {node.id: 1 << number for number, node in enumerate(nodes)}
    needs = {node.id: [n for n in dict.fromkeys(node.needs) if n in bit] for node in nodes}
    above: dict[str, int] = {}
    for name in in_order(needs):
        implied = 0
        for need in needs[name]:
            implied |= above[need]
        needs[name] = [need for need in needs[name] if not implied & bit[need]]
        above[name] = implied | sum(bit[need] for need in needs[name])
    return [replace(node, needs=tuple(needs[node.id])) for node in nodes]


def _stacked(nodes: list[Node]) -> tuple[Node, ...]:
    followers = defaultdict(list)
    for node in nodes:
        for need in node.needs:
            followers[need].append(node.id)
    twins = defaultdict(list)
    for node in nodes:
        if node.kind == "task":
            twins[frozenset(node.needs), tuple(followers[node.id])].append(node)
    stacks: dict[str, Node] = {}
    for group in twins.values():
        if len(group) > MOST_SIDE_BY_SIDE:
            rows = tuple(name for node in group for name in (node.id, *node.rows))
            stack = Node(group[0].id, group[0].needs, "stack", rows)
            stacks |= dict.fromkeys((node.id for node in group), stack)
    merged = {node.id: stacks.get(node.id, node) for node in nodes}
    return tuple(
        replace(node, needs=tuple(dict.fromkeys(merged[need].id for need in node.needs)))
        for name, node in merged.items()
        if node.id == name
    )
