"""Draws a directed acyclic graph in layers, from the top down."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from statistics import fmean
from typing import NamedTuple

from .canvas import LINE, Canvas, Point, width_of

_GAP = 14
_RISE = 32
_SWEEPS = 4


class Vertex(NamedTuple):
    lines: Sequence[str]
    """The first is its title."""
    style: str = ""
    tooltip: str = ""


class Edge(NamedTuple):
    source: int
    target: int
    label: str = ""
    style: str = ""


@dataclass(eq=False)
class _Place:
    """Room in a layer, for a vertex or for an edge that passes through."""

    layer: int
    width: float = 0
    height: float = 0
    x: float = 0
    above: list[tuple["_Place", float]] = field(default_factory=list)
    below: list[tuple["_Place", float]] = field(default_factory=list)
    """Each neighbour, with how far from it this place would lie if their edge were upright."""


def draw(vertices: Mapping[int, Vertex], edges: Sequence[Edge]) -> Canvas:
    """The edges into a vertex reach it from left to right, in the order given. Those with a missing end are dropped."""
    edges = [edge for edge in edges if edge.source in vertices and edge.target in vertices]
    places = {
        id: _Place(layer, width_of(*vertices[id].lines) + 16, LINE * len(vertices[id].lines) + 8)
        for id, layer in _layers(vertices, edges).items()
    }
    rows = defaultdict(list)
    for place in places.values():
        rows[place.layer].append(place)
    routes = []
    for id, target in places.items():
        inward = [edge for edge in edges if edge.target == id]
        target.width = max(target.width, len(inward) * (width_of(*(edge.label for edge in inward)) + 10))
        for number, edge in enumerate(inward):
            port = target.width * ((number + 0.5) / len(inward) - 0.5)
            route = [places[edge.source]]
            for layer in range(route[0].layer + 1, target.layer):
                route.append(_Place(layer))
                rows[layer].append(route[-1])
            for upper, lower in zip(route, [*route[1:], target], strict=True):
                offset = port if lower is target else 0
                upper.below.append((lower, offset))
                lower.above.append((upper, -offset))
            routes.append((edge, route, port))
    layers = [rows[layer] for layer in sorted(rows)]
    _arrange(layers)

    canvas, tops, bottoms, y = Canvas(), {}, {}, 0.0
    rise = _RISE + 12 * any(edge.label for edge in edges)
    for row in layers:
        tops[row[0].layer], bottoms[row[0].layer] = y, y + max(place.height for place in row)
        y = bottoms[row[0].layer] + rise
    for edge, route, port in routes:
        points: list[Point] = []
        for place in route:
            points += [(place.x, tops[place.layer] + place.height), (place.x, bottoms[place.layer])]
        x, y = places[edge.target].x + port, tops[places[edge.target].layer]
        canvas.line([*points, (x, y - 7), (x, y)], edge.style, arrow=True, smooth=True)
        canvas.text(x, y - 17, edge.label, "faint halo", "middle")
    for id, place in places.items():
        vertex, top = vertices[id], tops[place.layer]
        canvas.box(place.x - place.width / 2, top, place.width, place.height, vertex.style, vertex.tooltip, radius=5)
        for number, line in enumerate(vertex.lines):
            style = "" if not number else f"faint {vertex.style}"
            canvas.text(place.x, top + 4 + LINE * (number + 0.5), line, style, "middle")
    return canvas


def _layers(vertices: Mapping[int, Vertex], edges: Sequence[Edge]) -> dict[int, int]:
    """Each vertex lies below all its sources. One that has none lies just above its first target."""
    sources = {id: [edge.source for edge in edges if edge.target == id] for id in vertices}
    layers = dict.fromkeys(vertices, 0)
    for id in TopologicalSorter(sources).static_order():
        layers[id] = max((layers[source] + 1 for source in sources[id]), default=0)
    for id in vertices:
        if not sources[id]:
            layers[id] = min((layers[edge.target] - 1 for edge in edges if edge.source == id), default=0)
    return layers


def _arrange(layers: Sequence[list[_Place]]) -> None:
    """Sweep down and up, moving each place towards its neighbours in the layer before."""
    for row in layers:
        _spread(row, dict.fromkeys(row, 0))
    for downward in (True, False) * _SWEEPS:
        for row in layers if downward else reversed(layers):
            wanted = {
                place: fmean(
                    [other.x + offset for other, offset in (place.above if downward else place.below)] or [place.x]
                )
                for place in row
            }
            row.sort(key=wanted.__getitem__)
            _spread(row, wanted)
    left = min((row[0].x - row[0].width / 2 for row in layers), default=0)
    for row in layers:
        for place in row:
            place.x -= left


def _spread(row: Sequence[_Place], wanted: Mapping[_Place, float]) -> None:
    """Keep the order and the gaps, as near to what is wanted as can be. Places that would collide move as a block."""
    packed, x = [], 0.0
    blocks: list[list[float]] = []
    for place in row:
        packed.append(x + place.width / 2)
        x += place.width + _GAP
        blocks.append([wanted[place] - packed[-1]])
        while len(blocks) > 1 and fmean(blocks[-2]) > fmean(blocks[-1]):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    shifts = (fmean(block) for block in blocks for _ in block)
    for place, start, shift in zip(row, packed, shifts, strict=True):
        place.x = start + shift
