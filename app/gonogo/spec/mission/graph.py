"""Questions about a graph that is given as each node's needs."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

Needs = Mapping[str, Iterable[str]]


def find_cycle(needs: Needs) -> list[str] | None:
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return None


def in_order(needs: Needs) -> list[str]:
    return list(TopologicalSorter(needs).static_order())


def upstream(needs: Needs, node: str) -> set[str]:
    found: set[str] = set()
    frontier = list(needs[node])
    while frontier:
        if (current := frontier.pop()) not in found:
            found.add(current)
            frontier.extend(needs.get(current, ()))
    return found


def downstream(needs: Needs, node: str) -> set[str]:
    needed_by: dict[str, list[str]] = {name: [] for name in needs}
    for name, wanted in needs.items():
        for need in wanted:
            needed_by[need].append(name)
    return upstream(needed_by, node)


def stages(needs: Needs) -> list[list[str]]:
    """Nodes grouped by their distance from the start, each group in the graph's own order."""
    depth: dict[str, int] = {}
    for node in in_order(needs):
        depth[node] = 1 + max((depth[need] for need in needs[node]), default=-1)
    groups: list[list[str]] = [[] for _ in range(1 + max(depth.values(), default=-1))]
    for node in needs:
        groups[depth[node]].append(node)
    return groups
