"""Questions about a whole schema graph. None of them recurses, since chains of references can be long."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

from .node import Node

Vertex = TypeVar("Vertex", bound=Hashable)

_SAME_VALUE = frozenset({"$ref", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas"})
_EMITTED = frozenset({"$ref", "properties", "items", "anyOf", "oneOf"})


def subschemas(node: Node) -> list[Node]:
    return [child for _, child in node.children()]


def walk(root: Node) -> Iterator[Node]:
    """Every node that can be reached, once, parents first."""
    seen = {root}
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        for child in reversed(subschemas(node)):
            if child not in seen:
                seen.add(child)
                pending.append(child)


def components(roots: Iterable[Vertex], edges: Callable[[Vertex], Iterable[Vertex]]) -> Iterator[list[Vertex]]:
    """Strongly connected components, children before parents (Tarjan)."""
    index: dict[Vertex, int] = {}
    lowest: dict[Vertex, int] = {}
    open_vertices: list[Vertex] = []
    for root in roots:
        trail = [] if root in index else [(root, iter(edges(root)))]
        while trail:
            vertex, remaining = trail[-1]
            if vertex not in index:
                index[vertex] = lowest[vertex] = len(index)
                open_vertices.append(vertex)
            for child in remaining:
                if child not in index:
                    trail.append((child, iter(edges(child))))
                    break
                lowest[vertex] = min(lowest[vertex], lowest.get(child, lowest[vertex]))
            else:
                trail.pop()
                if trail:
                    lowest[trail[-1][0]] = min(lowest[trail[-1][0]], lowest[vertex])
                if lowest[vertex] == index[vertex]:
                    component: list[Vertex] = []
                    while vertex in lowest:
                        component.append(open_vertices.pop())
                        del lowest[component[-1]]
                    yield component


def on_cycles(roots: Iterable[Vertex], edges: Callable[[Vertex], Iterable[Vertex]]) -> list[Vertex]:
    return [
        vertex
        for component in components(roots, edges)
        if len(component) > 1 or component[0] in edges(component[0])
        for vertex in component
    ]


def endless_references(targets: Iterable[Node]) -> list[Node]:
    """References that lead back to themselves without going down into the value."""
    looping = on_cycles(targets, lambda node: [child for key, child in node.children() if key in _SAME_VALUE])
    return [node for node in looping if "$ref" in node.keywords]


def inlined_size(root: Node) -> int:
    """How many nodes inlining every reference gives at least, worked out without copying any."""

    def emitted(node: Node) -> list[Node]:
        return [child for keyword, child in node.children() if keyword in _EMITTED]

    sizes: dict[Node, int] = {}
    for component in components([root], emitted):
        for node in component:
            sizes[node] = ("$ref" not in node.keywords) + sum(sizes.get(child, 0) for child in emitted(node))
    return sizes[root]
