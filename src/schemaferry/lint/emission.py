"""order: for each object of a source, the order in which each target will write its fields."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ..findings.records import Diagnostic, in_report_order
from ..rewrites.ordering import CANNOT_BE_PINNED, emission_order
from ..rewrites.pipeline import Translation
from ..rewrites.run import Options
from ..rewrites.wire import Field, Wire, reachable
from ..rewrites.wording import Wording
from ..schema.node import Node
from ..schema.order import field_order
from ..sources.definition import Definition
from ..targets.dialect import Dialect
from ..targets.target import Target
from .outline import Outline, outlines
from .source_lints import ORDER_LINTS

_LISTS = ("required", "propertyOrdering")
Certainty = Literal["measured", "documented", "reported", "disputed", "unknown"]
_BY_GRADE: dict[str, Certainty] = {
    "measured": "measured",
    "spec": "documented",
    "docs": "documented",
    "field report": "reported",
}


class Emission(NamedTuple):
    names: list[str]
    """As the source spells them."""
    certainty: Certainty


class ObjectOrder(NamedTuple):
    outline: Outline
    by_target: dict[str, Emission]
    """Without the targets on whose wire it is no object of its own."""

    @property
    def first_difference(self) -> int | None:
        """The first index at which two targets that fix an order disagree."""
        known = (each.names for each in self.by_target.values() if each.certainty != "unknown")
        return next((index for index, names in enumerate(zip(*known, strict=False)) if len(set(names)) > 1), None)


class SourceOrder(NamedTuple):
    definition: Definition
    objects: list[ObjectOrder]
    diagnostics: list[Diagnostic]


def source_order(definition: Definition, targets: Sequence[Target], options: Options) -> SourceOrder:
    objects = {_identity(each.node): ObjectOrder(each, {}) for each in outlines(definition)}
    linted = (event for lint in ORDER_LINTS for event in lint(definition, options.order))
    diagnostics = Wording(definition, None).diagnostics(linted)
    for target in targets:
        translation = Translation(definition, target, options)
        for node, emission in _emissions(translation):
            # Pushing an object's own fields into the branches of its union makes new objects.
            if (key := _identity(node)) not in objects:
                objects[key] = ObjectOrder(Outline(node), {})
            objects[key].by_target[target.id] = emission
        events = (event for event in translation.events if event[0] is CANNOT_BE_PINNED)
        diagnostics += Wording(definition, target).diagnostics(events)
    return SourceOrder(definition, list(objects.values()), in_report_order(diagnostics))


def _identity(node: Node) -> tuple[object, ...]:
    """The same for a source's object and for the node that a rewrite made of it, which may declare more."""
    written = {child.path[:-1] for child in node.keywords["properties"].values()}
    holders = frozenset(path for path in written if path[-1:] == ("properties",))
    return node.origin("properties"), holders, *(tuple(node.keywords.get(knob, ())) for knob in _LISTS)


def _emissions(translation: Translation) -> Iterator[tuple[Node, Emission]]:
    dialect, order = translation.dialect, translation.options.order
    if dialect.features.verbatim:
        for outline in outlines(translation.definition):
            names = (
                list(outline.fields) if order in (None, "preserve") else field_order(outline.node, order or "preserve")
            )
            yield outline.node, Emission(names, "unknown")
        return
    for wire in reachable(translation.wire):
        declared = wire.node.keywords.get("properties", ())
        keys = (wire.fields.get(name, Field(name)).key for name in emission_order(wire, dialect.features.key_order))
        if names := [key for key in keys if isinstance(key, str) and key in declared]:
            yield wire.node, Emission(names, _certainty(wire, dialect))


def _certainty(wire: Wire, dialect: Dialect) -> Certainty:
    habit = dialect.features.key_order
    if habit == "unknown":
        return "unknown"
    unplaced = len(wire.properties or ()) - len(wire.keywords.get("propertyOrdering", ()))
    if habit == "propertyOrdering" and unplaced > 1:
        return "disputed"
    return _BY_GRADE[dialect.evidence["order"].grade] if "order" in dialect.evidence else "reported"
