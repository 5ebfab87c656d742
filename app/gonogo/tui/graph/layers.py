"""Nodes in layers, and the wires between two layers, on a grid of characters."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, product
from statistics import fmean

from gonogo.spec.mission.graph import stages
from gonogo.tui.graph.shape import Node

Edge = tuple[str, str]
UP, DOWN, LEFT, RIGHT = 1, 2, 4, 8


@dataclass(eq=False, slots=True)
class Place:
    """A node in its layer, or edges that only pass through the layer on their way to `target`."""

    target: str
    node: Node | None
    sources: list["Place"]
    origins: set[str]
    x_in: int = 0
    x_out: int = 0
    rank: float = 0
    aim: int = 0
    """About where it will be, known before its ports are."""


@dataclass(slots=True)
class Wire:
    directions: int = 0
    edges: set[Edge] = field(default_factory=set)

    def draw(self, directions: int, edges: set[Edge]) -> None:
        self.directions |= directions
        self.edges |= edges


Wires = dict[int, Wire]
"""One row's wires, by column."""


def layered(nodes: tuple[Node, ...]) -> list[list[Place]]:
    by_id = {node.id: node for node in nodes}
    names = stages({node.id: node.needs for node in nodes})
    depth = {name: number for number, stage in enumerate(names) for name in stage}
    layers: list[list[Place]] = [[] for _ in names]
    places: dict[str, Place] = {}
    for name in depth:
        needs = by_id[name].needs
        passing: list[Place] = []
        for level in range(min((depth[need] + 1 for need in needs), default=0), depth[name] + 1):
            sources = passing + [places[need] for need in needs if depth[need] == level - 1]
            if level == depth[name]:
                places[name] = Place(name, by_id[name], sources, {name})
                layers[level].append(places[name])
            else:
                origins = {origin for source in sources for origin in source.origins}
                passing = [Place(name, None, sources, origins)]
                layers[level] += passing
    _untangle(layers)
    return layers


def _untangle(layers: list[list[Place]]) -> None:
    """Sort each layer by where its neighbours are: down, up, and down again."""
    below = defaultdict(list)
    for layer in layers:
        _sort(layer, {})
        for place in layer:
            for source in place.sources:
                below[source].append(place)
    above = {place: place.sources for layer in layers for place in layer}
    for sweep, neighbours in ((layers, above), (layers[::-1], below), (layers, above)):
        for layer in sweep:
            _sort(layer, neighbours)


def _sort(layer: list[Place], neighbours: dict[Place, list[Place]]) -> None:
    layer.sort(key=lambda place: fmean(each.rank for each in neighbours.get(place) or [place]))
    for number, place in enumerate(layer):
        place.rank = (number + 0.5) / len(layer)


def _buses(layer: list[Place]) -> list[list[Place]]:
    """Places with the same sources share a horizontal wire. Branches leave before merges."""
    groups = defaultdict(list)
    for place in layer:
        groups[frozenset(place.sources)].append(place)
    return sorted(groups.values(), key=lambda bus: (len(bus[0].sources), _lead(bus)))


def _lead(bus: list[Place]) -> float:
    """Of the wires that bend the same way, the one in front must bend first, or they cross."""
    start = fmean(source.x_out for source in bus[0].sources or bus)
    return -start if fmean(place.aim for place in bus) > start else start


def in_wiring_order(layer: list[Place]) -> Iterator[tuple[Place, list[Place], set[int]]]:
    """Each place with its bus, and the columns that carry a wire on to later buses.

    A place in such a column would seem to be joined.
    """
    order = _buses(layer)
    for number, bus in enumerate(order):
        busy = {source.x_out for later in order[number + 1 :] for source in later[0].sources}
        yield from ((place, bus, busy) for place in bus)


def channel(layer: list[Place], least_rows: int = 0) -> list[Wires]:
    """The rows of wires that lead into a layer."""
    spans: list[tuple[int, int, int]] = []
    joins: list[tuple[int, int, int, set[int], set[Edge]]] = []
    for bus in _buses(layer):
        if not bus[0].sources:
            continue
        ports = {source.x_out for source in bus[0].sources} | {place.x_in for place in bus}
        left, right = min(ports), max(ports)
        crossed = (row for start, end, row in spans if start <= right and left <= end)
        row = max(crossed, default=-1) + (left < right)
        if left < right:
            spans.append((left, right, row))
        for place, source in product(bus, bus[0].sources):
            edges = {(origin, place.target) for origin in source.origins}
            joins.append((source.x_out, place.x_in, row, ports, edges))
    height = max([least_rows, *(row + 1 for _, _, row in spans)])
    rows: list[Wires] = [defaultdict(Wire) for _ in range(height)]
    for x_out, x_in, row, _, edges in joins:
        for y in range(height):
            if y <= row:
                rows[y][x_out].draw(UP | DOWN * (y < row), edges)
            if y >= row:
                rows[y][x_in].draw(DOWN | UP * (y > row), edges)
    for x_out, x_in, row, ports, edges in joins:
        for pair in pairwise(range(min(x_out, x_in), max(x_out, x_in) + 1)):
            for x, direction in zip(pair, (RIGHT, LEFT), strict=True):
                # Where another wire crosses, it stays whole: only a junction has a corner.
                if x in ports or not rows[row][x].directions & (UP | DOWN):
                    rows[row][x].draw(direction, edges)
    return rows
